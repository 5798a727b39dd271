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
    is_for_spreadsheets: bool,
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

    /// Writes files for people to open, in which no cell can run as a formula. They are no longer exact.
    ///
    /// Text is quoted, and gets a `'` before any `=`, `+`, `-` or `@` that could start a cell, also for a
    /// spreadsheet that expects another separator. Each file starts with a byte-order mark, as Excel needs.
    pub fn for_spreadsheets(self) -> Self {
        Self { is_for_spreadsheets: true, ..self }
    }
}

impl<V: Serialize> OutputFormat<NullWritable, V> for CsvOutputFormat {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        let separator = csv_separator(self.separator, task.conf())?.unwrap_or(b',');
        let mut file = PartFile::create(task, name, output_codec(task.conf())?)?;
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(separator).has_headers(!self.omits_header);
        let guard = self.is_for_spreadsheets.then_some(FormulaGuard {
            separator,
            is_quoted: false,
            may_start_cell: true,
        });
        if guard.is_some() {
            builder.quote_style(csv::QuoteStyle::NonNumeric);
            file.append(|buffer| buffer.extend_from_slice("\u{feff}".as_bytes()))?;
        }
        Ok(Box::new(builder.from_writer(Stream(file, guard))))
    }
}

/// Follows CSV in which everything but numbers is quoted.
struct FormulaGuard {
    separator: u8,
    is_quoted: bool,
    may_start_cell: bool,
}

impl FormulaGuard {
    fn copy(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        for &byte in bytes {
            if self.is_quoted && self.may_start_cell && b"=+-@".contains(&byte) {
                out.push(b'\'');
            }
            out.push(byte);
            self.is_quoted ^= byte == b'"';
            self.may_start_cell = match byte {
                b'"' | b' ' => self.may_start_cell || byte == self.separator,
                _ => byte == self.separator || b",;\t\r\n".contains(&byte),
            };
        }
    }
}

struct Stream(PartFile, Option<FormulaGuard>);

impl io::Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let copy = |buffer: &mut Vec<u8>| match &mut self.1 {
            Some(guard) => guard.copy(bytes, buffer),
            None => buffer.extend_from_slice(bytes),
        };
        self.0.append(copy).map_err(io::Error::other)?;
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
