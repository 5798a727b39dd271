//! Rows of CSV as serde records.

mod columns;
mod layout;
mod quotes;
mod refill;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::marker::PhantomData;

use anyhow::{Error, Result, bail, ensure};
use csv::ByteRecord;
use mr_conf::Configuration;
use mr_io::NullWritable;
use mr_io::codec::Codec;
use serde::de::DeserializeOwned;

use self::columns::{field_names, is_padded, show};
use self::layout::{Layout, Rows, decode, is_blank, read_row};
use self::refill::refill;
use super::FileInputFormat;
use super::file_format::{open_plain, starts_as_utf16};
use crate::api::RecordReader;
use crate::base::{excerpt, permanent};
use crate::task::{FileSplit, Task};

const SEPARATOR: &str = "mr.csv.separator";
const MAX_FIELD_LENGTH: &str = "mr.csv.field.maxlength";

/// Reads each row of CSV files as a `T`, whose fields are found by the names in the header row.
///
/// The separator is the one given here or in `mr.csv.separator`, or else whichever of comma, semicolon,
/// tab and `|` the first row has. Quoted fields may hold line ends, and files are split all the same.
/// Blank rows are skipped; a row that does not fit, or a stray quote, is an error.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// #[derive(serde::Deserialize, Default)]
/// struct Sale {
///     city: String,
///     amount: i64,
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "Amount;Note;City\n3;\"two\nlines\";Oslo\n4;;Oslo\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
/// let by_city = map_fn(|_: &NullWritable, sale: &Sale, cx: &mut Context<Text, LongWritable>| {
///     cx.write(&sale.city, sale.amount)
/// });
/// let stages = Job::builder(&conf, "sales").input(CsvInputFormat::new()).mapper(by_city).reducer(Sum);
/// stages.output(TextOutputFormat).build()?.wait_for_completion(false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "Oslo\t7\n");
/// # anyhow::Ok(())
/// ```
#[must_use]
pub struct CsvInputFormat<T> {
    separator: Option<u8>,
    has_header: bool,
    record: PhantomData<fn() -> T>,
}

impl<T> CsvInputFormat<T> {
    /// The format of files that each start with a header row.
    pub const fn new() -> Self {
        Self { separator: None, has_header: true, record: PhantomData }
    }

    /// Sets the separator, whatever `mr.csv.separator` says.
    pub const fn separator(self, separator: u8) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Reads the first row as data too, and fills fields by position.
    pub const fn without_header(self) -> Self {
        Self { has_header: false, ..self }
    }
}

impl<T> Default for CsvInputFormat<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for CsvInputFormat<T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

/// The separator that a format was given, or else that of the settings.
pub(crate) fn csv_separator(given: Option<u8>, conf: &Configuration) -> Result<Option<u8>> {
    const EXPECTED: &str = "one ASCII character other than a quote or line end, or \\t";
    let Some(text) = given.map(|byte| vec![byte]).or(conf.get(SEPARATOR)?.map(String::into_bytes)) else {
        return Ok(None);
    };
    match text[..] {
        [b'\\', b't'] => Ok(Some(b'\t')),
        [byte] if byte.is_ascii() && !b"\"\r\n".contains(&byte) => Ok(Some(byte)),
        _ => bail!(mr_conf::Error::invalid(SEPARATOR, String::from_utf8_lossy(&text), EXPECTED)),
    }
}

impl<T: DeserializeOwned + Default + 'static> FileInputFormat for CsvInputFormat<T> {
    type Key = NullWritable;
    type Value = T;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<NullWritable, T>>> {
        let (conf, file) = (task.conf(), task.fs().open(&split.path)?);
        let text = match Codec::from_extension(split.path.name()) {
            Some(codec) => decode(codec.reader(file)?),
            None => decode(file),
        };
        let max_field_length = conf.get_bytes(MAX_FIELD_LENGTH, 1 << 20)?;
        let layout =
            Layout::read(text, csv_separator(self.separator, conf)?, self.has_header, max_field_length)?;
        let (text, start) = rows_of(split, &layout, task)?;
        let header = layout.first_row.clone().filter(|_| self.has_header);
        Ok(Box::new(Reader {
            rows: layout.rows(text, start),
            row: ByteRecord::new(),
            trimmed: ByteRecord::new(),
            names: header.as_ref().map(field_names::<T>).transpose()?,
            is_padded: header.as_ref().is_some_and(is_padded),
            header,
            width: layout.first_row.as_ref().map_or(0, ByteRecord::len),
            start,
            split: split.clone(),
        }))
    }
}

