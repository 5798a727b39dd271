//! The records that jobs leave in the user's state folder, for other processes to read and act on.
//!
//! Every submitted job keeps a [`JobRecord`] up to date unless `mr.history` is false. `mr job`,
//! `mr cluster` and `mr ui` are built on this module.
//!
//! ```
//! # fn main() -> mr_mapreduce::Result<()> {
//! for job in mr_mapreduce::history::History::from_env()?.list()?.jobs {
//!     println!("{} is {:?}", job.status.id, job.status.state);
//! }
//! # Ok(())
//! # }
//! ```

mod findings;
mod folder;
mod record;
mod recorder;
mod secrets;
mod summary;
#[cfg(test)]
mod tests;
mod timeline;
pub mod units;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
pub use findings::Finding;
use folder::{Folder, KILL, PRIORITY, RECORD};
pub use record::{
    AttemptBrief, Attempts, ClusterLoad, JobRecord, Partitions, Setting, Span, StageReport, Timeline,
};
pub(crate) use recorder::Recorder;
#[cfg(feature = "yarn")]
pub(crate) use secrets::{Secrets, variables};

use crate::base::{ClusterMetrics, JobId, JobPriority, State};

/// One user's job records.
#[derive(Clone, Debug)]
pub struct History(Folder);

/// What [`History::list`] found.
#[derive(Debug, Default)]
pub struct Listing {
    /// The jobs, newest first.
    pub jobs: Vec<JobRecord>,
    /// Why each record that is damaged, or that a newer release wrote, was left out.
    pub skipped: Vec<Error>,
}

impl History {
    /// The records in `$XDG_STATE_HOME/mr`, by default `~/.local/state/mr`, which is where jobs write them.
    pub fn from_env() -> Result<Self> {
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")));
        Ok(Self::at(state.context("neither XDG_STATE_HOME nor HOME is set")?.join("mr")))
    }

    /// The records in `folder`, which need not exist.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(Folder(folder.into()))
    }

    /// Where the records are.
    pub fn folder(&self) -> &Path {
        &self.0.0
    }

    /// Reads every record.
    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        let files = self.0.files().with_context(|| format!("cannot list {}", self.folder().display()))?;
        for (id, _) in files.iter().filter(|(id, path)| *path == self.0.path(id, RECORD)) {
            match self.job(id) {
                Ok(job) => listing.jobs.extend(job),
                Err(error) => listing.skipped.push(error),
            }
        }
        listing.jobs.sort_by_key(|job| Reverse(job.status.submitted));
        Ok(listing)
    }

    /// One job's record, if there is one. A job whose process has died is reported as failed and lost.
    pub fn job(&self, id: &JobId) -> Result<Option<JobRecord>> {
        // In this order, because a job writes its last record before it lets go of its lock.
        let alive = self.0.is_locked(id);
        let parsed = match self.0.read(id, RECORD) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(Error::from).and_then(|json| JobRecord::parse(&json, id)),
        };
        let mut job = parsed.with_context(|| self.0.path(id, RECORD).display().to_string())?;
        if !job.status.state.is_complete() && !alive && !self.0.is_locked(id) {
            job.mark_lost();
        }
        Ok(Some(job))
    }

    /// Asks a running job to stop. Other jobs in its process, and the process itself, carry on.
    pub fn kill(&self, id: &JobId) -> Result<()> {
        self.request(id, KILL, b"")
    }

    /// Asks a running job to change its place in its cluster's queue.
    pub fn set_priority(&self, id: &JobId, priority: JobPriority) -> Result<()> {
        self.request(id, PRIORITY, &serde_json::to_vec(&priority)?)
    }

    fn request(&self, id: &JobId, kind: &str, body: &[u8]) -> Result<()> {
        ensure!(self.0.is_locked(id), "{id} is not running");
        self.0.write(id, kind, body).with_context(|| format!("cannot write in {}", self.folder().display()))
    }
}

impl Listing {
    /// The load of this user's live jobs on this machine, or the size of the `idle` cluster if there are none.
    pub fn cluster_status(&self, idle: ClusterMetrics) -> ClusterMetrics {
        let mut live: Vec<_> =
            self.jobs.iter().filter(|job| matches!(job.status.state, State::Prep | State::Running)).collect();
        // Jobs that share a cluster each report all of it, so only the latest word on it counts.
        live.sort_by_key(|job| job.updated);
        let clusters: HashMap<_, _> =
            live.iter().flat_map(|job| &job.cluster).map(|load| (&load.id, load.metrics)).collect();
        let sum = |field: fn(&ClusterMetrics) -> i32| match clusters.is_empty() {
            true => field(&idle),
            false => clusters.values().map(field).fold(0, i32::saturating_add),
        };
        ClusterMetrics {
            running_maps: sum(|m| m.running_maps),
            running_reduces: sum(|m| m.running_reduces),
            occupied_map_slots: sum(|m| m.occupied_map_slots),
            occupied_reduce_slots: sum(|m| m.occupied_reduce_slots),
            reserved_map_slots: sum(|m| m.reserved_map_slots),
            reserved_reduce_slots: sum(|m| m.reserved_reduce_slots),
            map_slots: sum(|m| m.map_slots),
            reduce_slots: sum(|m| m.reduce_slots),
            total_job_submissions: self.jobs.iter().filter(|job| job.cluster.is_some()).count() as i32,
            ..idle
        }
    }
}
