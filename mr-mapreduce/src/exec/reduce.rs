//! A reduce task: as one stream or, where nothing can tell, as ranges of keys on several threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use mr_io::{Writable, WritableComparable};

use super::loops::{Role, reduce_all};
use super::plan::Prototype;
use super::workspace;
use crate::api::{Grouping, RecordWriter, Reducer};
use crate::base::Phase;
use crate::shuffle::merge::Merge;
use crate::shuffle::merge_plan::merge_segments;
use crate::shuffle::order::{Comparator, Order};
use crate::shuffle::ranges::KeyRanges;
use crate::shuffle::relay::{Piece, Relay};
use crate::shuffle::run::Segment;
use crate::task::Task;

/// A reducer with its type hidden.
pub(super) trait ReduceSide<K, KO, VO>: Send + Sync {
    fn keeps_state(&self) -> bool;

    fn run(
        &self,
        merge: Merge,
        grouping: Grouping<K>,
        task: &Task,
        role: Role,
        writer: &mut dyn RecordWriter<KO, VO>,
    ) -> Result<u64>;
}

pub(super) type AnyReducer<K, KO, VO> = Arc<dyn ReduceSide<K, KO, VO>>;

struct Typed<R, V>(Prototype<R>, std::marker::PhantomData<fn(V)>);

pub(super) fn hide_reducer<K: WritableComparable, V: Writable, R: Reducer<K, V>>(
    reducer: R,
) -> AnyReducer<K, R::KeyOut, R::ValueOut> {
    Arc::new(Typed(Prototype::new(reducer), std::marker::PhantomData))
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V>> ReduceSide<K, R::KeyOut, R::ValueOut>
    for Typed<R, V>
{
    fn keeps_state(&self) -> bool {
        self.0.with(R::keeps_state)
    }

    fn run(
        &self,
        merge: Merge,
        grouping: Grouping<K>,
        task: &Task,
        role: Role,
        writer: &mut dyn RecordWriter<R::KeyOut, R::ValueOut>,
    ) -> Result<u64> {
        reduce_all(self.0.fresh(), merge, grouping, task, role, writer)
    }
}

pub(super) fn reduce<K: WritableComparable, KO: 'static, VO: 'static>(
    task: &Task,
    segments: Vec<Segment>,
    reducer: &AnyReducer<K, KO, VO>,
    (order, group_by): (&Order<K>, &Option<Comparator<K>>),
    writer: &mut dyn RecordWriter<KO, VO>,
) -> Result<()> {
    let sent = segments.iter().map(|segment| segment.records).sum();
    let (grouping, key_order) = (Grouping::new(order, group_by.clone()), order.of_sort_keys());
    let (threads, chunk_bytes) = (task.spare_threads() + 1, task.settings().block_bytes);
    // Bad groups are searched for by their number, and a grouping comparator could join keys across a cut.
    let is_skipping = task.live().selection.get().is_some();
    let may_cut =
        !reducer.keeps_state() && group_by.is_none() && !is_skipping && task.attempt_id().attempt() == 0;
    if may_cut
        && let Some(print) = writer.printer()
        && let Some(ranges) = KeyRanges::cut(&segments, &key_order, threads, chunk_bytes)?
    {
        task.enter(Phase::Reduce)?;
        let (count, received) = (ranges.count(), Arc::new(AtomicU64::new(0)));
        let (reducer, shared, total) = (Arc::clone(reducer), task.clone(), Arc::clone(&received));
        let mut printed = Relay::start(threads, count, chunk_bytes, move |number, piece: &mut Piece| {
            let mut writer =
                |key: &KO, value: &VO| print(key, value, &mut piece.chunk).and_then(|()| piece.end_record());
            let records = reducer.run(
                ranges.merge(number)?,
                grouping.clone(),
                &shared,
                Role::Range(sent),
                &mut writer,
            )?;
            total.fetch_add(records, Relaxed);
            Ok(())
        })?;
        while let Some(chunk) = printed.next_chunk()? {
            writer.write_printed(&chunk)?;
        }
        return check_received(received.load(Relaxed), sent);
    }
    let merge = merge_segments(&workspace(task), segments, &key_order, task.spare_threads())?;
    task.enter(Phase::Reduce)?;
    let received = reducer.run(merge, grouping, task, Role::Task(sent), writer)?;
    // A trial for bad groups stops early.
    let is_trial = matches!(task.live().selection.get(), Some(crate::task::Selection::Only(_)));
    if is_trial { Ok(()) } else { check_received(received, sent) }
}

pub(super) fn check_received(received: u64, sent: u64) -> Result<()> {
    ensure!(received == sent, "the reducer got {received} records, but the maps sent {sent}");
    Ok(())
}
