//! A small result that later stages look keys up in.

use std::fmt;
use std::hash::BuildHasher;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::sync::Arc;

use crate::base::error::printed_excerpt;
use crate::shuffle::memory::{large_vec, prefetch};
use anyhow::{Result, ensure};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use mr_io::WritableComparable;
use mr_io::simd::load_prefix;

/// A hash table of a result's records, from [`Data::table`](super::Data::table). Clones share it.
#[derive(Clone)]
pub struct Table<K, V> {
    entries: Arc<Entries<V>>,
    keys: PhantomData<fn(&K)>,
}

/// By sort key. A short one lies beside its value, in a slot whose address is known in time to prefetch it.
struct Entries<V> {
    /// Probed linearly. Their number is a power of two, and some are always empty.
    slots: Vec<Option<(Short, V)>>,
    hasher: RandomState,
    long: HashMap<Box<[u8]>, V>,
}

/// Under 16 bytes, padded with zeros, and one more than their number in the last place.
type Short = (u64, NonZeroU64);

/// A short key and its first slot, or `None` for a long one.
pub(super) type Probe = Option<(Short, usize)>;

impl<V> Entries<V> {
    #[inline(always)]
    fn probe(&self, sort_key: &[u8]) -> Probe {
        let bytes = (sort_key.len() < 16).then(|| load_prefix(sort_key))?;
        let short =
            (bytes as u64, NonZeroU64::new((bytes >> 64) as u64 | (sort_key.len() as u64 + 1) << 56)?);
        let slot = self.hasher.hash_one(short) as usize & (self.slots.len() - 1);
        prefetch(self.slots.as_ptr().wrapping_add(slot));
        Some((short, slot))
    }

    /// The slot that holds the key, or the empty one where it belongs.
    #[inline(always)]
    fn slot(&self, (short, mut slot): (Short, usize)) -> usize {
        while self.slots[slot].as_ref().is_some_and(|(other, _)| *other != short) {
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        slot
    }
}

impl<K: WritableComparable, V> Table<K, V> {
    /// Of the `count` records that `fill` passes to its argument.
    pub(super) fn new(
        count: usize,
        fill: impl FnOnce(&mut dyn FnMut(&K, V) -> Result<()>) -> Result<()>,
    ) -> Result<Self> {
        let size = (2 * count + 1).next_power_of_two();
        let mut entries =
            Entries { slots: large_vec(size), hasher: RandomState::default(), long: HashMap::default() };
        entries.slots.resize_with(size, || None);
        let mut scratch = Vec::new();
        fill(&mut |key, value| {
            let sort_key = key.sort_key(&mut scratch)?;
            let is_new = match entries.probe(sort_key).map(|probe| (probe.0, entries.slot(probe))) {
                Some((short, slot)) => entries.slots[slot].replace((short, value)).is_none(),
                None => entries.long.insert(sort_key.into(), value).is_none(),
            };
            ensure!(
                is_new,
                "a table has one value for each key, but {} has several: use `join`",
                printed_excerpt(key)
            );
            Ok(())
        })?;
        Ok(Self { entries: Arc::new(entries), keys: PhantomData })
    }

    /// The value of `key`, if it has one.
    #[inline]
    pub fn get(&self, key: &K) -> Result<Option<&V>> {
        let scratch = &mut Vec::new();
        self.find(key, self.probe(key, scratch)?, scratch)
    }

    /// Starts to load the memory that [`find`](Self::find) will need.
    #[inline(always)]
    pub(super) fn probe(&self, key: &K, scratch: &mut Vec<u8>) -> Result<Probe> {
        Ok(self.entries.probe(key.sort_key(scratch)?))
    }

    #[inline(always)]
    pub(super) fn find(&self, key: &K, probe: Probe, scratch: &mut Vec<u8>) -> Result<Option<&V>> {
        Ok(match probe {
            Some(probe) => self.entries.slots[self.entries.slot(probe)].as_ref().map(|(_, value)| value),
            None => self.entries.long.get(key.sort_key(scratch)?),
        })
    }
}

impl<K, V> fmt::Debug for Table<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").finish_non_exhaustive()
    }
}
