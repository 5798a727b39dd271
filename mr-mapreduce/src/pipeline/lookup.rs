//! Joins any input with a [`Table`], as its records are read.

use std::fmt;
use std::mem::swap;

use anyhow::Result;

use super::table::Table;
use crate::api::{InputFormat, RecordReader};
use crate::task::{JobContext, Task};
use mr_io::WritableComparable;

/// Finds the key to look up in a record.
pub(super) type KeyOf<K, V, T> = for<'a> fn(&'a K, &'a V) -> &'a T;

/// The input format of a stage after [`Source::lookup`](super::Source::lookup).
pub struct Lookup<I: InputFormat, T, B> {
    pub(super) format: I,
    pub(super) table: Table<T, B>,
    pub(super) key_of: KeyOf<I::Key, I::Value, T>,
}

impl<I: InputFormat, T, B> fmt::Debug for Lookup<I, T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lookup").field(&self.table).finish()
    }
}

impl<I: InputFormat, T: WritableComparable, B: Default + Clone + Send + Sync + 'static> InputFormat
    for Lookup<I, T, B>
{
    type Key = I::Key;
    type Value = (I::Value, B);
    type Split = I::Split;

    fn splits(&self, job: &JobContext) -> Result<Vec<I::Split>> {
        self.format.splits(job)
    }

    fn record_reader(
        &self,
        split: &I::Split,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<I::Key, Self::Value>>> {
        Ok(Box::new(Reader {
            inner: self.format.record_reader(split, task)?,
            table: self.table.clone(),
            key_of: self.key_of,
            scratch: Vec::new(),
            read: std::array::from_fn(|_| Default::default()),
            places: [0; AT_ONCE],
        }))
    }
}

/// This many keys are looked up in a row, so that their cache misses overlap.
const AT_ONCE: usize = 16;

struct Reader<K, V, T, B> {
    inner: Box<dyn RecordReader<K, V>>,
    table: Table<T, B>,
    key_of: KeyOf<K, V, T>,
    scratch: Vec<u8>,
    read: [(K, V); AT_ONCE],
    /// Where each record that was passed on stood among those read.
    places: [usize; AT_ONCE],
}

impl<K: Default, V: Default, T: WritableComparable, B: Default + Clone> RecordReader<K, (V, B)>
    for Reader<K, V, T, B>
{
    fn next(&mut self, key: &mut K, value: &mut (V, B)) -> Result<bool> {
        let mut batch = [(std::mem::take(key), std::mem::take(value))];
        let count = self.next_batch(&mut batch)?;
        [(*key, *value)] = batch;
        Ok(count > 0)
    }

    fn next_batch(&mut self, batch: &mut [(K, (V, B))]) -> Result<usize> {
        loop {
            let count = self.inner.next_batch(&mut self.read[..batch.len().min(AT_ONCE)])?;
            let mut probes = [None; AT_ONCE];
            for ((key, value), probe) in self.read[..count].iter().zip(&mut probes) {
                *probe = self.table.probe((self.key_of)(key, value), &mut self.scratch)?;
            }
            let mut matched = 0;
            for (place, ((key, value), probe)) in self.read[..count].iter_mut().zip(probes).enumerate() {
                let found = self.table.find((self.key_of)(key, value), probe, &mut self.scratch)?;
                let Some(found) = found else { continue };
                let joined = &mut batch[matched];
                swap(&mut joined.0, key);
                swap(&mut joined.1.0, value);
                joined.1.1.clone_from(found);
                self.places[matched] = place;
                matched += 1;
            }
            if matched > 0 || count == 0 {
                return Ok(matched);
            }
        }
    }

    fn progress(&self) -> f32 {
        self.inner.progress()
    }

    fn place(&self) -> Option<String> {
        self.place_in_batch(0)
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.inner.place_in_batch(self.places[index])
    }
}
