//! The part of the input that one map task reads.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use mr_io::fs::{Extent, FileSystem, is_missing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::View;
use super::{FileSplit, JobContext};
use std::any::TypeId;
use std::borrow::Cow;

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
    file: Option<FileSplit>,
    /// `None` if it is just a [`FileSplit`], of which a job may have millions.
    other: Option<Box<Other>>,
    extents: Box<[Extent]>,
    /// How many splits its job has, once that is known.
    pub(crate) of_job: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Other {
    json: String,
    locations: Vec<String>,
    /// Needed only until the job's splits are all listed, when they become `extents`.
    #[serde(skip)]
    files: Vec<FileSplit>,
}

impl Split {
    /// Hides the type of `split`.
    pub fn new<S: InputSplit>(split: &S) -> Result<Self> {
        let other = || {
            let json = serde_json::to_string(split).context("cannot serialize an input split")?;
            anyhow::Ok(Box::new(Other { json, locations: split.locations(), files: split.files().to_vec() }))
        };
        let other = (TypeId::of::<S>() != TypeId::of::<FileSplit>()).then(other).transpose()?;
        Ok(Self {
            length: split.length(),
            file: split.file().cloned(),
            other,
            extents: Box::default(),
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
            let mut extents = Vec::with_capacity(split.files().len());
            for file in split.files() {
                let version = match view.version(&file.path) {
                    Some(version) => version,
                    None => match view.status(&file.path) {
                        Ok(status) if !status.is_dir => status.version(),
                        Err(error) if !is_missing(&error) => return Err(error.into()),
                        // What such a path stands for is the format's own business.
                        _ => continue,
                    },
                };
                extents.push(Extent { path: file.path.clone(), version, range: file.range() });
            }
            splits.push(Self {
                extents: extents.into(),
                of_job: Some(typed.len().try_into()?),
                ..Self::new(split)?
            });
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
        serde_json::from_str(&self.json())
            .with_context(|| format!("the split is no {}", std::any::type_name::<S>()))
    }

    fn json(&self) -> Cow<'_, str> {
        match &self.other {
            Some(other) => Cow::from(&other.json),
            None => serde_json::json!(self.file).to_string().into(),
        }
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
        self.other.as_ref().map(|other| other.locations.clone()).unwrap_or_default()
    }

    fn file(&self) -> Option<&FileSplit> {
        self.file.as_ref()
    }

    fn files(&self) -> &[FileSplit] {
        self.other.as_ref().map_or(self.file.as_slice(), |other| &other.files)
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => file.path.fmt(f),
            None => write!(f, "split {:.200}", self.json()),
        }
    }
}
