//! Gathers records in arrival order and hands them back sorted by partition and key.

use anyhow::Result;

use super::memory::{large_vec, make_room, prefetch};
use super::order::KeyTable;
use super::radix::{self, Entry};
use super::record::{self, MAX_HEADER_BYTES};
use super::run::RunWriter;

/// Two entries, for the radix sort's second copy, and a mark.
const BYTES_PER_ENTRY: usize = 2 * size_of::<Entry>() + size_of::<Mark>();
/// A guess at what a decoded key takes beyond its bytes.
const BYTES_PER_DECODED_KEY: usize = 128;

pub(crate) struct SortBuffer {
    records: Vec<u8>,
    marks: Vec<Mark>,
    /// Made only for sorting: reading a key just after writing it would stall the processor.
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    partitions: usize,
    comparator: Option<Box<dyn KeyTable>>,
    entry_cost: usize,
    limit: usize,
}

#[derive(Clone, Copy)]
struct Mark {
    offset: u32,
    partition: u32,
}

#[derive(Default)]
pub(crate) struct BufferMemory(Vec<u8>, Vec<Mark>, Vec<Entry>, Vec<Entry>);

impl SortBuffer {
    pub(crate) fn new(limit: usize, partitions: usize, comparator: Option<Box<dyn KeyTable>>) -> Self {
        let (limit, entry_cost) = match comparator {
            Some(_) => (limit / 2, BYTES_PER_ENTRY + BYTES_PER_DECODED_KEY),
            None => (limit, BYTES_PER_ENTRY),
        };
        let (records, marks, entries, spare) = Default::default();
        Self { records, marks, entries, spare, partitions, comparator, entry_cost, limit }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, partition: usize, key: &[u8], value: &[u8]) -> Result<()> {
        let size = key.len() + value.len();
        record::check_size(size)?;
        self.push_with(partition, size, |records| {
            record::append(records, key, value);
            Ok(())
        })
    }

    /// Takes the record of about `size` bytes that `append` writes.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        partition: usize,
        size: usize,
        append: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        make_room(&mut self.records, MAX_HEADER_BYTES + size, self.limit);
        let mark = Mark { offset: self.records.len() as u32, partition: partition as u32 };
        append(&mut self.records)?;
        make_room(&mut self.marks, 1, self.limit / BYTES_PER_ENTRY + 1);
        self.marks.push(mark);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn has_room_for(&self, bytes: usize) -> bool {
        self.records.len() + self.marks.len() * self.entry_cost + bytes + MAX_HEADER_BYTES <= self.limit
    }

    /// Swaps vectors with an empty buffer, to reuse memory that is already mapped.
    pub(crate) fn swap_memory(&mut self, memory: &mut BufferMemory) {
        std::mem::swap(&mut self.records, &mut memory.0);
        std::mem::swap(&mut self.marks, &mut memory.1);
        std::mem::swap(&mut self.entries, &mut memory.2);
        std::mem::swap(&mut self.spare, &mut memory.3);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// The most bytes that the sorted run can take.
    pub(crate) fn record_bytes(&self) -> usize {
        self.records.len()
    }

    /// Sorts the records, and returns where each partition's entries end.
    pub(crate) fn sort(&mut self) -> Result<Vec<u32>> {
        let ends = self.make_entries();
        let mut start = 0;
        for &end in &ends {
            let entries = &mut self.entries[start..end as usize];
            match &mut self.comparator {
                _ if entries.len() < 2 => {}
                None => radix::sort(entries, at_least(&mut self.spare, entries.len()), &self.records),
                Some(keys) => sort_by_comparator(entries, &self.records, keys.as_mut())?,
            }
            start = end as usize;
        }
        Ok(ends)
    }

    /// Writes out what [`sort`](Self::sort) ordered, and empties the buffer.
    pub(super) fn drain(&mut self, ends: &[u32], run: &mut impl RunWriter) -> Result<()> {
        let mut start = 0;
        for (partition, &end) in ends.iter().enumerate() {
            for index in start..end as usize {
                prefetch_record(&self.records, self.entries.get(index + 16));
                let entry = self.entries[index];
                run.copy(&self.records[radix::offset(entry)..], radix::is_repeat(entry))?;
            }
            if end as usize > start {
                run.end_partition(partition, (end as usize - start) as u64)?;
            }
            start = end as usize;
        }
        self.records.clear();
        self.marks.clear();
        Ok(())
    }

    /// The records as [`sort`](Self::sort) ordered them.
    pub(crate) fn into_sorted(self) -> Sorted {
        Sorted { records: self.records, entries: self.entries }
    }

    /// Lays the entries out partition by partition, and returns where each partition ends.
    fn make_entries(&mut self) -> Vec<u32> {
        let mut ends = vec![0; self.partitions];
        self.marks.iter().for_each(|mark| ends[mark.partition as usize] += 1);
        radix::counts_to_starts(&mut ends);
        let entries = at_least(&mut self.entries, self.marks.len());
        for &Mark { offset, partition } in &self.marks {
            prefetch(self.records.as_ptr().wrapping_add(offset as usize + 2048));
            let next = &mut ends[partition as usize];
            entries[*next as usize] = radix::entry(record::key_at(&self.records, offset as usize), offset);
            *next += 1;
        }
        ends
    }
}

pub(crate) struct Sorted {
    records: Vec<u8>,
    entries: Vec<Entry>,
}

impl Sorted {
    #[inline(always)]
    pub(crate) fn record(&self, index: usize) -> (&[u8], &[u8]) {
        let layout = record::parse(&self.records, radix::offset(self.entries[index]));
        (&self.records[layout.key.unwrap_or_default()], &self.records[layout.value])
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, index: usize) {
        prefetch_record(&self.records, self.entries.get(index));
    }
}

#[inline(always)]
fn prefetch_record(records: &[u8], entry: Option<&Entry>) {
    if let Some(&entry) = entry {
        let record = records.as_ptr().wrapping_add(radix::offset(entry));
        prefetch(record);
        prefetch(record.wrapping_add(64));
    }
}

/// The first `len` entries of a vector whose contents do not matter.
fn at_least(entries: &mut Vec<Entry>, len: usize) -> &mut [Entry] {
    if entries.capacity() < len {
        *entries = large_vec(len + len / 8);
    }
    if entries.len() < len {
        entries.resize(len, 0);
    }
    &mut entries[..len]
}

fn sort_by_comparator(entries: &mut [Entry], records: &[u8], keys: &mut dyn KeyTable) -> Result<()> {
    for (index, entry) in entries.iter_mut().enumerate() {
        let at = radix::offset(*entry);
        keys.load(index, record::key_at(records, at))?;
        *entry = (index as Entry) << 64 | at as Entry;
    }
    keys.sort(entries);
    for index in 1..entries.len() {
        let [before, this] = [index - 1, index].map(|i| record::key_at(records, radix::offset(entries[i])));
        if before == this {
            radix::mark_repeat(&mut entries[index]);
        }
    }
    Ok(())
}
