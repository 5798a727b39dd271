//! The part of the input that one map task reads.

use std::fmt;

use anyhow::{Context as _, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::FileSplit;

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
}

/// A split of any type, as [`Task::split`](super::Task::split) shows it. It is an [`InputSplit`] too, for formats that wrap others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    length: u64,
    locations: Vec<String>,
    file: Option<FileSplit>,
    json: String,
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
            of_job: None,
        })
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
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => file.path.fmt(f),
            None => write!(f, "split {:.200}", self.json),
        }
    }
}
