//! Fetches blocks before their readers ask for them.
//!
//! The *plan* lists the blocks that will be read, in order and across files. Reading one starts the
//! next few, so a task finds its first bytes waiting, and small files come many at a time.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;

use super::bucket::Bucket;
use crate::fs::{Extent, Path, Version};

const BLOCK_BYTES: u64 = 4 << 20;
/// How far one reader's fetches run ahead of it, if memory allows.
const WINDOW_BYTES: u64 = 32 << 20;
/// A smaller block counts as this much of the window, which so holds at most 128 requests.
const REQUEST_BYTES: u64 = 256 << 10;

pub(super) type File = Arc<(Path, Version)>;
/// A file, and the number of a block in it.
type BlockId = (File, u64);
/// `None` if the fetch failed. The reader then asks again, and reports what it meets itself.
type Fetch = Arc<OnceLock<Option<Bytes>>>;

pub(super) struct ReadAhead {
    bucket: Arc<Bucket>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    memory: u64,
    readers: u64,
    most_readers: u64,
    /// Each block, and whether it has been started: none is fetched ahead twice.
    plan: Vec<(BlockId, bool)>,
    places: HashMap<BlockId, usize>,
    /// The blocks in memory or on their way, each with the time of its last use.
    held: HashMap<BlockId, (Fetch, u64)>,
    by_use: BTreeMap<u64, BlockId>,
    held_bytes: u64,
    clock: u64,
}

impl ReadAhead {
    pub(super) fn new(bucket: Arc<Bucket>) -> Self {
        Self { bucket, state: Mutex::new(State { memory: 2 * WINDOW_BYTES, ..State::default() }) }
    }

    /// Replaces the plan.
    pub(super) fn expect(&self, extents: &[Extent], memory: usize) {
        let mut state = self.state.lock();
        (state.memory, state.plan, state.places) = (memory as u64, Vec::new(), HashMap::new());
        for Extent { path, version, range } in extents {
            let file = Arc::new((path.clone(), version.clone()));
            for block in blocks(&file, range.clone()) {
                if !state.places.contains_key(&block) {
                    state.add_to_plan(block);
                }
            }
        }
    }

    /// Adds to the plan, for a reader that has turned out to go straight on.
    pub(super) fn expect_also(&self, file: &File, range: Range<u64>) {
        let mut state = self.state.lock();
        blocks(file, range).for_each(|block| state.add_to_plan(block));
    }

    pub(super) fn add_reader(&self) {
        let mut state = self.state.lock();
        state.readers += 1;
        state.most_readers = state.most_readers.max(state.readers);
    }

    pub(super) fn remove_reader(&self) {
        self.state.lock().readers -= 1;
    }

    /// The offset and the bytes of the block that holds `position`, if it is in memory or planned.
    pub(super) fn block_at(&self, file: &File, position: u64) -> Option<(u64, Bytes)> {
        let block = (Arc::clone(file), position / BLOCK_BYTES);
        let fetch = {
            let mut state = self.state.lock();
            let place = state.places.get(&block).copied();
            place.inspect(|&place| self.start(&mut state, place));
            let fetch = state.touch(&block)?;
            // The other half of the memory keeps what was just read: the next split's reader needs its edge.
            let mut room = WINDOW_BYTES.min(state.memory / 2 / state.most_readers.max(1));
            for next in place.map_or(0..0, |place| place + 1..state.plan.len()) {
                let Some(left) = room.checked_sub(len(&state.plan[next].0).max(REQUEST_BYTES)) else { break };
                room = left;
                self.start(&mut state, next);
            }
            state.evict();
            fetch
        };
        Some((range(&block).start, fetch.wait().clone()?))
    }

    fn start(&self, state: &mut State, place: usize) {
        let block = state.plan[place].0.clone();
        if std::mem::replace(&mut state.plan[place].1, true) || state.held.contains_key(&block) {
            return;
        }
        let fetch = Fetch::default();
        state.held_bytes += len(&block);
        state.held.insert(block.clone(), (Arc::clone(&fetch), 0));
        state.touch(&block);
        let bucket = Arc::clone(&self.bucket);
        self.bucket.runtime().spawn(async move {
            let bytes = bucket.get(&block.0.0, &block.0.1, range(&block)).await;
            // A small body is a slice of its connection's large buffer, which it would keep alive.
            let own = |bytes: Bytes| {
                if bytes.len() < REQUEST_BYTES as usize { Bytes::copy_from_slice(&bytes) } else { bytes }
            };
            fetch.get_or_init(|| {
                bytes.inspect_err(|error| log::debug!("cannot read ahead: {error}")).ok().map(own)
            });
        });
    }
}

impl State {
    fn add_to_plan(&mut self, block: BlockId) {
        self.places.insert(block.clone(), self.plan.len());
        self.plan.push((block, false));
    }

    fn touch(&mut self, block: &BlockId) -> Option<Fetch> {
        let (fetch, used) = self.held.get_mut(block)?;
        self.clock += 1;
        self.by_use.remove(&std::mem::replace(used, self.clock));
        self.by_use.insert(self.clock, block.clone());
        Some(Arc::clone(fetch))
    }

    fn evict(&mut self) {
        let limit = self.memory.min(3 * WINDOW_BYTES * self.most_readers.max(1));
        while self.held_bytes > limit
            && let Some((_, oldest)) = self.by_use.pop_first()
        {
            self.held.remove(&oldest);
            self.held_bytes -= len(&oldest);
        }
    }
}

fn blocks(file: &File, range: Range<u64>) -> impl Iterator<Item = BlockId> {
    (range.start / BLOCK_BYTES..range.end.min(file.1.len).div_ceil(BLOCK_BYTES))
        .map(|number| (Arc::clone(file), number))
}

fn range((file, number): &BlockId) -> Range<u64> {
    number * BLOCK_BYTES..((number + 1) * BLOCK_BYTES).min(file.1.len)
}

fn len(block: &BlockId) -> u64 {
    range(block).end - range(block).start
}
