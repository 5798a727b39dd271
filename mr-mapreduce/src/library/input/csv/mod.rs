//! Rows of CSV as serde records.

mod columns;
mod dialect;
mod field;
mod layout;
mod numbers;
mod reader;
mod record;
mod rows;
mod scan;
mod seek;

use std::fmt;
use std::io::{self, Cursor, Read};
use std::marker::PhantomData;

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use mr_io::NullWritable;
use mr_io::codec::Codec;
use mr_io::fs::{FileStatus, Path};
use mr_io::lines::refuse_binary;
use serde::de::DeserializeOwned;

use self::columns::{Columns, Wanted};
pub(crate) use self::dialect::csv_separator;
use self::layout::{HEAD_BYTES, Layout, Search};
use self::reader::{Reader, Table};
use self::rows::Rows;
use self::scan::Scanner;
use super::FileInputFormat;
use super::file_format::open_plain;
use crate::api::RecordReader;
use crate::base::permanent;
use crate::library::table::Condition;
use crate::library::table::hive::{Folders, list_text_table};
use crate::task::{FileSplit, JobContext, Task};

/// Reads each row of CSV files as a `T`, whose fields are found by the names in the header row.
///
/// It suits any delimited text: columns that `T` does not name are never parsed or copied.
///
/// The separator is the one given here or in `mr.csv.separator`, or else whichever of comma, semicolon,
/// tab, `|` and Hive's `\x01` the first row has. Quoted fields may hold line ends, and files are split all the same.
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
    names: Vec<Vec<u8>>,
    conditions: Vec<Condition>,
    record: PhantomData<fn() -> T>,
}

impl<T> CsvInputFormat<T> {
    /// The format of files that each start with a header row.
    pub const fn new() -> Self {
        Self {
            separator: None,
            has_header: true,
            names: Vec::new(),
            conditions: Vec::new(),
            record: PhantomData,
        }
    }

    /// Sets the separator, whatever `mr.csv.separator` says.
    pub const fn separator(mut self, separator: u8) -> Self {
        self.separator = Some(separator);
        self
    }

    /// Reads the first row as data too, and fills fields by position.
    pub const fn without_header(mut self) -> Self {
        self.has_header = false;
        self
    }

    /// Names all the columns of files that have no header, so that `T` can pick some by name.
    ///
    /// ```
    /// use mr_mapreduce::prelude::*;
    ///
    /// #[derive(serde::Deserialize, Default)]
    /// struct Nation {
    ///     name: String,
    /// }
    ///
    /// let nations = CsvInputFormat::<Nation>::new().columns(["key", "name", "region", "comment"]);
    /// ```
    pub fn columns(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { names: names.into_iter().map(|name| name.as_ref().into()).collect(), ..self.without_header() }
    }

    /// Reads only the partition folders that pass this too.
    pub fn filter(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }
}

impl<T> Default for CsvInputFormat<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for CsvInputFormat<T> {
    fn clone(&self) -> Self {
        Self { names: self.names.clone(), conditions: self.conditions.clone(), ..*self }
    }
}

impl<T> fmt::Debug for CsvInputFormat<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("CsvInputFormat");
        fields
            .field("separator", &self.separator)
            .field("has_header", &self.has_header)
            .finish_non_exhaustive()
    }
}

impl<T: DeserializeOwned + Default + 'static> FileInputFormat for CsvInputFormat<T> {
    type Key = NullWritable;
    type Value = T;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<NullWritable, T>>> {
        let wanted = Wanted::by::<T>();
        let separator = csv_separator(self.separator, task.conf())?;
        let search = Search { conf: task.conf(), separator, header: self.has_header.then_some(&wanted) };
        Ok(Box::new(open(search, &wanted, &self.names, split, task)?))
    }

    fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        list_text_table(inputs, filter, &self.conditions, job)
    }
}

fn open(
    search: Search,
    wanted: &Wanted,
    names: &[Vec<u8>],
    split: &FileSplit,
    task: &Task,
) -> Result<Reader> {
    let (codec, has_header) = (Codec::from_extension(split.path.name()), search.header.is_some());
    let mut file = task.fs().open(&split.path)?;
    let mut head = Vec::with_capacity(HEAD_BYTES);
    // A file that must be decoded goes whole to its first split.
    let given = dialect::encoding(task.conf())?;
    let mut decoded: Option<Box<dyn Read>> = None;
    if codec.is_none() {
        file.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    }
    if codec.is_some() || given.is_some() || is_utf16(&head) {
        let bytes = if split.start == 0 { open_plain(&split.path, 0, task)? } else { Box::new(io::empty()) };
        head.clear();
        decoded.insert(decode(bytes, codec, given)?).take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    } else {
        refuse_binary(&head[..head.len().min(512)], None, search.separator.as_slice())?;
    }
    let mut layout = match &mut decoded {
        Some(text) => search.read(&mut head, text)?,
        None => search.read(&mut head, &mut file)?,
    };

    let width = layout.first_row.len();
    // TPC-H's tables, and others, end each row with a separator.
    let fits = names.len() == width || names.len() + 1 == width && layout.first_row[width - 1].is_empty();
    ensure!(
        fits || names.is_empty() || width == 0,
        permanent(format!("the first row has {width} fields, but the job names {} columns", names.len()))
    );
    let names = if has_header { layout.first_row.clone() } else { names.to_vec() };
    let columns = if names.is_empty() { Columns::default() } else { wanted.columns(&names)? };
    let used = columns.named.as_ref().map(|named| named.iter().map(|(column, _)| *column).collect());
    layout.guess_decimal_mark(&head, &used.unwrap_or_else(|| Vec::from_iter(0..width)));

    let Layout { dialect, data_start, .. } = layout;
    let rows = if let Some(text) = decoded {
        head.drain(..head.len().min(data_start as usize));
        let text = Box::new(Cursor::new(head).chain(text)) as Box<dyn Read>;
        Rows::new(text, Scanner::new(&dialect, data_start, false), 0..u64::MAX)
    } else {
        let scanner = seek::scanner_before(&mut file, split.start, data_start, &dialect)?;
        Rows::new(open_plain(&split.path, scanner.position, task)? as Box<dyn Read>, scanner, split.range())
    };
    Reader::new(rows, Table::new(dialect, columns, width, names, Folders::above(&split.path)), split, task)
}

fn is_utf16(head: &[u8]) -> bool {
    Encoding::for_bom(head).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

/// The text in UTF-8. A byte-order mark overrides `encoding`, and with neither the bytes pass unchanged.
fn decode(
    mut bytes: Box<dyn Read + Send>,
    codec: Option<Codec>,
    encoding: Option<&'static Encoding>,
) -> Result<Box<dyn Read>> {
    let mut head = Vec::new();
    bytes.by_ref().take(512).read_to_end(&mut head)?;
    // In UTF-16 zeros are text.
    let zero = encoding.is_some_and(|encoding| !encoding.is_ascii_compatible()).then_some(0);
    refuse_binary(&head, codec, zero.as_slice())?;
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(Box::new(builder.build(Cursor::new(head).chain(bytes))))
}
