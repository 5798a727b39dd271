//! `cargo xtask bench`: times the cases of `xtask/bench.toml` beside their peers. See `docs/performance.md`.

mod case;
mod check;
mod contest;
mod data;
mod floor;
mod generate;
mod measure;
mod options;
mod projection;
mod table;
mod tools;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use case::{Case, Suite};
use contest::Contest;
use options::{Action, Options, Scale};
use table::Table;
use tools::Tools;

pub(crate) const DUCKDB: &str = "duckdb==2.0.1";
pub(crate) const PYSPARK: &str = "pyspark==4.3.0";
pub(crate) const POLARS: &str = "polars==2.2.0";
/// mrjob imports `distutils`, which newer Pythons have only through setuptools.
pub(crate) const MRJOB: &[&str] = &["mrjob==0.7.4", "setuptools==80.9.0"];

/// The folder of a data set, made if need be.
pub(crate) fn data_set(name: &str, small: bool) -> Result<PathBuf> {
    let scale = if small { Scale::Small } else { Scale::Full };
    Tools::new(Suite::load()?.words, scale, None).input(name)
}

pub(crate) fn run(args: &[String]) -> Result<()> {
    if let [flag, cores, command] = args
        && flag == measure::FLAG
    {
        return measure::serve(cores, command);
    }
    let options = Options::parse(args)?;
    let suite = Suite::load()?;
    let cases = suite.select(&options)?;
    let mut tools = Tools::new(suite.words.clone(), options.scale, options.programs.clone());
    for case in &cases {
        match options.action {
            Action::List => println!("{:<24}{}", case.name, case.about),
            Action::Prepare => {
                Contest::new(case, &suite, Path::new(contest::MEMORY), &mut tools, &options)?;
                println!("{:<24}{}", case.name, tools.input(&case.input)?.display());
            }
            Action::Command => {
                let contest = Contest::new(case, &suite, Path::new(contest::MEMORY), &mut tools, &options)?;
                contest.commands().for_each(|(who, command)| println!("# {}: {who}\n{command}", case.name));
            }
            Action::Time => return time(&cases, &suite, &mut tools, &options),
        }
    }
    Ok(())
}

/// Prints each row as it comes. A case that fails does not stop the rest.
fn time(cases: &[&Case], suite: &Suite, tools: &mut Tools, options: &Options) -> Result<()> {
    let mut failed = Vec::new();
    let layout = Table::new(options);
    let mut table = layout.header();
    println!("{table}");
    for case in cases {
        let row = contest::hold(case, suite, tools, options).map(|outcome| {
            // An older build may well lack a case's job.
            let counted = outcome.failures.iter().filter(|(who, _)| who != contest::BASELINE);
            failed.extend(counted.map(|(who, _)| format!("{} ({who})", case.name)));
            outcome.failures.iter().for_each(|(who, why)| eprintln!("{}: {who}: {why:#}", case.name));
            layout.row(case, &outcome)
        });
        let row = row.unwrap_or_else(|error| {
            eprintln!("{}: {error:#}", case.name);
            failed.push(case.name.clone());
            Table::failed_row(case)
        });
        println!("{row}");
        table = format!("{table}\n{row}");
    }
    let saved = crate::shell::target_dir().join(if layout.is_small { "bench-small.md" } else { "bench.md" });
    crate::shell::write(&saved, table + "\n")?;
    eprintln!("The table is also in {}", saved.display());
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    Ok(())
}
