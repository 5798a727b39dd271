//! The benchmark's command line.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail};

use super::measure::Cores;

const USAGE: &str = "usage: cargo xtask bench [OPTION...] [PATTERN...]

Runs the cases whose name contains a PATTERN or whose group is one, or all.
  --skip PATTERN  leave these cases out
  --small         use a hundredth of each input
  --tiny          use a thousandth, with the manual as text: only to see that the cases work
  --runs N        runs of each fast contender (default: 3)
  --peers A,B     run these peers on every case that has them; or 'all', 'fast' or 'none'
  --cores N       also run on N cores, or project the times if the machine has fewer
  --programs DIR  take our programs from this folder, and build none
  --baseline DIR  let another build's programs take turns too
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

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Scale {
    #[default]
    Full,
    Small,
    Tiny,
}

#[derive(Default)]
pub(super) struct Options {
    pub(super) action: Action,
    pub(super) scale: Scale,
    pub(super) runs: usize,
    /// The peers that the user named, if any.
    pub(super) peers: Option<Vec<String>>,
    pub(super) cores: Option<Cores>,
    pub(super) programs: Option<PathBuf>,
    pub(super) baseline: Option<PathBuf>,
    pub(super) patterns: Vec<String>,
    pub(super) skipped: Vec<String>,
}

impl Options {
    pub(super) fn parse(args: &[String]) -> Result<Self> {
        let mut options = Self { runs: 3, ..Self::default() };
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let mut value = || args.next().with_context(|| format!("{arg} needs a value\n\n{USAGE}"));
            let count = |text: &String| {
                let count = text.parse().ok().filter(|&count: &usize| count > 0);
                count.with_context(|| format!("{arg} needs a number, 1 or more"))
            };
            match arg.as_str() {
                "--small" => options.scale = Scale::Small,
                "--tiny" => options.scale = Scale::Tiny,
                "--list" => options.action = Action::List,
                "--data" => options.action = Action::Prepare,
                "--command" => options.action = Action::Command,
                "--runs" => options.runs = count(value()?)?,
                "--cores" => options.cores = Some(Cores::on_this_machine(count(value()?)?)?),
                "--peers" => options.peers = Some(value()?.split(',').map(str::to_owned).collect()),
                "--programs" => options.programs = Some(path::absolute(value()?)?),
                "--baseline" => options.baseline = Some(path::absolute(value()?)?),
                "--skip" => options.skipped.push(value()?.clone()),
                option if option.starts_with('-') => bail!("unknown option '{option}'\n\n{USAGE}"),
                pattern => options.patterns.push(pattern.to_owned()),
            }
        }
        Ok(options)
    }
}
