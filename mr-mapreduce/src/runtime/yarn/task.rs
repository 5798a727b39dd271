//! The program as one attempt in a container.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context as _, Result};
use mr_io::fs::{FileSystems, Path};
use parking_lot::Mutex;

use super::bundle::{self, BUNDLE, CACHE, SPEC, SPLITS, Spec};
use super::folder::{JobFolder, Note};
use super::pipes::{self, Downlink, Uplink};
use super::{placement, shuffle};
use crate::base::error::catch_panic;
use crate::base::{AttemptReport, State, TaskAttemptId, TaskId, now_micros};
use crate::exec::{Assignment, Failure, Work};
use crate::task::cache::LocalCache;
use crate::task::{Host, JobContext, Live, Receipt};

const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// Runs the attempt that the JVM asks for, and leaves a note of how it went.
pub(crate) fn serve() -> Result<()> {
    // Before anything that can fail, as the JVM waits for this until the task's timeout.
    let (downlink, uplink, order) = pipes::connect()?;
    let setting = |key| order.conf.get(key).with_context(|| format!("Hadoop did not set {key}"));
    let theirs: TaskAttemptId = setting("mapreduce.task.attempt.id")?.parse()?;
    let spec: Spec = serde_json::from_reader(bundle::open(SPEC)?)?;
    let folder =
        JobFolder { fs: lasting_file_systems(spec.recipe.conf().clone())?, path: spec.folder.clone() };

    let (index, work) = match &order.split {
        Some(java_split) => {
            let (first, splits) = placement::splits_in(java_split, bundle::open(SPLITS)?)?;
            (first, Work::Map(splits))
        }
        None => (theirs.task().index(), Work::Reduce(Vec::new())),
    };
    let first = TaskAttemptId::new(TaskId::new(spec.id.clone(), theirs.task_type(), index), theirs.attempt());
    let mut report = AttemptReport::starting(&first, work.tasks(), 0);
    let assignment = Assignment {
        first,
        work: Arc::new(work),
        output_dirs: Vec::new(),
        spare_threads: 0,
        selection: None,
        buckets: 0,
    };
    let mut attempt = Attempt { assignment, live: Arc::default(), downlink, uplink: Mutex::new(uplink) };
    let outcome = catch_panic(|| Ok(attempt.run(spec, &folder.fs, theirs.task().index() == 0)))
        .unwrap_or_else(|panic| Err(panic.into()));

    let Attempt { assignment, live, uplink, .. } = attempt;
    let state = live.state.lock().clone();
    (report.current, report.ended) = (assignment.attempt_id(state.current), Some(now_micros()));
    (report.counters, report.status, report.phases) = (state.counters, state.status, state.phases);
    report.largest_group = state.largest_group;
    match outcome {
        Ok(receipts) => {
            let mut uplink = uplink.into_inner();
            uplink.report(1.0, &report.status, &report.counters)?;
            (report.state, report.progress) = (State::Succeeded, 1.0);
            if report.tasks > 0 {
                let name = report.id.task().to_string();
                let path = Path::new(setting("mapreduce.task.output.dir")?).join(name);
                folder.write(&path, &Note { report, permanent: false, receipts })?;
            }
            uplink.done()
        }
        Err(Failure { message, permanent, .. }) => {
            let message = assignment.work.explain(state.current, &message);
            (report.state, report.error) = (State::Failed, Some(message.clone()));
            let note = Note { report, permanent, receipts: Vec::new() };
            folder.write_once(&folder.failures().join(theirs.to_string()), &note).context(message.clone())?;
            anyhow::bail!(message)
        }
    }
}

struct Attempt {
    assignment: Assignment,
    live: Arc<Live>,
    downlink: Downlink,
    uplink: Mutex<Uplink>,
}

impl Attempt {
    /// Returns a receipt for each of its tasks.
    fn run(&mut self, spec: Spec, fs: &FileSystems, is_task_zero: bool) -> Result<Vec<Receipt>, Failure> {
        let Self { assignment, live, downlink, uplink } = self;
        let job = spec.recipe.clone().build().context("cannot rebuild the job")?;
        let (plan, context) = (job.plan.as_ref(), context(spec, job.conf(), fs)?);
        let committer = plan.committer(&context)?;
        let tasks = assignment.work.tasks();
        assignment.output_dirs =
            (0..tasks).map(|n| committer.attempt_dir(&assignment.attempt_id(n))).collect();

        if let Work::Reduce(_) = *assignment.work {
            // No reports yet: the JVM is counting on another thread, and its counters have no lock.
            let segments =
                shuffle::receive(&assignment.start_task(0, &context, live), downlink, uplink.get_mut())?;
            assignment.work = Arc::new(Work::Reduce(segments));
        } else if is_task_zero {
            shuffle::send_empty_blocks(context.reducers(), uplink.get_mut())?;
        }
        reporting(live, uplink, tasks, || {
            let finished = assignment.run(plan, &context, live)?;
            if !finished.runs.is_empty() {
                shuffle::send(&assignment.start_task(0, &context, live), plan, finished.runs, uplink)?;
                live.state.lock().current = tasks - 1;
            }
            Ok(finished.receipts)
        })
    }
}

/// A task should outlast the restart of a lone NameNode, as it does a failover.
fn lasting_file_systems(mut conf: mr_conf::Configuration) -> Result<FileSystems> {
    conf.set_if_unset("dfs.client.failover.max.attempts", 15);
    Ok(FileSystems::new(conf.expanded()?))
}

fn context(spec: Spec, conf: &mr_conf::Configuration, fs: &FileSystems) -> Result<JobContext> {
    let container = std::env::current_dir()?;
    let scratch = container.join("mr-scratch");
    std::fs::create_dir_all(&scratch)?;
    let prepared = Some((scratch, LocalCache::within(&container.join(BUNDLE).join(CACHE), spec.cache_names)));
    JobContext::new(
        spec.id,
        conf,
        Host { fs: Some(Arc::new(fs.clone())), prepared, ..Host::new(spec.resources) },
    )
}

/// Runs `work` while another thread reports to Hadoop: only after signs of life, so that a hung task times out.
fn reporting<T>(live: &Live, uplink: &Mutex<Uplink>, tasks: usize, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_until_work_ends, ended) = channel::<()>();
        scope.spawn(move || {
            let (mut beats, mut progress) = (0, 0.0_f32);
            while ended.recv_timeout(REPORT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                live.request_report();
                if std::mem::replace(&mut beats, live.beats()) != beats {
                    let state = live.state.lock().clone();
                    progress = progress.max((state.current as f32 + state.progress) / tasks.max(1) as f32);
                    if uplink.lock().report(progress, &state.status, &state.counters).is_err() {
                        live.cancel();
                    }
                }
            }
        });
        work()
    })
}
