//! The work that one attempt covers, and what happens when an attempt at it fails.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::skipping::Search;
use crate::base::TaskId;
use crate::base::settings::Retries;
use crate::exec::{Failure, Work};
use crate::shuffle::run::Segment;
use crate::task::Selection;

pub(super) struct Unit {
    pub(super) first_task: usize,
    pub(super) work: Arc<Work>,
    pub(super) attempts: u32,
    pub(super) runs: Vec<Segment>,
    retries: Retries,
    failures: HashMap<TaskId, usize>,
    search: Option<Search>,
}

impl Unit {
    pub(super) fn new(first_task: usize, work: Work, retries: Retries) -> Self {
        let search = (retries.skip_tolerance > 0).then(|| Search::new(retries.skip_tolerance));
        let (runs, failures) = Default::default();
        Self { first_task, work: Arc::new(work), attempts: 0, runs, retries, failures, search }
    }

    /// Makes a unit of the map tasks from `offset` on, which this one then no longer has.
    pub(super) fn split_off(&mut self, offset: usize) -> Self {
        let splits = |range: std::ops::Range<usize>| {
            Work::Map(range.filter_map(|n| self.work.split(n).cloned()).collect())
        };
        let (kept, rest) = (splits(0..offset), splits(offset..self.work.tasks()));
        self.work = Arc::new(kept);
        Self::new(self.first_task + offset, rest, self.retries)
    }

    pub(super) fn selection(&self) -> Option<Selection> {
        self.search.as_ref().map(Search::selection)
    }

    /// If the attempt that has ended was a trial for bad records, takes its result and returns true.
    pub(super) fn concludes_trial(&mut self, failed_near: Option<u64>) -> bool {
        let search = self.search.as_mut().filter(|search| search.is_on_trial());
        search.map(|search| search.conclude(failed_near)).is_some()
    }

    /// Counts a failure of `task` near `record`. It is an error if there is to be no other attempt.
    pub(super) fn count_failure(&mut self, task: &TaskId, failure: &Failure, record: u64) -> Result<()> {
        let times = *self.failures.entry(task.clone()).and_modify(|times| *times += 1).or_insert(1);
        let is_last = failure.permanent || times >= self.retries.max_attempts;
        let should_search =
            !failure.from_system && (is_last || times >= self.retries.attempts_before_skipping);
        if should_search && self.search.as_mut().is_some_and(|search| search.start(record)) || !is_last {
            return Ok(());
        }
        match times {
            1 => bail!("{task} failed: {}", failure.message),
            _ => bail!("{task} failed {times} times: {}", failure.message),
        }
    }
}
