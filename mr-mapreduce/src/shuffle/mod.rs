//! The shuffle: from serialized records to a reducer's sorted stream.
//!
//! Everything here works on bytes. Keys are in their sort form, so that plain byte order is the job's
//! order unless the job has a comparator.

pub(crate) mod buckets;
mod dense_sort;
pub(crate) mod gathered;
pub(crate) mod groups;
pub(crate) mod hash_table;
pub(crate) mod memory;
pub(crate) mod merge;
pub(crate) mod merge_plan;
pub(crate) mod order;
pub(crate) mod queue;
pub(crate) mod radix;
pub(crate) mod ranges;
pub(crate) mod record;
pub(crate) mod relay;
pub(crate) mod run;
pub(crate) mod sort_buffer;
pub(crate) mod spill;

use std::sync::Arc;

use anyhow::Result;
use mr_io::fs::{Path, ReadFile, WriteFile};

use crate::base::settings::Settings;
use crate::base::{Budget, Phase, TaskCounter};

/// All that the shuffle knows of the attempt it works for: limits, spill files and where to report.
pub(crate) trait Workspace: Send + Sync {
    fn limits(&self) -> &Settings;

    fn held_runs(&self) -> &Arc<Budget>;

    fn create_spill(&self) -> Result<(Path, Box<dyn WriteFile>)>;

    fn open_spill(&self, path: &Path) -> Result<Box<dyn ReadFile>>;

    /// Also a sign of life, which fails if the attempt was stopped.
    fn enter(&self, phase: Phase) -> Result<()>;

    fn count(&self, counter: TaskCounter, amount: u64);

    fn count_merge_pass(&self);
}

pub(crate) type Space = Arc<dyn Workspace>;
