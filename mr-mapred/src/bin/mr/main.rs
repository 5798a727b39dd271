//! The `mr` command, which stands in for `hadoop`, `hdfs`, `mapred` and `yarn`.
#![forbid(unsafe_code)]

mod as_text;
mod cluster;
mod diff;
mod fs;
mod jar;
mod job;
mod launcher;
mod links;
mod monitor;
mod streaming;
mod typed_bytes;
mod ui;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use mr_conf::{Completions, GenericOptions, Usage, closest_name};
use mr_mapreduce::Application;

/// The release of Hadoop whose behaviour we match.
const HADOOP_VERSION: &str = "3.5.0";

/// The exit code for a command line that cannot be understood.
const USAGE_ERROR: u8 = 2;

struct Command {
    name: &'static str,
    summary: &'static str,
    /// Command lines for `mr --help`.
    examples: &'static [&'static str],
    /// Takes the arguments after the command's name.
    run: fn(Vec<OsString>) -> Result<ExitCode>,
}

const COMMANDS: &[Command] = &[
    Command {
        name: "streaming",
        summary: "Run a job whose mapper and reducer are commands",
        examples: &[
            "mr streaming -input books -output counts -files map.py -mapper map.py -reducer 'uniq -c'",
        ],
        run: streaming::run,
    },
    Command {
        name: "jar",
        summary: "Run Hadoop's Streaming jar, with its log lines, or its examples jar",
        examples: &["mr jar hadoop-streaming.jar -input logs -output errors -mapper 'grep ERROR'"],
        run: jar::run,
    },
    Command {
        name: "fs",
        summary: "List, read, copy and delete files, local or on HDFS",
        examples: &[
            "mr fs -ls -R out",
            "mr fs -text 'out/part-*' | head",
            "mr fs -put logs hdfs://namenode:8020/data/",
        ],
        run: fs::run,
    },
    Command {
        name: "diff",
        summary: "Say whether two outputs hold the same records",
        examples: &["mr diff --tolerance 1e-9 out-of-java out-of-rust"],
        run: diff::run,
    },
    Command {
        name: "job",
        summary: "List, inspect and kill your jobs",
        examples: &["mr job -list all"],
        run: job::run,
    },
    Command {
        name: "cluster",
        summary: "Print the cluster's size and load",
        examples: &[],
        run: cluster::run,
    },
    Command { name: "ui", summary: "Serve a status page about your jobs", examples: &[], run: ui::run },
    Command {
        name: "links",
        summary: "Make hadoop, hdfs, mapred and yarn commands that run mr",
        examples: &["eval \"$(mr links ~/hadoop)\""],
        run: links::run,
    },
    Command {
        name: "completions",
        summary: "Print a completion script for bash, zsh or fish",
        examples: &["source <(mr completions bash)"],
        run: completions,
    },
    Command {
        name: "version",
        summary: "Print our version and the Hadoop version we match",
        examples: &[],
        run: version,
    },
];

fn main() -> ExitCode {
    let args = match Application::start_logging().and_then(|()| launcher::arguments()) {
        Ok(args) => args,
        Err(error) => return exit_code(error),
    };
    let mut before_flags = args.iter().take_while(|arg| !arg.as_encoded_bytes().starts_with(b"-"));
    // These run no jobs, and have their own way of cleaning up after a signal.
    if args.first().is_some_and(|command| command == "fs" || command == "dfs")
        || before_flags.any(|word| word == "loadtb")
    {
        return run(args);
    }
    Application::new().job(mr_mapred::streaming::job).run_with(|| Ok(run(args)))
}

fn run(args: Vec<OsString>) -> ExitCode {
    dispatch(args).unwrap_or_else(exit_code)
}

fn exit_code(error: anyhow::Error) -> ExitCode {
    if is_closed_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    complain(format_args!("mr: {error:#}"));
    if error.is::<Usage>() { USAGE_ERROR.into() } else { ExitCode::FAILURE }
}

