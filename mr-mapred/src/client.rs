//! Submits old-API jobs and follows them.

use anyhow::Result;
use mr_conf::Configuration;
use mr_mapreduce::{Cluster, ClusterMetrics, Counters, IntoJob, JobHandle, JobId, State};

use crate::JobConf;
use mr_mapreduce::internal::opaque_debug;

/// Runs jobs. Those submitted through one client share its slots and memory.
#[derive(Clone)]
pub struct JobClient(Cluster);

opaque_debug!(JobClient);

impl JobClient {
    /// A client of the cluster that `conf` describes: by default, this machine's cores.
    pub fn new(conf: &Configuration) -> Result<Self> {
        Cluster::new(conf).map(Self)
    }

    /// Runs a job to its end, with progress on standard error. It is an error if it fails or is killed.
    pub fn run_job(job: &JobConf) -> Result<RunningJob> {
        let running = Self(Cluster::shared(job)?).submit_job(job)?;
        running.0.wait_for_completion(true)?;
        Ok(running)
    }

    /// Checks the job's settings and output, lists its splits, and queues it.
    pub fn submit_job(&self, job: &JobConf) -> Result<RunningJob> {
        self.0.submit(&job.clone().into_job()?).map(RunningJob)
    }

    /// The cluster's size and load now.
    pub fn cluster_status(&self) -> Result<ClusterMetrics> {
        self.0.cluster_status()
    }
}

/// A job that has been submitted. Clones are handles to the same job, and dropping them does not stop it.
#[derive(Clone)]
pub struct RunningJob(JobHandle);

opaque_debug!(RunningJob);

impl RunningJob {
    /// Names the job.
    pub fn id(&self) -> JobId {
        self.0.id()
    }

    /// How far the maps have come, from 0 to 1.
    pub fn map_progress(&self) -> f32 {
        self.0.status().map_progress
    }

    /// How far the reduces have come, from 0 to 1.
    pub fn reduce_progress(&self) -> f32 {
        self.0.status().reduce_progress
    }

    /// Whether the job has ended, one way or another.
    pub fn is_complete(&self) -> bool {
        self.0.status().state.is_complete()
    }

    /// Whether the job has ended well.
    pub fn is_successful(&self) -> bool {
        self.0.status().state == State::Succeeded
    }

    /// Why the job failed or was killed.
    pub fn failure_info(&self) -> Option<String> {
        self.0.status().error
    }

    /// The counters now, those of running attempts included.
    pub fn counters(&self) -> Counters {
        self.0.counters()
    }

    /// Asks the job to stop and publish nothing.
    pub fn kill_job(&self) {
        self.0.kill();
    }

    /// Waits for the job to end. It is an error, with the cause, if it failed or was killed.
    pub fn wait_for_completion(&self) -> Result<()> {
        self.0.wait_for_completion(false).map(drop)
    }

    /// The new API's handle to the same job, which has task reports and the priority.
    pub fn handle(&self) -> &JobHandle {
        &self.0
    }
}
