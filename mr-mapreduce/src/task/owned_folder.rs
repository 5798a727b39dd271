//! Local folders that a live process owns, and that the next one clears away if it dies.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::base::JobId;
use crate::base::error::OrLog;

/// A private folder, locked for as long as this value lives and removed with it.
pub(crate) struct OwnedFolder {
    path: PathBuf,
    _lock: File,
}

impl OwnedFolder {
    /// Creates `parent/<prefix><job>`, after removing this user's unlocked folders of other jobs.
    pub(crate) fn claim(parent: &Path, prefix: &OsStr, job: &str) -> Result<Self> {
        let mut name = prefix.to_owned();
        name.push(job);
        let path = parent.join(name);
        let claimed = fs::create_dir_all(parent).and_then(|()| {
            remove_abandoned(parent, prefix);
            create_locked(&path)
        });
        let lock = claimed.with_context(|| format!("cannot create a folder in {}", parent.display()))?;
        Ok(Self { path, _lock: lock })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for OwnedFolder {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.path).or_log("removing the job's folder");
    }
}

fn create_locked(path: &Path) -> io::Result<File> {
    // Until it is locked the folder looks abandoned, so another process may remove it.
    loop {
        DirBuilder::new().mode(0o700).create(path)?;
        let folder = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        // Where folders cannot be locked, as on NFS, nobody can take this one for abandoned either.
        if folder.lock().is_err() || fs::exists(path)? {
            return Ok(folder);
        }
    }
}

fn remove_abandoned(parent: &Path, prefix: &OsStr) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let job = name.as_encoded_bytes().strip_prefix(prefix.as_encoded_bytes());
        if job.and_then(|job| str::from_utf8(job).ok()?.parse::<JobId>().ok()).is_some()
            && entry.metadata().is_ok_and(|status| status.is_dir() && status.uid() == user)
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            fs::remove_dir_all(entry.path()).or_log("removing a dead job's folder");
        }
    }
}
