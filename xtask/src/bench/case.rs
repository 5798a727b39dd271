//! The cases, as read from `xtask/bench.toml`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::check::Order;
use super::options::Options;
use crate::shell;

/// Peers that take so long that they run once, and by default only on the cases that ask for them.
pub(super) const SLOW_PEERS: [&str; 3] = ["hadoop", "spark", "mrjob"];
/// In a target, the name of whichever peer took the least time.
pub(super) const FASTEST: &str = "fastest";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Suite {
    /// Abbreviations that commands may use as `{name}`.
    pub(super) words: BTreeMap<String, String>,
    /// The peers that also run on many cores, each with a command that takes only its start-up time.
    pub(super) start_up: BTreeMap<String, String>,
    #[serde(rename = "case")]
    pub(super) cases: Vec<Case>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    /// Makes one case for each of these words, which stands for `EACH` in the name, input and commands.
    #[serde(default)]
    each: Vec<String>,
    /// Targets: for each of those cases, at least this many times as fast as the fastest peer.
    #[serde(default)]
    each_faster: Vec<f64>,
    pub(super) name: String,
    pub(super) about: String,
    /// A name that chooses this case along with others.
    group: Option<String>,
    /// The data set that `{in}` stands for.
    pub(super) input: String,
    /// Our command, for `sh`.
    pub(super) ours: String,
    /// Other systems' commands, which must write the same lines.
    #[serde(default)]
    pub(super) peers: BTreeMap<String, String>,
    /// Other commands of ours, which must write the same lines too.
    #[serde(default)]
    pub(super) variants: BTreeMap<String, String>,
    /// Commands that do only a part of the work, so their output is not compared.
    #[serde(default)]
    pub(super) parts: BTreeMap<String, String>,
    /// Whether the slow peers run by default.
    #[serde(default)]
    pub(super) slow_peers: bool,
    #[serde(default)]
    pub(super) order: Order,
    /// A command that prints the output file named after it as lines, if it is not plain text.
    pub(super) decode: Option<String>,
    /// Whether the output's numbers may differ by rounding. It must then be one sorted file.
    #[serde(default)]
    pub(super) floats: bool,
    /// Whether the output must be the input's lines, which checks a case that has no peer.
    #[serde(default)]
    pub(super) keeps_lines: bool,
    /// Targets: at least this many times as fast as the named contender, or as the `fastest` peer.
    #[serde(default)]
    pub(super) faster: BTreeMap<String, f64>,
    /// Targets: at most this many times as slow as the named contender.
    #[serde(default)]
    pub(super) within: BTreeMap<String, f64>,
    /// Targets: upper limits on our own figures.
    #[serde(default)]
    pub(super) under: BTreeMap<Figure, f64>,
    pub(super) many_cores: Option<ManyCoreTargets>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ManyCoreTargets {
    /// At least this many times as fast as the fastest peer.
    pub(super) faster: f64,
    /// At most this many times the CPU time of two slots.
    pub(super) work: f64,
    /// At most this many times their peak memory.
    pub(super) memory: f64,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Figure {
    Milliseconds,
    PeakMegabytes,
    OneThreadPercent,
    OwnCpuPercent,
}

impl Suite {
    pub(super) fn load() -> Result<Self> {
        let path = shell::root().join("xtask/bench.toml");
        let suite: Self = toml::from_str(&shell::read(&path)?)
            .with_context(|| format!("cannot parse {}", path.display()))?;
        suite.cases.iter().try_for_each(Case::check_targets)?;
        Ok(Self { cases: suite.cases.into_iter().flat_map(Case::multiply).collect(), ..suite })
    }

    /// The cases that the options choose. A pattern or peer that matches nothing is an error.
    pub(super) fn select(&self, options: &Options) -> Result<Vec<&Case>> {
        let peers = self.cases.iter().flat_map(|case| case.peers.keys()).map(String::as_str);
        let known = Vec::from_iter(peers.chain(["all", "fast", "none"]).collect::<BTreeSet<_>>());
        for peer in options.peers.iter().flatten() {
            ensure!(known.contains(&peer.as_str()), "unknown peer '{peer}': choose from {}", known.join(" "));
        }
        for pattern in options.patterns.iter().chain(&options.skipped) {
            let found = self.cases.iter().any(|case| case.matches(pattern));
            ensure!(found, "no case's name contains '{pattern}': see --list");
        }
        let chosen = |case: &&Case| {
            let is_in = |patterns: &[String]| patterns.iter().any(|pattern| case.matches(pattern));
            (options.patterns.is_empty() || is_in(&options.patterns)) && !is_in(&options.skipped)
        };
        Ok(self.cases.iter().filter(chosen).collect())
    }
}

impl Case {
    fn matches(&self, pattern: &str) -> bool {
        self.name.contains(pattern) || self.group.as_deref() == Some(pattern)
    }

    fn check_targets(&self) -> Result<()> {
        for name in self.faster.keys().chain(self.within.keys()).filter(|name| *name != FASTEST) {
            let known = [&self.peers, &self.variants, &self.parts].iter().any(|all| all.contains_key(name));
            ensure!(known, "a target of {} names '{name}', which is not a contender", self.name);
        }
        Ok(())
    }

    fn multiply(self) -> Vec<Self> {
        if self.each.is_empty() {
            return vec![self];
        }
        let with_word = |(index, word): (usize, &String)| {
            let mut case = self.clone();
            case.faster.extend(self.each_faster.get(index).map(|&least| (FASTEST.to_owned(), least)));
            let others = [&mut case.peers, &mut case.variants, &mut case.parts].map(BTreeMap::values_mut);
            let own = [&mut case.name, &mut case.input, &mut case.ours];
            for text in own.into_iter().chain(others.into_iter().flatten()) {
                *text = text.replace("EACH", word);
            }
            case
        };
        self.each.iter().enumerate().map(with_word).collect()
    }

    pub(super) fn runs_peer(&self, peer: &str, options: &Options) -> bool {
        let is_fast = !SLOW_PEERS.contains(&peer);
        match &options.peers {
            Some(names) => {
                names.iter().any(|name| name == peer || name == "all" || name == "fast" && is_fast)
            }
            None => self.slow_peers || is_fast,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(args: &[&str]) -> Result<Vec<String>> {
        let options = Options::parse(&args.iter().map(|&arg| arg.into()).collect::<Vec<_>>())?;
        Ok(Suite::load()?.select(&options)?.iter().map(|case| case.name.clone()).collect())
    }

    #[test]
    fn chooses_cases_by_part_of_their_name() {
        assert_eq!(names(&["calculatesum"]).unwrap(), ["calculatesum-1k", "calculatesum-4m"]);
        assert_eq!(names(&["headline", "--skip", "wordcount", "--skip", "sum"]).unwrap(), ["terasort"]);
        assert!(names(&["nonesuch"]).unwrap_err().to_string().contains("'nonesuch'"));
        assert!(names(&["--peers", "duck"]).unwrap_err().to_string().starts_with("unknown peer 'duck'"));
    }
}
