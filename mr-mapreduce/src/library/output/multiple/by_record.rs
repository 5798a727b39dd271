//! An output format that picks a file for each record.

use std::sync::Arc;

use anyhow::Result;
use mr_io::{Text, Writable};

use crate::api::{OutputFormat, RecordWriter};
use crate::base::opaque_debug;
use crate::commit::OutputCommitter;
use crate::exec::extra_outputs::{Files, Format};
use crate::task::{JobContext, Task};

/// Sends each record to the file that a function names, in the format it wraps.
///
/// The function gets the record and the task's own file name, such as `part-r-00000`, and appends a path
/// inside the output folder. Two tasks must not pick the same path.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let by_key = MultipleOutputFormat::new(TextOutputFormat, |key: &Text, _: &Text, leaf, path| {
///     path.append(key);
///     path.push(b'/');
///     path.append(leaf);
/// });
/// let job = Job::builder(&Configuration::new(), "scatter").input(KeyValueTextInputFormat).mapper(Identity).output(by_key);
/// ```
pub struct MultipleOutputFormat<K, V> {
    format: Format<K, V>,
    name: Namer<K, V>,
}

opaque_debug!(MultipleOutputFormat<K, V>);

type Namer<K, V> = Arc<dyn Fn(&K, &V, &[u8], &mut Text) + Send + Sync>;

impl<K, V> MultipleOutputFormat<K, V> {
    /// Wraps `format`.
    pub fn new(
        format: impl OutputFormat<K, V>,
        name: impl Fn(&K, &V, &[u8], &mut Text) + Send + Sync + 'static,
    ) -> Self {
        Self { format: Arc::new(format), name: Arc::new(name) }
    }
}

impl<K: Writable, V: Writable> OutputFormat<K, V> for MultipleOutputFormat<K, V> {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        Ok(Box::new(Writer {
            files: Files::new(task, String::new()),
            format: Arc::clone(&self.format),
            name: Arc::clone(&self.name),
            leaf: name.as_os_str().as_encoded_bytes().to_vec(),
            path: Text::default(),
        }))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.format.committer(job)
    }
}

struct Writer<K, V> {
    files: Files,
    format: Format<K, V>,
    name: Namer<K, V>,
    leaf: Vec<u8>,
    path: Text,
}

impl<K: Writable, V: Writable> RecordWriter<K, V> for Writer<K, V> {
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        self.path.clear();
        (self.name)(key, value, &self.leaf, &mut self.path);
        self.files.write(&self.path, &self.format, key, value)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.files.close(None)
    }
}
