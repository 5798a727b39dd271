//! Publishes a job's output whole or not at all.
//!
//! ```text
//! .NAME.staging-JOB/ATTEMPT/   what an attempt writes
//! .NAME.staging-JOB/output/    what successful attempts wrote; renamed to NAME with _SUCCESS in it
//! ```

use std::any::Any;
use std::ffi::OsString;
use std::io::ErrorKind;

use anyhow::{Context as _, Result, bail};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use crate::base::TaskAttemptId;
use crate::base::error::OrLog;
use crate::task::{JobContext, OwnedFolder, Receipt};

const OUTPUT_PATH: &str = "mapreduce.output.fileoutputformat.outputdir";
const STAGING: &str = "staging";

/// Sets the folder that the job will create.
pub fn set_output_path(conf: &mut Configuration, path: impl Into<Path>) {
    conf.set(OUTPUT_PATH, path.into().escape());
}

/// The folder that the job will create.
pub fn output_path(conf: &Configuration) -> Result<Path> {
    Ok(Path::unescape(&conf.require(OUTPUT_PATH).context("the job has no output folder")?))
}

/// The output folder, which must not exist yet, its parent, and how the names of hidden siblings start.
pub(crate) fn beside_output(
    conf: &Configuration,
    fs: &dyn FileSystem,
    kind: &str,
) -> Result<(Path, Path, String)> {
    let output = fs.qualify(&output_path(conf)?)?;
    let parent = match output.parent() {
        Some(parent) if !fs.exists(&output)? => parent,
        _ => bail!("output directory {output} already exists"),
    };
    let prefix = sibling_prefix(&output, kind);
    Ok((output, parent, prefix))
}

fn sibling_prefix(output: &Path, kind: &str) -> String {
    // Cut short, so that the sibling's name is legal wherever the output's is.
    let short_name: String = output.name().to_string_lossy().chars().take(48).collect();
    format!(".{short_name}.{kind}-")
}

/// Makes a job's output visible. The tracker calls it in the submitting process, from one thread.
///
/// `()` is the committer that does nothing.
pub trait OutputCommitter: Any + Send {
    /// Called before any task starts.
    fn setup_job(&mut self) -> Result<()> {
        Ok(())
    }

    /// The folder for an attempt's files, which need not exist yet.
    fn attempt_dir(&self, _attempt: &TaskAttemptId) -> Option<Path> {
        None
    }

    /// Called once for each task, with the receipt of the attempt that succeeded. An error fails the job.
    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        self.commit_task(&receipt.attempt)
    }

    /// Like [`accept`](Self::accept), for a committer that needs no receipt.
    fn commit_task(&mut self, _attempt: &TaskAttemptId) -> Result<()> {
        Ok(())
    }

    /// Called for an attempt that failed or was killed.
    fn abort_task(&mut self, _attempt: &TaskAttemptId) {}

    /// Called when every task has been committed.
    fn commit_job(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called when the job, or one of the calls above, has failed, or the job was killed.
    fn abort_job(&mut self) {}
}

impl OutputCommitter for () {}

/// Stages files in a hidden folder beside the output, and publishes them with one rename.
pub struct FileOutputCommitter {
    job: JobContext,
    output: Path,
    parent: Path,
    prefix: OsString,
    staging: Path,
    mark_success: bool,
    /// On a local disk, the lock that shows other runs that the staging folder is in use.
    owned: Option<OwnedFolder>,
}

impl FileOutputCommitter {
    /// Fails if the job's output folder is not set or exists already.
    pub fn new(job: &JobContext) -> Result<Self> {
        let (output, parent, _) = beside_output(job.conf(), job.fs(), STAGING)?;
        Self::resume(job, output, parent)
    }

    /// Does not mind if the output exists, so it can take over what the job staged in another process.
    pub(crate) fn resume(job: &JobContext, output: Path, parent: Path) -> Result<Self> {
        let prefix = sibling_prefix(&output, STAGING);
        let staging = parent.join(format!("{prefix}{}", job.job_id()));
        let mark_success = job.conf().get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)?;
        Ok(Self {
            job: job.clone(),
            output,
            parent,
            prefix: prefix.into(),
            staging,
            mark_success,
            owned: None,
        })
    }

    /// The output folder, and whether it will get a `_SUCCESS` file.
    #[cfg(feature = "yarn")]
    pub(crate) fn target(&self) -> (Path, bool) {
        (self.output.clone(), self.mark_success)
    }

    fn committed(&self) -> Path {
        self.staging.join("output")
    }

    fn remove_staging(&mut self) {
        if self.owned.take().is_none() {
            self.job.fs().delete(&self.staging, true).or_log("removing the staging folder");
        }
    }
}

impl OutputCommitter for FileOutputCommitter {
    fn setup_job(&mut self) -> Result<()> {
        let job = self.job.job_id().to_string();
        self.owned = self
            .parent
            .to_local()
            .map(|parent| OwnedFolder::claim(parent, &self.prefix, &job))
            .transpose()?;
        Ok(self.job.fs().mkdirs(&self.committed())?)
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        Some(self.staging.join(attempt.to_string()))
    }

    fn commit_task(&mut self, attempt: &TaskAttemptId) -> Result<()> {
        let (fs, folder) = (self.job.fs(), self.staging.join(attempt.to_string()));
        if fs.exists(&folder)? {
            move_files(fs, &folder, &self.committed())?;
        }
        Ok(())
    }

    fn abort_task(&mut self, attempt: &TaskAttemptId) {
        let _goes_with_the_staging_folder =
            self.job.fs().delete(&self.staging.join(attempt.to_string()), true);
    }

    fn commit_job(&mut self) -> Result<()> {
        let (fs, committed) = (self.job.fs(), self.committed());
        if self.mark_success {
            fs.create(&committed.join("_SUCCESS"))?.finish()?;
        }
        fs.sync_dir(&committed)?;
        match fs.rename(&committed, &self.output) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("output directory {} already exists: it was made while the job ran", self.output)
            }
            renamed => renamed?,
        }
        if let Err(error) = fs.sync_dir(&self.parent) {
            // A job that reports failure must not have published. If that cannot be undone, it has succeeded.
            if fs.rename(&self.output, &committed).is_ok() {
                return Err(error.into());
            }
        }
        self.remove_staging();
        Ok(())
    }

    fn abort_job(&mut self) {
        self.remove_staging();
    }
}

/// Moves the tree under `from` into `to`, which other tasks may have put folders of the same names in.
fn move_files(fs: &dyn FileSystem, from: &Path, to: &Path) -> Result<()> {
    for entry in fs.list(from)? {
        let target = to.join(entry.path.name());
        if entry.is_dir && !entry.is_symlink {
            fs.mkdirs(&target)?;
            move_files(fs, &entry.path, &target)?;
            fs.sync_dir(&target)?;
            continue;
        }
        match fs.rename(&entry.path, &target) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                bail!("two tasks wrote an output file called {:?}", entry.path.name())
            }
            moved => moved?,
        }
    }
    Ok(())
}
