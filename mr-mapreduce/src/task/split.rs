//! The part of the input that one map task reads.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use mr_io::fs::{Extent, FileSystem, is_missing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::View;
use super::{FileSplit, JobContext};

/// The part of the input that one map task reads. It is serialized to reach the task.
pub trait InputSplit: Serialize + DeserializeOwned + 'static {
    /// Its size in bytes, or any measure of its work. The tracker balances tasks by it.
    fn length(&self) -> u64;

    /// The hosts that have its data.
    fn locations(&self) -> Vec<String> {
        Vec::new()
    }

    /// The range of a file that it reads, if it is one.
    fn file(&self) -> Option<&FileSplit> {
        None
    }

    /// All the ranges of files that it reads. Its task fails if one of them has changed since it was listed.
    fn files(&self) -> &[FileSplit] {
        self.file().map_or(&[], std::slice::from_ref)
    }
}

/// A split of any type, as [`Task::split`](super::Task::split) shows it. It is an [`InputSplit`] too, for formats that wrap others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    length: u64,
    locations: Vec<String>,
    file: Option<FileSplit>,
    json: String,
    /// Needed only until the job's splits are all listed, when they become `extents`.
    #[serde(skip)]
    files: Vec<FileSplit>,
    extents: Vec<Extent>,
    /// How many splits its job has, once that is known.
    pub(crate) of_job: Option<usize>,
}

impl Split {
    /// Hides the type of `split`.
    pub fn new(split: &impl InputSplit) -> Result<Self> {
        let json = serde_json::to_string(split).context("cannot serialize an input split")?;
        Ok(Self {
            length: split.length(),
            locations: split.locations(),
            file: split.file().cloned(),
            json,
            files: split.files().to_vec(),
            extents: Vec::new(),
            of_job: None,
        })
    }

    /// A job's splits, as `cut` makes them, each tied to the versions of its files that `cut` saw.
    pub(crate) fn all<S: InputSplit>(
        job: &JobContext,
        cut: impl FnOnce(&JobContext) -> Result<Vec<S>>,
    ) -> Result<Vec<Self>> {
        let view = Arc::new(View::for_listing(job));
        let typed = cut(&job.with_fs(Arc::clone(&view) as _))?;
        let mut splits = Vec::with_capacity(typed.len());
        for split in &typed {
            let mut hidden = Self { of_job: Some(typed.len()), ..Self::new(split)? };
            for file in std::mem::take(&mut hidden.files) {
                let version = match view.version(&file.path) {
                    Some(version) => version,
                    None => match view.status(&file.path) {
                        Ok(status) if !status.is_dir => status.version(),
                        Err(error) if !is_missing(&error) => return Err(error.into()),
                        // What such a path stands for is the format's own business.
                        _ => continue,
                    },
                };
                hidden.extents.push(Extent { path: file.path.clone(), version, range: file.range() });
            }
            splits.push(hidden);
        }
        Self::expect_reads(job, &splits, job.settings().slots);
        Ok(splits)
    }

    /// Lets the file system read ahead of `slots` tasks, with an eighth of their part of `mr.memory`.
    pub(crate) fn expect_reads<'a>(
        job: &JobContext,
        splits: impl IntoIterator<Item = &'a Self>,
        slots: usize,
    ) {
        let extents: Vec<_> = splits.into_iter().flat_map(Self::extents).cloned().collect();
        job.fs().expect_reads(&extents, job.settings().task_bytes / 4 * slots);
    }

    pub(super) fn extents(&self) -> &[Extent] {
        &self.extents
    }

    /// The split as its format made it.
    pub fn decode<S: InputSplit>(&self) -> Result<S> {
        serde_json::from_str(&self.json)
            .with_context(|| format!("the split is no {}", std::any::type_name::<S>()))
    }

    /// See [`InputSplit::length`].
    pub fn length(&self) -> u64 {
        self.length
    }

    /// See [`InputSplit::file`].
    pub fn file(&self) -> Option<&FileSplit> {
        self.file.as_ref()
    }
}

impl InputSplit for Split {
    fn length(&self) -> u64 {
        self.length
    }

    fn locations(&self) -> Vec<String> {
        self.locations.clone()
    }

    fn file(&self) -> Option<&FileSplit> {
        self.file.as_ref()
    }

    fn files(&self) -> &[FileSplit] {
        &self.files
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => file.path.fmt(f),
            None => write!(f, "split {:.200}", self.json),
        }
    }
}
