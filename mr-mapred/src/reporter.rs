//! How an old-API stage tells the tracker about itself.

use anyhow::Result;
use mr_mapreduce::input::Split;
use mr_mapreduce::internal::Tally;
use mr_mapreduce::internal::opaque_debug;
use mr_mapreduce::{CounterName, Task};

/// Frequent increments reach the tracker in batches of this many.
const BATCH: u64 = 4096;

/// Takes a task's status, signs of life and counter increments, and knows its split.
pub struct Reporter<'a> {
    task: &'a Task,
    increments: &'a mut Increments,
}

opaque_debug!(Reporter<'a>);

#[derive(Default)]
pub(crate) struct Increments {
    unpublished: Tally,
    calls: u64,
}

impl<'a> Reporter<'a> {
    #[inline(always)]
    pub(crate) fn new(task: &'a Task, increments: &'a mut Increments) -> Self {
        Self { task, increments }
    }

    /// Adds to a counter, named by a [`CounterEnum`](mr_mapreduce::CounterEnum) or a `(group, name)` pair.
    #[inline]
    pub fn incr_counter(&mut self, counter: impl CounterName, amount: i64) {
        let Increments { unpublished, calls } = self.increments;
        unpublished.add(counter, amount);
        *calls += 1;
        if calls.is_power_of_two() || calls.is_multiple_of(BATCH) {
            unpublished.publish(self.task);
        }
    }

    /// Sets the text that task reports show. It counts as a sign of life.
    pub fn set_status(&mut self, status: impl Into<String>) {
        self.task.set_status(status);
    }

    /// Tells the tracker that the task is alive and publishes its counters. Fails if it was killed.
    pub fn progress(&mut self) -> Result<()> {
        self.increments.unpublished.publish(self.task);
        self.task.progress()
    }

    /// What this task reads, or an error in a reduce task.
    pub fn input_split(&self) -> Result<&'a Split> {
        self.task.split().ok_or_else(|| mr_mapreduce::permanent("only a map task has an input split"))
    }

    /// The attempt, which has its id, its side files and its output folder.
    pub fn task(&self) -> &'a Task {
        self.task
    }
}
