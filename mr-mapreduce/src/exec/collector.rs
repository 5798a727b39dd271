//! Where a mapper's records enter the shuffle: they get a partition and become bytes.

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::encoder::Encoder;
use super::workspace;
use crate::api::Collect;
use crate::shuffle::queue::Queue;
use crate::shuffle::run::{RunStore, Segment};
use crate::shuffle::sort_buffer::{BufferMemory, SortBuffer};
use crate::task::Task;

/// Runs of this size sort within the processor's cache.
pub(super) const CACHED_RUN_BYTES: usize = 24 << 20;
/// Runs grow with the input so that there are about this many at most, memory allowing.
const RUNS_WANTED: u64 = 128;

/// A [`Collect`] for consecutive map tasks, whose output it turns into sorted runs.
pub(crate) trait Collector<K, V>: Collect<K, V> {
    fn encoder(&mut self) -> &mut Encoder<K, V>;

    /// Called after each task, so that how tasks are batched cannot show in what a combiner makes.
    fn end_task(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vec<Segment>>;
}

/// What every collector is made from.
pub(crate) struct Shuffle<K, V> {
    pub(crate) task: Task,
    pub(crate) encoder: Encoder<K, V>,
    /// About the size of the whole job's input.
    pub(crate) input_bytes: u64,
    /// Into how many hash buckets a fold puts each partition, for the reducer to fold again. With none, it sorts.
    pub(crate) buckets: usize,
    /// Whether the combiner may see several splits at once, in whatever memory a slot has.
    pub(crate) is_exact: bool,
}

impl<K: WritableComparable, V: Writable> Shuffle<K, V> {
    /// The last stage of a collector, in at most `limit` bytes.
    pub(crate) fn sorter(&self, partitions: usize, limit: usize) -> Sorter {
        let wanted = usize::try_from(self.input_bytes / RUNS_WANTED).unwrap_or(usize::MAX);
        let limit = wanted.max(CACHED_RUN_BYTES).min(limit);
        let mut buffer = SortBuffer::new(limit, partitions, self.encoder.order.of_sort_keys().table());
        buffer.swap_memory(&mut self.task.pool().take().unwrap_or_default());
        Sorter { buffer, runs: RunStore::new(&workspace(&self.task)), task: self.task.clone() }
    }

    /// The collector of a job without a combiner.
    pub(crate) fn plain(self) -> Box<dyn Collector<K, V>> {
        Box::new(Plain {
            sorter: self.sorter(self.task.reducers(), self.task.settings().map_buffer_bytes),
            encoder: self.encoder,
        })
    }
}

/// A sort buffer that becomes a run whenever it is full.
pub(crate) struct Sorter {
    buffer: SortBuffer,
    runs: RunStore,
    task: Task,
}

impl Sorter {
    #[inline(always)]
    pub(crate) fn push(&mut self, partition: usize, key: &[u8], value: &[u8]) -> Result<()> {
        self.make_room_for(key.len() + value.len())?;
        self.buffer.push(partition, key, value)
    }

    /// Takes the record of about `size` bytes that `append` writes.
    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        partition: usize,
        size: usize,
        append: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        self.make_room_for(size)?;
        self.buffer.push_with(partition, size, append)
    }

    /// A record that would overflow the buffer starts the next run, so that the buffer need not grow.
    #[inline(always)]
    fn make_room_for(&mut self, size: usize) -> Result<()> {
        if self.buffer.has_room_for(size) { Ok(()) } else { self.runs.add(&mut self.buffer) }
    }

    pub(crate) fn finish(mut self) -> Result<Vec<Segment>> {
        self.runs.add(&mut self.buffer)?;
        let mut memory = BufferMemory::default();
        self.buffer.swap_memory(&mut memory);
        self.task.pool().put(memory);
        self.runs.finish()
    }
}

struct Plain<K, V> {
    encoder: Encoder<K, V>,
    sorter: Sorter,
}

impl<K: WritableComparable, V: Writable> Collect<K, V> for Plain<K, V> {
    fn write(&mut self, key: &K, value: &V, _: &mut Queue<V>) -> Result<()> {
        let wire_len = key.wire_len() + value.wire_len();
        self.encoder.count(1, wire_len);
        let partition = self.encoder.partition(key, value)?;
        self.encoder.encode_into(&mut self.sorter, partition, (key, value), wire_len)
    }

    fn publish(&mut self, task: &Task) {
        self.encoder.publish(task);
    }
}

impl<K: WritableComparable, V: Writable> Collector<K, V> for Plain<K, V> {
    fn encoder(&mut self) -> &mut Encoder<K, V> {
        &mut self.encoder
    }

    fn finish(self: Box<Self>) -> Result<Vec<Segment>> {
        self.sorter.finish()
    }
}
