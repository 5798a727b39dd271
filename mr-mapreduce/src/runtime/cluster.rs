//! The job tracker: it takes jobs, shares slots and memory among them, and reports on them.

use std::sync::Arc;

use anyhow::{Result, bail};
use mr_conf::Configuration;
use mr_io::fs::FileSystem;
use parking_lot::Mutex;

use super::processes::Processes;
use super::shutdown;
use super::threads::Threads;
use super::tracker::Slots;
#[cfg(feature = "yarn")]
use super::yarn::Yarn;
use super::{Backend, JobHandle};
use crate::base::opaque_debug;
use crate::base::settings::Resources;
use crate::base::{ClusterMetrics, JobReport, new_job_id};
use crate::base::{JobError, JobErrorKind};
use crate::exec::Job;
use crate::task::{Host, JobContext};

/// Runs jobs. Those submitted to one cluster share its `mr.slots` and `mr.memory`, by priority and then age.
#[derive(Clone)]
pub struct Cluster {
    host: Host,
    slots: Arc<Slots>,
    #[cfg(feature = "yarn")]
    yarn: Option<Arc<Yarn>>,
}

opaque_debug!(Cluster);

impl Cluster {
    /// The cluster that `conf` describes: this machine's cores or, with `mapreduce.framework.name=yarn`
    /// and the crate feature `yarn`, a Hadoop cluster.
    pub fn new(conf: &Configuration) -> Result<Self> {
        const FRAMEWORK: &str = "mapreduce.framework.name";
        match conf.get_trimmed(FRAMEWORK)?.as_deref() {
            None | Some("local") => Ok(Self::with_resources(Resources::read(conf)?)),
            #[cfg(feature = "yarn")]
            Some("yarn") => {
                let yarn = Arc::new(Yarn::new(conf)?);
                Ok(Self { yarn: Some(Arc::clone(&yarn)), ..Self::with_resources(yarn.resources) })
            }
            #[cfg(not(feature = "yarn"))]
            Some("yarn") => {
                bail!(conf.invalid(FRAMEWORK, "local, as this program was built without the feature `yarn`"))
            }
            Some(_) => bail!(conf.invalid(FRAMEWORK, "local or yarn")),
        }
    }

    /// Like [`new`](Self::new), but a program gets the same cluster whenever it asks with the same `mr.slots` and
    /// `mr.memory`. Jobs that it runs at once then share them.
    pub fn shared(conf: &Configuration) -> Result<Self> {
        static LOCAL: Mutex<Vec<Cluster>> = Mutex::new(Vec::new());
        let cluster = Self::new(conf)?;
        #[cfg(feature = "yarn")]
        if cluster.yarn.is_some() {
            return Ok(cluster);
        }
        // A task that runs a job would wait for the slot that it holds itself.
        if std::thread::current().name() == Some("task") {
            return Ok(cluster);
        }
        let mut known = LOCAL.lock();
        let same = known.iter().find(|other| other.host.resources == cluster.host.resources).cloned();
        Ok(same.unwrap_or_else(|| {
            known.push(cluster.clone());
            cluster
        }))
    }

    fn with_resources(resources: Resources) -> Self {
        Self {
            host: Host::new(resources),
            slots: Slots::new(resources.slots),
            #[cfg(feature = "yarn")]
            yarn: None,
        }
    }

    /// Sends all the input, output and spills of jobs on threads through `fs`, for instance to test failures.
    #[must_use]
    pub fn with_file_system(self, fs: Arc<dyn FileSystem>) -> Self {
        Self { host: Host { fs: Some(fs), ..self.host }, ..self }
    }

    /// Checks the job's settings and output, lists its splits, and queues it.
    pub fn submit(&self, job: &Job) -> Result<JobHandle> {
        let started = JobContext::new(new_job_id(), job.conf(), self.host.clone())
            .and_then(|context| self.backend(&context).start(job, context));
        let kind = if shutdown::signal().is_some() { JobErrorKind::Killed } else { JobErrorKind::Refused };
        Ok(started.map_err(|error| JobError::of(kind, error))?)
    }

    /// The cluster's size and load now.
    pub fn cluster_status(&self) -> Result<ClusterMetrics> {
        #[cfg(feature = "yarn")]
        if let Some(yarn) = &self.yarn {
            return yarn.metrics();
        }
        Ok(self.slots.metrics())
    }

    /// The YARN cluster, if this is one. It knows every user's jobs, also after their clients have gone.
    #[cfg(feature = "yarn")]
    pub fn yarn(&self) -> Option<&Yarn> {
        self.yarn.as_deref()
    }

    fn backend(&self, job: &JobContext) -> Box<dyn Backend + '_> {
        #[cfg(feature = "yarn")]
        if let Some(yarn) = &self.yarn {
            return Box::new(Arc::clone(yarn));
        }
        match job.settings().in_processes {
            true => Box::new(Processes { slots: &self.slots, resources: self.host.resources }),
            false => Box::new(Threads(&self.slots)),
        }
    }
}

impl Job {
    /// Runs the job on the [shared](Cluster::shared) cluster that its settings name. It is a [`JobError`] unless the job succeeds.
    ///
    /// With `verbose`, progress and counters are printed on standard error.
    pub fn wait_for_completion(&self, verbose: bool) -> Result<JobReport> {
        Cluster::shared(self.conf())?.submit(self)?.wait_for_completion(verbose)
    }
}
