//! Commits a job that has been claimed, in its client or in any other process of its user.
//!
//! With the standard committer every step can be repeated, so whoever comes next finishes what a dead process
//! began. Just before the final rename, the staged files' names, lengths and times go into the job's manifest.
//! An output folder is this job's if it matches that.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path, Version, is_missing};

use super::Yarn;
use super::folder::{JobFolder, Note, Outline};
use crate::base::{Counters, JobId, TaskAttemptId};
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::task::{Host, JobContext};

type Manifest = BTreeMap<String, Version>;

impl Yarn {
    /// A committer that takes over what the job has staged. Only the job's own program has any other kind.
    pub(super) fn standard_committer(
        &self,
        id: &JobId,
        outline: &Outline,
    ) -> Result<Option<FileOutputCommitter>> {
        let Some(output) = &outline.output else { return Ok(None) };
        let mut conf = Configuration::new();
        conf.set("mapreduce.fileoutputcommitter.marksuccessfuljobs", outline.mark_success);
        let host = Host { fs: Some(Arc::new(self.fs.clone())), ..Host::new(self.resources) };
        let job = JobContext::new(id.clone(), &conf, host)?;
        output.parent().map(|parent| FileOutputCommitter::resume(&job, output.clone(), parent)).transpose()
    }
}

impl JobFolder {
    /// The notes of the attempts that Hadoop chose. The folder must have been claimed.
    pub(super) fn notes(&self, outline: &Outline) -> Result<Vec<Note>> {
        let mut files = self.fs.list(&self.claimed())?;
        files.retain(|file| file.path.name().as_encoded_bytes().starts_with(b"task_"));
        let notes = files.iter().map(|file| self.read(&file.path)).collect::<Result<Vec<Note>>>()?;
        let (ran, planned) = (notes.iter().map(|note| note.receipts.len()).sum::<usize>(), outline.tasks);
        ensure!(
            planned == ran,
            "{ran} of the job's {planned} tasks ran: did an input file change meanwhile?"
        );
        let mut counters = Counters::default();
        notes.iter().for_each(|note| counters.merge(&note.report.counters));
        outline.malformed.check(&counters)?;
        Ok(notes)
    }

    pub(super) fn commit_tasks(&self, notes: &[Note], committer: &mut dyn OutputCommitter) -> Result<()> {
        for receipt in notes.iter().flat_map(|note| &note.receipts) {
            let (task, last) = (receipt.attempt.task(), receipt.attempt.attempt());
            // Each new application master starts its numbers at the next thousand.
            for earlier in last - last % 1000..last {
                committer.abort_task(&TaskAttemptId::new(task.clone(), earlier));
            }
            let is_local = committer.attempt_dir(&receipt.attempt).is_some_and(|it| it.to_local().is_some());
            committer.accept(receipt).map_err(|error| match is_local {
                true => error.context(format!("cannot commit {task}; do the nodes share its output's disk?")),
                false => error,
            })?;
        }
        Ok(())
    }

    /// Succeeds if the job's output is in place afterwards, whoever put it there.
    pub(super) fn publish(&self, notes: &[Note], committer: &mut FileOutputCommitter) -> Result<()> {
        let output = committer.target().0;
        if self.is_published(&output)? {
            return Ok(());
        }
        let published = self.commit_tasks(notes, committer).and_then(|()| {
            if let Some(attempt) = notes.first().and_then(|note| committer.attempt_dir(&note.report.id)) {
                self.write_once(&self.manifest(), &self.describe(&attempt.join("../output"))?)?;
            }
            committer.commit_job()
        });
        published.or_else(|error| if self.is_published(&output)? { Ok(()) } else { Err(error) })
    }

    /// Whether `output` holds this job's files, and not those of another that took the name.
    pub(super) fn is_published(&self, output: &Path) -> Result<bool> {
        let both =
            self.describe(output).and_then(|found| Ok((found, self.read::<Manifest>(&self.manifest())?)));
        match both {
            Err(error) if error.downcast_ref().is_some_and(is_missing) => Ok(false),
            both => both.map(|(found, staged)| found == staged),
        }
    }

    /// Whether something else has the output's name, so that the job can never be published.
    pub(super) fn is_displaced(&self, output: &Path) -> Result<bool> {
        Ok(self.fs.exists(output)? && !self.is_published(output)?)
    }

    fn describe(&self, folder: &Path) -> Result<Manifest> {
        let entries = self.fs.list(folder)?.into_iter().filter(|entry| entry.path.name() != "_SUCCESS");
        Ok(entries.map(|entry| (entry.path.name().to_string_lossy().into_owned(), entry.version())).collect())
    }
}
