//! Jobs by Hadoop's id, whoever submitted them.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context as _, Error, Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use super::Yarn;
use super::client::patiently;
use super::messages::App;
use crate::base::error::OrLog;
use crate::base::{JobId, JobPriority, JobReport, JobStatus, OneLine, State};
use crate::runtime::history::Secrets;

/// Containers learn that their job was killed with their node's next heartbeat, and write until then.
const KILL_GRACE: Duration = Duration::from_secs(2);

impl Yarn {
    /// The jobs that the ResourceManager remembers, oldest first. Only running ones have task counts.
    pub fn jobs(&self) -> Result<Vec<JobStatus>> {
        let mut apps = self.client.apps(None)?;
        apps.sort_by_key(App::job_id);
        let status = |app: &App| {
            let mut status = app.status();
            if status.state == State::Running {
                self.client.update(app, &mut status);
            }
            status
        };
        Ok(apps.iter().map(status).collect())
    }

    /// Reports on a job, after publishing it if it is ours and succeeded without its client.
    ///
    /// A job of ours is running until its output is published. The counters are empty if Hadoop no longer has them.
    pub fn job(&self, id: &JobId) -> Result<Option<JobReport>> {
        let Some(app) = self.client.app(id)? else { return Ok(None) };
        self.settle_app(&app).with_context(|| format!("cannot publish the output of {id}"))?;
        let mut status = app.status();
        let counters = match status.state {
            State::Succeeded => patiently(|| self.client.counters(&app)),
            _ => self.client.counters(&app),
        };
        self.client.update(&app, &mut status);
        if status.state == State::Succeeded
            && let Some(folder) = self.unpublished(&app)?
        {
            let why = format!(
                "its tasks are done, but only its client can publish it, and has yet to or has died: see {folder}"
            );
            (status.state, status.ended, status.error) = (State::Running, None, Some(why));
        }
        let (attempts, partition_bytes) = Default::default();
        Ok(Some(JobReport { status, counters: counters.unwrap_or_default(), attempts, partition_bytes }))
    }

    /// Kills a job unless it has ended, clears away what it had written, and returns how it ended.
    pub fn kill(&self, id: &JobId) -> Result<State> {
        let app = self.stop(id, "killed on request")?;
        self.settle_app(&app).map(|()| app.state())
    }

    /// Stops a job that its client will not publish.
    pub(super) fn give_up(&self, id: &JobId, conf: &Configuration, cause: &Error) -> Result<()> {
        self.stop(id, &Secrets::find(conf).scrub(&format!("{cause:#}"))).map(drop)
    }

    /// Kills the job unless it has ended, and returns when its tasks have stopped.
    fn stop(&self, id: &JobId, reason: &str) -> Result<App> {
        let before = self.app(id)?;
        if before.state().is_complete() {
            return Ok(before);
        }
        self.client.kill(&before, reason)?;
        let after = patiently(|| self.app(id).ok().filter(|app| app.state().is_complete()))
            .with_context(|| format!("YARN has been asked to kill {id}, but has yet to do so"))?;
        sleep(KILL_GRACE);
        if after.state() == State::Killed {
            // An application master that is killed has no time to remove Hadoop's own files.
            let staging =
                self.conf.get_or("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging")?;
            let files = Path::new(format!("{staging}/{}/.staging/{id}", after.user));
            self.fs.delete(&files, true).or_log("removing Hadoop's own files of the job");
        }
        Ok(after)
    }

    /// Changes a job's priority, as far as the cluster's highest allows.
    pub fn set_priority(&self, id: &JobId, priority: JobPriority) -> Result<()> {
        let app = self.app(id)?;
        ensure!(!app.state().is_complete(), "{id} has ended");
        self.client.set_priority(&app, priority)
    }

    fn app(&self, id: &JobId) -> Result<App> {
        self.client
            .app(id)?
            .with_context(|| format!("the ResourceManager does not know {}", OneLine(&id.to_string())))
    }
}
