//! The submitter's view of a job.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::{Result, bail};
use mr_conf::Configuration;
use parking_lot::{Condvar, Mutex};

use super::console;
use super::history::Recorder;
use crate::base::opaque_debug;
use crate::base::settings::JOB_NAME;
use crate::base::{
    AttemptReport, Counters, JobId, JobPriority, JobReport, JobStatus, State, TaskReport, TaskType,
    now_micros,
};
use crate::base::{JobError, JobErrorKind};
use crate::exec::Outcome;
use std::sync::OnceLock;

const PRIORITY: &str = "mapreduce.job.priority";

/// A job that has been submitted. Clones are handles to the same job, and dropping them does not stop it.
#[derive(Clone)]
pub struct JobHandle(Arc<Shared>);

opaque_debug!(JobHandle);

struct Shared {
    conf: Configuration,
    report: Mutex<JobReport>,
    ended: Condvar,
    error: OnceLock<JobError>,
    kill: AtomicBool,
    events: Sender<Event>,
    recorder: Recorder,
}

/// What wakes the thread that drives a job.
pub(crate) enum Event {
    /// A slot may be free, or the job was killed.
    Look,
    /// The attempt at this place in the report has ended.
    Ended(usize, Outcome),
}

impl JobHandle {
    /// Names the job.
    pub fn id(&self) -> JobId {
        self.0.report.lock().status.id.clone()
    }

    /// The job's settings.
    pub fn conf(&self) -> &Configuration {
        &self.0.conf
    }

    /// The job's state and progress now.
    pub fn status(&self) -> JobStatus {
        self.0.report.lock().status.clone()
    }

    /// The counters now, those of running attempts included.
    pub fn counters(&self) -> Counters {
        self.0.report.lock().counters.clone()
    }

    /// All that is known of the job now.
    pub fn report(&self) -> JobReport {
        self.0.report.lock().clone()
    }

    /// A report for each map task, or each reduce task.
    pub fn task_reports(&self, task_type: TaskType) -> Vec<TaskReport> {
        self.0.report.lock().task_reports(task_type)
    }

    /// The attempts that have failed so far, in the order they failed.
    pub fn failed_attempts(&self) -> Vec<AttemptReport> {
        let report = self.0.report.lock();
        let mut failed: Vec<_> =
            report.attempts.iter().filter(|a| a.state == State::Failed).cloned().collect();
        failed.sort_by_key(|attempt| attempt.ended);
        failed
    }

    /// Changes the job's place in the queue for slots. Running attempts are not disturbed.
    pub fn set_priority(&self, priority: JobPriority) {
        self.0.report.lock().status.priority = priority;
        self.send(Event::Look);
    }

    /// Asks the job to stop and publish nothing. It may take a moment, and it may have ended already.
    pub fn kill(&self) {
        self.0.kill.store(true, Relaxed);
        self.send(Event::Look);
    }

    /// Waits at most `timeout` for the job to end, and returns whether it has.
    pub fn wait_timeout(&self, timeout: Duration) -> bool {
        let mut report = self.0.report.lock();
        self.0.ended.wait_while_for(&mut report, |report| !report.status.state.is_complete(), timeout);
        report.status.state.is_complete()
    }

    /// Waits for the job to end. It is a [`JobError`] if it failed or was killed.
    ///
    /// With `verbose`, progress and counters are printed on standard error.
    pub fn wait_for_completion(&self, verbose: bool) -> Result<JobReport> {
        if verbose {
            console::follow(self);
        }
        let mut report = self.0.report.lock();
        self.0.ended.wait_while(&mut report, |report| !report.status.state.is_complete());
        match self.0.error.get() {
            Some(error) => bail!(error.clone()),
            None => Ok(report.clone()),
        }
    }

    pub(crate) fn new(
        id: JobId,
        conf: &Configuration,
        maps: usize,
        reduces: usize,
    ) -> Result<(Self, Receiver<Event>)> {
        let status = JobStatus {
            id,
            name: conf.get_or(JOB_NAME, "")?,
            state: State::Prep,
            priority: match conf.get_parsed(PRIORITY) {
                Ok(Some(number)) => JobPriority::nearest(number),
                _ => conf.get_parsed(PRIORITY)?.unwrap_or_default(),
            },
            maps,
            reduces,
            map_progress: 0.0,
            reduce_progress: 0.0,
            submitted: now_micros(),
            ended: None,
            error: None,
        };
        let report = JobReport {
            status,
            counters: Counters::new(),
            attempts: Vec::new(),
            partition_bytes: Vec::new(),
        };
        let (events, receiver) = channel();
        let shared = Shared {
            conf: conf.clone(),
            report: Mutex::new(report),
            ended: Condvar::new(),
            error: OnceLock::new(),
            kill: false.into(),
            events,
            recorder: Recorder::default(),
        };
        let handle = Self(Arc::new(shared));
        if conf.get_bool("mr.history", true)? {
            let job = Arc::downgrade(&handle.0);
            handle.recorder().start(move || job.upgrade().map(Self));
        }
        Ok((handle, receiver))
    }

    pub(crate) fn recorder(&self) -> &Recorder {
        &self.0.recorder
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut JobReport) -> T) -> T {
        change(&mut self.0.report.lock())
    }

    /// Records how the job ended, and wakes those who wait for it.
    pub(crate) fn finish(&self, result: Result<()>) {
        self.finish_as(result, self.is_killed());
    }

    /// An error counts as a kill only if `was_killed`: a cluster may refuse one.
    pub(crate) fn finish_as(&self, result: Result<()>, was_killed: bool) {
        let mut status = self.status();
        status.ended = Some(now_micros());
        let (state, error) = match result {
            Ok(()) => (State::Succeeded, None),
            Err(_) if was_killed => (
                State::Killed,
                Some(JobError::new(JobErrorKind::Killed, format!("{} was killed", status.id), None)),
            ),
            Err(error) => (State::Failed, Some(JobError::of(JobErrorKind::Failed, error))),
        };
        (status.state, status.error) =
            (state, error.map(|error| self.0.error.get_or_init(|| error).to_string()));
        self.recorder().finish(&status);
        self.update(|report| report.status = status);
        self.0.ended.notify_all();
    }

    pub(crate) fn is_killed(&self) -> bool {
        self.0.kill.load(Relaxed) || super::shutdown::signal().is_some()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn send(&self, event: Event) {
        _ = self.0.events.send(event);
    }
}
