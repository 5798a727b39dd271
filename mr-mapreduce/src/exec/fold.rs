//! The collector for a combiner that is a fold: each value is merged into its key's slot at once.

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::collector::{Collector, Shuffle, Sorter};
use super::encoder::Encoder;
use crate::api::{Collect, Reducer};
use crate::base::{Phase, TaskCounter};
use crate::shuffle::hash_table::{HashTable, Update};
use crate::shuffle::queue::Queue;
use crate::shuffle::run::Segment;
use crate::task::Task;

/// Hashing is given up when this many keys have come with hardly a repeat.
const KEYS_TO_JUDGE_BY: usize = 1 << 20;

pub(crate) struct Folding<K, V, R> {
    task: Task,
    encoder: Encoder<K, V>,
    table: HashTable<V>,
    fold: Merging<K, R>,
    /// Records in the table; `None` once hashing has been given up.
    folded: Option<usize>,
    sorter: Sorter,
    key: K,
}

struct Merging<K, R>(R, std::marker::PhantomData<K>);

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
        let limit = shuffle.task.settings().map_buffer_bytes;
        Self {
            sorter: shuffle.sorter(limit / 4),
            table: HashTable::new(limit - limit / 4),
            fold: Merging(combiner, std::marker::PhantomData),
            folded: Some(0),
            task: shuffle.task,
            encoder: shuffle.encoder,
            key: K::default(),
        }
    }

    /// Moves the table's totals to the sorter.
    fn drain(&mut self) -> Result<()> {
        self.task.enter(Phase::Sort)?;
        let folded = self.folded.as_mut().map_or(0, std::mem::take);
        self.task.increment(TaskCounter::CombineInputRecords, folded as i64);
        self.task.increment(TaskCounter::CombineOutputRecords, self.table.len() as i64);
        let Self { table, encoder, sorter, key, .. } = self;
        table.drain(|bytes, total| pass_on(bytes, total, key, encoder, sorter))?;
        self.task.enter(Phase::Map)
    }

    fn sort_unfolded(&mut self, queue: &Queue<V>) -> Result<()> {
        let Self { encoder, sorter, key, .. } = self;
        queue.try_for_each(|bytes, value| pass_on(bytes, value, key, encoder, sorter))
    }
}

#[inline(always)]
fn pass_on<K: WritableComparable, V: Writable>(
    table_key: &[u8],
    value: &V,
    key: &mut K,
    encoder: &mut Encoder<K, V>,
    sorter: &mut Sorter,
) -> Result<()> {
    let (partition, sort_key) = encoder.split_table_key(table_key, key)?;
    encoder.value_into(sorter, partition, sort_key, value)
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
            keys >= KEYS_TO_JUDGE_BY && self.folded.is_some_and(|folded| folded - keys < keys / 32);
        if keys > 0 && (hardly_repeat || self.table.is_full()) {
            self.drain()?;
            self.folded.take_if(|_| hardly_repeat);
        }
        match &mut self.folded {
            Some(folded) => {
                *folded += queue.len();
                self.table.absorb(queue, &mut self.fold);
            }
            None => self.sort_unfolded(queue)?,
        }
        queue.clear();
        Ok(())
    }

    fn publish(&mut self, task: &Task) {
        self.encoder.publish(task);
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V>> Collector<K, V> for Folding<K, V, R> {
    fn encoder(&mut self) -> &mut Encoder<K, V> {
        &mut self.encoder
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Segment>> {
        self.drain()?;
        self.sorter.finish()
    }
}
