//! Finds out whether a job's result depends on how often, and on what, its combiner runs.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use anyhow::{Context as _, Result, bail, ensure};
use mr_io::Writable;
use regex_lite::Regex;

use super::Driver;
use super::output::printed;
use crate::base::excerpt;
use crate::task::{JobContext, Split};

pub(super) const DEFAULT_TOLERANCE: f64 = 1e-9;
const MAX_SPLIT_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
const NO_INPUT: &str = "the combiner check needs input records";
const PASSES: [usize; 3] = [0, 1, 3];
/// Primes, so that no two ways to cut the input share a cut.
const PIECES: [usize; 5] = [1, 2, 3, 5, 7];

impl<K, V, KO: Writable, VO: Writable> Driver<K, V, KO, VO>
where
    K: Clone + Default + Send + 'static,
    V: Clone + Default + Send + 'static,
{
    /// Sets how far, relative to their size, two floats may differ in [`check_combiner`](Self::check_combiner).
    ///
    /// The default of `1e-9` suits `f64`. Sums of `f32` need about `1e-4`, and 0 asks for the same bytes.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Runs the job with its combiner applied 0, 1 and 3 times, on various splits.
    ///
    /// The error gives the first key whose values differ from those without a combiner, and both results.
    /// Values are the same if their bytes are, or if they print the same except for decimal fractions
    /// within the [`tolerance`](Self::tolerance). Keys and whole numbers must be exact.
    pub fn check_combiner(&self) -> Result<()> {
        ensure!(self.job.plan.combining().is_some() && self.job.reducers()? > 0, "the job runs no combiner");
        let layouts = if self.reads_own_input { self.file_layouts()? } else { self.record_layouts()? };
        let expected = self.results(0, &layouts[0])?;
        for layout in &layouts {
            for passes in PASSES {
                let setup = format!("with mr.combine.passes={passes}{layout}");
                let found = self.results(passes, layout).with_context(|| setup.clone())?;
                let mut keys = expected.keys.iter().chain(&found.keys);
                let differs = |(wire, _): &&(Vec<u8>, String)| !self.agree(expected.of(wire), found.of(wire));
                if let Some((wire, key)) = keys.find(differs) {
                    let (expected, found) = (describe(expected.of(wire)), describe(found.of(wire)));
                    let key = excerpt(key.as_bytes());
                    bail!("the result for key {key} is {expected} without the combiner, but {found} {setup}");
                }
            }
        }
        Ok(())
    }

    fn record_layouts(&self) -> Result<Vec<Layout>> {
        let records: usize = self.files.iter().map(|file| file.records.len()).sum();
        ensure!(records > 0, NO_INPUT);
        let even = |pieces: usize| (1..pieces).map(|piece| piece * records / pieces).collect();
        // Even pieces can hide a wrong weighting, so the first and the last record also go alone.
        let mut layouts = Vec::new();
        for mut cuts in PIECES.map(even).into_iter().chain([vec![1], vec![records - 1]]) {
            cuts.retain(|cut| (1..records).contains(cut));
            cuts.dedup();
            layouts.push(Layout { cuts, split_size: None });
        }
        layouts.sort();
        layouts.dedup();
        Ok(layouts)
    }

    fn file_layouts(&self) -> Result<Vec<Layout>> {
        let context = JobContext::standalone(self.job.conf())?;
        let splits = self.job.plan.splits(&context)?;
        let bytes: u64 = splits.iter().map(Split::length).sum();
        ensure!(bytes > 0, NO_INPUT);
        let key =
            if context.settings().conventions.cuts_by_count { "mapreduce.job.maps" } else { MAX_SPLIT_SIZE };
        let layout = |pieces: usize| {
            let size = if key == MAX_SPLIT_SIZE { bytes.div_ceil(pieces as u64) } else { pieces as u64 };
            Layout { cuts: Vec::new(), split_size: Some((key, size)) }
        };
        Ok(PIECES.map(layout).into())
    }

    fn results(&self, passes: usize, layout: &Layout) -> Result<Results> {
        let mut job = self.job.clone();
        job.conf_mut().set("mr.combine.passes", passes);
        if let Some((key, value)) = layout.split_size {
            job.conf_mut().set(key, value);
        }
        let mut results = Results::default();
        for (key, value) in self.run_cut(job, &layout.cuts)?.records() {
            let key = forms(key)?;
            let values = results.values.entry(key.0.clone()).or_default();
            if values.is_empty() {
                results.keys.push(key);
            }
            values.push(forms(value)?);
        }
        Ok(results)
    }

    fn agree(&self, expected: &[Forms], found: &[Forms]) -> bool {
        let same = |(a, b): (&Forms, &Forms)| a.0 == b.0 || differ_by_rounding(&a.1, &b.1, self.tolerance);
        expected.len() == found.len() && expected.iter().zip(found).all(same)
    }
}

/// How the input is cut. Each split is combined apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Layout {
    /// For records in memory.
    cuts: Vec<usize>,
    /// For files: the setting that cuts them.
    split_size: Option<(&'static str, u64)>,
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.split_size {
            Some((key, value)) => write!(f, " and {key}={value}"),
            None if self.cuts.is_empty() => Ok(()),
            None => write!(f, " and new splits at records {:?}", self.cuts),
        }
    }
}

/// A key or value, serialized and printed.
type Forms = (Vec<u8>, String);

fn forms(value: &impl Writable) -> Result<Forms> {
    let mut wire = Vec::new();
    value.write(&mut wire)?;
    Ok((wire, printed(value)))
}

#[derive(Default)]
struct Results {
    /// In the order of the output.
    keys: Vec<Forms>,
    values: HashMap<Vec<u8>, Vec<Forms>>,
}

impl Results {
    fn of(&self, key: &[u8]) -> &[Forms] {
        self.values.get(key).map_or(&[], Vec::as_slice)
    }
}

fn describe(values: &[Forms]) -> String {
    let printed: Vec<_> = values.iter().map(|value| value.1.as_str()).collect();
    if values.is_empty() { "missing".into() } else { excerpt(printed.join(", ").as_bytes()) }
}

fn differ_by_rounding(a: &str, b: &str, tolerance: f64) -> bool {
    static FRACTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"-?[0-9]+\.[0-9]+([eE][-+]?[0-9]+)?").expect("a fixed pattern"));
    let fractions = |text| FRACTION.find_iter(text).map(|found| found.as_str());
    let is_close = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        _ if a == b => true,
        (Ok(a), Ok(b)) => a != b && (a - b).abs() <= tolerance * a.abs().max(b.abs()),
        _ => false,
    };
    a != b && FRACTION.split(a).eq(FRACTION.split(b)) && fractions(a).zip(fractions(b)).all(is_close)
}
