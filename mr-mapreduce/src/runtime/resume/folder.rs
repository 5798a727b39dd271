//! The hidden folder of kept work, which one run at a time may use.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail, ensure};
use mr_io::fs::Path;

use super::identity::Identity;
use super::{digest, hex, read_sealed, say, write_sealed};
use crate::base::error::OrLog;
use crate::base::settings::RESUME;
use crate::commit::output_path;
use crate::task::JobContext;

const IDENTITY: &str = "identity";

/// Unlike a staging folder, it stays when it is dropped.
pub(crate) struct KeptFolder {
    path: Path,
    local: PathBuf,
    lock: File,
}

impl KeptFolder {
    /// Opens the folder `.OUTPUT.KIND-HASH` if the job is to resume, and empties it unless this is the same
    /// program with the same settings and side files.
    pub(crate) fn open(job: &JobContext, kind: &str) -> Result<Option<Self>> {
        let Some(local) = place(job, kind)? else { return Ok(None) };
        let lock = lock(&local).with_context(|| format!("cannot keep work in {}", local.display()))?;
        let folder = Self { path: local.as_path().into(), local, lock };
        let (identity, file) = (Identity::of(job)?, folder.path.join(IDENTITY));
        let entries = fs::read_dir(&folder.local)?.collect::<Result<Vec<_>, _>>()?;
        if !entries.is_empty() {
            match read_sealed(job.fs(), &file).map(|earlier| identity.changes_since(&earlier)) {
                Ok(changes) if changes.is_empty() => return Ok(Some(folder)),
                Ok(changes) => {
                    say(format_args!("starting over, because of a change to {}", changes.join(", ")))
                }
                Err(error) => say(format_args!("starting over: {error:#}")),
            }
        }
        // The identity goes first, so that a kill now leaves nothing that passes for the old one's.
        let others = entries.iter().map(|entry| Path::from(entry.path())).filter(|path| *path != file);
        for path in job.fs().exists(&file)?.then(|| file.clone()).into_iter().chain(others) {
            job.fs().delete(&path, true)?;
        }
        write_sealed(job.fs(), &file, &identity)?;
        Ok(Some(folder))
    }

    /// Whether the job is to resume and an earlier run has left a folder.
    pub(crate) fn exists(job: &JobContext, kind: &str) -> Result<bool> {
        Ok(place(job, kind)?.is_some_and(|folder| folder.exists()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn local(&self) -> &std::path::Path {
        &self.local
    }

    pub(crate) fn remove(&self) {
        fs::remove_dir_all(&self.local).or_log("removing the kept work");
    }
}

impl Drop for KeptFolder {
    /// A child that another thread has just forked would hold the lock a moment longer.
    fn drop(&mut self) {
        self.lock.unlock().or_log("unlocking the folder of kept work");
    }
}

fn place(job: &JobContext, kind: &str) -> Result<Option<PathBuf>> {
    let conf = job.conf();
    if !job.settings().resumes {
        return Ok(None);
    }
    let output = job.fs().qualify(&output_path(conf).context("mr.resume keeps work beside the output")?)?;
    let parent = output.to_local().and_then(std::path::Path::parent);
    let Some(parent) = parent.filter(|_| !crate::runtime::is_on_yarn(conf)) else {
        bail!(conf.invalid(RESUME, "false, unless the job runs on this machine and writes to a local disk"))
    };
    // The name is cut short, to be legal wherever the output's is, so a hash tells long ones apart.
    let name = output.name();
    let hash = hex(digest(name.as_encoded_bytes()));
    Ok(Some(parent.join(format!(".{:.48}.{kind}-{hash:.8}", name.to_string_lossy()))))
}

fn lock(folder: &std::path::Path) -> Result<File> {
    folder.parent().map(fs::create_dir_all).transpose()?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Its name is no secret, and what it holds becomes the job's output.
    let status = fs::symlink_metadata(folder)?;
    ensure!(
        status.is_dir() && status.uid() == rustix::process::geteuid().as_raw(),
        "it is not a folder of yours"
    );
    let file = File::open(folder)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!("another run is using it"),
        locked => locked.or_log("locking the folder of kept work"),
    }
    Ok(file)
}
