//! The collector for any other combiner: values are gathered by key, then reduced partition by partition.

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::collector::{Collector, Shuffle, Sorter};
use super::encoder::Encoder;
use super::loops::{Role, reduce_all};
use crate::api::{Collect, Grouping, Reducer};
use crate::base::{Phase, TaskCounter};
use crate::shuffle::gathered::Gathered;
use crate::shuffle::groups::Groups;
use crate::shuffle::merge::Merge;
use crate::shuffle::order::{Comparator, Order};
use crate::shuffle::queue::Queue;
use crate::shuffle::run::Segment;
use crate::shuffle::sort_buffer::SortBuffer;
use crate::task::Task;

const LEAST_TOO_LARGE: usize = 1 << 20;

pub(crate) struct Combining<K, V, R> {
    task: Task,
    encoder: Encoder<K, V>,
    combiner: R,
    grouping: Option<Comparator<K>>,
    groups: Groups,
    /// Combining copies a record several times, for which a larger one leaves no room.
    largest_combined: usize,
    sorter: Sorter,
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Combining<K, V, R> {
    pub(crate) fn new(shuffle: Shuffle<K, V>, combiner: R, grouping: Option<Comparator<K>>) -> Self {
        let limit = shuffle.task.settings().combine_bytes;
        let groups = shuffle.task.pool().take().unwrap_or_else(|| Groups::new(limit - limit / 4));
        let sorter = shuffle.sorter(shuffle.task.reducers(), limit / 4);
        Self {
            task: shuffle.task,
            encoder: shuffle.encoder,
            combiner,
            grouping,
            groups,
            largest_combined: (limit / 4).max(LEAST_TOO_LARGE),
            sorter,
        }
    }

    /// Returns whether it is time to combine.
    #[inline(always)]
    fn gather(&mut self, key: &K, value: &V) -> Result<bool> {
        let logged = self.groups.push_value(value.wire_len(), |out| self.encoder.append_value(value, out))?;
        self.groups.push_key(|queue| self.encoder.enqueue(key, value, logged, queue))
    }

    /// A combiner's output stays in its input's partition, and is sorted again in case its keys changed.
    #[cold]
    fn combine(&mut self) -> Result<()> {
        self.task.enter(Phase::Sort)?;
        for passes_left in (0..self.task.settings().combine_passes).rev() {
            self.task.increment(TaskCounter::CombineInputRecords, self.groups.records() as i64);
            let (keys, values) = self.take_groups()?;
            let keys_are_derived = matches!(self.encoder.order, Order::Derived(_));
            for (partition, stream) in values.into_streams(keys, keys_are_derived)? {
                let merge = Merge::new(vec![stream], None)?;
                let grouping = Grouping::new(&self.encoder.order, self.grouping.clone()).uncarried();
                let (combiner, task) = (self.combiner.clone(), self.task.clone());
                reduce_all(combiner, merge, grouping, &task, Role::Combiner, &mut |key: &K, value: &V| {
                    if passes_left > 0 {
                        return self.gather(key, value).map(drop);
                    }
                    let wire_len = key.wire_len() + value.wire_len();
                    self.encoder.encode_into(&mut self.sorter, partition, (key, value), wire_len)
                })?;
            }
        }
        self.task.enter(Phase::Map)
    }

    /// What came before goes first, which keeps a key's values in order.
    #[cold]
    fn pass_uncombined(&mut self, key: &K, value: &V, wire_len: usize) -> Result<()> {
        self.combine()?;
        let partition = self.encoder.partition(key, value)?;
        self.encoder.encode_into(&mut self.sorter, partition, (key, value), wire_len)
    }

    fn take_groups(&mut self) -> Result<(SortBuffer, Gathered)> {
        let encoder = &self.encoder;
        let limit = self.task.settings().combine_bytes;
        let mut keys = SortBuffer::new(limit, self.task.reducers(), encoder.order.of_sort_keys().table());
        let (mut key, mut derived, mut value) = (K::default(), Vec::new(), Vec::new());
        // Where unequal keys can tie, the one that came first must stay first.
        let values = self.groups.take(!matches!(encoder.order, Order::Natural), |table_key, group| {
            let (partition, sort_key) = encoder.split_table_key(table_key, &mut key)?;
            let Order::Derived(derive) = &encoder.order else {
                return keys.push(partition, sort_key, &group.to_bytes());
            };
            key.read_sort_key(sort_key)?;
            derived.clear();
            derive(&key, &mut derived)?;
            value.clear();
            value.extend_from_slice(&group.to_bytes());
            value.extend_from_slice(sort_key);
            keys.push(partition, &derived, &value)
        })?;
        Ok((keys, values))
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Collect<K, V>
    for Combining<K, V, R>
{
    fn write(&mut self, key: &K, value: &V, _: &mut Queue<V>) -> Result<()> {
        let wire_len = key.wire_len() + value.wire_len();
        self.encoder.count(1, wire_len);
        if wire_len > self.largest_combined {
            return self.pass_uncombined(key, value, wire_len);
        }
        if self.gather(key, value)? { self.combine() } else { Ok(()) }
    }

    fn publish(&mut self, task: &Task) {
        self.encoder.publish(task);
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Collector<K, V>
    for Combining<K, V, R>
{
    fn encoder(&mut self) -> &mut Encoder<K, V> {
        &mut self.encoder
    }

    fn end_task(&mut self) -> Result<()> {
        self.combine()
    }

    fn finish(self: Box<Self>) -> Result<Vec<Segment>> {
        self.task.pool().put(self.groups);
        self.sorter.finish()
    }
}
