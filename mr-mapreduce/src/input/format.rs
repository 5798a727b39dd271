//! The traits through which a job gets its records.

use std::fmt;

use anyhow::{Context as _, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FileSplit;
use crate::{JobContext, Task};

/// Cuts a job's input into splits, one for each map task, and reads the records of each.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input format",
    note = "pass one such as `TextInputFormat`, or implement `FileInputFormat` or `InputFormat`"
)]
pub trait InputFormat: Send + Sync + 'static {
    /// The type of the mapper's input keys.
    type Key: Default + 'static;
    /// The type of the mapper's input values.
    type Value: Default + 'static;
    /// What one map task reads; [`FileSplit`] for most formats.
    type Split: InputSplit;

    /// Called once, when the job is submitted. The order of the splits is the order of the input.
    fn splits(&self, job: &JobContext) -> Result<Vec<Self::Split>>;

    /// Called by each attempt, perhaps in another process.
    fn record_reader(
        &self,
        split: &Self::Split,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<Self::Key, Self::Value>>>;

    /// True of the stock formats whose records are known to be the same wherever a file is cut.
    #[doc(hidden)]
    fn ignores_splits(&self) -> bool {
        false
    }
}

/// Reads one split's records.
pub trait RecordReader<K, V> {
    /// Overwrites `key` and `value` with the next record, or returns false at the end of the split.
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool>;

    /// How much of the split has been read, from 0 to 1.
    fn progress(&self) -> f32 {
        0.0
    }

    /// Where the last record lies, for error messages: `at byte 1024`.
    fn place(&self) -> Option<String> {
        None
    }

    /// Overwrites one or more records at the front of `batch` and returns how many, or zero at the end.
    ///
    /// The processor stalls when a mapper reads bytes that were written just before, so they should age a little.
    #[doc(hidden)]
    #[inline]
    fn next_batch(&mut self, batch: &mut [(K, V); RECORDS_AT_ONCE]) -> Result<usize> {
        self.next(&mut batch[0].0, &mut batch[0].1).map(usize::from)
    }

    /// Like [`place`](Self::place), for a record of the last batch.
    #[doc(hidden)]
    fn place_in_batch(&self, _index: usize) -> Option<String> {
        self.place()
    }
}

pub(crate) const RECORDS_AT_ONCE: usize = 16;

/// The part of the input that one map task reads. It is serialized to reach the task.
pub trait InputSplit: Serialize + DeserializeOwned + 'static {
    /// Its size in bytes, or any measure of its work. The tracker balances tasks by it.
    fn length(&self) -> u64;

    /// The hosts that have its data.
    fn locations(&self) -> Vec<String> {
        Vec::new()
    }

    /// The range of a file that it reads, if it is one.
    fn file(&self) -> Option<&FileSplit> {
        None
    }
}

/// A split of any type, as [`Task::split`] shows it. It is an [`InputSplit`] too, for formats that wrap others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    length: u64,
    locations: Vec<String>,
    file: Option<FileSplit>,
    json: String,
    /// How many splits its job has, once that is known.
    pub(crate) of_job: Option<usize>,
}

impl Split {
    /// Hides the type of `split`.
    pub fn new(split: &impl InputSplit) -> Result<Self> {
        let json = serde_json::to_string(split).context("cannot serialize an input split")?;
        Ok(Self {
            length: split.length(),
            locations: split.locations(),
            file: split.file().cloned(),
            json,
            of_job: None,
        })
    }

    /// The split as its format made it.
    pub fn decode<S: InputSplit>(&self) -> Result<S> {
        serde_json::from_str(&self.json)
            .with_context(|| format!("the split is no {}", std::any::type_name::<S>()))
    }

    /// See [`InputSplit::length`].
    pub fn length(&self) -> u64 {
        self.length
    }

    /// See [`InputSplit::file`].
    pub fn file(&self) -> Option<&FileSplit> {
        self.file.as_ref()
    }
}

impl InputSplit for Split {
    fn length(&self) -> u64 {
        self.length
    }

    fn locations(&self) -> Vec<String> {
        self.locations.clone()
    }

    fn file(&self) -> Option<&FileSplit> {
        self.file.as_ref()
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => file.path.fmt(f),
            None => write!(f, "split {:.200}", self.json),
        }
    }
}

/// A reader whose records `next` makes from those of `inner`, which still tells the progress and the place.
pub(super) fn adapt_reader<K0: 'static, V0: 'static, K, V>(
    inner: Box<dyn RecordReader<K0, V0>>,
    next: impl FnMut(&mut dyn RecordReader<K0, V0>, &mut K, &mut V) -> Result<bool> + 'static,
) -> Box<dyn RecordReader<K, V>> {
    Box::new(Adapted { inner, next })
}

struct Adapted<K0, V0, F> {
    inner: Box<dyn RecordReader<K0, V0>>,
    next: F,
}

impl<K0, V0, K, V, F> RecordReader<K, V> for Adapted<K0, V0, F>
where
    F: FnMut(&mut dyn RecordReader<K0, V0>, &mut K, &mut V) -> Result<bool>,
{
    #[inline]
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        (self.next)(self.inner.as_mut(), key, value)
    }

    fn progress(&self) -> f32 {
        self.inner.progress()
    }

    fn place(&self) -> Option<String> {
        self.inner.place()
    }
}