/// The text of a split's rows, and its offset. A file that must be decoded goes whole to its first split.
fn rows_of(split: &FileSplit, layout: &Layout, task: &Task) -> Result<(Box<dyn Read>, u64)> {
    if Codec::from_extension(split.path.name()).is_some() || starts_as_utf16(&split.path, task)? {
        let mut text =
            if split.start == 0 { decode(open_plain(&split.path, 0, task)?) } else { decode(io::empty()) };
        io::copy(&mut text.by_ref().take(layout.data_start), &mut io::sink())?;
        return Ok((text, layout.data_start));
    }
    let mut file = task.fs().open(&split.path)?;
    let mut row_after = |cut: u64| {
        if cut <= layout.data_start {
            return Ok(layout.data_start);
        }
        file.seek(SeekFrom::Start(cut))?;
        quotes::next_row(BufReader::with_capacity(64 << 10, &mut file), layout.quotes(cut))
    };
    let (start, end) = (row_after(split.start)?, row_after(split.range().end)?);
    Ok((Box::new(open_plain(&split.path, start, task)?.take(end.saturating_sub(start))), start))
}

struct Reader {
    rows: Rows,
    row: ByteRecord,
    header: Option<ByteRecord>,
    names: Option<ByteRecord>,
    width: usize,
    is_padded: bool,
    trimmed: ByteRecord,
    start: u64,
    split: FileSplit,
}

impl Reader {
    /// Line ends in front of the row may count as part of it.
    fn row_place(&self) -> String {
        format!("in the row near byte {}", self.start + self.row.position().map_or(0, csv::Position::byte))
    }

    fn trim(&mut self) -> Result<()> {
        self.trimmed.clear();
        for field in &self.row {
            let is_late_quote = field.starts_with(b" ") && field.trim_ascii_start().starts_with(b"\"");
            ensure!(!is_late_quote, self.bad_row("a space comes before an opening quote"));
            self.trimmed.push_field(field.trim_ascii());
        }
        self.trimmed.set_position(self.row.position().cloned());
        std::mem::swap(&mut self.row, &mut self.trimmed);
        Ok(())
    }

    #[cold]
    fn bad_row(&self, cause: impl std::fmt::Display) -> Error {
        permanent(format!("{}: {cause}: {}", self.row_place(), show(&self.row)))
    }

    #[cold]
    fn misfit(&self, error: &csv::Error) -> Error {
        let csv::ErrorKind::Deserialize { err: error, .. } = error.kind() else { return self.bad_row(error) };
        let Some(index) = error.field().map(|index| index as usize) else {
            return self.bad_row(error.kind());
        };
        let column = self.header.as_ref().and_then(|header| header.get(index));
        let column = column.map_or_else(|| (index + 1).to_string(), excerpt);
        let field = excerpt(self.row.get(index).unwrap_or_default());
        let cause = match error.kind() {
            csv::DeserializeErrorKind::InvalidUtf8(_) => "not UTF-8; save the file as UTF-8".into(),
            other => other.to_string(),
        };
        self.bad_row(format_args!("column {column} is {field} ({cause})"))
    }
}

impl<T: DeserializeOwned> RecordReader<NullWritable, T> for Reader {
    fn next(&mut self, _: &mut NullWritable, value: &mut T) -> Result<bool> {
        while read_row(&mut self.rows, &mut self.row)? {
            if is_blank(&self.row) {
                continue;
            }
            let (fields, width) = (self.row.len(), self.width);
            ensure!(
                fields == width,
                self.bad_row(format_args!("{fields} fields, but the first row has {width}"))
            );
            // Files joined with `cat` bring their byte-order marks along, and a mark keeps a quote from opening.
            let is_header = |header: &ByteRecord| {
                header.as_slice() == self.row.as_slice() && *header == self.row
                    || self.row.as_slice().starts_with(b"\xef\xbb\xbf")
                        && header.iter().skip(1).eq(self.row.iter().skip(1))
            };
            ensure!(
                width == 1 || !self.header.as_ref().is_some_and(is_header),
                self.bad_row("the header comes again")
            );
            if self.is_padded {
                self.trim()?;
            }
            refill(value, &self.row, self.names.as_ref()).map_err(|error| self.misfit(&error))?;
            return Ok(true);
        }
        Ok(false)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.start + self.rows.position().byte())
    }

    fn place(&self) -> Option<String> {
        Some(self.row_place())
    }
}
