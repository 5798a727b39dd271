//! The thread that takes one job from its splits to its commit.

mod attempt;
mod batches;
mod scheduler;
mod skipping;
mod slots;
mod unit;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Result, bail, ensure};
#[cfg(feature = "yarn")]
pub(super) use batches::batches;
pub(super) use scheduler::{GRACE, TICK};
pub(super) use slots::Slots;

use super::JobHandle;
use super::handle::Event;
use super::shutdown::{self, ActiveJob};
use crate::api::Fold;
use crate::base::error::STACK_BYTES;
use crate::base::error::{OrLog, catch_panic};
use crate::base::{Counters, TaskCounter, TaskType};
use crate::base::{TaskAttemptId, TaskId};
use crate::commit::OutputCommitter;
use crate::exec::Plan;
use crate::exec::{Assignment, Job, Outcome, Work};
use crate::shuffle::run::Segment;
use crate::task::Task;
use crate::task::{JobContext, Live, MalformedLimit, Split, Splitting};

/// Runs one job's attempts, each on the calling thread or from it.
pub(super) trait Executor: Send + Sync {
    fn run(&self, assignment: &Arc<Assignment>, live: &Arc<Live>) -> Outcome;

    /// Whether each batch that ends is kept for a later run, so that they should be small.
    fn keeps_batches(&self) -> bool {
        false
    }

    /// May group the same splits, in the same order, into other batches.
    fn regroup(&self, batches: Vec<Vec<Arc<Split>>>) -> Vec<Vec<Arc<Split>>> {
        batches
    }

    /// Called when the job's output has been published.
    fn committed(&self) {}

    /// Called when no attempt is left.
    fn shut_down(&self) {}
}

struct Tracker {
    job: JobContext,
    handle: JobHandle,
    events: Receiver<Event>,
    slots: Arc<Slots>,
    executor: Arc<dyn Executor>,
    committer: Box<dyn OutputCommitter>,
    /// The job's own counters, and those of attempts that have succeeded.
    counters: Counters,
    plan: Arc<dyn Plan>,
    buckets: usize,
}

pub(super) fn start(
    slots: &Arc<Slots>,
    executor: Arc<dyn Executor>,
    job: &Job,
    context: JobContext,
) -> Result<JobHandle> {
    let active = ActiveJob::begin()?;
    slots.count_submission();
    let cutting = context.with_splitting(Splitting::local(&context, job.plan.combining() == Some(Fold::No)));
    let committer = catch_panic(|| job.plan.committer(&context))?;
    let splits = list_splits(job, &cutting)?;
    let executor = super::resume::keeping(executor, &context, committer.as_ref())?;
    let (handle, events) =
        JobHandle::new(context.job_id().clone(), job.conf(), splits.len(), context.reducers())?;
    let watched = Arc::clone(slots);
    handle.recorder().watch_cluster(move || watched.load());
    slots.set_waiting(&handle, true);
    let counters = zero_counters(context.reducers() > 0);
    let buckets = batches::buckets(&splits, context.settings());
    let tracker = Tracker {
        job: context,
        handle: handle.clone(),
        events,
        slots: Arc::clone(slots),
        executor,
        committer,
        counters,
        plan: Arc::clone(&job.plan),
        buckets,
    };
    let spawned = std::thread::Builder::new().name("job".into()).spawn(move || {
        tracker.drive(splits);
        drop(active);
    });
    spawned.inspect_err(|_| slots.set_waiting(&handle, false))?;
    Ok(handle)
}

/// Lists on a thread, which Ctrl-C leaves behind: a file system may take any time to answer.
pub(crate) fn list_splits(job: &Job, context: &JobContext) -> Result<Vec<Split>> {
    let (plan, shared, (sender, splits)) = (Arc::clone(&job.plan), context.clone(), channel());
    let list = move || sender.send(catch_panic(move || plan.splits(&shared))).is_ok();
    std::thread::Builder::new().name("splits".into()).stack_size(STACK_BYTES).spawn(list)?;
    while shutdown::signal().is_none() {
        if let Ok(splits) = splits.recv_timeout(scheduler::TICK) {
            return splits;
        }
    }
    context.remove_scratch();
    bail!("interrupted")
}

