//! Gathers records in arrival order and hands them back sorted by partition and key.

use anyhow::Result;

use super::memory::{large_vec, make_room, prefetch};
use super::order::KeyTable;
use super::radix::{self, Entry};
use super::record::{self, MAX_HEADER_BYTES, MAX_RECORD_BYTES};
use super::run::RunWriter;
use crate::error::permanent;

/// Two entries, for the radix sort's second copy, and the partition.
const BYTES_PER_ENTRY: usize = 2 * size_of::<Entry>() + size_of::<u32>();
/// A guess at what a decoded key takes beyond its bytes.
const BYTES_PER_DECODED_KEY: usize = 96;

pub(crate) struct SortBuffer {
    records: Vec<u8>,
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    partition_of: Vec<u32>,
    partitions: usize,
    comparator: Option<Box<dyn KeyTable>>,
    entry_cost: usize,
    limit: usize,
}

#[derive(Default)]
pub(crate) struct BufferMemory(Vec<u8>, Vec<Entry>, Vec<Entry>);

impl SortBuffer {
    pub(crate) fn new(limit: usize, partitions: usize, comparator: Option<Box<dyn KeyTable>>) -> Self {
        let (limit, entry_cost) = match comparator {
            Some(_) => (limit / 2, BYTES_PER_ENTRY + BYTES_PER_DECODED_KEY),
            None => (limit, BYTES_PER_ENTRY),
        };
        let (records, entries, spare, partition_of) = Default::default();
        Self { records, entries, spare, partition_of, partitions, comparator, entry_cost, limit }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, partition: usize, key: &[u8], value: &[u8]) -> Result<()> {
        let size = key.len() + value.len();
        if size > MAX_RECORD_BYTES {
            return Err(permanent(format!("a record of {size} bytes is past the shuffle's limit of 2 GiB")));
        }
        make_room(&mut self.records, MAX_HEADER_BYTES + size, self.limit);
        make_room(&mut self.entries, 1, self.limit / BYTES_PER_ENTRY + 1);
        self.entries.push(radix::entry(key, self.records.len() as u32));
        if self.partitions > 1 {
            self.partition_of.push(partition as u32);
        }
        record::append(&mut self.records, key, value);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        self.records.len() + self.entries.len() * self.entry_cost + bytes + MAX_HEADER_BYTES <= self.limit
    }

    /// Swaps vectors with an empty buffer, to reuse memory that is already mapped.
    pub(crate) fn swap_memory(&mut self, memory: &mut BufferMemory) {
        std::mem::swap(&mut self.records, &mut memory.0);
        std::mem::swap(&mut self.entries, &mut memory.1);
        std::mem::swap(&mut self.spare, &mut memory.2);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The most bytes that the sorted run can take.
    pub(crate) fn record_bytes(&self) -> usize {
        self.records.len()
    }

    /// Sorts the records, and returns where each partition's entries end.
    pub(crate) fn sort(&mut self) -> Result<Vec<u32>> {
        let ends = self.split_partitions();
        let mut start = 0;
        for &end in &ends {
            let entries = &mut self.entries[start..end as usize];
            match &mut self.comparator {
                _ if entries.len() < 2 => {}
                None => radix::sort(entries, &mut self.spare, &self.records),
                Some(keys) => sort_by_comparator(entries, &self.records, keys.as_mut())?,
            }
            start = end as usize;
        }
        Ok(ends)
    }

    /// Writes out what [`sort`](Self::sort) ordered, and empties the buffer.
    pub(crate) fn drain(&mut self, ends: &[u32], run: &mut RunWriter) -> Result<()> {
        let mut start = 0;
        for (partition, &end) in ends.iter().enumerate() {
            for index in start..end as usize {
                if let Some(&ahead) = self.entries.get(index + 16) {
                    let record = self.records.as_ptr().wrapping_add(radix::offset(ahead));
                    prefetch(record);
                    prefetch(record.wrapping_add(64));
                }
                let entry = self.entries[index];
                let at = radix::offset(entry);
                let value = record::parse(&self.records, at).value;
                if radix::is_repeat(entry) && !run.is_at_block_start() {
                    record::append_repeat(run.block(), &self.records[value]);
                } else {
                    run.block().extend_from_slice(&self.records[at..value.end]);
                }
                run.end_record()?;
            }
            run.end_segment(partition, (end as usize - start) as u64)?;
            start = end as usize;
        }
        self.records.clear();
        self.entries.clear();
        self.partition_of.clear();
        Ok(())
    }

    /// Visits the records in order, each with its partition.
    pub(crate) fn for_each_sorted(mut self, mut visit: impl FnMut(usize, &[u8], &[u8])) -> Result<()> {
        let mut start = 0;
        for (partition, end) in self.sort()?.into_iter().enumerate() {
            for &entry in &self.entries[start..end as usize] {
                let layout = record::parse(&self.records, radix::offset(entry));
                visit(partition, &self.records[layout.key.unwrap_or_default()], &self.records[layout.value]);
            }
            start = end as usize;
        }
        Ok(())
    }

    fn split_partitions(&mut self) -> Vec<u32> {
        if self.spare.capacity() < self.entries.capacity() {
            self.spare = large_vec(self.entries.capacity());
        }
        self.spare.resize(self.entries.len(), 0);
        if self.partitions == 1 {
            return vec![self.entries.len() as u32];
        }
        let mut ends = vec![0; self.partitions];
        self.partition_of.iter().for_each(|&partition| ends[partition as usize] += 1);
        radix::counts_to_starts(&mut ends);
        for (&entry, &partition) in self.entries.iter().zip(&self.partition_of) {
            let next = &mut ends[partition as usize];
            self.spare[*next as usize] = entry;
            *next += 1;
        }
        std::mem::swap(&mut self.entries, &mut self.spare);
        ends
    }
}

fn sort_by_comparator(entries: &mut [Entry], records: &[u8], keys: &mut dyn KeyTable) -> Result<()> {
    for (index, entry) in entries.iter_mut().enumerate() {
        let at = radix::offset(*entry);
        keys.load(index, record::key_at(records, at))?;
        *entry = (index as Entry) << 64 | at as Entry;
    }
    entries.sort_by(|a, b| keys.compare((a >> 64) as usize, (b >> 64) as usize));
    for index in 1..entries.len() {
        let [before, this] = [index - 1, index].map(|i| record::key_at(records, radix::offset(entries[i])));
        if before == this {
            radix::mark_repeat(&mut entries[index]);
        }
    }
    Ok(())
}
