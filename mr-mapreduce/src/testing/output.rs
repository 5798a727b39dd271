//! What a test run produced.

use std::path::PathBuf;

use mr_io::Writable;
use tempfile::TempDir;

use crate::base::Counters;

pub(super) const FOLDER: &str = "output";

/// The records and counters of a [`Driver`](super::Driver)'s run.
#[derive(Debug)]
pub struct Output<K, V> {
    records: Vec<(K, V)>,
    part_sizes: Vec<usize>,
    counters: Counters,
    root: TempDir,
}

impl<K: Writable, V: Writable> Output<K, V> {
    pub(super) fn new(parts: Vec<Vec<(K, V)>>, counters: Counters, root: TempDir) -> Self {
        let part_sizes = parts.iter().map(Vec::len).collect();
        Self { records: parts.into_iter().flatten().collect(), part_sizes, counters, root }
    }

    /// All the records, one part after another.
    pub fn records(&self) -> &[(K, V)] {
        &self.records
    }

    /// The records of each part file: one for each reducer or, if there are none, for each map task.
    pub fn parts(&self) -> Vec<&[(K, V)]> {
        let mut rest = self.records();
        self.part_sizes.iter().filter_map(|&size| rest.split_off(..size)).collect()
    }

    /// The records as lines of `key<TAB>value`, without `NullWritable`s.
    pub fn text(&self) -> String {
        let line = |(key, value): &(K, V)| {
            let fields = [(!key.is_null()).then(|| printed(key)), (!value.is_null()).then(|| printed(value))];
            fields.into_iter().flatten().collect::<Vec<_>>().join("\t") + "\n"
        };
        self.records.iter().map(line).collect()
    }

    /// The job's counters.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// A temporary folder with the files that tasks wrote beside their main output. It goes with this value.
    pub fn folder(&self) -> PathBuf {
        self.root.path().join(FOLDER)
    }
}

pub(super) fn printed(value: &impl Writable) -> String {
    let mut bytes = Vec::new();
    value.print(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
