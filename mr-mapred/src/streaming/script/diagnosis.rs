//! The mistakes that people make with a command, recognized after it has run.

use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;

use super::command::{CRLF, CommandLine, first_line};

const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&&", ";", "<", ">", ">>", "2>"];
/// How interpreters and the C library say that a file is missing, in lower case.
const NOT_FOUND: [&str; 7] =
    ["no such file", "not found", "cannot open", "can't open", "no module", "cannot find", "can't locate"];
const MAX_LISTED: usize = 5;

/// What to do about a failure that every attempt would meet. `folder` is the task's.
pub(super) fn advice(command: &CommandLine, messages: &str, folder: &Path) -> Option<String> {
    if let Some(operator) = command.unquoted_words().find(|word| SHELL_OPERATORS.contains(word)) {
        return Some(format!(
            "no shell reads a command, so `{operator}` was an argument; write it as \"sh -c 'COMMAND'\""
        ));
    }
    let (program, arguments) = command.words();
    let is_shell = Path::new(program).file_name().is_some_and(|name| name == "sh" || name == "bash");
    let is_crlf = |word: &&String| is_shell && first_line(&folder.join(word)).ends_with(b"\r");
    if let Some(script) = arguments.iter().find(is_crlf) {
        return Some(format!("{script} {CRLF}"));
    }
    let is_complaint = |line: &&str| NOT_FOUND.iter().any(|words| line.to_lowercase().contains(words));
    let words = |line| str::split(line, |c: char| c.is_whitespace() || "'\"`‘’:,()".contains(c));
    let mut named = messages.lines().rev().filter(is_complaint).flat_map(words);
    named.find_map(|word| unshipped(word, folder).or_else(|| unshipped(&format!("{word}.py"), folder)))
}

/// Advice, if `word` names a file from the current folder and none from the task's.
fn unshipped(word: &str, folder: &Path) -> Option<String> {
    let top = Path::new(word).iter().find(|step| *step != ".")?.to_str()?;
    let name = Path::new(word).file_name()?.display();
    (Path::new(word).is_file() && !folder.join(word).exists()).then(|| match top {
        ".." => format!("{word} is not in the task's folder; add `-files {word}` and call it {name}"),
        _ => format!("{word} is not in the task's folder; add `-files {top}`"),
    })
}

/// A warning about what a script wrote into the task's `folder`, for the first task of a job that has one.
pub(super) fn leftovers(folder: &Path) -> Result<Option<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // The side files are links.
        if !entry.file_type()?.is_symlink() && entry.file_name() != "__pycache__" {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    // A file, because the job's tasks may be in several processes.
    if names.is_empty() || File::create_new(folder.with_file_name("leftovers-reported")).is_err() {
        return Ok(None);
    }
    names.sort();
    names.truncate(MAX_LISTED);
    Ok(Some(format!(
        "left {} in the task's folder, which is removed; files to keep go in $mapreduce_task_output_dir",
        names.join(", ")
    )))
}
