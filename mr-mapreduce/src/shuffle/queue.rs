//! A batch of records on their way to a hash table.
//!
//! A short key's slot is prefetched as it is queued, so the cache miss passes while the mapper works.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use mr_io::simd::load_prefix;

use super::memory::prefetch;

const BATCH: usize = 256;
const STAGED_KEYS: usize = 16;
/// The most short keys that a batch can have, and the most long ones.
pub(crate) const MAX_BATCH: usize = BATCH + STAGED_KEYS;
const MAX_LONG_KEY_BYTES: usize = 64 << 10;

/// A key of up to 15 bytes, padded with zeros; the last byte is its length plus one.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(crate) struct ShortKey([[u8; 8]; 2]);

impl ShortKey {
    const MAX_LEN: usize = 15;

    #[inline(always)]
    fn new(key: &[u8]) -> Self {
        let bytes = load_prefix(key);
        Self([bytes as u64, (bytes >> 64) as u64 | (key.len() as u64 + 1) << 56].map(u64::to_le_bytes))
    }

    /// The default value, which no key has.
    #[inline(always)]
    pub(crate) fn is_vacant(self) -> bool {
        self.words()[1] == 0
    }

    #[inline(always)]
    pub(crate) fn words(self) -> [u64; 2] {
        self.0.map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0.as_flattened()[..usize::from(self.0[1][7]) - 1]
    }
}

/// Random for each process, so that no input can be made to collide.
#[derive(Clone, Copy)]
pub(crate) struct Seeds([u64; 2]);

impl Default for Seeds {
    fn default() -> Self {
        static SEEDS: LazyLock<Seeds> = LazyLock::new(|| {
            let random = std::hash::RandomState::new();
            Seeds([random.hash_one(0), random.hash_one(1)])
        });
        *SEEDS
    }
}

impl Seeds {
    #[inline(always)]
    pub(crate) fn hash(self, key: ShortKey) -> u64 {
        let [low, high] = key.words();
        let product = u128::from(low ^ self.0[0]) * u128::from(high ^ self.0[1]);
        (product as u64 ^ (product >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// Where the table's slots were when it last took a batch. It serves only for prefetching, and is zero
/// while they fit in the cache.
#[derive(Clone, Copy, Default)]
pub(crate) struct SlotsHint {
    pub(crate) address: usize,
    pub(crate) slot_bytes: usize,
    pub(crate) shift: u32,
}

/// Short and long keys wait apart. No key is both, so each key's values stay in order.
#[derive(Default)]
pub(crate) struct Queue<V> {
    /// Each with its key's hash.
    pub(crate) short: Vec<(ShortKey, u64, V)>,
    seeds: Seeds,
    pub(crate) slots: SlotsHint,
    pub(crate) long: Vec<(Range<usize>, V)>,
    pub(crate) long_keys: Vec<u8>,
    /// Keys that have just been built wait here, since loading them at once would be a store-forwarding stall.
    staged: Vec<(Range<usize>, V)>,
    staged_keys: Vec<u8>,
    /// What the queued records add to the `Map output bytes` counter.
    pub(crate) wire_bytes: usize,
    /// Whether a key that is bare bytes may be pushed without passing through the collector.
    pub(crate) takes_bare_keys: bool,
}

impl<V> Queue<V> {
    /// Returns whether the batch is full.
    #[inline(always)]
    pub(crate) fn push(&mut self, key: &[u8], value: V) -> bool {
        if key.len() <= ShortKey::MAX_LEN {
            let key = ShortKey::new(key);
            let (hash, slots) = (self.seeds.hash(key), self.slots);
            if slots.address != 0 {
                let slot = ((hash >> slots.shift) as usize)
                    .wrapping_mul(slots.slot_bytes)
                    .wrapping_add(slots.address);
                prefetch(std::ptr::without_provenance::<u8>(slot));
                prefetch(std::ptr::without_provenance::<u8>(slot.wrapping_add(40)));
            }
            self.short.push((key, hash, value));
            self.short.len() >= BATCH
        } else {
            self.push_long(key, value)
        }
    }

    /// Like [`push`](Self::push), for the key that `append` builds. Keys must all come in one of the two ways.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        value: V,
        append: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<bool> {
        let start = self.staged_keys.len();
        append(&mut self.staged_keys)?;
        self.staged.push((start..self.staged_keys.len(), value));
        Ok((self.staged.len() >= STAGED_KEYS || self.staged_keys.len() >= MAX_LONG_KEY_BYTES)
            && self.settle())
    }

    /// Queues the staged keys, as must be done before the batch is taken. Returns whether it is full.
    #[inline(never)]
    pub(crate) fn settle(&mut self) -> bool {
        let (mut staged, mut keys) =
            (std::mem::take(&mut self.staged), std::mem::take(&mut self.staged_keys));
        let is_full =
            staged.drain(..).fold(false, |is_full, (key, value)| self.push(&keys[key], value) | is_full);
        keys.clear();
        (self.staged, self.staged_keys) = (staged, keys);
        is_full
    }

    #[inline(never)]
    fn push_long(&mut self, key: &[u8], value: V) -> bool {
        let start = self.long_keys.len();
        self.long_keys.extend_from_slice(key);
        self.long.push((start..self.long_keys.len(), value));
        self.long.len() >= BATCH || self.long_keys.len() >= MAX_LONG_KEY_BYTES
    }

    pub(crate) fn try_for_each(&self, mut visit: impl FnMut(&[u8], &V) -> Result<()>) -> Result<()> {
        self.short.iter().try_for_each(|(key, _, value)| visit(key.bytes(), value))?;
        self.long.iter().try_for_each(|(key, value)| visit(&self.long_keys[key.clone()], value))
    }

    pub(crate) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    pub(crate) fn clear(&mut self) {
        self.short.clear();
        self.long.clear();
        self.long_keys.clear();
    }
}
