//! Groups consecutive splits into the batches that one attempt runs into one collector.
//!
//! Batches only save the cost of many small attempts: they cannot change the bytes that a job writes.

use std::sync::Arc;

use crate::base::settings::Settings;
use crate::task::Split;

/// What starting a task costs, in bytes of input.
const SPLIT_OVERHEAD: u64 = 16 << 10;
/// A failure loses the work of a whole batch, once.
const MOST_BYTES: u64 = 1 << 30;
/// The fewest batches, which is as many as even splits, and the most, past which there would be too many runs.
const BATCHES: [u64; 2] = [32, 128];
const BYTES_WANTED: u64 = 16 << 20;
/// Without a combiner, several batches for each slot even out tasks that take unequal time.
const BATCHES_PER_SLOT: usize = 8;
/// Many buckets keep many threads busy, and have tables that fit the cache.
const BUCKET_BYTES: u64 = 256 << 10;
const MOST_BUCKETS: u64 = 256;
/// Each has a bucket at least, and each bucket a buffer.
const MOST_PARTITIONS: usize = 1024;
/// Smaller pieces of a run cost more to keep track of than to read.
const LEAST_SEGMENT_BYTES: usize = 16 << 10;

/// A job's batches on this machine. With a combiner they follow from the splits alone.
pub(super) fn local_batches(splits: Vec<Split>, slots: usize, combines: bool) -> Vec<Vec<Arc<Split>>> {
    let [fewest, most] = BATCHES;
    let wanted = input_bytes(&splits).div_ceil(BYTES_WANTED).clamp(1, most).next_multiple_of(fewest) as usize;
    batches(splits, if combines { wanted } else { wanted.max(slots * BATCHES_PER_SLOT) })
}

/// About `wanted` batches of equal work, or a multiple of that if they would be too large.
pub(crate) fn batches(splits: Vec<Split>, wanted: usize) -> Vec<Vec<Arc<Split>>> {
    let weight = |split: &Split| u128::from(split.length()) + u128::from(SPLIT_OVERHEAD);
    let total: u128 = splits.iter().map(weight).sum();
    let wanted = total.div_ceil(MOST_BYTES.into()).next_multiple_of(wanted as u128);
    let (mut batches, each_alone) = (Vec::<Vec<_>>::new(), splits.len() as u128 <= wanted);
    let (mut before, mut last) = (0, None);
    for split in splits {
        // A split goes to the share of the input in which its middle lies.
        let share = Some((before + weight(&split) / 2) * wanted / total);
        before += weight(&split);
        match batches.last_mut() {
            Some(batch) if share == last && !each_alone => batch.push(Arc::new(split)),
            _ => batches.push(vec![Arc::new(split)]),
        }
        last = share;
    }
    batches
}

/// How many hash buckets a fold gives each partition: none in a small job, whose counters then are Hadoop's.
pub(super) fn buckets(splits: &[Split], settings: &Settings) -> usize {
    let bytes = input_bytes(splits);
    if splits.len() < 2 || settings.reducers > MOST_PARTITIONS || bytes < settings.combine_bytes as u64 / 32 {
        return 0;
    }
    // A run of buckets has an eighth of the collector's memory.
    let run_bytes = settings.combine_bytes.min(settings.map_buffer_bytes) / 8;
    let all = ((bytes / BUCKET_BYTES).min(MOST_BUCKETS) as usize).min(run_bytes / LEAST_SEGMENT_BYTES);
    (all / settings.reducers.max(1)).max(1)
}

fn input_bytes(splits: &[Split]) -> u64 {
    splits.iter().map(Split::length).fold(0, u64::saturating_add)
}
