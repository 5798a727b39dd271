//! Fills a batch of records from a split's rows.

use std::io::Read;
use std::slice;

use anyhow::Result;
use mr_io::NullWritable;
use mr_io::simd::load_prefix;
use serde::de::{DeserializeOwned, Error as _};

use super::columns::Columns;
use super::dialect::{Dialect, ESCAPE};
use super::field::Misfit;
use super::record::Record;
use super::rows::{Cleaner, Row, Rows};
use crate::api::RecordReader;
use crate::base::excerpt;
use crate::library::table::hive::Folders;
use crate::task::{BadRecords, FileSplit};

pub(super) struct Reader {
    pub(super) rows: Rows<Box<dyn Read>>,
    pub(super) table: Table,
    pub(super) cleaner: Cleaner,
    pub(super) bad_rows: BadRecords,
    pub(super) split: FileSplit,
    /// Those of the last batch's rows.
    pub(super) offsets: Vec<u64>,
}

/// What every row of a file has in common.
pub(super) struct Table {
    dialect: Dialect,
    columns: Columns,
    width: usize,
    /// The columns' names, from the header or the job, if there are any.
    names: Vec<Vec<u8>>,
    /// The start of the first name, to rule out quickly that a row is the header again.
    header_prefix: u128,
    folders: Folders,
}

impl Table {
    pub(super) fn new(
        dialect: Dialect,
        columns: Columns,
        width: usize,
        names: Vec<Vec<u8>>,
        folders: Folders,
    ) -> Self {
        let header_prefix = names.first().map_or(0, |name| load_prefix(name));
        Self { dialect, columns, width, names, header_prefix, folders }
    }

    /// Overwrites `value`, keeping its buffers, or returns false for a blank row.
    #[inline(always)]
    fn read<T: DeserializeOwned>(
        &self,
        row: Row,
        cleaner: &mut Cleaner,
        value: &mut T,
    ) -> Result<bool, Misfit> {
        let dialect = &self.dialect;
        let row = match row.may_have_escapes || dialect.is_padded {
            true => cleaner.clean(row, dialect).map_err(Misfit::custom)?,
            false => row,
        };
        let prefix = load_prefix(dialect.unquote(row.field(0)));
        let is_usual = row.width() == self.width
            && prefix != self.header_prefix
            && !matches!(prefix as u8, 0..=b' ' | 0xef);
        if !is_usual && !self.is_data(row)? {
            return Ok(false);
        }
        self.folders.fill(&mut Record::new(row, dialect, &self.columns), value).map(|()| true)
    }

    #[inline(never)]
    fn is_data(&self, row: Row) -> Result<bool, Misfit> {
        let (fields, width) = (row.width(), self.width);
        if row.is_blank(&self.dialect) {
            return Ok(false);
        } else if fields != width {
            let has_backslash =
                self.dialect.escape.is_none() && memchr::memmem::find(row.text(), b"\\\"").is_some();
            let hint =
                if has_backslash { format!("; for Spark's \\\" set {ESCAPE}=\\") } else { String::new() };
            return Err(Misfit::custom(format_args!("{fields} fields, but the first row has {width}{hint}")));
        }
        // Files joined with `cat` bring their byte-order marks along, and a mark keeps a quote from opening.
        let marked = usize::from(row.field(0).starts_with(b"\xef\xbb\xbf"));
        let mut pairs = row.fields(&self.dialect).zip(&self.names).skip(marked);
        match self.names.len() > 1 && pairs.all(|(field, name)| field == name) {
            true => Err(Misfit::custom("the header comes again")),
            false => Ok(true),
        }
    }

    #[cold]
    fn explain(&self, row: Row, misfit: Misfit) -> String {
        let (Some(column), cause) = &*misfit.0 else { return format!("{}: {misfit}", place(row.offset)) };
        let name = self.names.get(*column).map_or_else(|| (column + 1).to_string(), |name| excerpt(name));
        let field = excerpt(self.dialect.unquote(row.field(*column)));
        format!("{}: column {name} is {field} ({cause})", place(row.offset))
    }
}

fn place(offset: u64) -> String {
    format!("in the row at byte {offset}")
}

impl<T: DeserializeOwned + Default> RecordReader<NullWritable, T> for Reader {
    fn next(&mut self, _: &mut NullWritable, value: &mut T) -> Result<bool> {
        let mut record = (NullWritable, std::mem::take(value));
        let count = self.next_batch(slice::from_mut(&mut record));
        *value = record.1;
        Ok(count? > 0)
    }

    /// A batch ends with the indexed rows, so that it holds little more than a buffer's worth of text.
    fn next_batch(&mut self, batch: &mut [(NullWritable, T)]) -> Result<usize> {
        let Self { rows, table, cleaner, bad_rows, offsets, .. } = self;
        offsets.resize(batch.len(), 0);
        let mut count = 0;
        while let Some((_, value)) = batch.get_mut(count) {
            let Some(row) = rows.next_indexed(table.width) else {
                if count > 0 {
                    break;
                } else if rows.refill()? {
                    continue;
                }
                return bad_rows.finish().map(|()| 0);
            };
            offsets[count] = row.offset;
            match table.read(row, cleaner, value) {
                Ok(is_read) => count += usize::from(is_read),
                Err(misfit) => bad_rows.skip(&table.explain(row, misfit), row.text())?,
            }
        }
        Ok(count)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.rows.position())
    }

    fn place(&self) -> Option<String> {
        self.offsets.first().copied().map(place)
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.offsets.get(index).copied().map(place)
    }
}
