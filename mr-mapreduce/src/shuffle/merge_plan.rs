//! Decides how a reducer's segments get merged: in how many passes, and on how many threads.

use std::sync::Arc;

use anyhow::Result;

use super::Space;
use super::merge::Merge;
use super::order::KeyOrder;
use super::ranges::KeyRanges;
use super::record::Blocks;
use super::relay::{Piece, Relay};
use super::run::Segment;
use super::spill::SpillWriter;
use crate::base::Phase;

/// Fewer records than this are merged before another thread could start.
const RECORDS_WORTH_A_THREAD: u64 = 20_000;

/// One stream of all `segments`, which belong to one partition and are in input order.
///
/// Spare threads merge ahead of its reader: ranges of keys in memory, and groups of runs on disk.
pub(crate) fn merge_segments(
    space: &Space,
    mut segments: Vec<Segment>,
    order: &KeyOrder,
    spare_threads: usize,
) -> Result<Merge> {
    let block_bytes = space.limits().block_bytes;
    if segments.len() > 1
        && let Some(ranges) = KeyRanges::cut(&segments, order, spare_threads + 1, block_bytes)?
    {
        let count = ranges.count();
        let merge = move |number, piece: &mut Piece| copy_all(ranges.merge(number)?, block_bytes, piece);
        return Merge::new(vec![Box::new(Relay::start(spare_threads + 1, count, block_bytes, merge)?)], None);
    }
    while fitting_prefix(space, &segments) < segments.len() {
        segments = merge_pass(space, &segments, order)?;
    }
    let records: u64 = segments.iter().map(|segment| segment.records).sum();
    let helpers = spare_threads.min(segments.len() / 2);
    if helpers == 0 || records < RECORDS_WORTH_A_THREAD {
        return open(space, &segments, order);
    }
    let ahead = |group: &[Segment]| {
        let (space, group, order) = (Arc::clone(space), group.to_vec(), order.clone());
        let merge = move |_, piece: &mut Piece| copy_all(open(&space, &group, &order)?, block_bytes, piece);
        Ok(Box::new(Relay::start(1, 1, block_bytes, merge)?) as Box<dyn Blocks>)
    };
    Merge::new(
        segments.chunks(segments.len().div_ceil(helpers)).map(ahead).collect::<Result<_>>()?,
        order.table(),
    )
}

fn copy_all(mut merge: Merge, block_bytes: usize, piece: &mut Piece) -> Result<()> {
    while !merge.is_exhausted() {
        merge.fill_block(&mut piece.chunk, block_bytes)?;
        piece.end_record()?;
    }
    Ok(())
}

fn open(space: &Space, segments: &[Segment], order: &KeyOrder) -> Result<Merge> {
    Merge::new(segments.iter().map(|segment| segment.open(space)).collect(), order.table())
}

/// How many of the first segments can be read at once. Two always can, or no merge would end.
fn fitting_prefix<'a>(space: &Space, segments: impl IntoIterator<Item = &'a Segment>) -> usize {
    let settings = space.limits();
    let mut bytes = 0;
    let fits = |segment: &&Segment| {
        bytes += segment.buffer_bytes();
        bytes <= settings.task_bytes
    };
    segments.into_iter().take(settings.merge_factor).take_while(fits).count().max(2)
}

/// Merges neighbours, which keeps equal keys in input order, until what remains fits or none is left.
fn merge_pass(space: &Space, mut waiting: &[Segment], order: &KeyOrder) -> Result<Vec<Segment>> {
    space.count_merge_pass();
    let (mut spill, mut block) = (SpillWriter::create(space)?, Vec::new());
    let mut merged = Vec::new();
    while waiting.len() > 1 {
        // The first segment stands for the merged one, and as many of the last as fit beside it are spared.
        let fitting =
            fitting_prefix(space, merged.iter().chain(&waiting[..1]).chain(waiting[1..].iter().rev()));
        let spared = fitting.saturating_sub(merged.len() + 1);
        if spared + 1 >= waiting.len() && !merged.is_empty() {
            break;
        }
        let (group, rest) =
            waiting.split_at((waiting.len() - spared).clamp(2, fitting_prefix(space, waiting)));
        let mut merge = open(space, group, order)?;
        while !merge.is_exhausted() {
            merge.fill_block(&mut block, space.limits().block_bytes)?;
            spill.write_block(&block)?;
            space.enter(Phase::Merge)?;
        }
        merged.push(spill.end_segment(group[0].partition, group.iter().map(|segment| segment.records).sum()));
        waiting = rest;
    }
    spill.finish()?;
    merged.extend_from_slice(waiting);
    Ok(merged)
}
