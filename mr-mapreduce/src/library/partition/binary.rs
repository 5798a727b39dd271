//! Partitioning by some of a key's bytes.

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::java::hash_bytes;

use crate::api::Partitioner;

/// Hashes the bytes of a `Text` or `BytesWritable` key from one offset to another, both included.
///
/// A negative offset counts from the end: -1 is the last byte. One past the end wraps round, as in Hadoop.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut by_year = BinaryPartitioner::new(0, 3);
/// let mut partition = |date: &str| by_year.partition(&Text::from(date), &NullWritable, 10);
/// assert_eq!(partition("2026-01-31"), partition("2026-12-01"));
/// assert_ne!(partition("2026-01-31"), partition("2027-01-31"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BinaryPartitioner {
    left: i32,
    right: i32,
}

impl BinaryPartitioner {
    /// Hashes the bytes from `left` to `right`.
    pub fn new(left: i32, right: i32) -> Self {
        Self { left, right }
    }

    /// Takes the offsets from `mapreduce.partition.binarypartitioner.left.offset` (0) and `.right.offset` (-1).
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        let left = conf.get_int("mapreduce.partition.binarypartitioner.left.offset", 0)?;
        Ok(Self::new(left, conf.get_int("mapreduce.partition.binarypartitioner.right.offset", -1)?))
    }
}

impl<K: AsRef<[u8]>, V> Partitioner<K, V> for BinaryPartitioner {
    fn partition(&mut self, key: &K, _: &V, partitions: usize) -> usize {
        let key = key.as_ref();
        let index = |offset: i32| i64::from(offset).rem_euclid(key.len().max(1) as i64) as usize;
        let hashed = key.get(index(self.left)..=index(self.right)).unwrap_or_default();
        (hash_bytes(hashed) & i32::MAX) as usize % partitions
    }
}
