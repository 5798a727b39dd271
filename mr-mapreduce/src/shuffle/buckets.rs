//! Scatters records by the hash of their keys, unsorted, for a reducer that folds each bucket apart.

use std::hash::BuildHasher;
use std::io;

use anyhow::Result;
use foldhash::quality::FixedState;
use mr_io::simd::{self, load_prefix};

use super::memory::prefetch;
use super::record::{self, check_size};

/// Each partition's buckets, partition by partition. Records stay in arrival order, and all have their key.
pub(crate) struct Buckets {
    lanes: Vec<(Vec<u8>, u64)>,
    per_partition: usize,
    bytes: usize,
    limit: usize,
}

impl Buckets {
    pub(crate) fn new(partitions: usize, per_partition: usize, limit: usize) -> Self {
        // A vector may have twice the room that it uses.
        Self {
            lanes: vec![Default::default(); partitions * per_partition],
            per_partition,
            bytes: 0,
            limit: limit / 2,
        }
    }

    /// Takes a record whose value of about `value_len` bytes `append` writes, and returns whether it is time for a run.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        partition: usize,
        key: &[u8],
        value_len: usize,
        append: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> Result<bool> {
        check_size(key.len() + value_len)?;
        let bucket = (((hash(key) >> 32) * self.per_partition as u64) >> 32) as usize;
        let (block, records) = &mut self.lanes[partition * self.per_partition + bucket];
        let before = block.len();
        // The processor does not follow so many streams by itself.
        prefetch(block.as_ptr().wrapping_add(before + 160));
        let key = |out: &mut Vec<u8>| {
            // A wider store would touch a cache line that has not come yet.
            if key.len() <= 16 {
                let end = out.len() + key.len();
                out.extend_from_slice(&load_prefix(key).to_le_bytes());
                out.truncate(end);
            } else {
                simd::append(out, key);
            }
            Ok(())
        };
        record::append_with(block, key, append)?;
        *records += 1;
        self.bytes += block.len() - before;
        Ok(self.bytes >= self.limit)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Visits each bucket that has records, with its partition, its number and their count, and empties it.
    pub(super) fn drain(
        &mut self,
        mut visit: impl FnMut(usize, u16, u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let share = 2 * self.limit / self.lanes.len();
        for (lane, (block, records)) in self.lanes.iter_mut().enumerate().filter(|(_, lane)| lane.1 > 0) {
            visit(
                lane / self.per_partition,
                (lane % self.per_partition) as u16,
                std::mem::take(records),
                block,
            )?;
            block.clear();
            block.shrink_to(share);
        }
        self.bytes = 0;
        Ok(())
    }
}

/// Its seed is fixed, as all of a job's processes must agree on it. Most keys take no branch on their length.
#[inline(always)]
fn hash(key: &[u8]) -> u64 {
    match key.len() {
        ..=16 => FixedState::default().hash_one(load_prefix(key)),
        _ => FixedState::default().hash_one(key),
    }
}
