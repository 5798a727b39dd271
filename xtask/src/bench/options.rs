//! The benchmark's command line.

use anyhow::{Context, Result, bail};

const USAGE: &str = "usage: cargo xtask bench [OPTION...] [PATTERN...]

Runs the cases whose names contain a PATTERN, or all.
  --small         use inputs of a few megabytes
  --runs N        runs of each fast contender (default: 3)
  --peers A,B     run these peers on every case that has them; or 'all', or 'none'
  --list          only list the cases
  --data          only make the inputs and programs, and print where the inputs are
  --command       only print the command lines, ready for a profiler";

#[derive(Clone, Copy, Default)]
pub(super) enum Action {
    #[default]
    Time,
    List,
    Prepare,
    Command,
}

#[derive(Default)]
pub(super) struct Options {
    pub(super) action: Action,
    pub(super) small: bool,
    pub(super) runs: usize,
    /// The peers that the user named, if any.
    pub(super) peers: Option<Vec<String>>,
    pub(super) patterns: Vec<String>,
}

impl Options {
    pub(super) fn parse(args: &[String]) -> Result<Self> {
        let mut options = Self { runs: 3, ..Self::default() };
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            match arg.as_str() {
                "--small" => options.small = true,
                "--list" => options.action = Action::List,
                "--data" => options.action = Action::Prepare,
                "--command" => options.action = Action::Command,
                "--runs" => {
                    let runs = args.next().and_then(|runs| runs.parse().ok()).filter(|&runs| runs > 0);
                    options.runs = runs.context("--runs needs a number, 1 or more")?;
                }
                "--peers" => {
                    let names = args.next().context("--peers needs a list of names")?;
                    options.peers = Some(names.split(',').map(str::to_owned).collect());
                }
                option if option.starts_with('-') => bail!("unknown option '{option}'\n\n{USAGE}"),
                pattern => options.patterns.push(pattern.to_owned()),
            }
        }
        Ok(options)
    }
}
