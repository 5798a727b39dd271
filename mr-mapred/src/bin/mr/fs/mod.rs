//! `mr fs`: the file commands of `hadoop fs`, with its output, messages and exit codes.

mod attributes;
mod change;
mod commands;
mod copy;
mod display;
mod find;
mod guard;
mod list;
mod merge;
mod openness;
mod remove;
mod shell;
mod sizes;
mod target;
pub(crate) mod whole_file;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use mr_conf::{Configuration, GenericOptions, closest_name};

use crate::{complain, launcher, print};
use commands::{COMMANDS, Command, OLD_SPELLINGS, REFUSED};
pub(crate) use openness::UNLIMITED;
use shell::{Flags, Mistake, Shell};

/// What `hadoop fs` exits with after a mistake on the command line.
const USAGE_ERROR: u8 = 255;

const EXAMPLES: &str = "\
Examples:
  mr fs -ls -R -h out
  mr fs -text 'out/part-*' | head
  mr fs -getmerge out all.txt
  mr fs -fs hdfs://namenode:8020 -put logs /data/

Paths may be patterns: *, ?, [a-z], {a,b}. Settings: -conf FILE, -D KEY=VALUE, -fs URI.";

pub(crate) fn has_command(word: &str) -> bool {
    named(word).is_some()
}

fn named(word: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == word.trim_start_matches('-'))
}

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (conf, mut args) = apply_generic_options(args)?;
    if args.is_empty() {
        return usage_error(help());
    }
    let typed = args.remove(0).to_string_lossy().into_owned();
    if ["-help", "--help", "-h", "-usage"].contains(&&*typed) {
        return match args.first().map(|topic| topic.to_string_lossy()) {
            None => print(help()),
            Some(topic) => named(&topic).map_or_else(|| unknown(&topic), |command| print(command.help())),
        };
    }
    let mut word = typed.clone();
    if let Some((old, name, flag)) = OLD_SPELLINGS.into_iter().find(|(old, ..)| *old == word) {
        let dash = if name == "rm" { "-" } else { "" };
        complain(format_args!("{}: DEPRECATED: Please use '{dash}{name} {flag}' instead.", &old[1..]));
        word = format!("-{name}");
        args.insert(0, flag.into());
    }
    let Some(command) = named(&word).filter(|command| word == format!("-{}", command.name)) else {
        return unknown(&word);
    };
    if args.first().is_some_and(|first| first == "--help" || first == "-help") {
        return print(command.help());
    }
    let outcome = command
        .parse(&args)
        .and_then(|(flags, operands)| Shell::new(&typed[1..], flags, conf)?.run(command.run, operands));
    match outcome {
        Err(error) if error.is::<Mistake>() => {
            usage_error(format!("{typed}: {error}\nUsage: mr fs {word} {}", command.usage))
        }
        outcome => outcome,
    }
}

fn unknown(word: &str) -> Result<ExitCode> {
    if let Some((lack, _)) = REFUSED.iter().find(|(_, names)| names.contains(&word)) {
        launcher::hand_to_hadoop()?;
        return usage_error(format!("{word}: Not supported: mr has no {lack}"));
    }
    let hint = match closest_name(word, COMMANDS.iter().map(|command| command.name)) {
        Some(name) => format!("Did you mean -{name}?"),
        None => "`mr fs -help` lists the commands.".to_owned(),
    };
    usage_error(format!("{word}: Unknown command\n{hint}"))
}

fn apply_generic_options(args: Vec<OsString>) -> Result<(Configuration, Vec<OsString>)> {
    // The parser takes text, so a name that is not UTF-8 passes through it as a NUL, which no
    // argument can hold.
    let text = args.iter().map(|arg| arg.to_str().unwrap_or("\0"));
    let mut conf = Configuration::from_env()?;
    let rest = GenericOptions::new().keep_double_dash().apply(&mut conf, text)?;
    let mut bytes = args.into_iter().filter(|arg| arg.to_str().is_none());
    let restore = |arg: String| if arg == "\0" { bytes.next() } else { Some(arg.into()) };
    let rest = rest.into_iter().filter_map(restore).collect();
    ensure!(bytes.next().is_none(), "the value of a generic option must be UTF-8");
    Ok((conf, rest))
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

    /// Splits the leading flags from the operands.
    fn parse<'a>(&self, mut args: &'a [OsString]) -> Result<(Flags, &'a [OsString])> {
        let mut flags = Flags::new();
        while let Some((arg, rest)) = args.split_first()
            && let [b'-', _, ..] = arg.as_encoded_bytes()
        {
            let arg = arg.to_string_lossy();
            let kept = arg.strip_prefix("-p").filter(|kept| kept.chars().all(|c| "topax".contains(c)));
            match self.usage.split([' ', '[', ']', '|']).find(|flag| arg == *flag) {
                Some(flag) if self.usage.contains(&format!("[{flag} <")) => {
                    let Some(value) = rest.first() else { bail!(Mistake(format!("{flag} needs a value"))) };
                    flags.insert(flag, value.to_string_lossy().into_owned());
                    args = rest;
                }
                Some(flag) => drop(flags.insert(flag, String::new())),
                None if arg == "--" => {
                    args = rest;
                    break;
                }
                None => match (self.name, kept) {
                    ("cp", Some(kept)) => drop(flags.insert("-p", kept.to_owned())),
                    // A mode such as `-w`, or an expression.
                    ("chmod" | "find", _) => break,
                    _ => bail!(Mistake(format!("Illegal option {arg}"))),
                },
            }
            args = &args[1..];
        }
        let (least, most, given) = (*self.operands.start(), *self.operands.end(), args.len());
        bail!(Mistake(match (self.name, flags.len()) {
            _ if given < least => format!("Not enough arguments: expected {least} but got {given}"),
            _ if given > most => format!("Too many arguments: expected {most} but got {given}"),
            _ if args.iter().any(|arg| arg.is_empty()) => "A path is empty".to_owned(),
            ("test", 0) => "No test flag given".to_owned(),
            ("test", 2..) => "Only one test flag is allowed".to_owned(),
            _ => return Ok((flags, args)),
        }))
    }
}
