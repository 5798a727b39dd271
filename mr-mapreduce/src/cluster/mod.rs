//! The job tracker: it takes jobs, shares slots and memory among them, and reports on them.

mod attempt;
mod batches;
mod child;
mod console;
mod driver;
mod handle;
mod phase;
mod report;
pub(crate) mod shutdown;
mod skipping;
mod slots;
mod unit;
mod worker;

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use anyhow::{Result, bail};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, FileSystems};

pub(crate) use child::{TASK_FLAG, serve};
pub use handle::JobHandle;
pub use report::{AttemptReport, JobPriority, JobReport, JobStatus, State, TaskReport};
use slots::Slots;
#[cfg(feature = "yarn")]
pub(crate) use {batches::batches, driver::list_splits, driver::zero_counters};

use crate::cache::LocalCache;
use crate::engine::memory::Budget;
use crate::settings::{Resources, Settings};
use crate::task::{JobParts, Scratch, now_micros};
use crate::{ClusterMetrics, Job, JobContext, JobId};

/// Runs jobs. Those submitted to one cluster share its `mr.slots` and `mr.memory`, by priority and then age.
#[derive(Clone)]
pub struct Cluster {
    resources: Resources,
    slots: Arc<Slots>,
    held_runs: Arc<Budget>,
    fs: Option<Arc<dyn FileSystem>>,
    #[cfg(feature = "yarn")]
    yarn: Option<Arc<crate::yarn::Yarn>>,
}

impl Cluster {
    /// The cluster that `conf` describes: this machine's cores or, with `mapreduce.framework.name=yarn`
    /// and the crate feature `yarn`, a Hadoop cluster.
    pub fn new(conf: &Configuration) -> Result<Self> {
        const FRAMEWORK: &str = "mapreduce.framework.name";
        match conf.get_trimmed(FRAMEWORK)?.as_deref() {
            None | Some("local") => Ok(Self::with_resources(Resources::read(conf)?)),
            #[cfg(feature = "yarn")]
            Some("yarn") => {
                let yarn = Arc::new(crate::yarn::Yarn::new(conf)?);
                Ok(Self { yarn: Some(Arc::clone(&yarn)), ..Self::with_resources(yarn.resources) })
            }
            #[cfg(not(feature = "yarn"))]
            Some("yarn") => {
                bail!(conf.invalid(FRAMEWORK, "local, as this program was built without the feature `yarn`"))
            }
            Some(_) => bail!(conf.invalid(FRAMEWORK, "local or yarn")),
        }
    }

    fn with_resources(resources: Resources) -> Self {
        Self {
            resources,
            slots: Slots::new(resources.slots),
            held_runs: Budget::new(resources.held_run_bytes()),
            fs: None,
            #[cfg(feature = "yarn")]
            yarn: None,
        }
    }

    /// Sends all the input, output and spills of jobs on threads through `fs`, for instance to test failures.
    #[must_use]
    pub fn with_file_system(self, fs: Arc<dyn FileSystem>) -> Self {
        Self { fs: Some(fs), ..self }
    }

    /// Checks the job's settings and output, lists its splits, and queues it.
    pub fn submit(&self, job: &Job) -> Result<JobHandle> {
        #[cfg(feature = "yarn")]
        if let Some(yarn) = &self.yarn {
            return crate::yarn::start(yarn, job, self.context(job.conf())?);
        }
        self.slots.count_submission();
        driver::start(self, job, self.context(job.conf())?)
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
    pub fn yarn(&self) -> Option<&crate::Yarn> {
        self.yarn.as_deref()
    }

    pub(crate) fn context(&self, conf: &Configuration) -> Result<JobContext> {
        let id = new_job_id();
        let settings = Settings::read(conf, self.resources)?;
        let fs = self.fs.clone().map_or_else(|| file_systems(conf), Ok)?;
        let scratch = Scratch::plan(conf, &id)?;
        let cache = match LocalCache::is_wanted(conf) {
            true => LocalCache::prepare(conf, fs.as_ref(), &scratch.dir()?.join("cache"))?,
            false => LocalCache::default(),
        };
        let held_runs = Arc::clone(&self.held_runs);
        Ok(JobContext::new(JobParts { id, conf: conf.clone(), settings, fs, scratch, cache, held_runs }))
    }
}

/// The file systems that `conf` names, for a driver that reads or removes files itself.
pub fn file_systems(conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    Ok(Arc::new(FileSystems::new(conf.expanded()?)))
}

/// The tracker's name is the second and nine random digits, as tools expect it to fit a Java `long`.
///
/// A process id would not do: containers that share a folder often have the same one.
pub(crate) fn new_job_id() -> JobId {
    static LAST: AtomicU32 = AtomicU32::new(0);
    let random = RandomState::new().hash_one(std::process::id()) % 1_000_000_000;
    let tracker = format!("{}{random:09}", now_micros() / 1_000_000);
    JobId::new(&tracker, LAST.fetch_add(1, Relaxed) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_second_and_process_id_make_different_trackers() {
        let trackers = [(); 3].map(|()| new_job_id().tracker().parse::<i64>().unwrap());
        assert!(trackers[0] != trackers[1] && trackers[1] != trackers[2], "{trackers:?}");
    }
}
