//! The handle through which a stage emits records.

use std::ops::Deref;

use anyhow::Result;
use mr_io::Writable;

use super::{Datum, RecordWriter, Tally};
use crate::base::opaque_debug;
use crate::base::{CounterName, TaskCounter};
use crate::shuffle::queue::Queue;
use crate::task::{Pulse, Task};

/// Takes a stage's output records and counter increments.
///
/// It dereferences to the [`Task`], which has the settings, the split and the side files.
pub struct Context<'a, K, V> {
    task: &'a Task,
    sink: Sink<'a, K, V>,
    queue: Queue<V>,
    key: K,
    value: V,
    tally: Tally,
    written: i64,
    pulse: Pulse<'a>,
}

opaque_debug!(Context<'a, K, V>);

enum Sink<'a, K, V> {
    Shuffle(&'a mut dyn Collect<K, V>),
    Writer(&'a mut dyn RecordWriter<K, V>, Option<TaskCounter>),
}

/// Where a mapper's records enter the shuffle.
pub(crate) trait Collect<K, V> {
    /// Whether a [`Queue`] for this collector may take bare keys directly.
    fn takes_bare_keys(&self) -> bool {
        false
    }

    fn write(&mut self, key: &K, value: &V, queue: &mut Queue<V>) -> Result<()>;

    /// Takes the queued records, if this collector queues any, and empties the queue.
    fn absorb(&mut self, _queue: &mut Queue<V>) -> Result<()> {
        Ok(())
    }

    /// Moves what it has counted to the task's counters.
    fn publish(&mut self, task: &Task);
}

impl<'a, K: Writable, V: Writable> Context<'a, K, V> {
    /// A context that hands its records to `writer`, for a stage that runs another stage.
    pub fn new(task: &'a Task, writer: &'a mut dyn RecordWriter<K, V>) -> Self {
        Self::over(task, Sink::Writer(writer, None))
    }

    pub(crate) fn counting(
        task: &'a Task,
        writer: &'a mut dyn RecordWriter<K, V>,
        counter: TaskCounter,
    ) -> Self {
        Self::over(task, Sink::Writer(writer, Some(counter)))
    }

    pub(crate) fn shuffling(task: &'a Task, collector: &'a mut dyn Collect<K, V>) -> Self {
        let takes_bare_keys = collector.takes_bare_keys();
        let mut context = Self::over(task, Sink::Shuffle(collector));
        context.queue.takes_bare_keys = takes_bare_keys;
        context
    }

    fn over(task: &'a Task, sink: Sink<'a, K, V>) -> Self {
        let (queue, key, value, tally) = Default::default();
        Self { task, sink, queue, key, value, tally, written: 0, pulse: task.pulse() }
    }

    /// Adds to a counter, named by a [`CounterEnum`](crate::CounterEnum) or a `(group, name)` pair.
    #[inline]
    pub fn increment(&mut self, counter: impl CounterName, amount: i64) {
        self.tally.add(counter, amount);
    }

    /// Tells the tracker that the task is alive and publishes its counters. Fails if it was killed.
    ///
    /// Reading and writing records does this too; call it during long work that does neither.
    #[cold]
    pub fn progress(&mut self) -> Result<()> {
        self.publish();
        self.task.progress()
    }

    /// The task, with a lifetime that does not borrow the context.
    pub fn task(&self) -> &'a Task {
        self.task
    }

    #[inline(always)]
    fn report_if_due(&mut self) -> Result<()> {
        if self.pulse.is_due() { self.progress() } else { Ok(()) }
    }

    #[inline(never)]
    pub(crate) fn flush(&mut self) -> Result<()> {
        if let Sink::Shuffle(collector) = &mut self.sink {
            collector.absorb(&mut self.queue)?;
        }
        self.report_if_due()
    }
}

// `Writable` bounds `write` itself, because there the compiler shows the trait's own message.
impl<K, V> Context<'_, K, V> {
    /// Emits a record. Borrowed bytes, strings and plain numbers stand for their Writables.
    #[inline(always)]
    pub fn write(&mut self, key: impl Datum<K>, value: impl Datum<V>) -> Result<()>
    where
        K: Writable,
        V: Writable,
    {
        let value = value.resolve(&mut self.value)?;
        if let Some((key, wire_len)) = key.bare_key()
            && self.queue.takes_bare_keys
        {
            self.queue.wire_bytes += wire_len + value.wire_len();
            return if self.queue.push(key, value.clone()) { self.flush() } else { self.report_if_due() };
        }
        let key = key.resolve(&mut self.key)?;
        match &mut self.sink {
            Sink::Shuffle(collector) => collector.write(key, value, &mut self.queue)?,
            Sink::Writer(writer, _) => writer.write(key, value)?,
        }
        self.written += 1;
        self.report_if_due()
    }

    fn publish(&mut self) {
        self.tally.publish(self.task);
        match &mut self.sink {
            Sink::Shuffle(collector) => collector.publish(self.task),
            Sink::Writer(_, Some(counter)) => {
                self.task.increment(*counter, std::mem::take(&mut self.written))
            }
            Sink::Writer(_, None) => {}
        }
    }
}

impl<K, V> Drop for Context<'_, K, V> {
    fn drop(&mut self) {
        self.publish();
    }
}

impl<K, V> Deref for Context<'_, K, V> {
    type Target = Task;

    fn deref(&self) -> &Task {
        self.task
    }
}

/// What a context between two stages keeps from one call to the next.
#[derive(Default)]
pub(crate) struct Link<K, V> {
    key: K,
    value: V,
    tally: Tally,
    requests_seen: u32,
}

impl<K: Writable, V: Writable> Link<K, V> {
    /// Calls `stage` with a context that hands its records to `writer`.
    #[inline(always)]
    pub(crate) fn call(
        &mut self,
        task: &Task,
        writer: &mut dyn RecordWriter<K, V>,
        stage: impl FnOnce(&mut Context<K, V>) -> Result<()>,
    ) -> Result<()> {
        let mut cx = Context::new(task, writer);
        self.swap(&mut cx);
        stage(&mut cx)?;
        cx.report_if_due()?;
        self.swap(&mut cx);
        Ok(())
    }

    #[inline(always)]
    fn swap(&mut self, cx: &mut Context<K, V>) {
        std::mem::swap(&mut self.key, &mut cx.key);
        std::mem::swap(&mut self.value, &mut cx.value);
        std::mem::swap(&mut self.tally, &mut cx.tally);
        std::mem::swap(&mut self.requests_seen, &mut cx.pulse.seen);
    }
}

impl<K: Clone, V: Clone> Clone for Link<K, V> {
    fn clone(&self) -> Self {
        Self { key: self.key.clone(), value: self.value.clone(), tally: Tally::default(), requests_seen: 0 }
    }
}
