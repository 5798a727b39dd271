//! An open-addressing table from key bytes to a small state, filled a batch at a time.
//!
//! A short key lies in its slot, so a hit touches one place in memory. Slots are chosen by a hash's
//! top bits, which makes growing a sequential copy.

use std::hash::BuildHasher;

use anyhow::Result;
use foldhash::quality::RandomState;

use super::memory::{large_vec, make_room, prefetch};
use super::queue::{MAX_BATCH, Queue, Seeds, ShortKey, SlotsHint};

/// Below this size a table is cheap, so it is kept sparse to save probes.
const SPARSE_SLOTS: usize = 1 << 17;

/// The slots of this many keys stay in the cache unaided.
const CACHED_KEYS: usize = 1 << 12;

/// Says what a value does to its key's state.
pub(crate) trait Update<V, S> {
    fn first(&mut self, value: &V) -> S;
    fn next(&mut self, state: &mut S, value: &V);
}

pub(crate) struct HashTable<S> {
    short: Slots<ShortKey, S>,
    long: Slots<LongKey, S>,
    long_keys: Vec<u8>,
    hasher: RandomState,
    limit: usize,
}

/// Where a key of 16 bytes or more lies in `long_keys`.
#[derive(Clone, Copy, Default)]
struct LongKey {
    hash: u32,
    len: u32,
    start: usize,
}

impl<S: Default + Clone> HashTable<S> {
    pub(crate) fn new(limit: usize) -> Self {
        let (long_keys, hasher) = Default::default();
        Self { short: Slots::new(limit), long: Slots::new(limit), long_keys, hasher, limit }
    }

    pub(crate) fn len(&self) -> usize {
        self.short.len + self.long.len
    }

    /// Whether another batch could pass the limit. This depends on the keys alone, not on the seeds or on earlier use.
    pub(crate) fn is_full(&self) -> bool {
        // A vector that grows is held twice for a moment.
        self.short.peak_bytes(MAX_BATCH) + self.long.peak_bytes(MAX_BATCH) + 2 * self.long_keys.len()
            > self.limit
    }

    #[inline(always)]
    pub(crate) fn absorb<V>(&mut self, queue: &mut Queue<V>, update: &mut impl Update<V, S>) {
        self.absorb_short(&queue.short, update);
        self.absorb_long(queue, update);
        let address = if self.short.len > CACHED_KEYS { self.short.slots.as_ptr().addr() } else { 0 };
        let slot_bytes = size_of::<(ShortKey, S)>();
        queue.slots = SlotsHint { address, slot_bytes, shift: self.short.shift() };
    }

    #[inline(always)]
    fn absorb_short<V>(&mut self, batch: &[(ShortKey, u64, V)], update: &mut impl Update<V, S>) {
        let seeds = Seeds::default();
        self.short.reserve(batch.len(), |key| (!key.is_vacant()).then(|| seeds.hash(key)));
        let (shift, slots) = (self.short.shift(), &mut self.short.slots[..]);
        let mut added = 0;
        for (key, hash, value) in batch {
            let mut at = (hash >> shift) as usize;
            loop {
                let slot = &mut slots[at];
                if slot.0.words() == key.words() {
                    break update.next(&mut slot.1, value);
                } else if slot.0.is_vacant() {
                    added += 1;
                    break *slot = (*key, update.first(value));
                }
                at = (at + 1) & (slots.len() - 1);
            }
        }
        self.short.len += added;
    }

    #[inline(always)]
    fn absorb_long<V>(&mut self, queue: &Queue<V>, update: &mut impl Update<V, S>) {
        self.long.reserve(queue.long.len(), |key| (key.len != 0).then_some(u64::from(key.hash) << 32));
        make_room(&mut self.long_keys, queue.long_keys.len(), self.limit);
        let (shift, slots) = (self.long.shift() - 32, &mut self.long.slots[..]);
        let mut hashes = [0u32; MAX_BATCH];
        for ((key, _), hash) in queue.long.iter().zip(&mut hashes) {
            *hash = self.hasher.hash_one(&queue.long_keys[key.clone()]) as u32;
            prefetch(slots.as_ptr().wrapping_add((*hash >> shift) as usize));
        }
        for hash in &hashes[..queue.long.len()] {
            prefetch(self.long_keys.as_ptr().wrapping_add(slots[(hash >> shift) as usize].0.start));
        }
        for ((key, value), hash) in queue.long.iter().zip(hashes) {
            let key = &queue.long_keys[key.clone()];
            let mut at = (hash >> shift) as usize;
            loop {
                let (stored, state) = &mut slots[at];
                if stored.hash == hash && self.long_keys[stored.start..][..stored.len as usize] == *key {
                    break update.next(state, value);
                } else if stored.len == 0 {
                    *stored = LongKey { hash, len: key.len() as u32, start: self.long_keys.len() };
                    self.long_keys.extend_from_slice(key);
                    self.long.len += 1;
                    break *state = update.first(value);
                }
                at = (at + 1) & (slots.len() - 1);
            }
        }
    }

