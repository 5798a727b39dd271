//! Where jobs run: on threads, in child processes or on YARN.

mod application;
mod cluster;
mod console;
mod handle;
pub mod history;
mod job_control;
mod processes;
pub(crate) mod resume;
pub(crate) mod shutdown;
mod threads;
mod tracker;
#[cfg(feature = "yarn")]
pub(crate) mod yarn;

use anyhow::Result;
pub use application::Application;
pub use cluster::Cluster;
pub use handle::JobHandle;
pub use job_control::{ControlledJob, JobControl, JobOutcome, JobOutcomes};

use crate::exec::Job;
use crate::task::JobContext;

pub(crate) fn is_on_yarn(conf: &mr_conf::Configuration) -> bool {
    conf.get_trimmed("mapreduce.framework.name").is_ok_and(|name| name.as_deref() == Some("yarn"))
}

/// A way to run a job's tasks.
trait Backend {
    /// Checks the job's output, lists its splits, and starts it.
    fn start(&self, job: &Job, context: JobContext) -> Result<JobHandle>;
}
