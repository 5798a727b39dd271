//! Checks against real Hadoop. Each suite is one module and one row of [`SUITES`].

mod examples;
mod formats;
mod fs;
pub(crate) mod luigi;
mod mrjob;
mod results;
mod streaming;
mod tables;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::hadoop::Hadoop;
use crate::shell;

/// A suite's name, and the function that runs it in an empty folder. An `Err` counts as one failure.
type Suite = (&'static str, fn(&Hadoop, &Path, &mut Report) -> Result<()>);

const SUITES: &[Suite] = &[
    ("examples", examples::run),
    ("formats", formats::run),
    ("fs", fs::run),
    ("streaming", streaming::run),
    ("mrjob", mrjob::run),
    ("tables", tables::run),
    ("luigi", luigi::run),
];

pub(crate) fn run(names: &[String]) -> Result<()> {
    let find = |name: &String| {
        let known = || SUITES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let suite = SUITES.iter().find(|(known, _)| known == name);
        suite.copied().with_context(|| format!("unknown suite '{name}': use {}", known()))
    };
    let suites =
        if names.is_empty() { SUITES.to_vec() } else { names.iter().map(find).collect::<Result<_>>()? };

    let hadoop = Hadoop::get()?;
    let mut report = Report::default();
    for (name, suite) in suites {
        report.suite = name;
        let failed_before = report.failed;
        let parent = shell::cache_dir();
        let folder = tempfile::Builder::new().prefix(&format!("conform-{name}-")).tempdir_in(parent)?;
        if let Err(error) = suite(&hadoop, folder.path(), &mut report) {
            report.check("the suite runs to its end", Err(error));
        }
        if report.failed > failed_before {
            println!("The files of {name} are kept in {}", folder.keep().display());
        }
    }
    println!("{} passed, {} failed", report.passed, report.failed);
    ensure!(report.failed == 0, "we differ from Hadoop");
    Ok(())
}

/// Prints and counts the outcome of each check.
#[derive(Default)]
struct Report {
    suite: &'static str,
    passed: usize,
    failed: usize,
}

impl Report {
    fn check(&mut self, name: &str, outcome: Result<()>) {
        match outcome {
            Ok(()) => {
                self.passed += 1;
                println!("ok    {}: {name}", self.suite);
            }
            Err(error) => {
                self.failed += 1;
                println!("FAIL  {}: {name}: {error:#}", self.suite);
            }
        }
    }
}
