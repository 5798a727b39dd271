//! How files are published where there is no rename.

use std::io;

use serde::{Deserialize, Serialize};

use super::{Path, WriteFile};

/// The folder inside an output in which a job may keep objects until it commits.
pub const TEMPORARY: &str = "_temporary";

/// A file whose bytes are all stored, but which nobody sees yet. Any process can publish it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upload {
    /// The name it will have.
    pub path: Path,
    /// Its length in bytes.
    pub len: u64,
    /// Whatever else its store needs to publish it.
    pub handle: String,
}

/// An object store's way to publish a job's output folder.
pub trait Uploads: Send + Sync {
    /// Whether `folder` is free to be an output, once any commit that died half way has been undone.
    fn is_vacant(&self, folder: &Path) -> io::Result<bool>;

    /// Tells other jobs, but no reader, that `job` is writing to `folder`.
    fn begin(&self, folder: &Path, job: &str) -> io::Result<()>;

    /// Starts a file that stays unseen. Finishing it calls `done`, and dropping it discards it.
    fn upload(&self, path: &Path, done: Box<dyn FnOnce(Upload) + Send>) -> io::Result<Box<dyn WriteFile>>;

    /// Gives up files that will never be published.
    fn discard(&self, files: &[Upload]) -> io::Result<()>;

    /// Shows `files`, and then `_SUCCESS` if that is wanted. Of the jobs that publish one folder, all
    /// but one get `AlreadyExists`. Another process may repeat the call for a job whose own has died.
    fn publish(&self, folder: &Path, job: &str, files: &[Upload], mark_success: bool) -> io::Result<()>;

    /// Ends a job that has not published, and discards what no other job can own.
    fn abandon(&self, folder: &Path, job: &str) -> io::Result<()>;
}