    /// Visits every key once, in no set order, and empties the table.
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(&[u8], &S) -> Result<()>) -> Result<()> {
        for chunk in self.short.slots.chunks_mut(64) {
            for (key, state) in Occupied::new(chunk, |key| !key.is_vacant()) {
                visit(key.bytes(), state)?;
            }
            chunk.iter_mut().for_each(|slot| slot.0 = ShortKey::default());
        }
        for chunk in self.long.slots.chunks_mut(64) {
            chunk.iter().for_each(|(key, _)| prefetch(self.long_keys.as_ptr().wrapping_add(key.start)));
            for (key, state) in Occupied::new(chunk, |key| key.len != 0) {
                visit(&self.long_keys[key.start..][..key.len as usize], state)?;
            }
            chunk.iter_mut().for_each(|slot| slot.0 = LongKey::default());
        }
        self.short.reset();
        self.long.reset();
        self.long_keys.clear();
        Ok(())
    }
}

/// Those in use among up to 64 slots, found at once since a branch on each would be a coin toss.
struct Occupied<'a, T> {
    chunk: &'a [T],
    used: u64,
}

impl<'a, K: Copy, S> Occupied<'a, (K, S)> {
    #[inline(always)]
    fn new(chunk: &'a [(K, S)], is_used: impl Fn(K) -> bool) -> Self {
        Self { chunk, used: chunk.iter().rev().fold(0, |used, slot| used << 1 | u64::from(is_used(slot.0))) }
    }
}

impl<'a, T> Iterator for Occupied<'a, T> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        let slot = self.chunk.get(self.used.trailing_zeros() as usize)?;
        self.used &= self.used - 1;
        Some(slot)
    }
}

/// A power of two of slots, at most half of them in use.
struct Slots<K, S> {
    slots: Vec<(K, S)>,
    len: usize,
    sparse_slots: usize,
}

impl<K: Default + Copy, S: Default + Clone> Slots<K, S> {
    fn new(limit: usize) -> Self {
        let sparse_slots = SPARSE_SLOTS.min(limit / size_of::<(K, S)>() / 16);
        Self { slots: vec![Default::default(); 2], len: 0, sparse_slots }
    }

    fn shift(&self) -> u32 {
        64 - self.slots.len().ilog2()
    }

    fn slots_for(&self, more: usize) -> usize {
        let keys = self.len + more;
        (keys * 2).max((keys * 8).min(self.sparse_slots)).next_power_of_two()
    }

    /// The least slots that hold `more` keys, and the half as many that they are copied from.
    fn peak_bytes(&self, more: usize) -> usize {
        size_of::<(K, S)>() * ((self.len + more) * 2).next_power_of_two() / 2 * 3
    }

    /// Keeps the vacated slots for the next keys, unless so few were used that visiting them would be the main cost.
    fn reset(&mut self) {
        if std::mem::take(&mut self.len).max(MAX_BATCH) * 32 < self.slots.len() {
            self.slots = vec![Default::default(); 2];
        }
    }

    /// `hash` gives `None` for a vacant slot.
    #[inline(always)]
    fn reserve(&mut self, more: usize, hash: impl Fn(K) -> Option<u64>) {
        let count = self.slots_for(more);
        if count > self.slots.len() {
            self.grow(count, hash);
        }
    }

    #[inline(never)]
    fn grow(&mut self, count: usize, hash: impl Fn(K) -> Option<u64>) {
        let old = std::mem::replace(&mut self.slots, large_vec(count));
        let shift = 64 - count.ilog2();
        // Keys that wrapped around go last, so that new slots can be made just before use, while in the cache.
        let (wrapped, rest) = old.split_at(old.iter().take_while(|slot| hash(slot.0).is_some()).count());
        for chunk in rest.chunks(64).chain(wrapped.chunks(64)) {
            for slot in Occupied::new(chunk, |key| hash(key).is_some()) {
                let mut at = (hash(slot.0).unwrap_or_default() >> shift) as usize;
                loop {
                    match self.slots.get_mut(at) {
                        None => self.slots.resize(count.min(at + 1024), Default::default()),
                        Some(taken) if hash(taken.0).is_some() => at = (at + 1) & (count - 1),
                        Some(vacant) => break *vacant = slot.clone(),
                    }
                }
            }
        }
        self.slots.resize(count, Default::default());
    }
}
