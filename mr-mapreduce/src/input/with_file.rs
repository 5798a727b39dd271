//! Keys that tell which file their record is from.

use std::sync::Arc;

use anyhow::Result;
use mr_io::fs::Path;

use super::file_format::same_files;
use super::format::adapt_reader;
use super::{FileInputFormat, FileSplit, RecordReader};
use crate::Task;

/// Like the format it wraps, but each key also names its file. It is for tasks that read several.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let index = map_fn(|place: &InFile<LongWritable>, line: &Text, cx: &mut Context<Text, Text>| {
///     line.words().try_for_each(|word| cx.write(word, place.path().name().as_encoded_bytes()))
/// });
/// let input = CombineFileInputFormat(WithFile(TextInputFormat));
/// let job = Job::builder(&Configuration::new(), "index").input(input).mapper(index);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct WithFile<F>(pub F);

/// A key from [`WithFile`].
#[derive(Clone, Debug, Default)]
pub struct InFile<K> {
    /// The wrapped format's key.
    pub key: K,
    split: Arc<FileSplit>,
}

impl<K> InFile<K> {
    /// The file that the record is from.
    pub fn path(&self) -> &Path {
        &self.split.path
    }

    /// The part of that file which is being read.
    pub fn split(&self) -> &FileSplit {
        &self.split
    }
}

impl<F: FileInputFormat> FileInputFormat for WithFile<F> {
    type Key = InFile<F::Key>;
    type Value = F::Value;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Self::Key, F::Value>>> {
        let split = Arc::new(split.clone());
        Ok(adapt_reader(self.0.open(&split, task)?, move |records, key: &mut Self::Key, value| {
            if !Arc::ptr_eq(&key.split, &split) {
                key.split = Arc::clone(&split);
            }
            records.next(&mut key.key, value)
        }))
    }

    same_files!(list);
}
