//! The commit in an object store. The store's [`Uploads`] publishes what the receipts name.
//!
//! A script's own files are whole objects in `NAME/_temporary/JOB/ATTEMPT/`, and are copied from there.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, ErrorKind};
use std::sync::{Arc, mpsc};

use anyhow::{Result, bail};
use mr_io::fs::{FileStatus, Path, TEMPORARY, Upload, Uploads, is_missing};

use super::{OutputCommitter, made_meanwhile, written_twice};
use crate::base::TaskAttemptId;
use crate::base::error::OrLog;
use crate::task::receipt::{StagedFile, tree};
use crate::task::{JobContext, Receipt};

pub(super) struct Uploading {
    job: JobContext,
    store: Arc<dyn Uploads>,
    output: Path,
    staging: Path,
    mark_success: bool,
    uploads: Vec<Upload>,
    /// By the folder of each attempt that succeeded, the objects that it found there.
    side_files: BTreeMap<Path, Vec<StagedFile>>,
}

impl Uploading {
    pub(super) fn new(job: &JobContext, store: Arc<dyn Uploads>, output: &Path, mark_success: bool) -> Self {
        let staging = output.join(TEMPORARY).join(job.job_id().to_string());
        let (job, output) = (job.clone(), output.clone());
        Self { job, store, output, staging, mark_success, uploads: Vec::new(), side_files: BTreeMap::new() }
    }

    fn upload_side_files(&mut self) -> Result<()> {
        let stored = tree(self.job.fs(), &self.staging)?;
        for (folder, expected) in &self.side_files {
            let objects: Vec<_> =
                stored.iter().filter(|entry| !entry.is_dir && entry.path.starts_with(folder)).collect();
            let found: Vec<_> = objects.iter().map(|object| StagedFile::of(folder, object)).collect();
            expected
                .iter()
                .try_for_each(|file| file.check(found.iter().find(|found| found.name == file.name)))?;
            for (object, file) in objects.into_iter().zip(found) {
                let upload = self.copy(object, &self.output.join(file.name.path()))?;
                self.uploads.push(upload);
            }
        }
        Ok(())
    }

    fn copy(&self, object: &FileStatus, to: &Path) -> Result<Upload> {
        let (sender, finished) = mpsc::channel();
        let mut copy =
            self.store.upload(to, Box::new(move |upload| sender.send(upload).or_log("noting an upload")))?;
        io::copy(&mut self.job.fs().open_version(&object.path, &object.version())?, &mut copy)?;
        copy.finish()?;
        Ok(finished.try_recv()?)
    }
}

impl OutputCommitter for Uploading {
    fn setup_job(&mut self) -> Result<()> {
        Ok(self.store.begin(&self.output, &self.job.job_id().to_string())?)
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        Some(self.staging.join(attempt.to_string()))
    }

    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        self.uploads.extend_from_slice(&receipt.uploads);
        self.side_files.insert(self.staging.join(receipt.attempt.to_string()), receipt.files.clone());
        Ok(())
    }

    fn commit_task(&mut self, _: &TaskAttemptId) -> Result<()> {
        bail!(
            "files in an object store are known only by their receipts: the job's committer must pass on `accept`"
        )
    }

    fn commit_job(&mut self) -> Result<()> {
        self.upload_side_files()?;
        let mut names = HashSet::new();
        if let Some(second) = self.uploads.iter().find(|upload| !names.insert(&upload.path)) {
            return Err(written_twice(&second.path));
        }
        match self.store.publish(
            &self.output,
            &self.job.job_id().to_string(),
            &self.uploads,
            self.mark_success,
        ) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(made_meanwhile(&self.output)),
            published => published.map(|()| self.uploads.clear()).map_err(Into::into),
        }
    }

    fn abort_job(&mut self) {
        self.store.discard(&std::mem::take(&mut self.uploads)).or_log("aborting uploads");
        self.store.abandon(&self.output, &self.job.job_id().to_string()).or_log("aborting uploads");
        match self.job.fs().delete(&self.staging, true) {
            Err(error) if is_missing(&error) => {}
            removed => removed.or_log("removing side files"),
        }
    }
}
