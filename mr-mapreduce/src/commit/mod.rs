//! Publishes a job's output whole or not at all.

mod renaming;
mod uploading;

use std::any::Any;
use std::fmt;

use anyhow::{Context as _, Result, bail};
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use self::renaming::Renaming;
use self::uploading::Uploading;
use crate::base::TaskAttemptId;
use crate::task::{JobContext, Receipt};

const OUTPUT_PATH: &str = "mapreduce.output.fileoutputformat.outputdir";
pub(crate) const APPEND: &str = "mr.table.append";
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
    // Only the committer knows whether it can add to a table.
    let may_exist = kind != STAGING && conf.get_bool(APPEND, false)?;
    let parent = match output.parent() {
        Some(parent) if may_exist || is_vacant(fs, &output)? => parent,
        _ => bail!("output directory {output} already exists"),
    };
    let prefix = sibling_prefix(&output, kind);
    Ok((output, parent, prefix))
}

/// Whether a job could create `output`. In an object store, this undoes a commit that died half way.
pub(crate) fn is_vacant(fs: &dyn FileSystem, output: &Path) -> Result<bool> {
    Ok(match fs.uploads(output)? {
        Some(store) => store.is_vacant(output)?,
        None => !fs.exists(output)?,
    })
}

fn made_meanwhile(output: &Path) -> anyhow::Error {
    anyhow::anyhow!("output directory {output} already exists: it was made while the job ran")
}

fn written_twice(name: &Path) -> anyhow::Error {
    anyhow::anyhow!("two tasks wrote an output file called {name:?}")
}

pub(crate) fn sibling_prefix(output: &Path, kind: &str) -> String {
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
    ///
    /// A committer that wraps another passes the receipt on.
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

/// Publishes the files that the tasks' receipts name, if they are all there and whole.
///
/// They are staged in a hidden folder beside the output, which one rename publishes. In an object
/// store they are unfinished uploads, which are completed one by one, and `_SUCCESS` comes last.
pub struct FileOutputCommitter {
    output: Path,
    mark_success: bool,
    method: Box<dyn OutputCommitter>,
}

impl FileOutputCommitter {
    /// Fails if the job's output folder is not set or exists already.
    pub fn new(job: &JobContext) -> Result<Self> {
        let (output, parent, _) = beside_output(job.conf(), job.fs(), STAGING)?;
        Self::resume(job, output, parent)
    }

    /// Does not mind if the output exists, so it can take over what the job staged in another process.
    ///
    /// It must be given every receipt again. Those that the other process accepted are only checked.
    pub(crate) fn resume(job: &JobContext, output: Path, parent: Path) -> Result<Self> {
        let mark_success = job.conf().get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)?;
        let method: Box<dyn OutputCommitter> = match job.fs().uploads(&output)? {
            Some(store) => Box::new(Uploading::new(job, store, &output, mark_success)),
            None => Box::new(Renaming::new(job, &output, parent, mark_success)),
        };
        Ok(Self { output, mark_success, method })
    }

    /// The output folder, and whether it will get a `_SUCCESS` file.
    #[cfg(feature = "yarn")]
    pub(crate) fn target(&self) -> (Path, bool) {
        (self.output.clone(), self.mark_success)
    }
}

impl fmt::Debug for FileOutputCommitter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("FileOutputCommitter");
        shown.field("output", &self.output).field("mark_success", &self.mark_success).finish_non_exhaustive()
    }
}

impl OutputCommitter for FileOutputCommitter {
    fn setup_job(&mut self) -> Result<()> {
        self.method.setup_job()
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        self.method.attempt_dir(attempt)
    }

    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        self.method.accept(receipt)
    }

    fn commit_task(&mut self, attempt: &TaskAttemptId) -> Result<()> {
        self.method.commit_task(attempt)
    }

    fn abort_task(&mut self, attempt: &TaskAttemptId) {
        self.method.abort_task(attempt);
    }

    fn commit_job(&mut self) -> Result<()> {
        self.method.commit_job()
    }

    fn abort_job(&mut self) {
        self.method.abort_job();
    }
}
