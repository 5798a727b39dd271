//! `mr fs`: the file commands of `hadoop fs`, with its output, messages and exit codes.

mod change;
mod copy;
mod display;
mod list;
mod shell;
pub(crate) mod whole_file;

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use mr_conf::{Configuration, GenericOptions, closest_name};
use mr_io::fs::FileSystems;

use crate::{complain, print};
use shell::Shell;

/// What `hadoop fs` exits with after a mistake on the command line.
const USAGE_ERROR: u8 = 255;
const ANY: usize = usize::MAX;

struct Command {
    name: &'static str,
    /// Also the list of accepted flags: every word in it that starts with a dash.
    usage: &'static str,
    paths: RangeInclusive<usize>,
    summary: &'static str,
    run: fn(&mut Shell, &[OsString]) -> Result<()>,
}

const PUT_USAGE: &str = "[-f] [-p] [-d] <localsrc> ... <dst>";
const GET_USAGE: &str = "[-f] [-p] [-ignoreCrc] <src> ... <localdst>";

const COMMANDS: &[Command] = &[
    Command {
        name: "cat",
        usage: "[-ignoreCrc] <src> ...",
        paths: 1..=ANY,
        summary: "Print files as they are.",
        run: display::cat,
    },
    Command {
        name: "copyFromLocal",
        usage: PUT_USAGE,
        paths: 1..=ANY,
        summary: "The same as -put.",
        run: copy::put,
    },
    Command {
        name: "copyToLocal",
        usage: GET_USAGE,
        paths: 1..=ANY,
        summary: "The same as -get.",
        run: copy::get,
    },
    Command {
        name: "cp",
        usage: "[-f] [-p] [-d] <src> ... <dst>",
        paths: 2..=ANY,
        summary: "Copy between any file systems. -f replaces files, -p keeps times and permissions.",
        run: copy::cp,
    },
    Command {
        name: "du",
        usage: "[-s] [-h] [-v] [-x] [<path> ...]",
        paths: 0..=ANY,
        summary: "Show sizes, without and with replicas. -s totals, -h rounds, -v adds a header.",
        run: list::du,
    },
    Command {
        name: "get",
        usage: GET_USAGE,
        paths: 1..=ANY,
        summary: "Copy to this machine. Flags as for -cp.",
        run: copy::get,
    },
    Command {
        name: "getmerge",
        usage: "[-nl] [-skip-empty-file] <src> ... <localdst>",
        paths: 2..=ANY,
        summary: "Join files, or a directory's files, into one. -nl ends each with a newline.",
        run: copy::getmerge,
    },
    Command {
        name: "ls",
        usage: "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
        paths: 0..=ANY,
        summary: "List. -R recurses, -d shows a directory itself, -C only paths, -h rounds sizes,\n\
        -q hides control characters, -t and -S sort by time and size, -r reverses,\n\
        -u uses the time of last access.",
        run: list::ls,
    },
    Command {
        name: "mkdir",
        usage: "[-p] <path> ...",
        paths: 1..=ANY,
        summary: "Make directories. -p makes parents too, and accepts one that exists.",
        run: change::mkdir,
    },
    Command {
        name: "mv",
        usage: "<src> ... <dst>",
        paths: 2..=ANY,
        summary: "Move within one file system. Never replaces a file.",
        run: copy::mv,
    },
    Command {
        name: "put",
        usage: PUT_USAGE,
        paths: 1..=ANY,
        summary: "Copy from this machine; the source - is standard input. Flags as for -cp.",
        run: copy::put,
    },
    Command {
        name: "rm",
        usage: "[-f] [-r|-R] [-skipTrash] <src> ...",
        paths: 1..=ANY,
        summary: "Delete, or move to the trash if it is on. -r takes directories, -f missing paths.",
        run: change::rm,
    },
    Command {
        name: "test",
        usage: "-d|-e|-f|-s|-z|-r|-w <path>",
        paths: 1..=1,
        summary: "Exit with 0 if it is a directory, exists, is a file, has data, is empty,\n\
        can be read or can be written.",
        run: list::test,
    },
    Command {
        name: "text",
        usage: "[-ignoreCrc] <src> ...",
        paths: 1..=ANY,
        summary: "Print SequenceFiles and compressed files as text.",
        run: display::text,
    },
    Command {
        name: "touchz",
        usage: "<path> ...",
        paths: 1..=ANY,
        summary: "Make empty files.",
        run: change::touchz,
    },
];

