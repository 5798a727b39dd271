//! Publishes or clears away the jobs that have ended without their clients.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use mr_io::fs::{FileSystem, Path};

use super::app::is_numeric;
use super::folder::Outline;
use super::messages::App;
use super::{Yarn, tag};
use crate::base::error::OrLog;
use crate::base::{JobId, State};

/// How long a client may stay away, as on a sleeping laptop, and still learn that its job was published.
const MANIFEST_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// A live client claims its job well within this time.
const CLAIM_GRACE: Duration = Duration::from_secs(3);

impl Yarn {
    /// Settles all of this user's jobs that have a folder.
    pub(super) fn settle_all(&self) -> Result<()> {
        for entry in self.fs.list(&self.home()?.join("jobs"))? {
            if let Some(id) = entry.path.name().to_string_lossy().parse().ok().filter(is_numeric) {
                let app = self.client.apps(Some(tag(&id)))?.pop();
                self.settle(&id, app.map(|app| app.state())).or_log("settling a job whose client has gone");
            }
        }
        for manifest in self.fs.list(&self.home()?.join("manifests"))? {
            if manifest.modified.elapsed().is_ok_and(|age| age > MANIFEST_LIFE) {
                self.fs.delete(&manifest.path, false).or_log("removing an old manifest");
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
            Some(Outline { output: Some(output), .. }) if folder.is_published(&output)? => None,
            outline => outline.map(|_| folder.path),
        })
    }

    fn settle(&self, id: &JobId, state: Option<State>) -> Result<()> {
        let folder = self.folder(id)?;
        let has_ended = match state {
            Some(state) => state.is_complete(),
            // It has yet to be submitted, unless its client has given up one that YARN forgot.
            None => folder.is_withdrawn()?,
        };
        if !(has_ended || folder.is_ready()? || folder.is_claimed()?) {
            return Ok(());
        }
        let Some(outline) = folder.read_outline()? else {
            // A task that outlives its job makes the folder again.
            if self.fs.exists(&folder.path)? {
                folder.remove();
            }
            return Ok(());
        };
        let committer = self.standard_committer(id, &outline)?;
        let was_stopped = matches!(state, Some(State::Failed | State::Killed));
        if committer.is_some() || was_stopped {
            sleep(CLAIM_GRACE);
        }
        let has_failed = was_stopped || folder.is_withdrawn()?;
        // A job can be killed after its last task, and then it may have been claimed.
        if has_failed && folder.withdraw()? {
            match committer {
                Some(mut committer) => folder.abort(&mut committer),
                None => folder.remove(),
            }
        } else if let Some(mut committer) = committer
            && folder.claim()?
        {
            let published = folder.notes(&outline).and_then(|notes| folder.publish(&notes, &mut committer));
            let Err(error) = published else {
                folder.abort(&mut committer);
                return Ok(());
            };
            let is_displaced = folder.is_displaced(&committer.target().0)?;
            if !folder.is_claimed()? {
                // Its client has settled it meanwhile.
                return Ok(());
            } else if is_displaced {
                folder.abort(&mut committer);
                return Err(error);
            }
            // Any other failure may pass, so what the job wrote is kept for the next command.
            return Err(error.context(format!("it is tried again until {} is deleted", folder.path)));
        }
        Ok(())
    }
}
