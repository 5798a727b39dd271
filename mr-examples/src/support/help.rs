//! `--version`, and one program's `--help`, which the program itself would take for a path.

use std::io::{Write, stdout};
use std::process::ExitCode;

use mr_mapreduce::conf::GenericOptions;
use mr_mapreduce::prelude::*;

/// Answers the command line if it is such a question.
pub(crate) fn answer(programs: ProgramDriver) -> Option<ExitCode> {
    let args: Vec<_> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let args: Vec<_> = args.iter().map(String::as_str).take_while(|&arg| arg != "--").collect();
    let text = match args[..] {
        ["--version" | "-version" | "-V"] => format!("mr-examples {}", env!("CARGO_PKG_VERSION")),
        ["help", name] | [name, "-h" | "-help"] => describe(programs, name)?,
        _ if args.contains(&"--help") => {
            let name = args.iter().find(|&&arg| programs.programs().any(|(name, _)| name == arg))?;
            describe(programs, name)?
        }
        _ => return None,
    };
    Some(writeln!(stdout(), "{text}").map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

/// Every program needs arguments, so one that is given none states its usage and does nothing else.
fn describe(mut programs: ProgramDriver, name: &str) -> Option<String> {
    let description = programs.programs().find(|&(known, _)| known == name)?.1.to_owned();
    let Usage { usage, .. } = programs.run_with(Configuration::new(), [name]).err()?.downcast().ok()?;
    let usage = usage.trim_start_matches("mr-examples ");
    Some(format!("{description}\n\nUsage: mr-examples {usage}\n\n{}", GenericOptions::HELP))
}
