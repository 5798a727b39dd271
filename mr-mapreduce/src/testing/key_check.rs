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

#[cfg(test)]
mod tests {
    use std::cmp::Ordering;
    use std::hash::Hasher;

    use crate::prelude::*;

    /// As ported from Java: the latest visit first, and all of a user's visits to one reducer.
    #[derive(Serialize, Deserialize, Default, Clone, PartialEq, Eq)]
    struct Visit(u8, u8);

    impl Record for Visit {}

    impl Ord for Visit {
        fn cmp(&self, other: &Self) -> Ordering {
            self.0.cmp(&other.0).then(other.1.cmp(&self.1))
        }
    }

    impl PartialOrd for Visit {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    impl std::hash::Hash for Visit {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            hasher.write_u8(self.0);
        }
    }

    fn emitting<K: Record>(keys: [K; 3]) -> Driver<K, NullWritable, K, NullWritable> {
        Driver::mapper(Identity).input(keys.map(|key| (key, NullWritable)))
    }

    #[test]
    fn an_ord_or_hash_that_jobs_would_ignore_is_reported() {
        let ported = emitting([Visit(2, 0), Visit(1, 9), Visit(1, 5)]);
        let order = ported.check_key_order().unwrap_err().to_string();
        assert!(order.contains(r#""1\t5" before "1\t9", but their Ord reverses"#), "{order}");
        assert!(ported.check_key_hash().unwrap_err().to_string().contains("partition_hash"));

        let derived = emitting([(1_u8, Desc(5_u8)), (1, Desc(9)), (1, Desc(9))]);
        derived.check_key_order().unwrap();
        derived.check_key_hash().unwrap();
        assert!(emitting([1_u8; 3]).check_key_order().is_err());
    }
}
