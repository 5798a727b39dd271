//! Adds partitions to a table that exists.
//!
//! The job publishes a whole table in a hidden folder beside it. Each partition then moves over in one
//! rename, which never replaces anything. If one cannot, those that have moved go back.

use std::collections::HashSet;
use std::io::ErrorKind;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_io::fs::Path;

use super::column_of;
use crate::base::TaskAttemptId;
use crate::base::error::OrLog;
use crate::commit::{FileOutputCommitter, OutputCommitter, sibling_prefix};
use crate::library::input::is_hidden;
use crate::task::{JobContext, OwnedFolder, Receipt};

const KIND: &str = "adding";
const NEW: &str = "new";

pub(super) struct Appending {
    job: JobContext,
    table: Path,
    /// How many levels of folders make a partition.
    depth: usize,
    hidden: Path,
    inner: FileOutputCommitter,
    /// On a local path, the lock that shows other runs that the hidden folder is in use.
    owned: Option<OwnedFolder>,
}

impl Appending {
    pub(super) fn new(job: &JobContext, table: Path, columns: &[String]) -> Result<Self> {
        ensure!(
            job.fs().uploads(&table)?.is_none(),
            "an object store cannot make several partitions appear whole in {table}: run a job for each, \
             with the partition's folder as its output"
        );
        check_layout(job, &table, columns)?;
        let parent = table.parent().context("a table cannot be the root folder")?;
        let hidden = parent.join(format!("{}{}", sibling_prefix(&table, KIND), job.job_id()));
        let inner = FileOutputCommitter::resume(job, hidden.join(NEW), hidden.clone())?;
        Ok(Self { job: job.clone(), table, depth: columns.len(), hidden, inner, owned: None })
    }

    /// Each partition that the job wrote, and its place in the table.
    fn partitions(&self) -> Result<Vec<(Path, Path)>> {
        let mut level = vec![(self.hidden.join(NEW), self.table.clone())];
        for _ in 0..self.depth {
            for (from, to) in std::mem::take(&mut level) {
                for entry in
                    self.job.fs().list(&from)?.into_iter().filter(|entry| entry.path.name() != "_SUCCESS")
                {
                    let target = to.join(entry.path.name());
                    ensure!(
                        entry.is_dir && column_of(&target).is_some(),
                        "cannot add {target}, which is no partition"
                    );
                    level.push((entry.path, target));
                }
            }
        }
        Ok(level)
    }

    /// Counts in `moved` the partitions that have reached the table.
    fn add(&self, partitions: &[(Path, Path)], moved: &mut usize) -> Result<()> {
        let (fs, exists) = (self.job.fs(), |to| anyhow!("the partition {to} already exists"));
        for (_, to) in partitions {
            ensure!(!fs.exists(to)?, exists(to));
        }
        let mut changed = HashSet::new();
        for (from, to) in partitions {
            to.parent().map_or(Ok(()), |parent| fs.mkdirs(&parent))?;
            match fs.rename(from, to) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists(to)),
                renamed => renamed?,
            }
            *moved += 1;
            changed.extend(std::iter::successors(to.parent(), Path::parent).take(self.depth));
        }
        Ok(changed.iter().try_for_each(|folder| fs.sync_dir(folder))?)
    }

    fn remove_hidden(&mut self) {
        if self.owned.take().is_none() {
            self.job.fs().delete(&self.hidden, true).or_log("removing staged partitions");
        }
    }
}

/// Follows the table's first partition down, to see that it has these columns and no more.
fn check_layout(job: &JobContext, table: &Path, columns: &[String]) -> Result<()> {
    let mut folder = table.clone();
    for wanted in columns.iter().map(Some).chain([None]) {
        let Some(first) = job.fs().list(&folder)?.into_iter().find(|entry| !is_hidden(&entry.path)) else {
            break;
        };
        if column_of(&first.path).filter(|_| first.is_dir).map(|(name, _)| name).as_ref() != wanted {
            bail!("{table} is not partitioned by {}: it has {}", columns.join(", "), first.path);
        }
        folder = first.path;
    }
    Ok(())
}

impl OutputCommitter for Appending {
    fn setup_job(&mut self) -> Result<()> {
        let (prefix, job) = (sibling_prefix(&self.table, KIND), self.job.job_id().to_string());
        let parent = self.hidden.to_local().and_then(|hidden| hidden.parent());
        self.owned = parent.map(|parent| OwnedFolder::claim(parent, prefix.as_ref(), &job)).transpose()?;
        self.inner.setup_job()
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        self.inner.attempt_dir(attempt)
    }

    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        self.inner.accept(receipt)
    }

    fn commit_task(&mut self, attempt: &TaskAttemptId) -> Result<()> {
        self.inner.commit_task(attempt)
    }

    fn abort_task(&mut self, attempt: &TaskAttemptId) {
        self.inner.abort_task(attempt);
    }

    fn commit_job(&mut self) -> Result<()> {
        self.inner.commit_job()?;
        let (partitions, mut moved) = (self.partitions()?, 0);
        if let Err(error) = self.add(&partitions, &mut moved) {
            let stuck =
                partitions[..moved].iter().filter(|(from, to)| self.job.fs().rename(to, from).is_err());
            let stuck: Vec<_> = stuck.map(|(_, to)| to.to_string()).collect();
            return Err(if stuck.is_empty() {
                error
            } else {
                error.context(format!("only these were added: {}", stuck.join(", ")))
            });
        }
        self.remove_hidden();
        Ok(())
    }

    fn abort_job(&mut self) {
        self.inner.abort_job();
        self.remove_hidden();
    }
}
