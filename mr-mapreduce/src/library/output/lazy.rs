//! Files that are made only when there is something to write.

use std::sync::Arc;

use anyhow::Result;

use crate::api::{OutputFormat, RecordWriter};
use crate::commit::OutputCommitter;
use crate::task::{JobContext, Task};

/// Like the format it wraps, but a task that writes no records leaves no file.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let stages = Job::builder(&Configuration::new(), "copy").input(TextInputFormat).mapper(Identity);
/// let job = stages.output(LazyOutputFormat::new(TextOutputFormat));
/// ```
#[derive(Clone, Debug, Default)]
pub struct LazyOutputFormat<F>(Arc<F>);

impl<F> LazyOutputFormat<F> {
    /// Wraps `format`.
    pub fn new(format: F) -> Self {
        Self(Arc::new(format))
    }
}

impl<K: 'static, V: 'static, F: OutputFormat<K, V>> OutputFormat<K, V> for LazyOutputFormat<F> {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let (format, task, name) = (Arc::clone(&self.0), task.clone(), name.to_owned());
        Ok(on_first_record(move |record| record.map(|_| format.named_writer(&task, &name)).transpose()))
    }

    fn record_writer(&self, task: &Task) -> Result<Box<dyn RecordWriter<K, V>>> {
        let (format, task) = (Arc::clone(&self.0), task.clone());
        Ok(on_first_record(move |record| record.map(|_| format.record_writer(&task)).transpose()))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.committer(job)
    }
}

type MaybeWriter<K, V> = Option<Box<dyn RecordWriter<K, V>>>;

/// A writer that `open` makes on seeing the first record, or with `None` when closed before one.
pub(super) fn on_first_record<K: 'static, V: 'static>(
    open: impl Fn(Option<(&K, &V)>) -> Result<MaybeWriter<K, V>> + 'static,
) -> Box<dyn RecordWriter<K, V>> {
    Box::new(Deferred { open, writer: None })
}

struct Deferred<F, K, V> {
    open: F,
    writer: MaybeWriter<K, V>,
}

impl<K, V, F: Fn(Option<(&K, &V)>) -> Result<MaybeWriter<K, V>>> RecordWriter<K, V> for Deferred<F, K, V> {
    #[inline]
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        if self.writer.is_none() {
            self.writer = (self.open)(Some((key, value)))?;
        }
        self.writer.as_mut().expect("`open` makes a writer for a record").write(key, value)
    }

    fn close(self: Box<Self>) -> Result<()> {
        match self.writer {
            Some(writer) => writer.close(),
            None => (self.open)(None)?.map_or(Ok(()), |writer| writer.close()),
        }
    }
}
