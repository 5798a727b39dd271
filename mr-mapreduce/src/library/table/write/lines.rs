//! Tables from lines of JSON and a schema in the settings.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::{NullWritable, Text};

use super::{Kind, Layout, Writer};
use crate::api::{OutputFormat, RecordWriter};
use crate::base::error::{excerpt, permanent};
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::library::table::columns::ddl::parse_columns;
use crate::library::table::columns::from_json::{Object, parse, scalar};
use crate::library::table::hive::Partitioning;
use crate::library::table::misfit::{Fit, Misfit};
use crate::library::table::position_of;
use crate::task::{JobContext, Task};

const SCHEMA: &str = "mr.table.schema";
const PARTITION_BY: &str = "mr.table.partition.by";

/// Writes each value, a JSON object, as a row of Parquet or Avro.
///
/// `mr.table.schema` has the columns, as `name string, stock int` or as an Avro schema. `mr.table.partition.by`
/// may name some of them to partition by. A member that the schema lacks is an error, and so is rounding.
#[derive(Clone, Copy, Debug)]
pub struct TextAsTableOutputFormat(Kind);

impl TextAsTableOutputFormat {
    /// Writes Parquet files.
    #[cfg(feature = "parquet")]
    pub const PARQUET: Self = Self(Kind::Parquet);
    /// Writes Avro data files.
    #[cfg(feature = "avro")]
    pub const AVRO: Self = Self(Kind::Avro);

    fn configured(self, conf: &Configuration) -> Result<Box<dyn OutputFormat<NullWritable, Text>>> {
        let hint = || format!("a table needs its columns, as in -D {SCHEMA}='name string, stock int'");
        let (schema, columns): (_, Arc<[_]>) =
            (conf.get_trimmed(SCHEMA)?.with_context(hint)?, conf.get_trimmed_strings(PARTITION_BY)?.into());
        let lines = Lines(self.layout(&schema, Arc::clone(&columns)).context(SCHEMA).map_err(permanent)?);
        Ok(match columns.is_empty() {
            true => Box::new(lines),
            false => Box::new(Partitioning { format: Arc::new(lines), columns, values_of }),
        })
    }

    fn layout(self, schema: &str, omitted: Arc<[String]>) -> Result<Layout> {
        #[cfg(feature = "avro")]
        if schema.starts_with('{') {
            use crate::library::table::columns::column::is_marked;
            let columns = crate::library::table::avro::Schema::parse(schema)?.columns;
            if let Some(column) = columns.iter().find(|column| is_marked(column)) {
                anyhow::bail!(
                    "column {}: a union of several types, or a record in itself, cannot be written",
                    column.name()
                );
            }
            return Ok(Layout { avro_json: Some(schema.into()), ..Layout::new(self.0, columns, omitted) });
        }
        Ok(Layout::new(self.0, parse_columns(schema)?, omitted))
    }
}

impl OutputFormat<NullWritable, Text> for TextAsTableOutputFormat {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, Text>>> {
        self.configured(task.conf())?.named_writer(task, name)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.configured(job.conf())?.committer(job)
    }
}

fn json_of(line: &Text) -> Fit<&str> {
    str::from_utf8(line.trim_ascii()).map_err(|_| Misfit::new("the line is not UTF-8"))
}

fn in_line(misfit: Misfit, line: &Text) -> Misfit {
    Misfit::new(format_args!("{misfit}, in the line {}", excerpt(line)))
}

fn values_of(line: &Text, names: &[String], values: &mut [String]) -> Fit {
    let Object(members) = json_of(line).and_then(parse).map_err(|misfit| in_line(misfit, line))?;
    for (name, value) in names.iter().zip(values) {
        let json = position_of(name, members.iter().map(|(name, _)| &*name.0))
            .map_or("null", |index| members[index].1.get());
        value.clear();
        if json != "null" {
            value.push_str(&scalar(json).map_err(|misfit| in_line(misfit.inside(name), line))?);
        }
    }
    Ok(())
}

struct Lines(Layout);

impl OutputFormat<NullWritable, Text> for Lines {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, Text>>> {
        Ok(Box::new(LineWriter(self.0.writer(task, name)?)))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.check(job.conf())?;
        Ok(Box::new(FileOutputCommitter::new(job)?))
    }
}

struct LineWriter(Writer);

impl RecordWriter<NullWritable, Text> for LineWriter {
    fn write(&mut self, _: &NullWritable, line: &Text) -> Result<()> {
        self.0.add(|rows| {
            json_of(line).and_then(|json| rows.push_json(json)).map_err(|misfit| in_line(misfit, line))
        })
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.0.finish()
    }
}
