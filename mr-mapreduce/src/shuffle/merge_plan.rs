//! Decides how a reducer's segments get merged: in how many passes, and on how many threads.

use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::Result;
use bytes::Bytes;

use super::merge::Merge;
use super::order::KeyTable;
use super::record::Blocks;
use super::run::Segment;
use super::spill::SpillWriter;
use crate::base::Phase;
use crate::base::error::catch_panic;
use crate::task::Task;

pub(crate) type NewKeyTable<'a> = &'a dyn Fn() -> Option<Box<dyn KeyTable>>;

/// Fewer records than this are merged before another thread could start.
const RECORDS_WORTH_A_THREAD: u64 = 20_000;

/// One stream of all `segments`, which belong to one partition and are in input order.
pub(crate) fn merge_segments(task: &Task, mut segments: Vec<Segment>, keys: NewKeyTable) -> Result<Merge> {
    let mut pass = 0;
    while fitting_prefix(task, &segments) < segments.len() {
        task.enter(Phase::Merge)?;
        pass += 1;
        segments = merge_pass(task, &segments, pass, keys)?;
    }
    let records: u64 = segments.iter().map(|segment| segment.records).sum();
    let helpers = task.spare_threads().min(segments.len() / 2);
    // Blocks wait for the reducer outside the budget, so they must be small.
    let has_large_blocks =
        segments.iter().any(|segment| segment.buffer_bytes() > 2 * task.settings().block_bytes);
    if helpers == 0 || records < RECORDS_WORTH_A_THREAD || has_large_blocks {
        return open(task, &segments, keys);
    }
    let ahead = |group| MergeAhead::start(open(task, group, keys)?, task.settings().block_bytes);
    let sources = segments.chunks(segments.len().div_ceil(helpers)).map(ahead).collect::<Result<_>>()?;
    Merge::new(sources, keys())
}

fn open(task: &Task, segments: &[Segment], keys: NewKeyTable) -> Result<Merge> {
    Merge::new(segments.iter().map(|segment| segment.open(task)).collect(), keys())
}

/// How many of the first segments can be read at once. Two always can, or no merge would end.
fn fitting_prefix<'a>(task: &Task, segments: impl IntoIterator<Item = &'a Segment>) -> usize {
    let settings = task.settings();
    let mut bytes = 0;
    let fits = |segment: &&Segment| {
        bytes += segment.buffer_bytes();
        bytes <= settings.task_bytes
    };
    segments.into_iter().take(settings.merge_factor).take_while(fits).count().max(2)
}

/// Merges neighbours, which keeps equal keys in input order, until what remains fits or none is left.
fn merge_pass(task: &Task, mut waiting: &[Segment], pass: u32, keys: NewKeyTable) -> Result<Vec<Segment>> {
    task.increment(("Engine", "Intermediate merge passes"), 1);
    let mut spill = SpillWriter::create(task, &format!("{}.merge{pass}", waiting[0].partition))?;
    let mut merged = Vec::new();
    while waiting.len() > 1 {
        // The first segment stands for the merged one, and as many of the last as fit beside it are spared.
        let fitting =
            fitting_prefix(task, merged.iter().chain(&waiting[..1]).chain(waiting[1..].iter().rev()));
        let spared = fitting.saturating_sub(merged.len() + 1);
        if spared + 1 >= waiting.len() && !merged.is_empty() {
            break;
        }
        let (group, rest) =
            waiting.split_at((waiting.len() - spared).clamp(2, fitting_prefix(task, waiting)));
        let mut merge = open(task, group, keys)?;
        while !merge.is_exhausted() {
            spill.write_block(&merge.take_block(task.settings().block_bytes)?.0)?;
            task.progress()?;
        }
        merged.push(spill.end_segment(group[0].partition, group.iter().map(|segment| segment.records).sum()));
        waiting = rest;
    }
    spill.finish()?;
    merged.extend_from_slice(waiting);
    Ok(merged)
}

/// A merge that runs on a thread of its own, a few blocks ahead of its reader.
struct MergeAhead(Receiver<Result<Bytes>>);

impl MergeAhead {
    fn start(mut merge: Merge, block_bytes: usize) -> Result<Box<dyn Blocks>> {
        let (sender, receiver) = sync_channel(16);
        std::thread::Builder::new().name("merge".into()).spawn(move || {
            while !merge.is_exhausted() {
                let block = catch_panic(|| Ok(Bytes::from(merge.take_block(block_bytes)?.0)));
                let failed = block.is_err();
                if sender.send(block).is_err() || failed {
                    break;
                }
            }
        })?;
        Ok(Box::new(Self(receiver)))
    }
}

impl Blocks for MergeAhead {
    fn next_block(&mut self) -> Result<Option<Bytes>> {
        self.0.recv().ok().transpose()
    }
}
