//! The collector for a combiner that is a fold: each value is merged into its key's slot at once.
//!
//! A small job sorts each map's totals. A large one puts them in hash buckets, and the reducer folds each
//! bucket again in a table that fits the cache, so that a key is sorted once however many maps had it.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::collector::{CACHED_RUN_BYTES, Collector, Shuffle, Sorter};
use super::encoder::Encoder;
use super::workspace;
use crate::api::{Collect, Reducer};
use crate::base::error::on_threads;
use crate::base::{Phase, TaskCounter};
use crate::shuffle::buckets::Buckets;
use crate::shuffle::hash_table::{HashTable, Update};
use crate::shuffle::order::Order;
use crate::shuffle::queue::Queue;
use crate::shuffle::run::{RunStore, Segment};
use crate::shuffle::{Space, record};
use crate::task::Task;

/// A map stops hashing when this many keys have come with hardly a repeat.
const KEYS_TO_JUDGE_BY: usize = 1 << 16;

pub(crate) struct Folding<K, V, R> {
    task: Task,
    space: Space,
    encoder: Encoder<K, V>,
    table: HashTable<V>,
    fold: Merging<K, R>,
    /// Records in the table; `None` once hashing has stopped.
    folded: Option<usize>,
    sink: Sink,
    is_exact: bool,
    key: K,
}

/// Where totals go.
enum Sink {
    Sorted(Sorter),
    Scattered(Buckets, RunStore),
}

struct Merging<K, R>(R, PhantomData<K>);

impl<K, V: Clone, R: Reducer<K, V>> Update<V, V> for Merging<K, R> {
    #[inline(always)]
    fn first(&mut self, value: &V) -> V {
        value.clone()
    }

