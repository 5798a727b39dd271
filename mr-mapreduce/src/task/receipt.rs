//! What a task that has succeeded hands to the committer.

use std::io::{self, ErrorKind};

use anyhow::Result;
use mr_io::fs::{FileStatus, FileSystem, Path, Upload};
use serde::{Deserialize, Serialize};

use super::files::{State, name_in};
use super::{JobContext, Live};
use crate::base::TaskAttemptId;

/// The files that an attempt finished. Nothing is published unless they are all there, and whole.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The attempt that succeeded.
    pub attempt: TaskAttemptId,
    /// The files in its folder, all synced, whether the task or a script of its own made them.
    pub files: Vec<StagedFile>,
    /// In an object store, the files that it sent straight to their final names.
    pub uploads: Vec<Upload>,
}

/// A file that waits in an attempt's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StagedFile {
    /// Its path from that folder, and later from the output folder.
    pub name: Path,
    /// Its length in bytes. A symbolic link has none.
    pub len: Option<u64>,
}

impl Receipt {
    /// The receipt of an attempt that wrote nothing.
    pub(crate) fn empty(attempt: TaskAttemptId) -> Self {
        Self { attempt, files: Vec::new(), uploads: Vec::new() }
    }

    /// Compares what the attempt wrote with what its folder holds, and syncs what others put there.
    pub(crate) fn of(
        attempt: TaskAttemptId,
        output_dir: Option<&Path>,
        job: &JobContext,
        live: &Live,
    ) -> Result<Self> {
        let (mut receipt, fs) = (Self::empty(attempt), job.fs());
        let Some(folder) = output_dir else { return Ok(receipt) };
        let mut written = live.written.within(folder);
        let needs_looking = written.values().any(|state| !matches!(state, State::Uploaded(_)));
        if needs_looking || live.written.is_disclosed() {
            for status in tree(fs, folder)?.iter().filter(|status| !is_folder(status)) {
                let found = StagedFile::of(folder, status);
                match written.remove(&status.path) {
                    Some(State::Synced(len)) => {
                        StagedFile { len: Some(len), ..found.clone() }.check(Some(&found))?
                    }
                    Some(State::Uploaded(_)) => {
                        anyhow::bail!("the task wrote two files called {}", found.name)
                    }
                    _ if status.is_symlink => {}
                    _ => fs.sync_dir(&status.path)?,
                }
                receipt.files.push(found);
                live.beat();
            }
        }
        for (path, state) in written {
            let name = name_in(folder, &path);
            match state {
                State::Uploaded(upload) => receipt.uploads.push(upload),
                State::Synced(len) => StagedFile { name, len: Some(len) }.check(None)?,
                State::Open => anyhow::bail!("the output file {name} was never finished, and is not stored"),
            }
        }
        Ok(receipt)
    }
}

impl StagedFile {
    pub(crate) fn of(folder: &Path, file: &FileStatus) -> Self {
        Self { name: name_in(folder, &file.path), len: (!file.is_symlink).then_some(file.len) }
    }

    /// Fails unless what was `found` under this name is whole.
    pub(crate) fn check(&self, found: Option<&Self>) -> io::Result<()> {
        let bytes = |file: &Self| file.len.unwrap_or_default();
        let fault = match found {
            Some(found) if found.len == self.len => return Ok(()),
            Some(found) => format!("has {} bytes, but {} were written", bytes(found), bytes(self)),
            None => "is gone".into(),
        };
        let cause = "something else has changed the job's staging folder, or the disk loses data";
        Err(io::Error::other(format!("the output file {} {fault}: {cause}", self.name)))
    }
}

pub(crate) fn is_folder(status: &FileStatus) -> bool {
    status.is_dir && !status.is_symlink
}

/// All that is in `folder`, which need not exist, with each folder before what it holds.
pub(crate) fn tree(fs: &dyn FileSystem, folder: &Path) -> io::Result<Vec<FileStatus>> {
    let mut entries = match fs.list(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listed => listed?,
    };
    let mut next = 0;
    while let Some(entry) = entries.get(next) {
        if is_folder(entry) {
            entries.extend(fs.list(&entry.path)?);
        }
        next += 1;
    }
    Ok(entries)
}
