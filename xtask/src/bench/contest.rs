//! One case: its contenders take turns, and what they write is compared.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};

use super::case::{Case, SLOW_PEERS, Suite};
use super::check::{self, Digest, Order};
use super::measure::{self, Cores, Usage};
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
/// Our command, with another build's programs.
pub(super) const BASELINE: &str = "baseline";

#[derive(Default)]
pub(super) struct Outcome {
    pub(super) input_bytes: u64,
    pub(super) floor: f64,
    pub(super) two_cores: Heat,
    pub(super) many_cores: Option<ManyCores>,
    /// The other contenders that failed or wrote something else.
    pub(super) failures: Vec<(String, Error)>,
}

/// What the contenders took on one number of cores.
#[derive(Default)]
pub(super) struct Heat {
    pub(super) ours: Usage,
    pub(super) others: Vec<(String, Usage)>,
}

pub(super) struct ManyCores {
    /// The peers' times are without their start-up.
    pub(super) heat: Heat,
    /// Ours on two slots, measured in the same way.
    pub(super) two_slots: Usage,
}

/// Holds the contest for `case` in a scratch folder.
pub(super) fn hold(case: &Case, suite: &Suite, tools: &mut Tools, options: &Options) -> Result<Outcome> {
    let input_bytes = data::size(&tools.input(&case.input)?)?;
    let place = if input_bytes < MEMORY_OUTPUT_LIMIT { MEMORY.into() } else { shell::cache_dir() };
    let scratch = tempfile::Builder::new().prefix("mr-bench-").tempdir_in(place)?;
    Contest::new(case, suite, scratch.path(), tools, options)?.run(input_bytes, options)
}

pub(super) struct Contest<'a> {
    case: &'a Case,
    scratch: &'a Path,
    input: PathBuf,
    output: PathBuf,
    decode: Option<String>,
    /// In the order of their turns. Ours comes first.
    contenders: Vec<Contender<'a>>,
}

struct Contender<'a> {
    name: &'a str,
    command: String,
    /// Whether it writes to `{file}`, whose folder must exist, and not to `{out}`, which must not.
    writes_file: bool,
    /// For a peer that runs on many cores, a command that only starts it.
    start_up: Option<String>,
}

/// What the first output held, and so every other must.
#[derive(Default)]
struct Referee {
    expected: Option<Digest>,
    output_bytes: u64,
    failures: Vec<(String, Error)>,
}

impl<'a> Contest<'a> {
    /// Builds, installs and generates whatever the commands need.
    pub(super) fn new(
        case: &'a Case,
        suite: &Suite,
        scratch: &'a Path,
        tools: &mut Tools,
        options: &Options,
    ) -> Result<Self> {
        let input = tools.input(&case.input)?;
        let output = scratch.join("bench-output");
        let enter = |name: &'a str, template: &str, tools: &mut Tools| {
            let mut expand = |template: &str| tools.expand(template, &input, &output);
            let start_up = suite.start_up.get(name).map(|template| expand(template)).transpose()?;
            let (command, writes_file) = (expand(template)?, template.contains("{file}"));
            anyhow::Ok(Contender { name, command, writes_file, start_up })
        };
        let mut contenders = vec![enter(OURS, &case.ours, tools)?];
        let peers = case.peers.iter().filter(|(name, _)| case.runs_peer(name, options));
        for (name, template) in peers.chain(&case.variants).chain(&case.parts) {
            contenders.push(enter(name, template, tools)?);
        }
        if let Some(folder) = &options.baseline {
            // Far from ours, so that neither takes over the other's warm memory.
            let baseline = enter(BASELINE, &case.ours, &mut tools.with_programs(folder))?;
            contenders.insert(contenders.len().div_ceil(2), baseline);
        }
        let decode = case.decode.as_ref().map(|decode| tools.expand(decode, &input, &output)).transpose()?;
        Ok(Self { case, scratch, input, output, decode, contenders })
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = (&str, &str)> {
        self.contenders.iter().map(|contender| (contender.name, contender.command.as_str()))
    }

