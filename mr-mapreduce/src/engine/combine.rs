//! The collector for any other combiner: records are buffered, grouped, and reduced partition by partition.

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::collector::{Collect, Encoder, Shuffle, Sorter};
use super::merge::Merge;
use super::order::Comparator;
use super::queue::Queue;
use super::run::{RunWriter, Segment};
use super::sort_buffer::SortBuffer;
use crate::api::{Grouping, reduce_all};
use crate::{Phase, RecordWriter, Reducer, Task, TaskCounter};

/// A larger buffer combines more, but sorts outside the processor's cache.
const BUFFER_BYTES: usize = 64 << 20;

pub(crate) struct Combining<K, V, R> {
    task: Task,
    encoder: Encoder<K, V>,
    combiner: R,
    grouping: Option<Comparator<K>>,
    buffer: SortBuffer,
    sorter: Sorter,
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Combining<K, V, R> {
    pub(crate) fn new(shuffle: Shuffle<K, V>, combiner: R, grouping: Option<Comparator<K>>) -> Self {
        // The buffer, its sorted copy and the sorter share the task's memory.
        let third = shuffle.task.settings().map_buffer_bytes / 3;
        let (buffer, sorter) = (shuffle.buffer(third.min(BUFFER_BYTES)), shuffle.sorter(third));
        Self { task: shuffle.task, encoder: shuffle.encoder, combiner, grouping, buffer, sorter }
    }

    fn combine(&mut self) -> Result<()> {
        for passes_left in (0..self.task.settings().combine_passes).rev() {
            self.task.enter(Phase::Sort)?;
            let mut run = RunWriter::in_memory(self.buffer.record_bytes(), None);
            let ends = self.buffer.sort()?;
            self.buffer.drain(&ends, &mut run)?;
            for segment in run.finish() {
                let merge = Merge::new(vec![segment.open(&self.task)], None)?;
                let grouping = Grouping::new(&self.encoder.order, self.grouping.clone());
                let mut output = Combined {
                    partition: segment.partition,
                    encoder: &mut self.encoder,
                    again: (passes_left > 0).then_some(&mut self.buffer),
                    sorter: &mut self.sorter,
                };
                reduce_all(self.combiner.clone(), merge, grouping, &self.task, None, &mut output)?;
                self.task.increment(TaskCounter::CombineInputRecords, segment.records as i64);
            }
        }
        self.task.enter(Phase::Map)
    }
}

impl<K: WritableComparable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Collect<K, V>
    for Combining<K, V, R>
{
    fn write(&mut self, key: &K, value: &V, _: &mut Queue<V>) -> Result<()> {
        let partition = self.encoder.admit(key, value)?;
        let (key, value) = self.encoder.encode(key, value)?;
        self.buffer.push(partition, key, value)?;
        if self.buffer.is_full() { self.combine() } else { Ok(()) }
    }

    fn encoder(&mut self) -> &mut Encoder<K, V> {
        &mut self.encoder
    }

    fn finish(mut self: Box<Self>) -> Result<Vec<Segment>> {
        self.combine()?;
        self.sorter.finish()
    }
}

/// A combiner's output stays in its input's partition, and is sorted again in case its keys changed.
struct Combined<'a, K, V> {
    partition: usize,
    encoder: &'a mut Encoder<K, V>,
    again: Option<&'a mut SortBuffer>,
    sorter: &'a mut Sorter,
}

impl<K: WritableComparable, V: Writable> RecordWriter<K, V> for Combined<'_, K, V> {
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        let (key, value) = self.encoder.encode(key, value)?;
        match &mut self.again {
            Some(buffer) => buffer.push(self.partition, key, value),
            None => self.sorter.push(self.partition, key, value),
        }
    }
}
