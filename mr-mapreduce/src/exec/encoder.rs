//! Counts, partitions and serializes a mapper's records.

use std::io;

use anyhow::Result;
use mr_io::{Writable, WritableComparable, simd};

use super::collector::Sorter;
use crate::api::{Partitioner, hash_partition};
use crate::base::{TaskCounter, permanent};
use crate::shuffle::order::Order;
use crate::shuffle::queue::Queue;
use crate::shuffle::record;
use crate::task::Task;

/// Shorter records are built in place, on the guess that each length fits one byte.
const SHORT_RECORD: usize = 250;

pub(crate) struct Encoder<K, V> {
    pub(crate) order: Order<K>,
    /// `None` is hash partitioning, which a combiner can put off until it has seen a key's values.
    partitioner: Option<Box<dyn Partitioner<K, V>>>,
    partitions: usize,
    scratch: [Vec<u8>; 3],
    records: usize,
    wire_bytes: usize,
}

impl<K, V> Encoder<K, V> {
    pub(crate) fn new(
        order: Order<K>,
        partitioner: Option<Box<dyn Partitioner<K, V>>>,
        partitions: usize,
    ) -> Self {
        Self { order, partitioner, partitions, scratch: Default::default(), records: 0, wire_bytes: 0 }
    }

    pub(crate) fn has_own_partitioner(&self) -> bool {
        self.partitioner.is_some()
    }

    #[inline(always)]
    pub(crate) fn count(&mut self, records: usize, wire_bytes: usize) {
        self.records += records;
        self.wire_bytes += wire_bytes;
    }

    pub(crate) fn publish(&mut self, task: &Task) {
        task.increment(TaskCounter::MapOutputRecords, std::mem::take(&mut self.records) as i64);
        task.increment(TaskCounter::MapOutputBytes, std::mem::take(&mut self.wire_bytes) as i64);
    }
}

impl<K: WritableComparable, V: Writable> Encoder<K, V> {
    #[inline(always)]
    pub(crate) fn partition(&mut self, key: &K, value: &V) -> Result<usize> {
        let partitions = self.partitions;
        match &mut self.partitioner {
            None if partitions == 1 => Ok(0),
            None => Ok(hash_partition(key, partitions)),
            Some(partitioner) => match partitioner.partition(key, value, partitions) {
                partition if partition < partitions => Ok(partition),
                wrong => Err(permanent(format!("the partitioner chose partition {wrong} of {partitions}"))),
            },
        }
    }

    /// The record's key and value as the shuffle holds them.
    #[inline(always)]
    fn encode<'a>(&'a mut self, key: &'a K, value: &'a V) -> Result<(&'a [u8], &'a [u8])> {
        let [key_bytes, value_bytes, carrier] = &mut self.scratch;
        let Order::Derived(derive) = &self.order else {
            return Ok((key.sort_key(key_bytes)?, value.pack(value_bytes)?));
        };
        carrier.clear();
        record::carry_key(carrier, key.sort_key(key_bytes)?);
        carrier.extend_from_slice(value.pack(value_bytes)?);
        key_bytes.clear();
        derive(key, key_bytes)?;
        Ok((key_bytes, carrier))
    }

    /// Hands a record of `wire_len` bytes to `sorter`, without a copy on the way if it is short.
    #[inline(always)]
    pub(crate) fn encode_into(
        &mut self,
        sorter: &mut Sorter,
        partition: usize,
        (key, value): (&K, &V),
        wire_len: usize,
    ) -> Result<()> {
        if wire_len >= SHORT_RECORD || matches!(self.order, Order::Derived(_)) {
            return self.copy_into(sorter, partition, key, value);
        }
        let [key_bytes, value_bytes, _] = &mut self.scratch;
        push_short(sorter, partition, wire_len, |out| key.append_sort_key(out, key_bytes), value, value_bytes)
    }

    /// Like [`encode_into`](Self::encode_into), for a key that is in its sort form already.
    #[inline(always)]
    pub(crate) fn value_into(
        &mut self,
        sorter: &mut Sorter,
        partition: usize,
        sort_key: &[u8],
        value: &V,
    ) -> Result<()> {
        let size = sort_key.len() + value.wire_len();
        if size >= SHORT_RECORD {
            return sorter.push(partition, sort_key, value.pack(&mut self.scratch[1])?);
        }
        let key = |out: &mut _| {
            simd::append(out, sort_key);
            Ok(())
        };
        push_short(sorter, partition, size, key, value, &mut self.scratch[1])
    }

    #[inline(never)]
    fn copy_into(&mut self, sorter: &mut Sorter, partition: usize, key: &K, value: &V) -> Result<()> {
        let (key, value) = self.encode(key, value)?;
        sorter.push(partition, key, value)
    }

    #[inline(always)]
    pub(crate) fn append_value(&mut self, value: &V, out: &mut Vec<u8>) -> io::Result<()> {
        value.append_packed(out, &mut self.scratch[1])
    }

    /// Queues `item` under what a combiner's table knows the key by, and returns whether the batch is full.
    ///
    /// That is the sort key and, since a partitioner of the job's own may send equal keys apart, the
    /// partition that this chose.
    #[inline(always)]
    pub(crate) fn enqueue<T>(&mut self, key: &K, value: &V, item: T, queue: &mut Queue<T>) -> Result<bool> {
        if self.partitioner.is_none() && !K::BUILDS_SORT_KEY {
            return Ok(queue.push(key.sort_key(&mut self.scratch[0])?, item));
        }
        queue.push_with(item, |out| {
            key.append_sort_key(out, &mut self.scratch[0])?;
            if self.partitioner.is_some() {
                out.extend_from_slice(&(self.partition(key, value)? as u32).to_le_bytes());
            }
            Ok(())
        })
    }

    /// The partition and the sort key in a table key. `scratch` may be overwritten.
    #[inline(always)]
    pub(crate) fn split_table_key<'k>(
        &self,
        table_key: &'k [u8],
        scratch: &mut K,
    ) -> Result<(usize, &'k [u8])> {
        match table_key.split_last_chunk() {
            Some((sort_key, partition)) if self.partitioner.is_some() => {
                Ok((u32::from_le_bytes(*partition) as usize, sort_key))
            }
            _ if self.partitions == 1 => Ok((0, table_key)),
            _ => {
                scratch.read_sort_key(table_key)?;
                Ok((hash_partition(scratch, self.partitions), table_key))
            }
        }
    }
}

#[inline(always)]
fn push_short(
    sorter: &mut Sorter,
    partition: usize,
    size: usize,
    key: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    value: &impl Writable,
    scratch: &mut Vec<u8>,
) -> Result<()> {
    sorter.push_with(partition, size, |records| {
        Ok(record::append_with(records, key, |out| value.append_packed(out, scratch))?)
    })
}
