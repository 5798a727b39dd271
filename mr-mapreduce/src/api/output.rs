//! The traits through which a job writes its records.

use anyhow::Result;

use crate::base::settings::output_codec;
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::task::{JobContext, Task};
use std::sync::Arc;

/// Writes a job's output records.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot write `({K}, {V})` records",
    label = "the job's last stage emits keys of `{K}` and values of `{V}`"
)]
pub trait OutputFormat<K, V>: Send + Sync + 'static {
    /// Opens the writer of the file `name`, to which the format may add an extension.
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>>;

    /// Opens the writer of a task's main output: by default the file named like `part-r-00000`.
    fn record_writer(&self, task: &Task) -> Result<Box<dyn RecordWriter<K, V>>> {
        let base = task.conf().get_or("mapreduce.output.basename", "part")?;
        self.named_writer(task, task.part_name(&base).as_ref())
    }

    /// Checks, when the job is submitted, that it can write its output, and returns what will publish it.
    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        output_codec(job.conf())?;
        Ok(Box::new(FileOutputCommitter::new(job)?))
    }
}

/// For a job that chooses its format at run time.
impl<K: 'static, V: 'static> OutputFormat<K, V> for Box<dyn OutputFormat<K, V>> {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        self.as_ref().named_writer(task, name)
    }

    fn record_writer(&self, task: &Task) -> Result<Box<dyn RecordWriter<K, V>>> {
        self.as_ref().record_writer(task)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.as_ref().committer(job)
    }
}

/// Takes one task's output records. A closure of `(&K, &V)` is one.
pub trait RecordWriter<K, V> {
    /// Writes a record.
    fn write(&mut self, key: &K, value: &V) -> Result<()>;

    /// If the file is only its records' bytes end to end: a function that appends those of one record.
    ///
    /// A reduce task can then print records on many cores, and pass them to [`write_printed`](Self::write_printed) in
    /// order. [`PartFile::into_writer`](crate::output::PartFile::into_writer) makes such a writer.
    fn printer(&self) -> Option<Printer<K, V>> {
        None
    }

    /// Writes whole records that the [`printer`](Self::printer) made.
    fn write_printed(&mut self, _records: &[u8]) -> Result<()> {
        anyhow::bail!("this writer has no printer")
    }

    /// Called after the last record, unless the attempt has failed. Until then nothing need be stored.
    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

/// Appends a record's bytes to a buffer, or fails and appends none.
pub type Printer<K, V> = Arc<dyn Fn(&K, &V, &mut Vec<u8>) -> Result<()> + Send + Sync>;

impl<K, V, F: FnMut(&K, &V) -> Result<()>> RecordWriter<K, V> for F {
    #[inline]
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        self(key, value)
    }
}
