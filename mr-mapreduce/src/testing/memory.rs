//! The formats that take the place of a job's own.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use mr_io::Writable;
use mr_io::fs::Path;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::api::{InputFormat, OutputFormat, RecordReader, RecordWriter};
use crate::task::{FileSplit, InputSplit, JobContext, Split, Task};

/// A test's input and output, with their types hidden until they meet the job's stages.
#[derive(Clone)]
pub(super) struct InputFile<K, V> {
    pub(super) path: Path,
    pub(super) records: Vec<(K, V)>,
}

pub(super) struct MemoryInput<K, V> {
    splits: Vec<MemorySplit>,
    /// A closure, because a job's own record types need not be `Clone` or `Send`.
    open: Arc<Open<K, V>>,
}

type Open<K, V> = dyn Fn(&MemorySplit) -> Box<dyn RecordReader<K, V>> + Send + Sync;

/// A range of one file, measured in records.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct MemorySplit {
    file: usize,
    range: FileSplit,
}

impl<K: Clone + Send + 'static, V: Clone + Send + 'static> MemoryInput<K, V> {
    /// A split for each file, and one more at each of the ascending `cuts`.
    pub(super) fn new(files: &[InputFile<K, V>], cuts: &[usize]) -> Self {
        let (mut splits, mut before) = (Vec::new(), 0);
        for (file, InputFile { path, records }) in files.iter().enumerate() {
            let inside = cuts.iter().filter_map(|cut| cut.checked_sub(before));
            let mut start = 0;
            for end in inside.filter(|cut| (1..records.len()).contains(cut)).chain([records.len()]) {
                let range = FileSplit { path: path.clone(), start, length: end as u64 - start };
                splits.push(MemorySplit { file, range });
                start = end as u64;
            }
            before += records.len();
        }
        let files = Mutex::new(files.to_vec());
        let open = move |split: &MemorySplit| {
            let range = split.range.range();
            let records = files.lock()[split.file].records[range.start as usize..range.end as usize].to_vec();
            Box::new(Reader(records.into_iter())) as _
        };
        Self { splits, open: Arc::new(open) }
    }
}

impl<K: Default + 'static, V: Default + 'static> InputFormat for MemoryInput<K, V> {
    type Key = K;
    type Value = V;
    type Split = Split;

    fn splits(&self, _: &JobContext) -> Result<Vec<Split>> {
        self.splits.iter().map(Split::new).collect()
    }

    fn record_reader(&self, split: &Split, _: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        Ok((self.open)(&split.decode()?))
    }
}

impl InputSplit for MemorySplit {
    /// All weigh the same, so that with a slot for each the tracker keeps them apart.
    fn length(&self) -> u64 {
        1
    }

    fn file(&self) -> Option<&FileSplit> {
        Some(&self.range)
    }
}

struct Reader<K, V>(std::vec::IntoIter<(K, V)>);

impl<K, V> RecordReader<K, V> for Reader<K, V> {
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        Ok(self.0.next().map(|record| (*key, *value) = record).is_some())
    }
}

/// Keeps each task's records under its number. Clones share them.
#[derive(Clone, Default)]
pub(super) struct MemoryOutput<K, V>(Arc<Mutex<Parts<K, V>>>);

type Parts<K, V> = BTreeMap<usize, Vec<(K, V)>>;

impl<K, V> MemoryOutput<K, V> {
    pub(super) fn take(&self) -> Vec<Vec<(K, V)>> {
        std::mem::take(&mut *self.0.lock()).into_values().collect()
    }
}

impl<K: Writable, V: Writable> OutputFormat<K, V> for MemoryOutput<K, V> {
    fn named_writer(&self, task: &Task, _: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let (parts, part) = (Arc::clone(&self.0), task.partition());
        parts.lock().entry(part).or_default();
        Ok(Box::new(move |key: &K, value: &V| {
            parts.lock().entry(part).or_default().push((key.clone(), value.clone()));
            Ok(())
        }))
    }
}
