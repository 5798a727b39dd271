//! A command line: its words, the program it names, and why it may not run.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_mapreduce::{ProcessGroup, Task, permanent};
use percent_encoding::percent_decode_str;
use rustix::io::Errno;

use super::environment::environment;
use crate::streaming::Role;

pub(super) const CRLF: &str = "has Windows (CRLF) line endings; save it with LF endings";

pub(super) struct CommandLine {
    text: String,
    /// Never empty.
    words: Vec<String>,
}

impl CommandLine {
    pub(super) fn read(conf: &Configuration, role: Role) -> Result<Self> {
        let encoded = conf.require(role.command_key())?.replace('+', " ");
        let text = percent_decode_str(&encoded).decode_utf8_lossy().into_owned();
        let words: Vec<_> = split(&text).map(|(word, _)| word.to_owned()).collect();
        ensure!(!words.is_empty(), "the {}'s command is empty", role.name());
        Ok(Self { text, words })
    }

    /// Starts the command in the task's folder, as the leader of a new process group.
    pub(super) fn spawn(&self, task: &Task, stdin: &PipeReader) -> Result<ProcessGroup> {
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
            command.args(script).args(&self.words[1..]).envs(&variables).current_dir(folder);
            spawn_when_idle(
                task,
                command.stdin(stdin.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped()),
            )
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

    /// The program and its arguments.
    pub(super) fn words(&self) -> (&str, &[String]) {
        (&self.words[0], &self.words[1..])
    }

    pub(super) fn unquoted_words(&self) -> impl Iterator<Item = &str> {
        split(&self.text).filter(|(_, is_quoted)| !is_quoted).map(|(word, _)| word)
    }

    /// Looks in the task's folder, then along `PATH`.
    fn find_program(&self, folder: &Path) -> Result<PathBuf> {
        let name = &self.words[0];
        let found = Some(folder.join(name)).filter(|file| file.is_file()).or_else(|| on_path(name));
        let missing = || permanent(format!("there is no program {name} among the job's files or on PATH"));
        Ok(std::path::absolute(found.ok_or_else(missing)?)?)
    }
}

pub(in crate::streaming) fn on_path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").filter(|_| !name.contains('/'))?;
    std::env::split_paths(&path).map(|place| place.join(name)).find(|file| file.is_file())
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
///
/// Yields each word, and whether it stands in quotes.
fn split(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut rest = text;
    let words = std::iter::from_fn(move || {
        rest = rest.trim_start_matches(' ');
        let first = rest.chars().next()?;
        let is_quoted = matches!(first, '\'' | '"');
        let word;
        (word, rest) = match is_quoted {
            true => rest[1..].split_once(first).unwrap_or((&rest[1..], "")),
            false => rest.split_at(rest.find([' ', '\'', '"']).unwrap_or(rest.len())),
        };
        Some((word, is_quoted))
    });
    words.filter(|(word, _)| !word.is_empty())
}

/// A file that was just copied counts as busy until a child, which another thread began meanwhile, has started.
fn spawn_when_idle(task: &Task, command: &mut Command) -> io::Result<ProcessGroup> {
    for _ in 0..200 {
        match task.spawn(command) {
            Err(error) if error.kind() == ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            started => return started,
        }
    }
    task.spawn(command)
}

/// Empty for anything but a readable file.
pub(in crate::streaming) fn first_line(path: &Path) -> Vec<u8> {
    let read = || BufReader::new(File::open(path).ok()?.take(256)).split(b'\n').next()?.ok();
    path.is_file().then(read).flatten().unwrap_or_default()
}
