//! The project's chores, run as `cargo xtask COMMAND`. Each command is one module and one row of [`COMMANDS`].
#![forbid(unsafe_code)]

mod bench;
mod build;
mod ci;
mod cluster;
mod conform;
mod dependencies;
mod dist;
mod example;
mod hadoop;
mod manual;
mod page;
mod python;
mod s3;
mod shell;

use std::process::ExitCode;

use anyhow::{Result, bail};

/// A command's name, its help text, and the function that receives its arguments.
type Row = (&'static str, &'static str, fn(&[String]) -> Result<()>);

const COMMANDS: &[Row] = &[
    ("bench", "[OPTION...] [PATTERN...]: time jobs beside DuckDB, Polars, Hadoop and others", bench::run),
    ("build", "Build mr and mr-examples for release", build::run),
    ("ci", "[STEP...]: run every check, or only the named ones", ci::run),
    (
        "cluster",
        "up | down | env | kill DAEMON | restart DAEMON | test: real HDFS and YARN on this machine",
        cluster::run,
    ),
    ("conform", "[SUITE...]: check our files and results against real Hadoop", conform::run),
    ("dist", "Pack the commands into a tar.gz, with shell completions, and a Python wheel", dist::run),
    ("example", "NAME [ARG...]: run an example program on a small text and show the result", example::run),
    ("hadoop", "CLASS [ARG...]: run a Java main class on real Hadoop", hadoop::run),
    ("page", "Test the status page in headless Chromium and keep screenshots", page::run),
    ("python", "[PACKAGE==VERSION...]: print the path of a Python that has these packages", python::run),
    ("s3", "up | env | down | test | speed: an S3 server on loopback, and what is tested on it", s3::run),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into()).collect();
    match dispatch(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(args: &[String]) -> Result<()> {
    let name = args.first().map_or("help", String::as_str);
    match COMMANDS.iter().find(|(known, ..)| *known == name) {
        Some((.., run)) => run(&args[1..]),
        None if matches!(name, "help" | "--help" | "-h") => {
            println!("{}", usage());
            Ok(())
        }
        None => bail!("unknown command '{name}'\n\n{}", usage()),
    }
}

fn usage() -> String {
    let rows: String = COMMANDS.iter().map(|(name, help, _)| format!("\n  {name:<9}{help}")).collect();
    format!(
        "Usage: cargo xtask COMMAND\n{rows}\n\n\
         Downloads and generated data go in $MR_XTASK_CACHE (default: target/xtask)."
    )
}
