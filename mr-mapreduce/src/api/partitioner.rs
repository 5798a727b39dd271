//! Which reducer gets a record.

use anyhow::Result;
use mr_io::WritableComparable;

use crate::task::Task;

/// Chooses each map output record's reducer. A closure of `(&K, &V, partitions)` is one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a partitioner of `({K}, {V})` records",
    note = "implement `Partitioner<{K}, {V}>`, or pass `|key: &{K}, value: &{V}, partitions: usize| ...`"
)]
pub trait Partitioner<K, V>: Send + 'static {
    /// Called on a fresh clone before each map task's first record, when there is more than one reducer.
    fn setup(&mut self, _task: &Task) -> Result<()> {
        Ok(())
    }

    /// A number below `partitions`.
    fn partition(&mut self, key: &K, value: &V, partitions: usize) -> usize;
}

impl<K, V, F: FnMut(&K, &V, usize) -> usize + Send + 'static> Partitioner<K, V> for F {
    fn partition(&mut self, key: &K, value: &V, partitions: usize) -> usize {
        self(key, value, partitions)
    }
}

/// The default: see [`hash_partition`].
#[derive(Clone, Copy, Debug, Default)]
pub struct HashPartitioner;

impl<K: WritableComparable, V> Partitioner<K, V> for HashPartitioner {
    fn partition(&mut self, key: &K, _: &V, partitions: usize) -> usize {
        hash_partition(key, partitions)
    }
}

/// The partition that Hadoop gives `key`. A secondary sort calls it with one field of its key.
///
/// ```
/// assert_eq!(mr_mapreduce::hash_partition(&mr_io::IntWritable(9), 7), 2);
/// ```
#[inline]
pub fn hash_partition(key: &impl WritableComparable, partitions: usize) -> usize {
    ((key.hash_code() & i32::MAX) as u32 % partitions as u32) as usize
}
