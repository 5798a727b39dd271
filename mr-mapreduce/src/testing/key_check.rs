//! Finds out whether a key's own `Ord` and `Hash`, which no job calls, say something else than the engine does.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash, RandomState};

use anyhow::{Result, ensure};
use mr_io::{Writable, WritableComparable};

use super::Driver;
use crate::base::error::printed_excerpt;

const TOO_FEW: &str = "the key checks need two different keys in the output";

impl<K, V, KO: WritableComparable, VO: Writable> Driver<K, V, KO, VO>
where
    K: Clone + Default + Send + 'static,
    V: Clone + Default + Send + 'static,
{
    /// Runs the job, and fails if `Ord` orders two of its output's keys otherwise than a job sorts them.
    ///
    /// A job sorts by a key's fields and never calls `Ord`, so a port of Java's `compareTo` has no effect.
    /// To check the keys that a mapper emits, start from [`Driver::mapper`].
    pub fn check_key_order(&self) -> Result<()>
    where
        KO: Ord,
    {
        for [before, after] in self.distinct_keys()?.array_windows() {
            let verdict = if before.cmp(after).is_eq() { "calls them equal" } else { "reverses them" };
            ensure!(
                before.cmp(after).is_lt(),
                "a job sorts the key {} before {}, but their Ord {verdict}. Jobs go by the fields: reorder those or \
                 wrap them in Desc, or pass the comparison to sort_by or group_by",
                printed_excerpt(before),
                printed_excerpt(after)
            );
        }
        Ok(())
    }

    /// Like [`check_key_order`](Self::check_key_order), but fails if two keys with the same `Hash` can go to
    /// different reducers.
    pub fn check_key_hash(&self) -> Result<()>
    where
        KO: Hash,
    {
        let (hasher, mut by_hash) = (RandomState::new(), HashMap::new());
        for key in &self.distinct_keys()? {
            let first: &KO = by_hash.entry(hasher.hash_one(key)).or_insert(key);
            ensure!(
                first.hash_code() == key.hash_code(),
                "the keys {} and {} have the same Hash, but a job can send them to different reducers. Jobs go by \
                 Record::partition_hash: override that",
                printed_excerpt(first),
                printed_excerpt(key)
            );
        }
        Ok(())
    }

    /// In the engine's order.
    fn distinct_keys(&self) -> Result<Vec<KO>> {
        let (mut keys, mut scratch) = (BTreeMap::new(), Vec::new());
        for (key, _) in self.run()?.records() {
            keys.insert(key.sort_key(&mut scratch)?.to_vec(), key.clone());
        }
        ensure!(keys.len() > 1, TOO_FEW);
        Ok(keys.into_values().collect())
    }
}
