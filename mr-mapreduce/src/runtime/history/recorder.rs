//! The thread that keeps one job's record and passes on requests to it.
//!
//! All file access is on that thread, so a state folder that fails or hangs cannot do the same to the job.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::folder::{Folder, KILL, LOCK, PRIORITY, RECORD};
use super::secrets::Secrets;
use super::{ClusterLoad, Finding, History, StageReport, summary};
use crate::base::error::OrLog;
use crate::base::{JobId, JobStatus};
use crate::runtime::JobHandle;

/// How often requests are looked for. A job shorter than this writes its record only once.
const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_RECORD: u64 = 5;
/// How long a job that has ended waits for its last record.
const PATIENCE: Duration = Duration::from_secs(1);

type LoadFn = Arc<dyn Fn() -> ClusterLoad + Send + Sync>;

/// How the job ended, and a channel that is closed once that is on record.
type Ending = (JobStatus, Sender<()>);

/// Does nothing until it is started.
#[derive(Default)]
pub(crate) struct Recorder {
    ending: OnceLock<Sender<Ending>>,
    load: Arc<OnceLock<LoadFn>>,
    stages: Mutex<Vec<StageReport>>,
}

impl Recorder {
    /// `job` must not keep the job alive: one that is dropped before it ends shows as lost.
    pub(crate) fn start(&self, job: impl Fn() -> Option<JobHandle> + Send + 'static) {
        let (sender, ending) = channel();
        self.ending.get_or_init(|| sender);
        let load = Arc::clone(&self.load);
        let thread = std::thread::Builder::new().name("history".into());
        thread.spawn(move || keep_record(&job, &load, ending)).or_log("starting to record the job");
    }

    /// Tells the recorder how to see the load of the cluster on this machine that runs the job.
    pub(crate) fn watch_cluster(&self, load: impl Fn() -> ClusterLoad + Send + Sync + 'static) {
        self.load.get_or_init(|| Arc::new(load));
    }

    /// Tells a pipeline's recorder to see the load as that of one of its stages does.
    pub(crate) fn watch_cluster_of(&self, stage: &Self) {
        if let Some(load) = stage.load.get() {
            self.load.get_or_init(|| Arc::clone(load));
        }
    }

    pub(crate) fn show_stages(&self, stages: &[StageReport]) {
        stages.clone_into(&mut self.stages.lock());
    }

    /// What is worth saying to the job's own submitter at its end, whether or not a record is kept.
    pub(crate) fn findings(&self, job: &JobHandle) -> Vec<Finding> {
        let mut record = job.update(|report| summary::record(&report.status, report, &Secrets::default()));
        record.cluster = self.load.get().map(|load| load());
        record.lasting_findings()
    }

    /// Call it before anyone learns that the job has ended, since the process may then exit.
    pub(crate) fn finish(&self, status: &JobStatus) {
        let (done, wait) = channel();
        if self.ending.get().is_some_and(|ending| ending.send((status.clone(), done)).is_ok()) {
            _ = wait.recv_timeout(PATIENCE);
        }
    }
}

fn keep_record(
    job: &dyn Fn() -> Option<JobHandle>,
    load: &OnceLock<LoadFn>,
    ending: Receiver<Ending>,
) -> Result<()> {
    let job = || job().context("the job was dropped");
    let (id, conf) = job().map(|job| (job.id(), job.conf().clone()))?;
    let History(folder) = History::from_env()?;
    let _lock = folder.claim(&id)?;
    folder.prune().or_log("removing old job records");
    let secrets = Secrets::find(&conf);
    let settings = summary::settings(&conf, &secrets);
    for tick in 0_u64.. {
        let end = match ending.recv_timeout(TICK) {
            Err(RecvTimeoutError::Timeout) => None,
            end => Some(end?),
        };
        let job = job()?;
        obey_requests(&folder, &id, &job);
        if end.is_some() || tick.is_multiple_of(TICKS_PER_RECORD) {
            let cluster = load.get().map(|load| load());
            let last_status = end.as_ref().map(|(status, _)| status);
            let mut record =
                job.update(|report| summary::record(last_status.unwrap_or(&report.status), report, &secrets));
            (record.cluster, (record.settings, record.settings_omitted)) = (cluster, settings.clone());
            record.stages = summary::stages(&job.recorder().stages.lock(), &secrets);
            folder.write(&id, RECORD, &serde_json::to_vec(&record)?).or_log("writing the job's record");
        }
        if end.is_some() {
            folder.remove(&id, LOCK);
            break;
        }
    }
    Ok(())
}

fn obey_requests(folder: &Folder, id: &JobId, job: &JobHandle) {
    if folder.remove(id, KILL) {
        job.kill();
    }
    if let Ok(request) = folder.read(id, PRIORITY) {
        folder.remove(id, PRIORITY);
        if let Ok(priority) = serde_json::from_slice(&request) {
            job.set_priority(priority);
        }
    }
}
