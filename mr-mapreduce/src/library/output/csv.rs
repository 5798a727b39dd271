//! Serde records as rows of CSV.

use std::io;

use anyhow::{Error, Result};
use mr_io::NullWritable;
use serde::Serialize;

use super::PartFile;
use crate::api::{OutputFormat, RecordWriter};
use crate::base::permanent;
use crate::base::settings::output_codec;
use crate::library::input::csv_separator;
use crate::task::Task;

/// Writes each value as a row of CSV. A file of structs starts with a header of their field names.
///
/// The separator is the one given here or in `mr.csv.separator`, or else a comma.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let input = Job::builder(&Configuration::new(), "convert").input(JsonLinesInputFormat::<(String, i64)>::new());
/// let job = input.mapper(Identity).map_only(CsvOutputFormat::new().separator(b';'));
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct CsvOutputFormat {
    separator: Option<u8>,
    omits_header: bool,
}

impl CsvOutputFormat {
    /// The format with a header row.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the separator, whatever `mr.csv.separator` says.
    pub fn separator(self, separator: u8) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Leaves the header out, so that the files can be joined end to end.
    pub fn without_header(self) -> Self {
        Self { omits_header: true, ..self }
    }
}

impl<V: Serialize> OutputFormat<NullWritable, V> for CsvOutputFormat {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        let separator = csv_separator(self.separator, task.conf())?.unwrap_or(b',');
        let file = Stream(PartFile::create(task, name, output_codec(task.conf())?)?);
        Ok(Box::new(
            csv::WriterBuilder::new().delimiter(separator).has_headers(!self.omits_header).from_writer(file),
        ))
    }
}

struct Stream(PartFile);

impl io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.append(|buffer| buffer.extend_from_slice(bytes)).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<V: Serialize> RecordWriter<NullWritable, V> for csv::Writer<Stream> {
    fn write(&mut self, _: &NullWritable, value: &V) -> Result<()> {
        // A `csv::Error` does not give its cause, and a disk's failure must be seen as one.
        self.serialize(value).map_err(|error| {
            if error.is_io_error() { Error::from(io::Error::from(error)) } else { permanent(error) }
        })
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.into_inner().map_err(csv::IntoInnerError::into_error)?.0.finish()
    }
}
