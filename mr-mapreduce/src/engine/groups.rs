//! Gathers values by key with a hash table, so that only the distinct keys need sorting.

use anyhow::Result;
use bytes::Bytes;

use super::hash_table::{HashTable, Update};
use super::memory::{large_vec, make_room};
use super::queue::Queue;
use super::record::{self, MAX_HEADER_BYTES, MAX_RECORD_BYTES};
use super::sort_buffer::SortBuffer;
use crate::permanent;

/// More values would be combined better, but scattered outside the processor's cache.
const MAX_LOG_BYTES: usize = 96 << 20;
/// With few keys, a log that stays in the cache already has many values for each.
const CACHED_LOG_BYTES: usize = 4 << 20;
const LOG_BYTES_PER_KEY: usize = 1 << 10;
/// Marks a value that is its group's first, and so is written with the key.
const FIRST: u32 = u32::MAX;

pub(crate) struct Groups {
    queue: Queue<Logged>,
    table: HashTable<u32>,
    log: Log,
    limit: usize,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Logged {
    number: u32,
    offset: u32,
}

#[derive(Default)]
struct Log {
    /// Every value in arrival order, each as a record with a repeated key.
    values: Vec<u8>,
    group_of: Vec<u32>,
    /// Where each group's first value lies.
    firsts: Vec<u32>,
}

impl Update<Logged, u32> for Log {
    #[inline(always)]
    fn first(&mut self, value: &Logged) -> u32 {
        self.firsts.push(value.offset);
        self.firsts.len() as u32 - 1
    }

    #[inline(always)]
    fn next(&mut self, group: &mut u32, value: &Logged) {
        self.group_of[value.number as usize] = *group;
    }
}

impl Groups {
    /// The table, the log and what they are turned into each take about a third of `limit`.
    pub(crate) fn new(limit: usize) -> Self {
        let (queue, log) = Default::default();
        Self { queue, table: HashTable::new(limit / 3), log, limit: (limit / 3).min(MAX_LOG_BYTES) }
    }

    /// Logs a value. Its key must follow, through [`push_key`](Self::push_key).
    #[inline(always)]
    pub(crate) fn push_value(&mut self, value: &[u8]) -> Result<u32> {
        if value.len() > MAX_RECORD_BYTES {
            return Err(permanent(format!("a value of {} bytes is past the limit of 2 GiB", value.len())));
        }
        let offset = self.log.values.len() as u32;
        make_room(&mut self.log.values, MAX_HEADER_BYTES + value.len(), self.limit);
        record::append_repeat(&mut self.log.values, value);
        Ok(offset)
    }

    /// Returns whether the groups must now be taken.
    #[inline(always)]
    pub(crate) fn push_key(
        &mut self,
        offset: u32,
        enqueue: impl FnOnce(Logged, &mut Queue<Logged>) -> Result<bool>,
    ) -> Result<bool> {
        let logged = Logged { number: self.log.group_of.len() as u32, offset };
        // A mapper may go on after the error, and a value without a key would shift all later ones.
        let batch_is_full =
            enqueue(logged, &mut self.queue).inspect_err(|_| self.log.values.truncate(offset as usize))?;
        make_room(&mut self.log.group_of, 1, self.limit / size_of::<u32>());
        self.log.group_of.push(FIRST);
        let table_is_full = batch_is_full && self.absorb();
        let enough = (LOG_BYTES_PER_KEY * self.log.firsts.len()).max(CACHED_LOG_BYTES).min(self.limit);
        Ok(table_is_full || self.log.values.len() + size_of_val(&self.log.group_of[..]) >= enough)
    }

    /// Returns whether the table is full.
    fn absorb(&mut self) -> bool {
        self.queue.settle();
        self.table.absorb(&mut self.queue, &mut self.log);
        self.queue.clear();
        self.table.is_full()
    }

    pub(crate) fn records(&self) -> usize {
        self.log.group_of.len()
    }

    /// Visits each table key with its group's number: in the order they first came, if `in_order`.
    pub(crate) fn drain_keys(
        &mut self,
        in_order: bool,
        mut visit: impl FnMut(&[u8], u32) -> Result<()>,
    ) -> Result<()> {
        self.absorb();
        if !in_order {
            return self.table.drain(|key, &group| visit(key, group));
        }
        let (mut bytes, mut keys) = (Vec::new(), Vec::with_capacity(self.table.len()));
        self.table.drain(|key, &group| {
            keys.push((self.log.firsts[group as usize], group, bytes.len(), key.len()));
            bytes.extend_from_slice(key);
            Ok(())
        })?;
        keys.sort_unstable_by_key(|key| key.0);
        keys.into_iter().try_for_each(|(_, group, start, len)| visit(&bytes[start..][..len], group))
    }

    /// Lays the groups out as one block for each partition, and empties the log.
    ///
    /// Each record of `keys` has a group's number as its value, and after that the sort key if its key is not that.
    pub(crate) fn take_blocks(
        &mut self,
        keys: SortBuffer,
        keys_are_derived: bool,
    ) -> Result<Vec<(usize, Bytes)>> {
        let Log { values, group_of, firsts } = &mut self.log;
        // First the size of each group's later values, then where the next of them goes.
        let mut places = vec![0; firsts.len()];
        for_each_later_value(values, group_of, |group, record| places[group] += record.len());

        let mut blocks = large_vec(values.len() + keys.record_bytes() + MAX_HEADER_BYTES);
        let mut starts: Vec<(usize, usize)> = Vec::new();
        keys.for_each_sorted(|partition, key, value| {
            let (number, sort_key) = value.split_at(size_of::<u32>());
            let group = <byteorder::LittleEndian as byteorder::ByteOrder>::read_u32(number) as usize;
            if starts.last().is_none_or(|last| last.0 != partition) {
                starts.push((partition, blocks.len()));
            }
            let first = &values[record::parse(values, firsts[group] as usize).value];
            record::append(&mut blocks, if keys_are_derived { sort_key } else { key }, first);
            let size = std::mem::replace(&mut places[group], blocks.len());
            blocks.resize(blocks.len() + size, 0);
        })?;
        for_each_later_value(values, group_of, |group, record| {
            blocks[places[group]..][..record.len()].copy_from_slice(record);
            places[group] += record.len();
        });

        values.clear();
        group_of.clear();
        firsts.clear();
        let mut blocks = Bytes::from(blocks);
        let mut by_partition: Vec<_> =
            starts.iter().rev().map(|&(partition, start)| (partition, blocks.split_off(start))).collect();
        by_partition.reverse();
        Ok(by_partition)
    }
}

#[inline(always)]
fn for_each_later_value(values: &[u8], group_of: &[u32], mut visit: impl FnMut(usize, &[u8])) {
    let mut at = 0;
    for &group in group_of {
        let end = record::parse(values, at).value.end;
        if group != FIRST {
            visit(group as usize, &values[at..end]);
        }
        at = end;
    }
}
