//! Cuts a reducer's sorted runs at sampled keys, so that threads can merge the ranges between at once.
//!
//! ```text
//! run 0   a c | f g | p        splitters: f and p
//! run 1   b d | h   | p q      range 1 is the merge of `f g` and `h`
//! ```
//!
//! Keys that the order ties fall in one range, so the ranges end to end are the merge of the whole runs.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::merge::Merge;
use super::order::KeyOrder;
use super::record::{self, key_at};
use super::relay::WAITING_CHUNKS;
use super::run::{HeldRun, Place, Segment};
use super::sort_buffer::SortBuffer;

/// Several for each thread even out their work, and let the reader start early.
const RANGES_PER_THREAD: usize = 8;
const SAMPLES_PER_RANGE: usize = 16;
/// A splitter is a copy of a key, so longer keys are not sampled.
const LONGEST_SPLITTER: usize = 4 << 10;

pub(crate) struct KeyRanges {
    runs: Vec<(Arc<HeldRun>, Range<usize>)>,
    splitters: Vec<Vec<u8>>,
    order: KeyOrder,
}

impl KeyRanges {
    /// `None` if a segment is on disk, or there is too little to share among threads.
    pub(crate) fn cut(
        segments: &[Segment],
        order: &KeyOrder,
        threads: usize,
        chunk_bytes: usize,
    ) -> Result<Option<Self>> {
        let held = |segment: &Segment| match &segment.place {
            Place::Held(run, range) => Some((Arc::clone(run), range.clone())),
            Place::Spilled { .. } => None,
        };
        let runs: Vec<_> = segments.iter().map_while(held).collect();
        let bytes: usize = runs.iter().map(|(_, range)| range.len()).sum();
        if threads < 2 || runs.len() < segments.len() || bytes < 2 * chunk_bytes {
            return Ok(None);
        }
        // A thread can finish a range of up to this size without waiting for the reader.
        let most = chunk_bytes * WAITING_CHUNKS / 2;
        let stride = (bytes / (threads * RANGES_PER_THREAD)).clamp(chunk_bytes / 2, most) / SAMPLES_PER_RANGE;
        let mut samples = SortBuffer::new(usize::MAX, 1, order.table());
        let mut ahead = 0;
        for (run, range) in &runs {
            let (index, mut at) = (index_of(run, range), range.start + ahead);
            while at < range.end {
                let entry = index.partition_point(|&offset| offset as usize <= at).checked_sub(1);
                let key = key_at(&run.bytes, entry.map_or(range.start, |entry| index[entry] as usize));
                if key.len() <= LONGEST_SPLITTER {
                    samples.push(0, key, &[])?;
                }
                at += stride;
            }
            ahead = at - range.end;
        }
        let count = samples.sort()?[0] as usize;
        let samples = samples.into_sorted();
        let chosen = (SAMPLES_PER_RANGE..count).step_by(SAMPLES_PER_RANGE);
        let mut splitters: Vec<_> = chosen.map(|sample| samples.record(sample).0.to_vec()).collect();
        splitters.dedup();
        Ok(Some(Self { runs, splitters, order: order.clone() }))
    }

    pub(crate) fn count(&self) -> usize {
        self.splitters.len() + 1
    }

    pub(crate) fn merge(&self, number: usize) -> Result<Merge> {
        let mut table = self.order.table();
        let mut bounds = |splitter: Option<&Vec<u8>>, outermost: fn(&Range<usize>) -> usize| {
            let Some(splitter) = splitter else {
                return Ok(self.runs.iter().map(|run| outermost(&run.1)).collect());
            };
            table.as_mut().map(|table| table.load(1, splitter)).transpose()?;
            let mut is_before = |key: &[u8]| match &mut table {
                None => key < &splitter[..],
                // The merge reports a key that does not decode.
                Some(table) => table.load(0, key).is_ok() && table.compare(0, 1) == Ordering::Less,
            };
            anyhow::Ok(Vec::from_iter(
                self.runs.iter().map(|(run, range)| lower_bound(run, range, &mut is_before)),
            ))
        };
        let starts =
            bounds(number.checked_sub(1).map(|before| &self.splitters[before]), |range| range.start)?;
        let ends = bounds(self.splitters.get(number), |range| range.end)?;
        let slices =
            self.runs.iter().zip(starts.into_iter().zip(ends)).filter(|(_, (start, end))| start < end);
        Merge::new(slices.map(|((run, _), (start, end))| run.open(start..end)).collect(), table)
    }
}

fn index_of<'a>(run: &'a HeldRun, range: &Range<usize>) -> &'a [u32] {
    let [start, end] =
        [range.start, range.end].map(|at| run.index.partition_point(|&offset| (offset as usize) < at));
    &run.index[start..end]
}

/// The offset of the first record in `range` whose key is not before the splitter.
fn lower_bound(run: &HeldRun, range: &Range<usize>, is_before: &mut impl FnMut(&[u8]) -> bool) -> usize {
    let index = index_of(run, range);
    let entry =
        index.partition_point(|&offset| is_before(key_at(&run.bytes, offset as usize))).checked_sub(1);
    let mut at = entry.map_or(range.start, |entry| index[entry] as usize);
    while at < range.end {
        let record::Layout { key, value } = record::parse(&run.bytes, at);
        if key.is_some_and(|key| !is_before(&run.bytes[key])) {
            break;
        }
        at = value.end;
    }
    at
}