impl Tracker {
    fn drive(mut self, splits: Vec<Split>) {
        let result = catch_panic(|| self.run(splits));
        self.slots.set_waiting(&self.handle, false);
        self.executor.shut_down();
        if result.is_err() {
            catch_panic(|| {
                self.committer.abort_job();
                Ok(())
            })
            .or_log("aborting the job");
        }
        self.job.remove_scratch();
        self.handle.update(|report| report.counters = self.counters);
        self.handle.finish(result);
    }

    fn batches(&self, splits: Vec<Split>) -> Vec<Vec<Arc<Split>>> {
        let (slots, combining) = (self.job.settings().slots, self.plan.combining());
        // Bad records are searched for by their number in a split.
        if self.job.settings().retries(TaskType::Map).skip_tolerance > 0 {
            return self.executor.regroup(splits.into_iter().map(|split| vec![Arc::new(split)]).collect());
        }
        self.executor.regroup(match self.has_batch_per_slot() {
            true => batches::batches(splits, slots),
            false => batches::local_batches(splits, slots, combining.is_some()),
        })
    }

    /// An exact fold then finds its keys in its table, where in small batches it would pass each on many times.
    fn has_batch_per_slot(&self) -> bool {
        self.plan.combining().is_some()
            && self.plan.is_exact()
            && self.buckets > 0
            && !self.executor.keeps_batches()
    }

    fn run(&mut self, splits: Vec<Split>) -> Result<()> {
        self.committer.setup_job()?;
        let (maps, reducers) = (splits.len(), self.job.reducers());
        let batches = self.batches(splits);
        let runs = scheduler::run(self, TaskType::Map, batches.into_iter().map(Work::Map).collect())?;
        MalformedLimit::read(self.job.conf())?.check(&self.counters)?;

        let untracked = TaskAttemptId::new(TaskId::new(self.job.job_id().clone(), TaskType::Reduce, 0), 0);
        self.plan.check_shuffle(&Task::new(&self.job, untracked, None, None, 0, &Arc::default()), &runs)?;
        let mut partitions = vec![Vec::new(); reducers];
        runs.into_iter().for_each(|segment| partitions[segment.partition].push(segment));
        let bytes =
            partitions.iter().map(|segments| segments.iter().map(Segment::stored_bytes).sum()).collect();
        self.handle.update(|report| report.partition_bytes = bytes);
        if reducers > 0 {
            scheduler::run(self, TaskType::Reduce, partitions.into_iter().map(Work::Reduce).collect())?;
            self.counters.set(TaskCounter::ShuffledMaps, (maps * reducers) as i64);
            self.counters.set(TaskCounter::MergedMapOutputs, (maps * reducers) as i64);
        }
        ensure!(!self.handle.is_killed(), "killed");
        self.committer.commit_job().map(|()| self.executor.committed())
    }
}

/// The counters that Hadoop shows even when they are zero.
pub(crate) fn zero_counters(has_reducers: bool) -> Counters {
    use TaskCounter::*;
    let mut counters = Counters::new();
    counters.set(crate::base::FileInputFormatCounter::BytesRead, 0);
    counters.set(crate::base::FileOutputFormatCounter::BytesWritten, 0);
    let shuffle = [
        CombineInputRecords,
        CombineOutputRecords,
        ReduceInputGroups,
        ReduceInputRecords,
        ReduceOutputRecords,
    ];
    for &counter in [MapInputRecords, MapOutputRecords, SpilledRecords]
        .iter()
        .chain(shuffle.iter().filter(|_| has_reducers))
    {
        counters.set(counter, 0);
    }
    counters
}
