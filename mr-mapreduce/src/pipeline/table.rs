//! A small result that later stages look keys up in.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::base::error::printed_excerpt;
use anyhow::{Result, ensure};
use foldhash::HashMap;
use mr_io::WritableComparable;
use mr_io::simd::load_prefix;

/// A hash table of a result's records, from [`Data::table`](super::Data::table). Clones share it.
#[derive(Clone)]
pub struct Table<K, V> {
    entries: Arc<Entries<V>>,
    scratch: Vec<u8>,
    keys: PhantomData<fn(&K)>,
}

/// By sort key. A short one lies in the table itself, which saves a cache miss for each look.
struct Entries<V> {
    short: HashMap<(u64, u64), V>,
    long: HashMap<Box<[u8]>, V>,
}

/// The bytes, padded with zeros, and their number in the last place.
#[inline(always)]
fn short(key: &[u8]) -> Option<(u64, u64)> {
    let bytes = (key.len() < 16).then(|| load_prefix(key))?;
    Some((bytes as u64, (bytes >> 64) as u64 | (key.len() as u64) << 56))
}

impl<K: WritableComparable, V> Table<K, V> {
    pub(super) fn new(records: Vec<(K, V)>) -> Result<Self> {
        let mut entries = Entries { short: HashMap::default(), long: HashMap::default() };
        entries.short.reserve(records.len());
        let mut scratch = Vec::new();
        for (key, value) in records {
            let bytes = key.sort_key(&mut scratch)?;
            let earlier = match short(bytes) {
                Some(short) => entries.short.insert(short, value),
                None => entries.long.insert(bytes.into(), value),
            };
            ensure!(
                earlier.is_none(),
                "a table has one value for each key, but {} has several: use `join`",
                printed_excerpt(&key)
            );
        }
        Ok(Self { entries: Arc::new(entries), scratch, keys: PhantomData })
    }

    /// The value of `key`, if it has one.
    #[inline(always)]
    pub fn get(&mut self, key: &K) -> Result<Option<&V>> {
        let bytes = key.sort_key(&mut self.scratch)?;
        Ok(match short(bytes) {
            Some(short) => self.entries.short.get(&short),
            None => self.entries.long.get(bytes),
        })
    }
}

impl<K, V> fmt::Debug for Table<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("len", &(self.entries.short.len() + self.entries.long.len())).finish()
    }
}
