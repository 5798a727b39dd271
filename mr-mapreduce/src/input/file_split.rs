//! Ranges of files, and how input files are cut into them.

use std::fmt;
use std::ops::Range;

use anyhow::Result;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::{InputSplit, list_input_files, old_split_size, split_ranges, split_size};
use crate::JobContext;

/// A range of bytes in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSplit {
    /// The file.
    pub path: Path,
    /// The offset of the first byte.
    pub start: u64,
    /// The number of bytes.
    pub length: u64,
}

impl FileSplit {
    /// The offsets it covers.
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.length
    }

    /// How much of the split lies before `position`, for [`RecordReader::progress`](crate::RecordReader::progress).
    pub fn progress_at(&self, position: u64) -> f32 {
        position.saturating_sub(self.start) as f32 / self.length.max(1) as f32
    }
}

impl InputSplit for FileSplit {
    fn length(&self) -> u64 {
        self.length
    }

    fn file(&self) -> Option<&FileSplit> {
        Some(self)
    }
}

impl fmt::Display for FileSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}+{}", self.path, self.start, self.length)
    }
}

/// The splits that Hadoop's `FileInputFormat` makes of the job's input paths.
pub fn file_splits(job: &JobContext, is_splittable: impl Fn(&Path) -> bool) -> Result<Vec<FileSplit>> {
    let conf = job.conf();
    let files = list_input_files(conf, job.fs(), &|_| true)?;
    let total = files.iter().map(|file| file.len).sum();
    let maps_wanted = crate::settings::number(conf, "mapreduce.job.maps", 1, 0..=usize::MAX)?;
    let mut splits = Vec::with_capacity(files.len());
    for file in files {
        let size = match is_splittable(&file.path) {
            false => file.len,
            true if job.settings().old_api => old_split_size(conf, total, maps_wanted, file.block_size)?,
            true => split_size(conf, file.block_size)?,
        };
        let split = |(start, length)| FileSplit { path: file.path.clone(), start, length };
        splits.extend(split_ranges(file.len, size).map(split));
    }
    Ok(splits)
}
