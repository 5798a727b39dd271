//! Values that were gathered by key, as the sorted stream that a combiner reads.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use byteorder::{ByteOrder, LittleEndian};
use bytes::Bytes;
use mr_io::simd;

use super::memory::prefetch;
use super::record::{self, Blocks};
use super::sort_buffer::{SortBuffer, Sorted};

/// Small enough to stay in the processor's cache until the combiner has read it.
const BLOCK_BYTES: usize = 16 << 10;
/// How many usual values are copied at a time.
const TILE: usize = 256;
/// How many keys ahead their values are prefetched. The keys themselves are twice as far ahead.
const AHEAD: usize = 8;

/// A key's values: so many usual ones, and then a range of those that were logged.
#[derive(Clone, Copy, Default)]
pub(crate) struct Group {
    pub(super) usual: u32,
    pub(super) start: u32,
    pub(super) end: u32,
}

impl Group {
    const BYTES: usize = 12;

    pub(crate) fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; _];
        LittleEndian::write_u32_into(&[self.usual, self.start, self.end], &mut bytes);
        bytes
    }

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        let [usual, start, end] = [0, 4, 8].map(|at| LittleEndian::read_u32(&bytes[at..]));
        Self { usual, start, end }
    }

    fn is_empty(self) -> bool {
        self.usual == 0 && self.start == self.end
    }
}

/// Both hold records with repeated keys.
pub(crate) struct Gathered {
    tile: Vec<u8>,
    logged: Vec<u8>,
}

impl Gathered {
    pub(super) fn new(usual_record: &[u8], logged: Vec<u8>) -> Self {
        Self { tile: usual_record.repeat(TILE), logged }
    }

    /// A stream for each partition that has records.
    ///
    /// Each record of `keys` has a [`Group`] as its value, and after that the sort key if its key is not that.
    pub(crate) fn into_streams(
        self,
        mut keys: SortBuffer,
        keys_are_derived: bool,
    ) -> Result<impl Iterator<Item = (usize, Box<dyn Blocks>)>> {
        let (ends, mut start) = (keys.sort()?, 0);
        let shared = Arc::new((self, keys.into_sorted()));
        Ok(ends.into_iter().enumerate().filter_map(move |(partition, end)| {
            let unread = std::mem::replace(&mut start, end as usize)..end as usize;
            let stream = Stream { shared: Arc::clone(&shared), unread, keys_are_derived, rest: None };
            (!stream.unread.is_empty()).then(|| (partition, Box::new(stream) as _))
        }))
    }

    /// Appends some of the group's first values, and takes them off it.
    #[inline(always)]
    fn append(&self, block: &mut Vec<u8>, key: &[u8], group: &mut Group) {
        let usual_len = self.tile.len() / TILE;
        let (records, at) =
            if group.usual > 0 { (&self.tile, 0) } else { (&self.logged, group.start as usize) };
        let first = record::parse(records, at).value;
        record::append(block, key, &records[first.clone()]);
        match group.usual {
            0 => group.start = first.end as u32,
            _ => group.usual -= 1,
        }
        while group.usual > 0 {
            if block.len() >= BLOCK_BYTES {
                return;
            }
            let count = group.usual.min(TILE as u32);
            simd::append(block, &self.tile[..count as usize * usual_len]);
            group.usual -= count;
        }
        let logged = &self.logged[group.start as usize..group.end as usize];
        let mut len = if logged.len() <= BLOCK_BYTES { logged.len() } else { 0 };
        while len < logged.len().min(BLOCK_BYTES) {
            len = record::parse(logged, len).value.end;
        }
        simd::append(block, &logged[..len]);
        group.start += len as u32;
    }
}

struct Stream {
    shared: Arc<(Gathered, Sorted)>,
    unread: Range<usize>,
    keys_are_derived: bool,
    /// What the last block left of the first unread group.
    rest: Option<Group>,
}

impl Blocks for Stream {
    fn next_block(&mut self) -> Result<Option<Bytes>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let (gathered, keys) = &*self.shared;
        let mut block = Vec::with_capacity(2 * BLOCK_BYTES);
        while block.len() < BLOCK_BYTES && !self.unread.is_empty() {
            let index = self.unread.start;
            keys.prefetch(index + 2 * AHEAD);
            if index + AHEAD < self.unread.end {
                let ahead = Group::read(keys.record(index + AHEAD).1);
                prefetch(gathered.logged.as_ptr().wrapping_add(ahead.start as usize));
            }
            let (key, value) = keys.record(index);
            let key = if self.keys_are_derived { &value[Group::BYTES..] } else { key };
            let mut group = self.rest.take().unwrap_or_else(|| Group::read(value));
            gathered.append(&mut block, key, &mut group);
            if !group.is_empty() {
                // Only a new block may give the same key again.
                self.rest = Some(group);
                break;
            }
            self.unread.start += 1;
        }
        Ok(Some(block.into()))
    }
}
