//! Leaves files and folders out of the input.

use anyhow::Result;
use mr_io::fs::{FileStatus, Path};

use super::FileInputFormat;
use super::file_format::same_files;
use crate::api::RecordReader;
use crate::task::{FileSplit, JobContext, Task};

/// Like the format it wraps, but reads only the paths that a function accepts.
///
/// As in Hadoop, the function is asked about folders too, those that the job names included.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let finished = PathFilter::new(TextInputFormat, |path| !path.to_string().ends_with(".tmp"));
/// let job = Job::builder(&Configuration::new(), "logs").input(finished).mapper(Identity);
/// ```
#[derive(Clone, Debug)]
pub struct PathFilter<F, P>(F, P);

impl<F, P: Fn(&Path) -> bool> PathFilter<F, P> {
    /// Wraps `format`.
    pub fn new(format: F, accept: P) -> Self {
        Self(format, accept)
    }
}

impl<F: FileInputFormat, P: Fn(&Path) -> bool + Send + Sync + 'static> FileInputFormat for PathFilter<F, P> {
    type Key = F::Key;
    type Value = F::Value;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        self.0.open(split, task)
    }

    fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        self.0.list(inputs, &|path| filter(path) && (self.1)(path), job)
    }

    same_files!();
}
