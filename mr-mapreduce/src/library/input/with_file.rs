//! Keys that tell which file their record is from.

use std::sync::Arc;

use anyhow::Result;
use mr_io::fs::Path;

use super::FileInputFormat;
use super::file_format::same_files;
use crate::api::RecordReader;
use crate::task::{FileSplit, Task};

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

    fn set_split(&mut self, split: &Arc<FileSplit>) {
        if !Arc::ptr_eq(&self.split, split) {
            self.split = Arc::clone(split);
        }
    }
}

impl<F: FileInputFormat> FileInputFormat for WithFile<F> {
    type Key = InFile<F::Key>;
    type Value = F::Value;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Self::Key, F::Value>>> {
        let records = self.0.open(split, task)?;
        Ok(Box::new(Reader { records, split: Arc::new(split.clone()), batch: Vec::new() }))
    }

    same_files!(list);
}

struct Reader<K, V> {
    records: Box<dyn RecordReader<K, V>>,
    split: Arc<FileSplit>,
    /// Its records change places with the caller's, so that none is copied.
    batch: Vec<(K, V)>,
}

impl<K: Default, V: Default> RecordReader<InFile<K>, V> for Reader<K, V> {
    fn next(&mut self, key: &mut InFile<K>, value: &mut V) -> Result<bool> {
        key.set_split(&self.split);
        self.records.next(&mut key.key, value)
    }

    fn next_batch(&mut self, batch: &mut [(InFile<K>, V)]) -> Result<usize> {
        self.batch.resize_with(batch.len(), Default::default);
        let count = self.records.next_batch(&mut self.batch)?;
        for ((key, value), read) in batch.iter_mut().zip(&mut self.batch[..count]) {
            key.set_split(&self.split);
            std::mem::swap(&mut key.key, &mut read.0);
            std::mem::swap(value, &mut read.1);
        }
        Ok(count)
    }

    fn progress(&self) -> f32 {
        self.records.progress()
    }

    fn place(&self) -> Option<String> {
        self.records.place()
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.records.place_in_batch(index)
    }
}