    fn run(&self, input_bytes: u64, options: &Options) -> Result<Outcome> {
        // The first contender must not be the one that pays for a cold page cache.
        floor::time(&self.input, 0, self.scratch)?;
        let mut referee = Referee::default();
        let two_cores = self.heat(self.contenders.iter(), Cores::Real(2), options.runs, &mut referee)?;
        if self.case.keeps_lines {
            let input = check::digest(&self.input, Order::Any, self.decode.as_deref(), false)?;
            ensure!(Some(input) == referee.expected, "the output's lines are not the input's");
        }
        shell::fresh_dir(self.scratch)?;
        let floor = floor::time(&self.input, referee.output_bytes, self.scratch)?;
        let on_many = |cores| self.on_many(cores, two_cores.ours, options.runs, &mut referee);
        let many_cores = options.cores.map(on_many).transpose()?;
        Ok(Outcome { input_bytes, floor, two_cores, many_cores, failures: referee.failures })
    }

    fn on_many(
        &self,
        cores: Cores,
        on_two: Usage,
        rounds: usize,
        referee: &mut Referee,
    ) -> Result<ManyCores> {
        let scales = |one: &&Contender| one.start_up.is_some() || [OURS, BASELINE].contains(&one.name);
        let mut heat = self.heat(self.contenders.iter().filter(scales), cores, rounds, referee)?;
        for (name, usage) in &mut heat.others {
            let peer = self.contenders.iter().find(|contender| contender.name == name);
            if let Some(start_up) = peer.and_then(|peer| peer.start_up.as_ref()) {
                usage.wall = (usage.wall - self.repeat(start_up, false, cores, rounds)?.wall).max(0.0);
            }
        }
        let ours = &self.contenders[0];
        let two_slots = match cores {
            Cores::Real(_) => on_two,
            Cores::Projected(_) => self.repeat(&ours.command, ours.writes_file, Cores::Projected(2), 1)?,
        };
        Ok(ManyCores { heat, two_slots })
    }

    /// The contenders take turns. A virtual machine is slow to give a process memory that has lain idle, so a
    /// run that follows its like is faster than any that a user sees.
    fn heat<'c>(
        &self,
        contenders: impl Iterator<Item = &'c Contender<'c>>,
        cores: Cores,
        rounds: usize,
        referee: &mut Referee,
    ) -> Result<Heat> {
        let mut entries: Vec<(&Contender, Vec<Usage>)> = contenders.map(|one| (one, Vec::new())).collect();
        for _ in 0..rounds {
            for (contender, runs) in &mut entries {
                let is_slow =
                    |run: &Usage| run.wall >= LONG_RUN_SECONDS || SLOW_PEERS.contains(&contender.name);
                if referee.has_failed(contender.name) || runs.first().is_some_and(is_slow) {
                    continue;
                }
                let run = self.run_once(&contender.command, contender.writes_file, cores);
                let is_checked = runs.is_empty() && !self.case.parts.contains_key(contender.name);
                match run.and_then(|run| if is_checked { self.check(referee).map(|()| run) } else { Ok(run) })
                {
                    Ok(run) => runs.push(run),
                    Err(error) if contender.name == OURS => return Err(error),
                    Err(error) => referee.failures.push((contender.name.to_owned(), error)),
                }
            }
        }
        entries.retain(|(contender, _)| !referee.has_failed(contender.name));
        let mut results = entries.iter().map(|(one, runs)| (one.name.to_owned(), cores.sum_up(runs)));
        Ok(Heat { ours: results.next().expect("ours is always there").1, others: results.collect() })
    }

    fn repeat(&self, command: &str, writes_file: bool, cores: Cores, rounds: usize) -> Result<Usage> {
        let runs = (0..rounds).map(|_| self.run_once(command, writes_file, cores));
        Ok(cores.sum_up(&runs.collect::<Result<Vec<_>>>()?))
    }

    fn run_once(&self, command: &str, writes_file: bool, cores: Cores) -> Result<Usage> {
        shell::fresh_dir(self.scratch)?;
        if writes_file {
            fs::create_dir(&self.output)?;
        }
        measure::run(command, self.scratch, cores)
    }

    fn check(&self, referee: &mut Referee) -> Result<()> {
        let digest = check::digest(&self.output, self.case.order, self.decode.as_deref(), self.case.floats)?;
        ensure!(digest.lines > 0, "the output is empty");
        match &referee.expected {
            Some(ours) => {
                ensure!(digest == *ours, "its {} lines differ from our {}", digest.lines, ours.lines)
            }
            None => (referee.expected, referee.output_bytes) = (Some(digest), data::size(&self.output)?),
        }
        Ok(())
    }
}

impl Referee {
    fn has_failed(&self, contender: &str) -> bool {
        self.failures.iter().any(|(name, _)| name == contender)
    }
}
