//! The commit where a folder can be renamed in one step.
//!
//! ```text
//! .NAME.staging-JOB/ATTEMPT/   what an attempt writes
//! .NAME.staging-JOB/output/    what successful attempts wrote; renamed to NAME with _SUCCESS in it
//! ```

use std::collections::HashMap;
use std::io::ErrorKind;

use anyhow::{Result, ensure};
use mr_io::fs::{Path, is_missing};

use super::{OutputCommitter, STAGING, made_meanwhile, sibling_prefix, written_twice};
use crate::base::TaskAttemptId;
use crate::base::error::OrLog;
use crate::task::receipt::{StagedFile, is_folder, tree};
use crate::task::{JobContext, OwnedFolder, Receipt};

pub(super) struct Renaming {
    job: JobContext,
    output: Path,
    parent: Path,
    staging: Path,
    mark_success: bool,
    /// All that must be published, by name.
    expected: HashMap<Path, StagedFile>,
    /// On a local path, the lock that shows other runs that the staging folder is in use.
    owned: Option<OwnedFolder>,
}

impl Renaming {
    pub(super) fn new(job: &JobContext, output: &Path, parent: Path, mark_success: bool) -> Self {
        let staging = parent.join(format!("{}{}", sibling_prefix(output, STAGING), job.job_id()));
        let (job, output) = (job.clone(), output.clone());
        Self { job, output, parent, staging, mark_success, expected: HashMap::new(), owned: None }
    }

    fn committed(&self) -> Path {
        self.staging.join("output")
    }

    /// Only the setup makes that folder, whereas a task makes its own again without noticing.
    fn check_staging(&self) -> Result<()> {
        let is_intact = self.job.fs().exists(&self.committed())?;
        ensure!(is_intact, "the staging folder {} was removed while the job ran", self.staging);
        Ok(())
    }

    fn check_files(&self, folder: &Path) -> Result<()> {
        let files = tree(self.job.fs(), folder)?.into_iter().filter(|entry| !is_folder(entry));
        let found: HashMap<_, _> =
            files.map(|file| StagedFile::of(folder, &file)).map(|file| (file.name.clone(), file)).collect();
        Ok(self.expected.values().try_for_each(|file| file.check(found.get(&file.name)))?)
    }

    /// Moves what is in the attempt's folder, and returns the files. Other tasks may have folders of the same names.
    fn gather(&self, receipt: &Receipt) -> Result<HashMap<Path, StagedFile>> {
        let (fs, from, to) =
            (self.job.fs(), self.staging.join(receipt.attempt.to_string()), self.committed());
        let (entries, mut moved, mut folders) = (tree(fs, &from)?, HashMap::new(), Vec::new());
        if !entries.is_empty() || !receipt.files.is_empty() {
            self.check_staging()?;
        }
        for entry in entries {
            let file = StagedFile::of(&from, &entry);
            let target = to.join(file.name.path());
            if is_folder(&entry) {
                fs.mkdirs(&target)?;
                folders.push(target);
                continue;
            }
            match fs.rename(&entry.path, &target) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    return Err(written_twice(&file.name));
                }
                renamed => renamed?,
            }
            moved.insert(file.name.clone(), file);
        }
        folders.iter().try_for_each(|folder| fs.sync_dir(folder))?;
        Ok(moved)
    }

    fn remove_staging(&mut self) {
        if self.owned.take().is_none() {
            self.remove(&self.staging);
        }
    }

    fn remove(&self, folder: &Path) {
        match self.job.fs().delete(folder, true) {
            Err(error) if is_missing(&error) => {}
            removed => removed.or_log("removing staged files"),
        }
    }
}

impl OutputCommitter for Renaming {
    fn setup_job(&mut self) -> Result<()> {
        let (prefix, job) = (sibling_prefix(&self.output, STAGING), self.job.job_id().to_string());
        self.owned = self
            .parent
            .to_local()
            .map(|parent| OwnedFolder::claim(parent, prefix.as_ref(), &job))
            .transpose()?;
        Ok(self.job.fs().mkdirs(&self.committed())?)
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        Some(self.staging.join(attempt.to_string()))
    }

    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        let (mut moved, committed) = (self.gather(receipt)?, self.committed());
        for file in &receipt.files {
            // A process that was committing this job before may have moved it already.
            let found = match moved.remove(&file.name) {
                Some(found) => Some(found),
                None => match self.job.fs().status(&committed.join(file.name.path())) {
                    Err(error) if is_missing(&error) => None,
                    status => Some(StagedFile::of(&committed, &status?)),
                },
            };
            file.check(found.as_ref())?;
            if self.expected.insert(file.name.clone(), file.clone()).is_some() {
                return Err(written_twice(&file.name));
            }
        }
        // These have no receipt: a committer that wraps this one has added them, or has kept the receipt.
        for file in moved.values().filter(|file| file.len.is_some()) {
            self.job.fs().sync_dir(&committed.join(file.name.path()))?;
        }
        self.expected.extend(moved);
        Ok(())
    }

    fn commit_task(&mut self, attempt: &TaskAttemptId) -> Result<()> {
        self.accept(&Receipt::empty(attempt.clone()))
    }

    fn abort_task(&mut self, attempt: &TaskAttemptId) {
        self.remove(&self.staging.join(attempt.to_string()));
    }

    fn commit_job(&mut self) -> Result<()> {
        self.check_staging()?;
        let (fs, committed) = (self.job.fs(), self.committed());
        let success = committed.join("_SUCCESS");
        if self.mark_success {
            if !fs.exists(&success)? {
                fs.create(&success)?.finish()?;
            }
            let mark = StagedFile { name: Path::new("_SUCCESS"), len: Some(0) };
            self.expected.entry(mark.name.clone()).or_insert(mark);
        }
        fs.sync_dir(&committed)?;
        self.check_files(&committed)?;
        match fs.rename(&committed, &self.output) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                return Err(made_meanwhile(&self.output));
            }
            renamed => renamed?,
        }
        // A job that reports failure must not have published. If it cannot take back whole output, it has succeeded.
        let whole = self.check_files(&self.output);
        let synced = fs.sync_dir(&self.parent);
        if (whole.is_err() || synced.is_err()) && fs.rename(&self.output, &committed).is_ok() {
            synced?;
        }
        whole?;
        self.remove_staging();
        Ok(())
    }

    fn abort_job(&mut self) {
        self.remove_staging();
    }
}
