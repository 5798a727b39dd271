//! Groups consecutive splits into the batches that one slot runs into one collector.
//!
//! The grouping depends on the splits and the settings alone, so that a job's bytes never depend on timing.
//! The tracker changes it later only where that cannot change the bytes.

use std::sync::Arc;

use crate::task::Split;

/// A combiner gains from seeing much of the input, but a failure loses the whole batch.
const COMBINED_BATCH_BYTES: u64 = 1 << 30;
const BATCH_BYTES: u64 = 64 << 20;
/// Without a combiner, several batches for each slot even out tasks that take unequal time.
const BATCHES_PER_SLOT: u64 = 8;
/// What starting a task costs, in bytes of input.
const SPLIT_OVERHEAD: u64 = 16 << 10;

pub(crate) fn batches(splits: Vec<Split>, slots: usize, combined: bool) -> Vec<Vec<Arc<Split>>> {
    let weight = |split: &Split| u128::from(split.length()) + u128::from(SPLIT_OVERHEAD);
    let total: u128 = splits.iter().map(weight).sum();
    let (batch_bytes, fewest_rounds) =
        if combined { (COMBINED_BATCH_BYTES, 1) } else { (BATCH_BYTES, BATCHES_PER_SLOT) };
    let rounds = total.div_ceil(u128::from(batch_bytes) * slots as u128).max(fewest_rounds.into());
    let wanted = rounds * slots as u128;

    let mut batches: Vec<Vec<_>> = Vec::new();
    let (mut before, mut last) = (0, None);
    for split in splits {
        // A split goes to the share of the input in which its middle lies.
        let share = Some((before + weight(&split) / 2) * wanted / total);
        before += weight(&split);
        match batches.last_mut() {
            Some(batch) if share == last => batch.push(Arc::new(split)),
            _ => batches.push(vec![Arc::new(split)]),
        }
        last = share;
    }
    batches
}
