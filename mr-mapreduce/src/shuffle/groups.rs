//! Gathers values by key with a hash table, so that only the distinct keys need sorting.
//!
//! Values are logged as they come. But a job that counts emits the same value again and again, so as long as a
//! key has had only that *usual* value, the first that the collector saw, its values are merely counted.
//!
//! ```text
//! emitted    a:1 b:1 a:1 b:5 b:1 a:7
//! table      a: 2 usual, then 1 logged     b: 1 usual, then 2 logged
//! log        5 1 7, which `scatter` puts side by side for each key: 7 | 5 1
//! ```

use std::io;

use anyhow::Result;
use mr_io::simd::load_prefix;

use super::gathered::{Gathered, Group};
use super::hash_table::{HashTable, Update};
use super::memory::{large_vec, make_room, prefetch};
use super::queue::Queue;
use super::record::{self, MAX_HEADER_BYTES};

/// Keeps a key's count within 32 bits.
const MAX_RECORDS: usize = 1 << 31;
/// How many values ahead their places are prefetched.
const AHEAD: usize = 16;

pub(crate) struct Groups {
    queue: Queue<Logged>,
    table: HashTable<Entry>,
    log: Log,
    /// Where the queued values start in the log.
    batch_start: usize,
    records: usize,
    limit: usize,
}

/// Where a value lies in the log.
#[derive(Clone, Copy, Default)]
pub(crate) struct Logged {
    offset: u32,
    len: u32,
}

/// What the table holds for a key.
#[derive(Clone, Copy, Default)]
struct Entry {
    number: u32,
    usual: u32,
    logged_bytes: u32,
}

#[derive(Default)]
struct Log {
    /// Values in arrival order, each as a record with a repeated key.
    values: Vec<u8>,
    /// The values that were not counted.
    moves: Vec<Move>,
    /// When each group's first value came.
    arrivals: Vec<u64>,
    /// The bytes that were dropped from `values` because they had been counted.
    dropped: u64,
    usual: Usual,
}

/// A value and its place among those of its group.
struct Move {
    offset: u32,
    group: u32,
    place: u32,
}

/// A record of up to 16 bytes.
#[derive(Clone, Copy, Default, PartialEq)]
struct Usual {
    bytes: u128,
    len: usize,
}

impl Usual {
    /// Equals no record, since a header alone takes two bytes.
    const NONE: Self = Self { bytes: 0, len: 1 };

    #[inline(always)]
    fn of(record: &[u8]) -> Self {
        Self { bytes: load_prefix(record), len: record.len() }
    }
}

impl Update<Logged, Entry> for Log {
    #[inline(always)]
    fn first(&mut self, value: &Logged) -> Entry {
        let mut entry = Entry { number: self.arrivals.len() as u32, ..Entry::default() };
        self.arrivals.push(self.dropped + u64::from(value.offset));
        self.next(&mut entry, value);
        entry
    }

    #[inline(always)]
    fn next(&mut self, entry: &mut Entry, &Logged { offset, len }: &Logged) {
        if entry.logged_bytes == 0 && Usual::of(&self.values[offset as usize..][..len as usize]) == self.usual
        {
            entry.usual += 1;
        } else {
            self.moves.push(Move { offset, group: entry.number, place: entry.logged_bytes });
            entry.logged_bytes += len;
        }
    }
}

impl Groups {
    /// The table, the log and what they are turned into each take about a third of `limit`.
    pub(crate) fn new(limit: usize) -> Self {
        let (queue, log) = Default::default();
        let (table, limit) = (HashTable::new(limit / 3), limit / 3);
        Self { queue, table, log, batch_start: 0, records: 0, limit }
    }

