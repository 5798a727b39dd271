//! A command line: its words, the program it names, and why it may not run.

use std::fmt;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_mapreduce::{Task, permanent};
use percent_encoding::percent_decode_str;
use rustix::io::Errno;

use super::environment::environment;
use crate::streaming::Role;

const CRLF: &str = "has Windows (CRLF) line endings; save it with LF endings";

pub(super) struct CommandLine {
    text: String,
    /// Never empty.
    words: Vec<String>,
}

impl CommandLine {
    pub(super) fn read(conf: &Configuration, role: Role) -> Result<Self> {
        let encoded = conf.require(role.command_key())?.replace('+', " ");
        let text = percent_decode_str(&encoded).decode_utf8_lossy().into_owned();
        let words = split(&text);
        ensure!(!words.is_empty(), "the {}'s command is empty", role.name());
        Ok(Self { text, words })
    }

    /// Starts the command in the task's folder, as the leader of a new process group.
    pub(super) fn spawn(&self, task: &Task) -> Result<Child> {
        let folder = task.work_dir()?;
        let program = self.find_program(folder)?;
        let first_line = first_line(&program);
        let name = &self.words[0];
        if first_line.starts_with(b"#!") && first_line.ends_with(b"\r") {
            return Err(permanent(format!("{name} {CRLF}")));
        }
        if [&b"\xef\xbb\xbf#!"[..], b"\xff\xfe#", b"\xfe\xff\0#"]
            .iter()
            .any(|mark| first_line.starts_with(mark))
        {
            return Err(permanent(format!(
                "{name} has a byte-order mark before its #!; save it as plain UTF-8"
            )));
        }
        // A script may put files of its own there, as `$mapreduce_task_output_dir` tells it.
        if let Ok(output) = task.output_dir() {
            task.fs().mkdirs(output)?;
        }
        let variables = environment(task)?;
        let start = |program: &Path, script: Option<&Path>| {
            let mut command = Command::new(program);
            command.args(script).args(&self.words[1..]).envs(&variables).current_dir(folder).process_group(0);
            spawn_when_idle(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))
        };
        match start(&program, None) {
            // Like a shell, Java takes a file without `#!` for a shell script.
            Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                Ok(start("/bin/sh".as_ref(), Some(&program))?)
            }
            Err(error) if error.kind() == ErrorKind::NotFound && first_line.starts_with(b"#!") => {
                let line = String::from_utf8_lossy(&first_line);
                Err(permanent(format!("{name} starts with {line}, and there is no such interpreter")))
            }
            started => Ok(started?),
        }
    }

    /// A likely cause of the command's failure on a line of its own, or nothing.
    pub(super) fn hint(&self, task: &Task) -> String {
        let Ok(folder) = task.work_dir() else { return String::new() };
        let is_shell =
            Path::new(&self.words[0]).file_name().is_some_and(|name| name == "sh" || name == "bash");
        let hint = self.words[1..].iter().find_map(|word| {
            let is_crlf = is_shell && first_line(&folder.join(word)).ends_with(b"\r");
            if is_crlf { Some(format!("{word} {CRLF}")) } else { unshipped(word, folder) }
        });
        hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default()
    }

    /// Looks in the task's folder, then along `PATH`.
    fn find_program(&self, folder: &Path) -> Result<PathBuf> {
        let name = &self.words[0];
        let path = std::env::var_os("PATH").filter(|_| !name.contains('/')).unwrap_or_default();
        let places = std::iter::once(folder.to_owned()).chain(std::env::split_paths(&path));
        places.map(|place| folder.join(place).join(name)).find(|file| file.is_file()).ok_or_else(|| {
            let missing = || format!("there is no program {name} among the job's files or on PATH");
            permanent(unshipped(name, folder).unwrap_or_else(missing))
        })
    }
}

impl fmt::Display for CommandLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// How a command ended, as a verb phrase.
pub(super) fn ending(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with code {code}"),
        (_, Some(_)) => format!("was killed by {}", status.to_string().replacen(':', "", 1)),
        _ => format!("ended with {status}"),
    }
}

/// Hadoop's rule, which is not a shell's: a space or a quote ends a word, and nothing is escaped.
fn split(text: &str) -> Vec<String> {
    let mut quote = None;
    let words = text.split(|c| {
        match (quote, c) {
            (None, ' ') => {}
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => return false,
        }
        true
    });
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// A file that was just copied counts as busy until a child, which another thread began meanwhile, has started.
fn spawn_when_idle(command: &mut Command) -> io::Result<Child> {
    for _ in 0..200 {
        match command.spawn() {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            started => return started,
        }
    }
    command.spawn()
}

fn unshipped(word: &str, folder: &Path) -> Option<String> {
    let name = Path::new(word).file_name()?.display();
    (Path::new(word).is_file() && !folder.join(word).exists())
        .then(|| format!("{word} is not in the task's folder; add `-files {word}` and call it {name}"))
}

/// Empty for anything but a readable file.
fn first_line(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _then_it_has_none = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
    }
    start.truncate(memchr::memchr(b'\n', &start).unwrap_or(start.len()));
    start
}
