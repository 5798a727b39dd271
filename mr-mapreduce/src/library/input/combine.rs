//! Many files for one map task.

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::FileInputFormat;
use super::listing::MAX_SPLIT_SIZE;
use crate::api::{InputFormat, RecordReader};
use crate::task::{FileSplit, InputSplit, JobContext, Task};

/// Gives each map task a run of the splits of the format it wraps.
///
/// A run ends once it has `mapreduce.input.fileinputformat.split.maxsize` bytes. Without that
/// setting, one task reads everything. [`WithFile`](super::WithFile) shows the mapper each record's file.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// conf.set("mapreduce.input.fileinputformat.split.maxsize", "64m");
/// let input = Job::builder(&conf, "merge small files").input(CombineFileInputFormat(KeyValueTextInputFormat));
/// let job = input.mapper(Identity).map_only(TextOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CombineFileInputFormat<F>(pub F);

/// The ranges of files that one task reads.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CombineFileSplit(pub Vec<FileSplit>);

impl InputSplit for CombineFileSplit {
    fn length(&self) -> u64 {
        self.0.iter().map(|part| part.length).sum()
    }

    fn files(&self) -> &[FileSplit] {
        &self.0
    }
}

impl<F: FileInputFormat + Clone> InputFormat for CombineFileInputFormat<F> {
    type Key = F::Key;
    type Value = F::Value;
    type Split = CombineFileSplit;

    fn splits(&self, job: &JobContext) -> Result<Vec<CombineFileSplit>> {
        let (full, mut length) = (job.conf().get_bytes(MAX_SPLIT_SIZE, u64::MAX)?, 0);
        let parts = self.0.splits(job)?;
        let runs = parts.split_inclusive(|part| {
            length = part.length + if length >= full { 0 } else { length };
            length >= full
        });
        Ok(runs.map(|run| CombineFileSplit(run.to_vec())).collect())
    }

    fn record_reader(
        &self,
        split: &CombineFileSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        let (format, task) = (self.0.clone(), task.clone());
        Ok(Box::new(Reader { format, task, parts: split.0.clone(), index: 0, current: None }))
    }
}

struct Reader<F: FileInputFormat> {
    format: F,
    task: Task,
    parts: Vec<FileSplit>,
    index: usize,
    current: Option<Box<dyn RecordReader<F::Key, F::Value>>>,
}

impl<F: FileInputFormat> Reader<F> {
    /// Goes from file to file until `read` gets some records from one, and returns how many.
    fn read(
        &mut self,
        mut read: impl FnMut(&mut dyn RecordReader<F::Key, F::Value>) -> Result<usize>,
    ) -> Result<usize> {
        while let Some(part) = self.parts.get(self.index) {
            let name = || part.path.to_string();
            let reader = match &mut self.current {
                Some(reader) => reader,
                None => {
                    self.task.progress()?;
                    self.current.insert(self.format.open(part, &self.task).with_context(name)?)
                }
            };
            if let count @ 1.. = read(reader.as_mut()).with_context(name)? {
                return Ok(count);
            }
            (self.current, self.index) = (None, self.index + 1);
        }
        Ok(0)
    }

    fn place_of(&self, within: Option<String>) -> Option<String> {
        let path = &self.parts.get(self.index)?.path;
        Some(within.map_or_else(|| path.to_string(), |place| format!("{path}: {place}")))
    }
}

impl<F: FileInputFormat> RecordReader<F::Key, F::Value> for Reader<F> {
    fn next(&mut self, key: &mut F::Key, value: &mut F::Value) -> Result<bool> {
        Ok(self.read(|reader| reader.next(key, value).map(usize::from))? > 0)
    }

    fn next_batch(&mut self, batch: &mut [(F::Key, F::Value)]) -> Result<usize> {
        self.read(|reader| reader.next_batch(batch))
    }

    fn progress(&self) -> f32 {
        let within = self.current.as_ref().map_or(0.0, |reader| reader.progress());
        (self.index as f32 + within) / self.parts.len().max(1) as f32
    }

    fn place(&self) -> Option<String> {
        self.place_of(self.current.as_ref()?.place())
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.place_of(self.current.as_ref()?.place_in_batch(index))
    }
}
