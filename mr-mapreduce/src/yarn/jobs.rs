//! Jobs by Hadoop's id, whoever submitted them, and what becomes of those whose client has died.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};
use serde_json::json;

use super::driver::{abort, patiently};
use super::folder::{JobFolder, Outline};
use super::rest::App;
use super::{TAG_PREFIX, Yarn, tag};
use crate::engine::memory::Budget;
use crate::output::FileOutputCommitter;
use crate::settings::Settings;
use crate::task::{JobParts, Scratch};
use crate::{JobContext, JobId, JobPriority, JobReport, JobStatus, LocalCache, OutputCommitter, State};

/// A live client claims its job well within this time.
const CLAIM_GRACE: Duration = Duration::from_secs(3);
/// Containers learn that their job was killed with their node's next heartbeat, and write until then.
const KILL_GRACE: Duration = Duration::from_secs(2);

impl Yarn {
    /// The jobs that the ResourceManager remembers, oldest first. Only running ones have task counts.
    pub fn jobs(&self) -> Result<Vec<JobStatus>> {
        let mut apps = self.rest.apps("")?;
        apps.sort_by_key(|app| app.job_id().ok());
        let status = |app: &App| {
            let mut status = app.status()?;
            if status.state == State::Running {
                self.rest.update(app, &mut status);
            }
            Ok(status)
        };
        apps.iter().map(status).collect()
    }

    /// Reports on a job, after publishing it if it is ours and succeeded without its client.
    pub fn job(&self, id: &JobId) -> Result<Option<JobReport>> {
        let Some(app) = self.rest.app(id)? else { return Ok(None) };
        self.settle_app(&app).with_context(|| format!("cannot publish the output of {id}"))?;
        let mut status = app.status()?;
        let counters = match status.state {
            State::Succeeded => patiently(|| self.rest.counters(&app)),
            _ => self.rest.counters(&app),
        };
        self.rest.update(&app, &mut status);
        let (attempts, partition_bytes) = Default::default();
        Ok(Some(JobReport { status, counters: counters.unwrap_or_default(), attempts, partition_bytes }))
    }

    /// Kills a job unless it has ended, clears away what it had written, and returns how it ended.
    pub fn kill(&self, id: &JobId) -> Result<State> {
        let app = self.stop(id, "killed on request")?;
        self.settle_app(&app).map(|()| app.state())
    }

    /// Kills the job unless it has ended, and returns when its tasks have stopped.
    pub(super) fn stop(&self, id: &JobId, reason: &str) -> Result<App> {
        let app = || self.rest.app(id)?.with_context(|| format!("the ResourceManager does not know {id}"));
        let before = app()?;
        if before.state().is_complete() {
            return Ok(before);
        }
        self.rest.put(id, &self.user()?, "state", &json!({ "state": "KILLED", "diagnostics": reason }))?;
        sleep(KILL_GRACE);
        let after = app()?;
        if after.state() == State::Killed {
            // An application master that is killed has no time to remove Hadoop's own files.
            let staging =
                self.conf.get_or("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging")?;
            let _may_be_gone =
                self.fs.delete(&Path::new(format!("{staging}/{}/.staging/{id}", after.user)), true);
        }
        Ok(after)
    }

    /// The numbers are those that Hadoop's client gives the priorities.
    pub(super) fn set_priority(&self, id: &JobId, priority: JobPriority) -> Result<()> {
        self.rest.put(id, &self.user()?, "priority", &json!({ "priority": priority as u8 + 1 }))
    }

    /// Publishes or clears away this user's jobs that have ended without their clients.
    pub(super) fn settle_all(&self) -> Result<()> {
        for entry in self.fs.list(&self.home()?.join("jobs"))? {
            if let Ok(id) = entry.path.name().to_string_lossy().parse() {
                let app = self.rest.apps(&format!("applicationTags={}", tag(&id)))?.pop();
                let _not_this_jobs_failure = self.settle(&id, app.map(|app| app.state()));
            }
        }
        Ok(())
    }

    fn settle_app(&self, app: &App) -> Result<()> {
        let ours = app.application_tags.split(',').find_map(|tag| tag.strip_prefix(TAG_PREFIX)?.parse().ok());
        ours.map_or(Ok(()), |id| self.settle(&id, Some(app.state())))
    }

    fn settle(&self, id: &JobId, state: Option<State>) -> Result<()> {
        let folder = self.folder(id)?;
        let has_failed = matches!(state, Some(State::Failed | State::Killed));
        if !(has_failed && self.fs.exists(&folder.path)? || folder.is_ready()?) {
            return Ok(());
        }
        sleep(CLAIM_GRACE);
        if !self.fs.exists(&folder.outline())? {
            return Ok(());
        }
        // Only the job's own program has any other committer.
        match self.standard_committer(id, &folder)? {
            Some(mut committer) if !has_failed && folder.claim()? => {
                let published = folder.commit_tasks(&mut committer).and_then(|_| committer.commit_job());
                abort(&mut committer, &folder);
                return published;
            }
            // A job can be killed after its last task, and then its client may be publishing it.
            _ if !has_failed || folder.is_claimed()? => {}
            Some(mut committer) => abort(&mut committer, &folder),
            None => folder.remove(),
        }
        Ok(())
    }

    fn standard_committer(&self, id: &JobId, folder: &JobFolder) -> Result<Option<FileOutputCommitter>> {
        let Outline { output: Some(output), mark_success, .. } = folder.read(&folder.outline())? else {
            return Ok(None);
        };
        let mut conf = Configuration::new();
        conf.set("mapreduce.fileoutputcommitter.marksuccessfuljobs", mark_success);
        let job = JobContext::new(JobParts {
            id: id.clone(),
            settings: Settings::read(&conf, self.resources)?,
            fs: Arc::new(self.fs.clone()),
            scratch: Scratch::plan(&conf, id)?,
            cache: LocalCache::default(),
            held_runs: Budget::new(0),
            conf,
        });
        output.parent().map(|parent| FileOutputCommitter::resume(&job, output, parent)).transpose()
    }
}