    /// Logs the value of about `size` bytes that `append` writes.
    ///
    /// Its key must follow, through [`push_key`](Self::push_key).
    #[inline(always)]
    pub(crate) fn push_value(
        &mut self,
        size: usize,
        append: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> Result<Logged> {
        record::check_size(size)?;
        let values = &mut self.log.values;
        let offset = values.len();
        make_room(values, MAX_HEADER_BYTES + size, self.limit);
        record::append_repeat_with(values, append)?;
        Ok(Logged { offset: offset as u32, len: (values.len() - offset) as u32 })
    }

    /// `enqueue` says whether the batch is full. Returns whether the groups must now be taken.
    #[inline(always)]
    pub(crate) fn push_key(
        &mut self,
        enqueue: impl FnOnce(&mut Queue<Logged>) -> Result<bool>,
    ) -> Result<bool> {
        let batch_is_full = enqueue(&mut self.queue)?;
        self.records += 1;
        Ok((batch_is_full || self.log.values.len() >= self.limit) && self.absorb())
    }

    /// Returns whether the groups must now be taken.
    fn absorb(&mut self) -> bool {
        let log = &mut self.log;
        if log.usual.len == 0 && !log.values.is_empty() {
            let first = &log.values[..record::parse(&log.values, 0).value.end];
            log.usual = if first.len() <= size_of::<u128>() { Usual::of(first) } else { Usual::NONE };
        }
        self.queue.settle();
        make_room(&mut log.moves, self.queue.len(), self.limit / size_of::<Move>());
        let moves = log.moves.len();
        self.table.absorb(&mut self.queue, log);
        self.queue.clear();
        if log.moves.len() == moves {
            log.dropped += (log.values.len() - self.batch_start) as u64;
            log.values.truncate(self.batch_start);
        }
        self.batch_start = log.values.len();
        let bytes = log.values.len() + size_of_val(&log.moves[..]) + size_of_val(&log.arrivals[..]);
        self.table.is_full() || bytes >= self.limit || self.records >= MAX_RECORDS
    }

    pub(crate) fn records(&self) -> usize {
        self.records
    }

    /// Visits each table key with its group: in the order they first came, if `in_order`. Returns their values.
    pub(crate) fn take(
        &mut self,
        in_order: bool,
        mut visit: impl FnMut(&[u8], Group) -> Result<()>,
    ) -> Result<Gathered> {
        self.absorb();
        let Log { values, moves, arrivals, usual, .. } = &mut self.log;
        let mut starts = vec![0; if moves.is_empty() { 0 } else { arrivals.len() }];
        let (mut end, mut key_bytes, mut waiting) = (0, Vec::new(), Vec::new());
        self.table.drain(|key, entry| {
            let group = Group { usual: entry.usual, start: end, end: end + entry.logged_bytes };
            if entry.logged_bytes > 0 {
                starts[entry.number as usize] = end;
            }
            end = group.end;
            if !in_order {
                return visit(key, group);
            }
            waiting.push((arrivals[entry.number as usize], group, key_bytes.len(), key.len()));
            key_bytes.extend_from_slice(key);
            Ok(())
        })?;
        waiting.sort_unstable_by_key(|key| key.0);
        waiting
            .into_iter()
            .try_for_each(|(_, group, start, len)| visit(&key_bytes[start..][..len], group))?;

        let logged = scatter(values, moves, &starts, end as usize);
        values.clear();
        moves.clear();
        arrivals.clear();
        (self.batch_start, self.records) = (0, 0);
        Ok(Gathered::new(&usual.bytes.to_le_bytes()[..usual.len], logged))
    }
}

/// Puts each group's values side by side, from its start on.
fn scatter(values: &[u8], moves: &mut [Move], starts: &[u32], len: usize) -> Vec<u8> {
    let mut scattered = large_vec(len);
    scattered.resize(len, 0);
    moves.iter_mut().for_each(|one| one.place += starts[one.group as usize]);
    for (index, &Move { offset, place, .. }) in moves.iter().enumerate() {
        if let Some(ahead) = moves.get(index + AHEAD) {
            prefetch(scattered.as_ptr().wrapping_add(ahead.place as usize));
        }
        let record = &values[offset as usize..record::parse(values, offset as usize).value.end];
        scattered[place as usize..][..record.len()].copy_from_slice(record);
    }
    scattered
}
