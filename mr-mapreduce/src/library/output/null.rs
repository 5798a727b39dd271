//! No output at all.

use anyhow::Result;

use crate::api::{OutputFormat, RecordWriter};
use crate::commit::OutputCommitter;
use crate::task::{JobContext, Task};

/// Drops every record. The job needs no output folder, and makes none.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let stages = Job::builder(&Configuration::new(), "count lines").input(TextInputFormat).mapper(Identity);
/// let job = stages.map_only(NullOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct NullOutputFormat;

impl<K, V> OutputFormat<K, V> for NullOutputFormat {
    fn named_writer(&self, _: &Task, _: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        Ok(Box::new(|_: &K, _: &V| Ok(())))
    }

    fn committer(&self, _: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        Ok(Box::new(()))
    }
}