const EXAMPLES: &str = "\
Examples:
  mr fs -ls -R -h out
  mr fs -text 'out/part-*' | head
  mr fs -getmerge out all.txt
  mr fs -fs hdfs://namenode:8020 -put logs /data/

Paths may be patterns: *, ?, [a-z], {a,b}. Settings: -conf FILE, -D KEY=VALUE, -fs URI.";

pub(crate) fn has_command(word: &str) -> bool {
    find(word).is_some()
}

fn find(word: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == word.trim_start_matches('-'))
}

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (fs, args) = apply_generic_options(args)?;
    let Some((word, args)) = args.split_first() else { return usage_error(help()) };
    let word = word.to_string_lossy();
    if ["-help", "--help", "-h", "-usage"].contains(&&*word) {
        let topic = args.first().and_then(|topic| find(&topic.to_string_lossy()));
        return print(topic.map_or_else(help, Command::help));
    }
    let Some(command) = find(&word).filter(|command| word == format!("-{}", command.name)) else {
        let hint = match closest_name(&word, COMMANDS.iter().map(|command| command.name)) {
            Some(name) => format!("Did you mean -{name}?"),
            None => "`mr fs -help` lists the commands.".to_owned(),
        };
        return usage_error(format!("{word}: Unknown command\n{hint}"));
    };
    if args.first().is_some_and(|first| first == "--help" || first == "-help") {
        return print(command.help());
    }
    match command.parse(args) {
        Ok((flags, paths)) => Shell::new(command.name, flags, fs).run(command.run, paths),
        Err(mistake) => usage_error(format!("{word}: {mistake}\nUsage: mr fs {word} {}", command.usage)),
    }
}

fn apply_generic_options(args: Vec<OsString>) -> Result<(FileSystems, Vec<OsString>)> {
    // The parser takes text, so a name that is not UTF-8 passes through it as a NUL, which no
    // argument can hold.
    let text = args.iter().map(|arg| arg.to_str().unwrap_or("\0"));
    let mut conf = Configuration::from_env()?;
    let rest = GenericOptions::new().keep_double_dash().apply(&mut conf, text)?;
    let mut bytes = args.into_iter().filter(|arg| arg.to_str().is_none());
    let restore = |arg: String| if arg == "\0" { bytes.next() } else { Some(arg.into()) };
    let rest = rest.into_iter().filter_map(restore).collect();
    ensure!(bytes.next().is_none(), "the value of a generic option must be UTF-8");
    Ok((FileSystems::new(conf.expanded()?), rest))
}

fn usage_error(message: String) -> Result<ExitCode> {
    complain(message);
    Ok(USAGE_ERROR.into())
}

/// The commands as they are typed, one on each line.
pub(crate) fn command_lines() -> String {
    COMMANDS.iter().map(|command| format!("-{}\n", command.name)).collect()
}

fn help() -> String {
    let commands: Vec<_> = COMMANDS.iter().map(Command::help).collect();
    format!("Usage: mr fs COMMAND [ARGUMENTS]\n\n{}\n\n{EXAMPLES}", commands.join("\n"))
}

impl Command {
    fn help(&self) -> String {
        format!("-{} {}\n    {}", self.name, self.usage, self.summary.replace('\n', "\n    "))
    }

    /// Splits the leading flags from the paths.
    fn parse<'a>(&self, mut args: &'a [OsString]) -> Result<(Vec<&'static str>, &'a [OsString])> {
        let mut flags = Vec::new();
        while let Some((arg, rest)) = args.split_first()
            && let [b'-', _, ..] = arg.as_encoded_bytes()
        {
            args = rest;
            match self.usage.split([' ', '[', ']', '|']).find(|flag| arg == flag) {
                Some(flag) if flags.contains(&flag) => {}
                Some(flag) => flags.push(flag),
                None if arg == "--" => break,
                None => bail!("Illegal option {}", arg.display()),
            }
        }
        let (least, most, given) = (*self.paths.start(), *self.paths.end(), args.len());
        match (self.name, flags.len()) {
            _ if given < least => bail!("Not enough arguments: expected {least} but got {given}"),
            _ if given > most => bail!("Too many arguments: expected {most} but got {given}"),
            _ if args.iter().any(|arg| arg.is_empty()) => bail!("A path is empty"),
            ("test", 0) => bail!("No test flag given"),
            ("test", 2..) => bail!("Only one test flag is allowed"),
            _ => Ok((flags, args)),
        }
    }
}
