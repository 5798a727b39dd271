//! Output in partition folders.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_io::{NullWritable, Writable};
use serde::Serialize;

use super::append::Appending;
use super::pick::{Without, pick};
use super::{NULL, push_folder};
use crate::api::{OutputFormat, RecordWriter};
use crate::base::error::permanent;
use crate::commit::{APPEND, OutputCommitter, is_vacant, output_path};
use crate::exec::extra_outputs::Files;
use crate::library::output::JsonLinesOutputFormat;
use crate::library::table::misfit::Fit;
use crate::task::{JobContext, Task};

type Rows<V> = Arc<dyn OutputFormat<NullWritable, V>>;

/// A format whose rows have named columns: Parquet, Avro, CSV or JSON lines.
pub trait TableOutputFormat<V>: OutputFormat<NullWritable, V> {
    /// The same format, but leaving these fields out of its files.
    fn without(&self, fields: &[String]) -> Arc<dyn OutputFormat<NullWritable, V>>;
}

/// Puts each row in folders such as `dt=2027-01-04/`, named for some of its fields, as Hive and Spark do.
///
/// The files leave those fields out. A null or an empty string goes to `__HIVE_DEFAULT_PARTITION__`.
///
/// With `mr.table.append=true` the output folder may be a table already. Each new partition then appears
/// whole, and if any exists already the job fails and adds none.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// #[derive(Serialize, Deserialize, Default, Clone)]
/// struct Click {
///     dt: String,
///     page: String,
/// }
///
/// impl Record for Click {}
///
/// let by_day = PartitionedOutputFormat::new(JsonLinesOutputFormat, ["dt"]);
/// let input = Job::builder(&Configuration::new(), "by day").input(CsvInputFormat::<Click>::new());
/// let job = input.mapper(Identity).map_only(by_day);
/// ```
pub struct PartitionedOutputFormat<V>(Partitioning<V>);

impl<V> std::fmt::Debug for PartitionedOutputFormat<V> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("PartitionedOutputFormat").field(&self.0.columns).finish()
    }
}

impl<V: Serialize> PartitionedOutputFormat<V> {
    /// Wraps `format`. The first of `fields` names the outermost folders.
    pub fn new(format: impl TableOutputFormat<V>, fields: impl IntoIterator<Item: Into<String>>) -> Self {
        let columns: Arc<[String]> = fields.into_iter().map(Into::into).collect();
        Self(Partitioning { format: format.without(&columns), columns, values_of: pick })
    }
}

impl<V: Writable> OutputFormat<NullWritable, V> for PartitionedOutputFormat<V> {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        self.0.named_writer(task, name)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.committer(job)
    }
}

/// Overwrites the texts with those of a row's values in the named columns.
pub(crate) type ValuesOf<V> = fn(&V, &[String], &mut [String]) -> Fit;

pub(crate) struct Partitioning<V> {
    pub(crate) format: Rows<V>,
    pub(crate) columns: Arc<[String]>,
    pub(crate) values_of: ValuesOf<V>,
}

impl<V: Writable> OutputFormat<NullWritable, V> for Partitioning<V> {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        Ok(Box::new(Writer {
            by: Self { format: Arc::clone(&self.format), columns: Arc::clone(&self.columns), ..*self },
            files: Files::new(task, String::new()),
            leaf: name.to_string_lossy().into(),
            values: vec![String::new(); self.columns.len()],
            path: String::new(),
        }))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        for (index, name) in self.columns.iter().enumerate() {
            let is_visible = !name.is_empty() && !name.starts_with(['_', '.']);
            ensure!(is_visible, "cannot partition by {name:?}: readers skip folders that start with _ or .");
            ensure!(!self.columns[..index].contains(name), "cannot partition by {name} twice");
        }
        ensure!(!self.columns.is_empty(), "partitioned output needs a field to partition by");
        let table = job.fs().qualify(&output_path(job.conf())?)?;
        match job.conf().get_bool(APPEND, false)? && !is_vacant(job.fs(), &table)? {
            true => Ok(Box::new(Appending::new(job, table, &self.columns)?)),
            false => self.format.committer(job),
        }
    }
}

struct Writer<V> {
    by: Partitioning<V>,
    files: Files,
    leaf: String,
    values: Vec<String>,
    path: String,
}

impl<V: Writable> RecordWriter<NullWritable, V> for Writer<V> {
    fn write(&mut self, key: &NullWritable, row: &V) -> Result<()> {
        (self.by.values_of)(row, &self.by.columns, &mut self.values).map_err(permanent)?;
        self.path.clear();
        for (name, value) in self.by.columns.iter().zip(&self.values) {
            ensure!(value != NULL, permanent(format!("column {name}: {NULL} would be read back as null")));
            push_folder(name, value, &mut self.path);
        }
        self.path.push_str(&self.leaf);
        self.files.write(self.path.as_bytes(), &self.by.format, key, row)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.files.close(None)
    }
}

macro_rules! text_tables {
    ($($format:ty),*) => {$(
        impl<V: Serialize + Clone + Default + 'static> TableOutputFormat<V> for $format {
            fn without(&self, fields: &[String]) -> Rows<V> {
                Arc::new(Narrowed(*self, fields.into()))
            }
        }
    )*};
}

#[cfg(feature = "csv")]
text_tables!(crate::library::output::CsvOutputFormat);
text_tables!(JsonLinesOutputFormat);

struct Narrowed<F>(F, Arc<[String]>);

impl<V: Clone + Default + 'static, F: OutputFormat<NullWritable, Without<V>>> OutputFormat<NullWritable, V>
    for Narrowed<F>
{
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        Ok(Box::new(NarrowedWriter(
            self.0.named_writer(task, name)?,
            Without(V::default(), Arc::clone(&self.1)),
        )))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.committer(job)
    }
}

struct NarrowedWriter<V>(Box<dyn RecordWriter<NullWritable, Without<V>>>, Without<V>);

impl<V: Clone> RecordWriter<NullWritable, V> for NarrowedWriter<V> {
    fn write(&mut self, key: &NullWritable, row: &V) -> Result<()> {
        self.1.0.clone_from(row);
        self.0.write(key, &self.1)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.0.close()
    }
}
