//! A job's folder on the cluster's file system, through which its client and its tasks talk.
//!
//! ```text
//! job.tar, lines    the bundle, and the file whose lines stand for map tasks
//! outline.json      what it takes to publish the job without its client
//! failures/NAME     the note of each attempt that failed
//! receipts/NAME     Hadoop's output: the note of each attempt that it committed, and _SUCCESS
//! claimed/          receipts/, renamed: from then on the job is to be published
//! withdrawn         made by its client: unless it was claimed first, the job is never to be published
//! ```
//!
//! Tasks write the real output where the job's own committer says. Hadoop only decides which attempts count.

use std::io::{ErrorKind, Read};

use anyhow::{Context as _, Result};
use mr_io::fs::{FileSystem, FileSystems, Path, is_missing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bundle::write_file;
use crate::base::error::{OrLog, catch_panic};
use crate::base::{AttemptReport, new_job_id};
use crate::commit::OutputCommitter;
use crate::task::{MalformedLimit, Receipt};

#[derive(Clone)]
pub(super) struct JobFolder {
    pub(super) fs: FileSystems,
    pub(super) path: Path,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    /// The number of splits and reducers.
    pub(super) tasks: usize,
    /// The output folder, if the committer is the standard one and publishes by a rename, which any program can stand in for.
    pub(super) output: Option<Path>,
    pub(super) mark_success: bool,
    #[serde(default)]
    pub(super) malformed: MalformedLimit,
}

/// How an attempt ended.
#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) report: AttemptReport,
    /// Whether its failure is one that no retry can mend.
    pub(super) permanent: bool,
    /// One for each of its tasks, if it succeeded.
    pub(super) receipts: Vec<Receipt>,
}

impl JobFolder {
    pub(super) fn bundle(&self) -> Path {
        self.path.join("job.tar")
    }

    pub(super) fn lines(&self) -> Path {
        self.path.join("lines")
    }

    pub(super) fn outline(&self) -> Path {
        self.path.join("outline.json")
    }

    pub(super) fn failures(&self) -> Path {
        self.path.join("failures")
    }

    pub(super) fn receipts(&self) -> Path {
        self.path.join("receipts")
    }

    pub(super) fn claimed(&self) -> Path {
        self.path.join("claimed")
    }

    fn withdrawn(&self) -> Path {
        self.path.join("withdrawn")
    }

    /// It outlasts the folder, so that a client which was away can tell that its job was published.
    pub(super) fn manifest(&self) -> Path {
        self.path.join("../../manifests").join(self.path.name())
    }

    pub(super) fn write(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        write_file(&self.fs, path, &serde_json::to_vec(value)?)
    }

    /// Nobody sees the file before it is whole. If another process has written it, that one stays.
    pub(super) fn write_once(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        let partial = self.path.join(format!("partial-{}", new_job_id()));
        self.write(&partial, value)?;
        self.fs.mkdirs(&path.join(".."))?;
        match self.fs.rename(&partial, path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            renamed => Ok(renamed?),
        }
    }

    pub(super) fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        let mut json = Vec::new();
        self.fs.open(path)?.read_to_end(&mut json)?;
        serde_json::from_slice(&json).with_context(|| format!("cannot read {path}"))
    }

    /// It is the first file to be written, so without it the job has been cleared away.
    pub(super) fn read_outline(&self) -> Result<Option<Outline>> {
        match self.read(&self.outline()) {
            Err(error) if error.downcast_ref().is_some_and(is_missing) => Ok(None),
            outline => outline.map(Some),
        }
    }

    /// Whether every task has succeeded, and nobody has begun to publish.
    pub(super) fn is_ready(&self) -> Result<bool> {
        Ok(self.fs.exists(&self.receipts().join("_SUCCESS"))?)
    }

    pub(super) fn is_claimed(&self) -> Result<bool> {
        Ok(self.fs.exists(&self.claimed())?)
    }

    pub(super) fn is_withdrawn(&self) -> Result<bool> {
        Ok(self.fs.exists(&self.withdrawn())?)
    }

    /// Decides that the job is to be published, and returns whether that is so, by this process's doing or another's.
    pub(super) fn claim(&self) -> Result<bool> {
        match self.fs.rename(&self.receipts(), &self.claimed()) {
            Ok(()) => Ok(true),
            Err(_) if self.is_claimed()? => Ok(true),
            Err(error) if is_missing(&error) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Makes sure that nobody will claim the job, and returns whether nobody has. After an error neither is known.
    pub(super) fn withdraw(&self) -> Result<bool> {
        self.fs.mkdirs(&self.withdrawn())?;
        match self.fs.delete(&self.receipts(), true) {
            Err(error) if !is_missing(&error) => Err(error.into()),
            _ => Ok(!self.is_claimed()?),
        }
    }

    /// Removes what the job has staged, and this folder.
    pub(super) fn abort(&self, committer: &mut dyn OutputCommitter) {
        catch_panic(|| {
            committer.abort_job();
            Ok(())
        })
        .or_log("aborting the job");
        self.remove();
    }

    pub(super) fn remove(&self) {
        self.fs.delete(&self.path, true).or_log("removing the job's folder");
    }
}
