//! The thread that takes one job from its splits to its commit.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Result, bail, ensure};

use super::batches::batches;
use super::handle::Event;
use super::shutdown::{self, ActiveJob};
use super::slots::Slots;
use super::worker::Executor;
use super::{Cluster, JobHandle, phase};
use crate::engine::run::Segment;
use crate::error::catch_panic;
use crate::input::Splitting;
use crate::task::Work;
use crate::{Counters, Job, JobContext, OutputCommitter, Split, TaskCounter, TaskType};

pub(super) struct Driver {
    pub(super) job: JobContext,
    pub(super) handle: JobHandle,
    pub(super) events: Receiver<Event>,
    pub(super) slots: Arc<Slots>,
    pub(super) executor: Arc<Executor>,
    pub(super) committer: Box<dyn OutputCommitter>,
    /// The job's own counters, and those of attempts that have succeeded.
    pub(super) counters: Counters,
    /// Whether an idle slot may take over splits that another has yet to start.
    pub(super) may_rebalance: bool,
}

pub(super) fn start(cluster: &Cluster, job: &Job, context: JobContext) -> Result<JobHandle> {
    let active = ActiveJob::begin()?;
    let executor = Arc::new(Executor::new(job, &context, cluster.resources)?);
    let cutting = context.with_splitting(splitting(job, &context));
    let committer = catch_panic(|| job.plan.committer(&context))?;
    let splits = list_splits(job, &cutting)?;
    let (handle, events) =
        JobHandle::new(context.job_id().clone(), job.conf(), splits.len(), context.reducers())?;
    let combined = job.plan.has_combiner() && context.reducers() > 0;
    let watched = Arc::clone(&cluster.slots);
    handle.recorder().watch_cluster(move || watched.load());
    let slots = Arc::clone(&cluster.slots);
    slots.set_waiting(&handle, true);
    let counters = zero_counters(context.reducers() > 0);
    let may_rebalance = job.plan.is_exact() && !context.settings().in_processes;
    let driver = Driver {
        job: context,
        handle: handle.clone(),
        events,
        slots,
        executor,
        committer,
        counters,
        may_rebalance,
    };
    let spawned = std::thread::Builder::new().name("job".into()).spawn(move || {
        driver.drive(splits, combined);
        drop(active);
    });
    spawned.inspect_err(|_| cluster.slots.set_waiting(&handle, false))?;
    Ok(handle)
}

/// Lists on a thread, which Ctrl-C leaves behind: a file system may take any time to answer.
pub(crate) fn list_splits(job: &Job, context: &JobContext) -> Result<Vec<Split>> {
    let (plan, shared, (sender, splits)) = (Arc::clone(&job.plan), context.clone(), channel());
    let list = move || sender.send(catch_panic(move || plan.splits(&shared))).is_ok();
    std::thread::Builder::new().name("splits".into()).stack_size(phase::STACK_BYTES).spawn(list)?;
    while shutdown::signal().is_none() {
        if let Ok(splits) = splits.recv_timeout(phase::TICK) {
            return splits;
        }
    }
    context.remove_scratch();
    bail!("interrupted")
}

fn splitting(job: &Job, context: &JobContext) -> Splitting {
    match context.settings().even_splits {
        Some(true) => Splitting::Even,
        // Without reducers, each split has an output file of its own.
        None if job.plan.ignores_splits() && context.reducers() > 0 => match job.plan.is_exact() {
            true => Splitting::Even,
            false => Splitting::EvenIfBatched,
        },
        _ => Splitting::Hadoop,
    }
}

impl Driver {
    fn drive(mut self, splits: Vec<Split>, combined: bool) {
        let result = catch_panic(|| self.run(splits, combined));
        self.slots.set_waiting(&self.handle, false);
        self.executor.shut_down();
        if result.is_err() {
            let _the_first_error_is_the_cause = catch_panic(|| {
                self.committer.abort_job();
                Ok(())
            });
        }
        self.job.remove_scratch();
        self.handle.update(|report| report.counters = self.counters);
        self.handle.finish(result);
    }

    fn run(&mut self, splits: Vec<Split>, combined: bool) -> Result<()> {
        self.committer.setup_job()?;
        let (maps, reducers) = (splits.len(), self.job.reducers());
        // Bad records are searched for by their number in a split.
        let batches = match self.job.settings().retries(TaskType::Map).skip_tolerance {
            0 => batches(splits, self.job.settings().slots, combined),
            _ => splits.into_iter().map(|split| vec![Arc::new(split)]).collect(),
        };
        let runs = phase::run(self, TaskType::Map, batches.into_iter().map(Work::Map).collect())?;

        let mut partitions = vec![Vec::new(); reducers];
        runs.into_iter().for_each(|segment| partitions[segment.partition].push(segment));
        let bytes =
            partitions.iter().map(|segments| segments.iter().map(Segment::stored_bytes).sum()).collect();
        self.handle.update(|report| report.partition_bytes = bytes);
        if reducers > 0 {
            phase::run(self, TaskType::Reduce, partitions.into_iter().map(Work::Reduce).collect())?;
            self.counters.set(TaskCounter::ShuffledMaps, (maps * reducers) as i64);
            self.counters.set(TaskCounter::MergedMapOutputs, (maps * reducers) as i64);
        }
        ensure!(!self.handle.is_killed(), "killed");
        self.committer.commit_job()
    }
}

/// The counters that Hadoop shows even when they are zero.
pub(crate) fn zero_counters(has_reducers: bool) -> Counters {
    use TaskCounter::*;
    let mut counters = Counters::new();
    counters.set(crate::FileInputFormatCounter::BytesRead, 0);
    counters.set(crate::FileOutputFormatCounter::BytesWritten, 0);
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
