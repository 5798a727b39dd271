//! An attempt as a function from its assignment to runs or files, wherever it is called.

use std::sync::Arc;

use anyhow::Result;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::Plan;
use crate::base::error::{catch_panic, is_permanent};
use crate::base::{TaskAttemptId, TaskCounter, TaskId};
use crate::shuffle::run::Segment;
use crate::task::{JobContext, Live, Receipt, Selection, Split, Task};

/// One attempt at a reduce task, or at consecutive map tasks that share a collector.
#[derive(Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) first: TaskAttemptId,
    pub(crate) work: Arc<Work>,
    /// One for each task.
    pub(crate) output_dirs: Vec<Option<Path>>,
    pub(crate) spare_threads: usize,
    pub(crate) selection: Option<Selection>,
    /// See `Shuffle::buckets`.
    pub(crate) buckets: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Work {
    Map(Vec<Arc<Split>>),
    Reduce(Vec<Segment>),
}

pub(crate) type Outcome = Result<Finished, Failure>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) runs: Vec<Segment>,
    /// One for each task.
    pub(crate) receipts: Vec<Receipt>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) message: String,
    pub(crate) permanent: bool,
    /// The disk, the network or the operating system failed, for which no record is to blame.
    pub(crate) from_system: bool,
    /// The error itself, unless it was in another process.
    #[serde(skip)]
    pub(crate) source: Option<anyhow::Error>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let permanent = is_permanent(&error);
        let from_system = !permanent && error.chain().any(|cause| cause.is::<std::io::Error>());
        Self { message: format!("{error:#}"), permanent, from_system, source: Some(error) }
    }
}

impl Work {
    pub(crate) fn tasks(&self) -> usize {
        match self {
            Self::Map(splits) => splits.len(),
            Self::Reduce(_) => 1,
        }
    }

    /// A task's error, with the input that it was reading.
    pub(crate) fn explain(&self, offset: usize, message: &str) -> String {
        match self.split(offset).map(ToString::to_string) {
            Some(split) if !message.contains(&split) => format!("{split}: {message}"),
            _ => message.to_owned(),
        }
    }

    pub(crate) fn split(&self, offset: usize) -> Option<&Arc<Split>> {
        match self {
            Self::Map(splits) => splits.get(offset),
            Self::Reduce(_) => None,
        }
    }
}

impl Assignment {
    pub(crate) fn run(&self, plan: &dyn Plan, job: &JobContext, live: &Arc<Live>) -> Outcome {
        if let Some(selection) = &self.selection {
            live.selection.get_or_init(|| selection.clone());
        }
        let start = |offset| self.start_task(offset, job, live);
        let outcome = catch_panic(|| match &*self.work {
            Work::Map(splits) => {
                // On threads, the file system has known all the job's splits since they were listed.
                if job.is_in_task_process() {
                    Split::expect_reads(job, splits.iter().map(Arc::as_ref), 1);
                }
                let share = |split: &Arc<Split>| {
                    split.length().saturating_mul(split.of_job.unwrap_or(1).into()) / splits.len() as u64
                };
                let input_bytes = splits.iter().map(share).fold(0, u64::saturating_add);
                let claim = |&offset: &usize| live.state.lock().claim(offset, splits.len());
                let runs =
                    plan.map(&mut (0..splits.len()).take_while(claim).map(start), input_bytes, self.buckets)?;
                if job.reducers() > 0 {
                    let bytes: u64 = runs.iter().map(Segment::stored_bytes).sum();
                    live.state
                        .lock()
                        .counters
                        .increment(TaskCounter::MapOutputMaterializedBytes, bytes as i64);
                }
                Ok(runs)
            }
            Work::Reduce(segments) => reduce(plan, &start(0), segments).map(|()| Vec::new()),
        });
        let runs = outcome?;
        let tasks = self.work.tasks() - live.state.lock().given_away;
        let receipt =
            |offset| Receipt::of(self.attempt_id(offset), self.output_dirs[offset].as_ref(), job, live);
        Ok(Finished { runs, receipts: (0..tasks).map(receipt).collect::<Result<_>>()? })
    }

    /// The id of the attempt at the task that is `offset` places after the first.
    pub(crate) fn attempt_id(&self, offset: usize) -> TaskAttemptId {
        let first = self.first.task();
        let task = TaskId::new(first.job().clone(), first.task_type(), first.index() + offset as u32);
        TaskAttemptId::new(task, self.first.attempt())
    }

    pub(crate) fn start_task(&self, offset: usize, job: &JobContext, live: &Arc<Live>) -> Task {
        let mut state = live.state.lock();
        (state.current, state.progress) = (offset, 0.0);
        let (split, output_dir) = (self.work.split(offset).cloned(), self.output_dirs[offset].clone());
        Task::new(job, self.attempt_id(offset), split, output_dir, self.spare_threads, live)
    }
}

fn reduce(plan: &dyn Plan, task: &Task, segments: &[Segment]) -> Result<()> {
    task.pool().clear();
    let bytes: u64 = segments.iter().map(Segment::stored_bytes).sum();
    task.increment(TaskCounter::ReduceShuffleBytes, bytes as i64);
    plan.reduce(task, segments)
}
