//! The work that one attempt covers, and what happens when an attempt at it fails.

use std::sync::Arc;

use anyhow::Result;

use super::skipping::Search;
use crate::base::TaskId;
use crate::base::settings::Retries;
use crate::base::{JobError, JobErrorKind};
use crate::exec::{Failure, Work};
use crate::shuffle::run::Segment;
use crate::task::Selection;

pub(super) struct Unit {
    pub(super) first_task: usize,
    pub(super) work: Arc<Work>,
    pub(super) attempts: u32,
    pub(super) runs: Vec<Segment>,
    retries: Retries,
    failures: usize,
    search: Option<Search>,
}

impl Unit {
    pub(super) fn new(first_task: usize, work: Work, retries: Retries) -> Self {
        let search = (retries.skip_tolerance > 0).then(|| Search::new(retries.skip_tolerance));
        let (runs, failures) = Default::default();
        Self { first_task, work: Arc::new(work), attempts: 0, runs, retries, failures, search }
    }

    /// Keeps the task at `failed`, and makes a unit of each other one, so that none pays for another's failure again.
    pub(super) fn break_up(&mut self, failed: usize) -> Vec<Self> {
        let Work::Map(splits) = &*Arc::clone(&self.work) else { return Vec::new() };
        let alone = |offset: usize| Work::Map(vec![Arc::clone(&splits[offset])]);
        let other = |offset| Self {
            attempts: if offset < failed { self.attempts } else { 0 },
            ..Self::new(self.first_task + offset, alone(offset), self.retries)
        };
        let others = (0..splits.len()).filter(|&offset| offset != failed).map(other).collect();
        (self.first_task, self.work) = (self.first_task + failed, Arc::new(alone(failed)));
        others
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
    pub(super) fn count_failure(&mut self, task: &TaskId, failure: Failure, record: u64) -> Result<()> {
        self.failures += 1;
        let times = self.failures;
        let is_last = failure.permanent || times >= self.retries.max_attempts;
        let should_search =
            !failure.from_system && (is_last || times >= self.retries.attempts_before_skipping);
        if should_search && self.search.as_mut().is_some_and(|search| search.start(record)) || !is_last {
            return Ok(());
        }
        let times = if times > 1 { format!(" {times} times") } else { String::new() };
        let message = format!("{task} failed{times}: {}", failure.message);
        Err(JobError::new(JobErrorKind::Failed, message, failure.source).into())
    }
}
