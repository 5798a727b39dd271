//! Catches a grouping comparator whose groups the default partitioner sends to several reducers.

use std::cmp::Ordering;

use anyhow::{Result, ensure};
use mr_io::WritableComparable;

use crate::api::{Grouping, hash_partition};
use crate::base::error::printed_excerpt;
use crate::base::permanent;
use crate::shuffle::Space;
use crate::shuffle::merge::Merge;
use crate::shuffle::order::{Comparator, Order};
use crate::shuffle::run::Segment;

/// The sample is the job's first keys, in its first partitions: where a group has keys, they meet there.
const PARTITIONS: usize = 16;
const RECORDS: usize = 200_000;

pub(super) fn check<K: WritableComparable>(
    space: &Space,
    segments: &[Segment],
    reducers: usize,
    order: &Order<K>,
    group_by: &Comparator<K>,
) -> Result<()> {
    let mut partitions = Vec::from_iter(segments.iter().map(|segment| segment.partition));
    partitions.sort_unstable();
    partitions.dedup();
    let sampled =
        |segment: &&Segment| partitions.get(PARTITIONS).is_none_or(|&beyond| segment.partition < beyond);
    // As many as can be read at once, from all over the input.
    let sample = Vec::from_iter(segments.iter().filter(sampled).cloned());
    let buffers: usize = sample.iter().map(Segment::buffer_bytes).sum();
    let step = buffers.div_ceil(space.limits().task_bytes).max(1);
    let sources = sample.iter().step_by(step).map(|segment| segment.open(space)).collect();
    let mut merge = Merge::new(sources, order.of_sort_keys().table())?;
    let (layout, mut keys) = (Grouping::new(order, None), [K::default(), K::default()]);
    for number in 0..RECORDS {
        if merge.is_exhausted() {
            break;
        }
        keys.swap(0, 1);
        keys[1].read_sort_key(layout.record(&merge).0)?;
        let [last, key] = &keys;
        let is_split = number > 0
            && hash_partition(last, reducers) != hash_partition(key, reducers)
            && group_by(last, key) == Ordering::Equal;
        ensure!(
            !is_split,
            permanent(format!(
                "group_by puts the keys {} and {} in one group, but the default partitioner sends them to different \
                 reducers: use group_by_key, or a partitioner that hashes only what the group shares",
                printed_excerpt(last),
                printed_excerpt(key)
            ))
        );
        merge.advance()?;
    }
    Ok(())
}
