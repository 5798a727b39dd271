//! The test driver's checks of a key's own `Ord` and `Hash`.

use std::cmp::Ordering;
use std::hash::Hasher;

use mr_mapreduce::prelude::*;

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
