//! A job's folder on the cluster's file system, through which its client and its tasks talk.
//!
//! ```text
//! job.tar, lines    the bundle, and the file whose lines stand for map tasks
//! outline.json      what it takes to publish the job without its client
//! failures/NAME     the note of each attempt that failed
//! receipts/NAME     Hadoop's output: the note of each attempt that it committed, and _SUCCESS
//! claimed/          receipts/, renamed by the one process that publishes the job
//! ```
//!
//! Tasks write the real output where the job's own committer says. Hadoop only decides which attempts count.

use std::io::Read;

use anyhow::{Context as _, Result, ensure};
use mr_io::fs::{FileSystem, FileSystems, Path, is_missing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::bundle::write_file;
use crate::base::error::{OrLog, catch_panic};
use crate::base::{AttemptReport, TaskAttemptId, TaskId};
use crate::commit::OutputCommitter;

#[derive(Clone)]
pub(super) struct JobFolder {
    pub(super) fs: FileSystems,
    pub(super) path: Path,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Outline {
    /// The number of splits and reducers.
    pub(super) tasks: usize,
    /// The output folder, if the committer is the standard one, which any program can stand in for.
    pub(super) output: Option<Path>,
    pub(super) mark_success: bool,
}

/// How an attempt ended.
#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) report: AttemptReport,
    /// Whether its failure is one that no retry can mend.
    pub(super) permanent: bool,
    /// For each of its tasks, whether that made its output folder.
    pub(super) wrote: Vec<bool>,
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

    fn claimed(&self) -> Path {
        self.path.join("claimed")
    }

    pub(super) fn write(&self, path: &Path, value: &impl Serialize) -> Result<()> {
        write_file(&self.fs, path, &serde_json::to_vec(value)?)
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

    /// Takes the right to publish the job, unless another process has.
    pub(super) fn claim(&self) -> Result<bool> {
        match self.fs.rename(&self.receipts(), &self.claimed()) {
            Err(error) if is_missing(&error) || !self.fs.exists(&self.receipts())? => Ok(false),
            renamed => Ok(renamed.map(|()| true)?),
        }
    }

    /// Makes sure that nobody will begin to publish the job, and returns whether nobody has.
    ///
    /// Clearing away a job under its publisher could leave that an empty folder to publish.
    pub(super) fn withdraw(&self) -> bool {
        let _may_not_exist = self.fs.delete(&self.receipts(), true);
        !self.is_claimed().unwrap_or(false)
    }

    /// Commits the attempts that Hadoop chose, and returns their reports. The folder must have been claimed.
    pub(super) fn commit_tasks(&self, committer: &mut dyn OutputCommitter) -> Result<Vec<AttemptReport>> {
        let mut files = self.fs.list(&self.claimed())?;
        files.retain(|file| file.path.name().as_encoded_bytes().starts_with(b"task_"));
        let notes = files.iter().map(|file| self.read(&file.path)).collect::<Result<Vec<Note>>>()?;
        let ran: usize = notes.iter().map(|note| note.wrote.len()).sum();
        let planned = self.read::<Outline>(&self.outline())?.tasks;
        ensure!(
            planned == ran,
            "{ran} of the job's {planned} tasks ran: did an input file change meanwhile?"
        );
        for Note { report, wrote, .. } in &notes {
            let first = report.id.task();
            for (index, &wrote) in (first.index()..).zip(wrote) {
                let task = TaskId::new(first.job().clone(), first.task_type(), index);
                let attempt = |number| TaskAttemptId::new(task.clone(), number);
                // Each new application master starts its numbers at the next thousand.
                let last = report.id.attempt();
                (last - last % 1000..last).for_each(|earlier| committer.abort_task(&attempt(earlier)));
                if wrote && let Some(folder) = committer.attempt_dir(&attempt(last)) {
                    let advice = "the output must be on a file system that the nodes share with this machine";
                    ensure!(
                        self.fs.exists(&folder)?,
                        "{task} wrote files, but {folder} is missing: {advice}"
                    );
                }
                committer.commit_task(&attempt(last))?;
            }
        }
        Ok(notes.into_iter().map(|note| note.report).collect())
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