    #[inline(always)]
    fn next(&mut self, total: &mut V, value: &V) {
        self.0.fold(total, value);
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V>> Folding<K, V, R> {
    pub(crate) fn new(shuffle: Shuffle<K, V>, combiner: R) -> Self {
        let settings = shuffle.task.settings();
        let limit = if shuffle.is_exact { settings.map_buffer_bytes } else { settings.combine_bytes };
        Self::within(limit, shuffle.task.reducers(), shuffle, combiner)
    }

    fn within(limit: usize, partitions: usize, shuffle: Shuffle<K, V>, combiner: R) -> Self {
        let space = workspace(&shuffle.task);
        let sink = match shuffle.buckets {
            0 => Sink::Sorted(shuffle.sorter(partitions, limit / 4)),
            each => {
                let new = || Buckets::new(partitions, each, CACHED_RUN_BYTES.min(limit / 4));
                Sink::Scattered(shuffle.task.pool().take().unwrap_or_else(new), RunStore::new(&space))
            }
        };
        Self {
            sink,
            is_exact: shuffle.is_exact,
            table: shuffle.task.pool().take().unwrap_or_else(|| HashTable::new(limit - limit / 4)),
            fold: Merging(combiner, PhantomData),
            folded: Some(0),
            space,
            task: shuffle.task,
            encoder: shuffle.encoder,
            key: K::default(),
        }
    }

    /// Folds one partition's buckets, on the task's threads, into sorted runs.
    pub(crate) fn fold_buckets(
        task: &Task,
        segments: &[Segment],
        combiner: &(dyn Fn() -> R + Sync),
    ) -> Result<Vec<Segment>> {
        let mut segments = Vec::from_iter(segments);
        segments.sort_by_key(|segment| segment.bucket);
        let buckets = Vec::from_iter(segments.chunk_by(|a, b| a.bucket == b.bucket));
        let next = AtomicUsize::new(0);
        let runs = on_threads(buckets.len().min(task.spare_threads() + 1), || {
            let encoder = Encoder::new(Order::Natural, None, 1);
            let shuffle = Shuffle { task: task.clone(), encoder, input_bytes: 0, buckets: 0, is_exact: true };
            let mut folding = Self::within(task.settings().map_buffer_bytes, 1, shuffle, combiner());
            while let Some(bucket) = buckets.get(next.fetch_add(1, Relaxed)) {
                folding.fold_bucket(bucket)?;
            }
            Box::new(folding).finish()
        })?;
        Ok(runs
            .into_iter()
            .flatten()
            .map(|segment| Segment { partition: task.partition(), ..segment })
            .collect())
    }

    fn fold_bucket(&mut self, segments: &[&Segment]) -> Result<()> {
        let (mut queue, mut value) = (Queue::default(), V::default());
        for segment in segments {
            let (mut blocks, mut records) = (segment.open(&self.space), 0);
            while let Some(block) = blocks.next_block()? {
                let mut at = 0;
                while at < block.len() {
                    let layout = record::parse(&block, at);
                    (at, records) = (layout.value.end, records + 1);
                    value.unpack(&block[layout.value])?;
                    if queue.push(&block[layout.key.unwrap_or_default()], value.clone()) {
                        // After a full table the reducer gets the rest as it is, and adds it in the same order.
                        self.fold_queue(&mut queue, self.table.is_full())?;
                    }
                }
            }
            super::check_received(records, segment.records)?;
        }
        self.fold_queue(&mut queue, self.table.is_full())?;
        self.drain()
    }

    #[inline(never)]
    fn fold_queue(&mut self, queue: &mut Queue<V>, stops_hashing: bool) -> Result<()> {
        if self.table.len() > 0 && (stops_hashing || self.table.is_full()) {
            self.drain()?;
            self.folded.take_if(|_| stops_hashing);
        }
        let Self { table, fold, folded, encoder, sink, key, .. } = self;
        match folded {
            Some(folded) => {
                *folded += queue.len();
                table.absorb(queue, fold);
            }
            None => {
                queue.try_for_each(|bytes, value| pass_on(bytes, value, key, encoder, sink))?;
                queue.slots = Default::default();
            }
        }
        queue.clear();
        Ok(())
    }

    /// Moves the table's totals on, and starts to hash anew.
    fn drain(&mut self) -> Result<()> {
        let folded = self.folded.replace(0).unwrap_or(0);
        self.space.count(TaskCounter::CombineInputRecords, folded as u64);
        self.space.count(TaskCounter::CombineOutputRecords, self.table.len() as u64);
        if folded > 0 {
            self.space.enter(Phase::Sort)?;
            let Self { table, encoder, sink, key, .. } = self;
            table.drain(|bytes, total| pass_on(bytes, total, key, encoder, sink))?;
        }
        self.space.enter(Phase::Map)
    }
}

#[inline(always)]
fn pass_on<K: WritableComparable, V: Writable>(
    table_key: &[u8],
    value: &V,
    key: &mut K,
    encoder: &mut Encoder<K, V>,
    sink: &mut Sink,
) -> Result<()> {
    let (partition, sort_key) = encoder.split_table_key(table_key, key)?;
    match sink {
        Sink::Sorted(sorter) => encoder.value_into(sorter, partition, sort_key, value),
        Sink::Scattered(buckets, runs) => {
            let is_full = buckets
                .push(partition, sort_key, value.wire_len(), |out| encoder.append_value(value, out))?;
            if is_full { runs.add_buckets(buckets) } else { Ok(()) }
        }
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V>> Collect<K, V> for Folding<K, V, R> {
    fn takes_bare_keys(&self) -> bool {
        !self.encoder.has_own_partitioner()
    }

    fn write(&mut self, key: &K, value: &V, queue: &mut Queue<V>) -> Result<()> {
        queue.wire_bytes += key.wire_len() + value.wire_len();
        if self.encoder.enqueue(key, value, value.clone(), queue)? { self.absorb(queue) } else { Ok(()) }
    }

    fn absorb(&mut self, queue: &mut Queue<V>) -> Result<()> {
        queue.settle();
        self.encoder.count(queue.len(), std::mem::take(&mut queue.wire_bytes));
        let keys = self.table.len();
        let hardly_repeat =
            keys >= KEYS_TO_JUDGE_BY && self.folded.is_some_and(|folded| folded - keys < keys / 8);
        self.fold_queue(queue, hardly_repeat)
    }

    fn publish(&mut self, task: &Task) {
        self.encoder.publish(task);
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V>> Collector<K, V> for Folding<K, V, R> {
    fn encoder(&mut self) -> &mut Encoder<K, V> {
        &mut self.encoder
    }

    fn end_task(&mut self) -> Result<()> {
        if self.is_exact && self.folded.is_some() { Ok(()) } else { self.drain() }
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Segment>> {
        self.drain()?;
        self.task.pool().put(self.table);
        match self.sink {
            Sink::Sorted(sorter) => sorter.finish(),
            Sink::Scattered(mut buckets, mut runs) => {
                runs.add_buckets(&mut buckets)?;
                self.task.pool().put(buckets);
                runs.finish()
            }
        }
    }
}
