//! Gathers rows into batches for the encoder of a file format.

pub(super) mod formats;
mod lines;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{Field, Fields};
use mr_conf::Configuration;
use mr_io::fs::WriteFile;

use super::columns::builder::Builder;
use super::misfit::Fit;
use crate::base::error::permanent;
use crate::task::Task;

/// A partitioned task has this many files open.
const OPEN_PARTITIONS: usize = 5;

pub(super) trait Encoder {
    fn write(&mut self, rows: RecordBatch) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

pub(super) fn create(task: &Task, name: &Path, extension: &str) -> Result<Box<dyn WriteFile>> {
    let mut name = name.as_os_str().to_owned();
    name.push(extension);
    task.create_output(name)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    #[cfg(feature = "parquet")]
    Parquet,
    #[cfg(feature = "avro")]
    Avro,
}

/// What a job's files hold.
struct Layout {
    kind: Kind,
    /// Those of a row, of which the files leave out the `omitted`.
    columns: Fields,
    omitted: Arc<[String]>,
    /// The user's own schema for Avro's header.
    #[cfg(feature = "avro")]
    avro_json: Option<String>,
}

impl Layout {
    fn new(kind: Kind, columns: Fields, omitted: Arc<[String]>) -> Self {
        Self {
            kind,
            columns,
            omitted,
            #[cfg(feature = "avro")]
            avro_json: None,
        }
    }

    fn stored(&self) -> Fields {
        self.columns.iter().filter(|column| !self.omitted.contains(column.name())).cloned().collect()
    }

    /// Fails on whatever would fail every task. Returns the bytes of a batch.
    fn check(&self, conf: &Configuration) -> Result<usize> {
        for name in self.omitted.iter() {
            let Some((_, column)) = self.columns.find(name) else {
                bail!("there is no column {name} to partition by")
            };
            ensure!(!column.data_type().is_nested(), "cannot partition by {name}, a list, map or struct");
        }
        ensure!(!self.stored().is_empty(), "a file needs a column that is not in its folder's name");
        match self.kind {
            #[cfg(feature = "parquet")]
            Kind::Parquet => super::parquet::check(conf),
            #[cfg(feature = "avro")]
            Kind::Avro => self.avro_schema().and_then(|_| super::avro::check(conf)),
        }
    }

    #[cfg(feature = "avro")]
    fn avro_schema(&self) -> Result<super::avro::Schema> {
        let Some(json) = &self.avro_json else { return super::avro::Schema::of(&self.stored()) };
        let mut json: serde_json::Value = serde_json::from_str(json)?;
        if let Some(fields) = json.get_mut("fields").and_then(|fields| fields.as_array_mut()) {
            fields.retain(|field| !self.omitted.iter().any(|name| field["name"] == **name));
        }
        super::avro::Schema::parse(&json.to_string())
    }

    fn writer(&self, task: &Task, name: &Path) -> Result<Writer> {
        // A file holds a batch and its encoding. Each thread holds two of each, in the share of its idle slot.
        let share = task.settings().task_bytes / if self.omitted.is_empty() { 1 } else { OPEN_PARTITIONS };
        let batch_bytes = self.check(task.conf()).map_err(permanent)?.min(share / 3).max(1);
        let threads = task.spare_threads().min(task.spare_threads() * share / (4 * batch_bytes));
        let encoder: Box<dyn Encoder> = match self.kind {
            #[cfg(feature = "parquet")]
            Kind::Parquet => Box::new(super::parquet::Encoding::start(task, name, self.stored(), threads)?),
            #[cfg(feature = "avro")]
            Kind::Avro => Box::new(super::avro::Encoding::start(task, name, &self.avro_schema()?, threads)?),
        };
        let mut rows = Builder::new(&Arc::new(Field::new_struct("", self.columns.clone(), false)));
        rows.omit(|_, column| self.omitted.contains(column.name()));
        Ok(Writer { rows, encoder, batch_bytes, until_measured: 1, has_failed: false })
    }
}

struct Writer {
    rows: Builder,
    encoder: Box<dyn Encoder>,
    batch_bytes: usize,
    /// How many more rows come before the batch's size is looked at.
    until_measured: usize,
    /// Half a row is in the columns, so the file must not be finished, even if the job ignores the error.
    has_failed: bool,
}

impl Writer {
    #[inline(always)]
    fn add(&mut self, push: impl FnOnce(&mut Builder) -> Fit) -> Result<()> {
        if let Err(misfit) = push(&mut self.rows) {
            self.has_failed = true;
            return Err(permanent(format!("cannot write a row: {misfit}")));
        }
        self.until_measured -= 1;
        if self.until_measured == 0 { self.measure() } else { Ok(()) }
    }

    #[cold]
    fn measure(&mut self) -> Result<()> {
        let bytes = self.rows.size();
        let rows_to_go = self.batch_bytes.saturating_sub(bytes) / (bytes / self.rows.len()).max(1);
        self.until_measured = (rows_to_go / 2).clamp(1, 64);
        if bytes >= self.batch_bytes { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        ensure!(!self.has_failed, permanent("an earlier row could not be written"));
        if self.rows.len() == 0 {
            return Ok(());
        }
        self.has_failed = true;
        self.encoder.write(self.rows.take().map_err(permanent)?.as_struct().into())?;
        self.has_failed = false;
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.encoder.finish()
    }
}
