//! One case: runs its contenders in turn and compares what they write.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};

use super::case::{Case, SLOW_PEERS};
use super::check::{self, Digest, Order};
use super::measure::{self, Usage};
use super::options::Options;
use super::tools::Tools;
use super::{data, floor};
use crate::shell;

/// A file system in memory, so that no disk is timed.
pub(super) const MEMORY: &str = "/dev/shm";
/// An output this large may not fit in memory beside its input, and goes to the cache's disk.
const MEMORY_OUTPUT_LIMIT: u64 = 4_000_000_000;
/// Noise matters little to a run this long, so it is not repeated.
const LONG_RUN_SECONDS: f64 = 10.0;
const OURS: &str = "ours";

pub(super) struct Outcome {
    pub(super) input_bytes: u64,
    pub(super) floor: f64,
    pub(super) ours: Usage,
    pub(super) others: Vec<(String, Usage)>,
    /// The other contenders that failed or wrote something else.
    pub(super) failures: Vec<(String, Error)>,
}

/// Holds the contest for `case` in a scratch folder.
pub(super) fn hold(case: &Case, tools: &mut Tools, options: &Options) -> Result<Outcome> {
    let input_bytes = data::size(&tools.input(&case.input)?)?;
    let place = if input_bytes < MEMORY_OUTPUT_LIMIT { MEMORY.into() } else { shell::cache_dir() };
    let scratch = tempfile::Builder::new().prefix("mr-bench-").tempdir_in(place)?;
    Contest::new(case, scratch.path(), tools, options)?.run(input_bytes, options.runs)
}

pub(super) struct Contest<'a> {
    case: &'a Case,
    scratch: &'a Path,
    input: PathBuf,
    output: PathBuf,
    decode: Option<String>,
    /// Ours comes first.
    contenders: Vec<Contender<'a>>,
}

struct Contender<'a> {
    name: &'a str,
    command: String,
    /// Whether it writes to `{file}`, whose folder must exist, and not to `{out}`, which must not.
    writes_file: bool,
}

impl<'a> Contest<'a> {
    /// Builds, installs and generates whatever the commands need.
    pub(super) fn new(
        case: &'a Case,
        scratch: &'a Path,
        tools: &mut Tools,
        options: &Options,
    ) -> Result<Self> {
        let input = tools.input(&case.input)?;
        let output = scratch.join("bench-output");
        let peers = case.peers.iter().filter(|(name, _)| case.runs_peer(name, options));
        let others = case.variants.iter().chain(&case.parts).chain(peers);
        let mut contenders = Vec::new();
        for (name, template) in [(OURS, &case.ours)].into_iter().chain(others.map(|(n, t)| (n.as_str(), t))) {
            let command = tools.expand(template, &input, &output)?;
            contenders.push(Contender { name, command, writes_file: template.contains("{file}") });
        }
        let decode = case.decode.as_ref().map(|decode| tools.expand(decode, &input, &output)).transpose()?;
        Ok(Self { case, scratch, input, output, decode, contenders })
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = (&str, &str)> {
        self.contenders.iter().map(|contender| (contender.name, contender.command.as_str()))
    }

    fn run(&self, input_bytes: u64, rounds: usize) -> Result<Outcome> {
        // The first contender must not be the one that pays for a cold page cache.
        floor::time(&self.input, 0, self.scratch)?;
        let (ours, others) = self.contenders.split_first().expect("ours is always there");
        let ours = self.time(ours, rounds)?;
        let expected = self.digest()?;
        if self.case.keeps_lines {
            let input = check::digest(&self.input, Order::Any, self.decode.as_deref())?;
            ensure!(input == expected, "the output's lines are not the input's");
        }
        let output_bytes = data::size(&self.output)?;
        shell::fresh_dir(&self.output)?;
        let floor = floor::time(&self.input, output_bytes, self.scratch)?;

        let (mut finishers, mut failures) = (Vec::new(), Vec::new());
        for other in others {
            match self.time_checked(other, rounds, expected) {
                Ok(usage) => finishers.push((other.name.to_owned(), usage)),
                Err(error) => failures.push((other.name.to_owned(), error)),
            }
        }
        Ok(Outcome { input_bytes, floor, ours, others: finishers, failures })
    }

    fn time_checked(&self, contender: &Contender, rounds: usize, expected: Digest) -> Result<Usage> {
        let usage = self.time(contender, rounds)?;
        if !self.case.parts.contains_key(contender.name) {
            let digest = self.digest()?;
            ensure!(digest == expected, "its {} lines differ from our {}", digest.lines, expected.lines);
        }
        Ok(usage)
    }

    /// A contender's runs follow one another. A virtual machine gives idle memory back to its host, so
    /// taking turns would charge each for what the one before had left unused.
    fn time(&self, contender: &Contender, rounds: usize) -> Result<Usage> {
        let mut runs = vec![self.run_once(contender)?];
        while runs.len() < rounds && runs[0].wall < LONG_RUN_SECONDS && !SLOW_PEERS.contains(&contender.name)
        {
            runs.push(self.run_once(contender)?);
        }
        Ok(Usage::of_runs(&runs))
    }

    fn run_once(&self, contender: &Contender) -> Result<Usage> {
        shell::fresh_dir(self.scratch)?;
        if contender.writes_file {
            fs::create_dir(&self.output)?;
        }
        measure::run(&contender.command, self.scratch)
    }

    fn digest(&self) -> Result<Digest> {
        let digest = check::digest(&self.output, self.case.order, self.decode.as_deref())?;
        ensure!(digest.lines > 0, "the output is empty");
        Ok(digest)
    }
}