fn dispatch(mut args: Vec<OsString>) -> Result<ExitCode> {
    if args.is_empty() {
        complain(help());
        return Ok(USAGE_ERROR.into());
    }
    let is_help = |word: &OsString| ["help", "--help", "-help", "-h"].iter().any(|help| word == help);
    let word = args.remove(0);
    if is_help(&word) {
        return match args.into_iter().find(|topic| !is_help(topic)) {
            Some(topic) => dispatch(vec![topic, "--help".into()]),
            None => print(help()),
        };
    }
    let name = match &*word.to_string_lossy() {
        "--version" | "-version" | "-V" => "version".to_owned(),
        "dfs" => "fs".to_owned(),
        name => name.to_owned(),
    };
    if let Some(done) = launcher::run_as_hadoop(&name, &args) {
        return done;
    }
    if let Some(command) = COMMANDS.iter().find(|command| command.name == name) {
        return (command.run)(args);
    }
    let hint = match closest_name(&name, COMMANDS.iter().map(|command| command.name)) {
        _ if fs::has_command(&name) => format!("Did you mean `mr fs -{}`?", name.trim_matches('-')),
        Some(closest) => format!("Did you mean `mr {closest}`?"),
        None => "`mr --help` lists the commands. Programs such as wordcount are in `mr-examples`.".to_owned(),
    };
    complain(format_args!("mr: unknown command `{name}`. {hint}"));
    Ok(USAGE_ERROR.into())
}

fn help() -> String {
    let mut text = "Hadoop MapReduce without the JVM\n\nUsage: mr COMMAND [ARGUMENTS]\n\n".to_owned();
    for Command { name, summary, .. } in COMMANDS {
        text += &format!("  {name:<13}{summary}\n");
    }
    text += "\nExamples:\n";
    for example in COMMANDS.iter().flat_map(|command| command.examples) {
        text += &format!("  {example}\n");
    }
    text + "\nSettings come from $HADOOP_CONF_DIR, -conf FILE and -D KEY=VALUE. MR_LOG=debug prints the log.\n\
            `mr COMMAND --help` says more."
}

fn completions(args: Vec<OsString>) -> Result<ExitCode> {
    let mut completions = Completions::new("mr");
    for &Command { name, summary, .. } in COMMANDS {
        let options = match name {
            "streaming" | "jar" => format!("{}\n{}", streaming::HELP, GenericOptions::HELP),
            "fs" => fs::command_lines(),
            "diff" => diff::USAGE.to_owned(),
            "job" => job::USAGE.to_owned(),
            "cluster" => "--json".to_owned(),
            "ui" => "--port".to_owned(),
            _ => String::new(),
        };
        completions = completions.command(name, summary, &options);
    }
    let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
    match completions.script(&args) {
        Err(Usage { usage, .. }) if args == ["--help"] || args == ["-h"] => {
            print(format_args!("Usage: {usage}"))
        }
        script => print(script?.trim_end()),
    }
}

/// Tools such as mrjob take the first number on the first line as Hadoop's version.
fn version(_args: Vec<OsString>) -> Result<ExitCode> {
    print(format_args!("Hadoop {HADOOP_VERSION} compatible\nmr {}", env!("CARGO_PKG_VERSION")))
}

/// Unlike `println!`, does not panic when the reader has gone.
fn print(text: impl std::fmt::Display) -> Result<ExitCode> {
    writeln!(io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

fn complain(text: impl std::fmt::Display) {
    writeln!(io::stderr(), "{text}").unwrap_or_else(|error| log::debug!("cannot complain: {error}"));
}

/// Whether our reader has gone, as `head` does. An error that carries a message is about some
/// other pipe or socket.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let outermost = error.chain().next().and_then(|error| error.downcast_ref::<io::Error>());
    outermost.is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe && e.raw_os_error().is_some())
}
