//! A sample of a SequenceFile's records.

use anyhow::Result;
use mr_io::Writable;

use super::file_format::same_files;
use super::{FileInputFormat, SequenceFileInputFormat};
use crate::api::{RecordReader, adapt_reader};
use crate::task::{FileSplit, Task};

/// Reads those records of SequenceFiles whose keys a function accepts. Each split gets a fresh clone of it.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut seen = 0;
/// let every_tenth = SequenceFileInputFilter::<Text, Text, _>::new(move |_key| {
///     seen += 1;
///     seen % 10 == 1
/// });
/// let job = Job::builder(&Configuration::new(), "sample").input(every_tenth).mapper(Identity);
/// ```
#[derive(Clone, Debug)]
pub struct SequenceFileInputFilter<K, V, P>(SequenceFileInputFormat<K, V>, P);

impl<K, V, P: FnMut(&K) -> bool> SequenceFileInputFilter<K, V, P> {
    /// The format that keeps what `accept` accepts.
    pub fn new(accept: P) -> Self {
        Self(SequenceFileInputFormat::new(), accept)
    }
}

impl<K: Writable, V: Writable, P> FileInputFormat for SequenceFileInputFilter<K, V, P>
where
    P: FnMut(&K) -> bool + Clone + Send + Sync + 'static,
{
    type Key = K;
    type Value = V;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        let mut accept = self.1.clone();
        Ok(adapt_reader(self.0.open(split, task)?, move |records, key, value| {
            while records.next(key, value)? {
                if accept(key) {
                    return Ok(true);
                }
            }
            Ok(false)
        }))
    }

    same_files!(list);
}
