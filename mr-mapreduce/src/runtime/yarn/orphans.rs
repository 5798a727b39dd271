//! Publishes or clears away the jobs that have ended without their clients.

use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use super::folder::Outline;
use super::rest::{App, is_numeric};
use super::{Yarn, tag};
use crate::base::error::OrLog;
use crate::base::{JobId, State};
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::task::{Host, JobContext};

/// A live client claims its job well within this time.
const CLAIM_GRACE: Duration = Duration::from_secs(3);

impl Yarn {
    /// Settles all of this user's jobs that have a folder.
    pub(super) fn settle_all(&self) -> Result<()> {
        for entry in self.fs.list(&self.home()?.join("jobs"))? {
            if let Some(id) = entry.path.name().to_string_lossy().parse().ok().filter(is_numeric) {
                let app = self.rest.apps(&format!("applicationTags={}", tag(&id)))?.pop();
                self.settle(&id, app.map(|app| app.state())).or_log("settling a job whose client has gone");
            }
        }
        Ok(())
    }

    pub(super) fn settle_app(&self, app: &App) -> Result<()> {
        app.our_id().map_or(Ok(()), |id| self.settle(&id, Some(app.state())))
    }

    /// The job's folder, if the job is this user's and its output is still to appear.
    pub(super) fn unpublished(&self, app: &App) -> Result<Option<Path>> {
        let Some(id) = app.our_id() else { return Ok(None) };
        let folder = self.folder(&id)?;
        Ok(match folder.read_outline()? {
            Some(Outline { output: Some(output), .. }) if self.fs.exists(&output)? => None,
            outline => outline.map(|_| folder.path),
        })
    }

    fn settle(&self, id: &JobId, state: Option<State>) -> Result<()> {
        let folder = self.folder(id)?;
        let has_failed = matches!(state, Some(State::Failed | State::Killed));
        // A job can be killed after its last task, and then its client may be publishing it.
        if !(has_failed || folder.is_ready()?) || folder.is_claimed()? {
            return Ok(());
        }
        let Some(outline) = folder.read_outline()? else {
            // A task that outlives its job makes the folder again.
            folder.remove();
            return Ok(());
        };
        // Only the job's own program has any other committer.
        let mut committer: Box<dyn OutputCommitter> = match self.standard_committer(id, outline)? {
            Some(standard) => Box::new(standard),
            None if has_failed => Box::new(()),
            None => return Ok(()),
        };
        sleep(CLAIM_GRACE);
        if has_failed {
            if folder.withdraw() {
                folder.abort(committer.as_mut());
            }
        } else if folder.claim()? {
            let published = folder.commit_tasks(committer.as_mut()).and_then(|_| committer.commit_job());
            folder.abort(committer.as_mut());
            published?;
        }
        Ok(())
    }

    fn standard_committer(&self, id: &JobId, outline: Outline) -> Result<Option<FileOutputCommitter>> {
        let Outline { output: Some(output), mark_success, .. } = outline else {
            return Ok(None);
        };
        let mut conf = Configuration::new();
        conf.set("mapreduce.fileoutputcommitter.marksuccessfuljobs", mark_success);
        let host = Host { fs: Some(Arc::new(self.fs.clone())), ..Host::new(self.resources) };
        let job = JobContext::new(id.clone(), &conf, host)?;
        output.parent().map(|parent| FileOutputCommitter::resume(&job, output, parent)).transpose()
    }
}
