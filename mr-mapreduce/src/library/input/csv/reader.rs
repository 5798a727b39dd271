//! Fills a batch of records from a split's rows.

use std::io::Read;
use std::slice;

use anyhow::Result;
use mr_io::NullWritable;
use mr_io::simd::load_prefix;
use serde::de::{DeserializeOwned, Error as _};

use super::columns::Columns;
use super::dialect::{Dialect, ESCAPE};
use super::field::{Cells, Misfit};
use super::record::Record;
use super::rows::{Cleaner, Row, Rows};
use crate::api::RecordReader;
use crate::base::excerpt;
use crate::library::table::hive::Folders;
use crate::task::{BadRecords, FileSplit, Task};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(super) struct Reader {
    rows: Rows<Box<dyn Read>>,
    table: Table,
    cleaner: Cleaner,
    bad_rows: BadRecords,
    split: FileSplit,
    /// For each row of the batch being read, which field of the buffer is its first.
    firsts: Vec<u32>,
    /// Those of the last batch's rows.
    offsets: Vec<u64>,
}

/// What every row of a file has in common.
pub(super) struct Table {
    dialect: Dialect,
    columns: Columns,
    width: usize,
    /// The columns' names, from the header or the job, if there are any.
    names: Vec<Vec<u8>>,
    /// The first eight bytes of a header, bare and quoted, each with a mask of those that are known.
    header_starts: [(u64, u64); 2],
    /// Which bytes show that a row is not blank.
    is_text: [bool; 256],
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
        let first = names.first().map_or(&b"\n"[..], Vec::as_slice);
        let header_starts = [[first, &[dialect.separator]].concat(), [b"\"", first, b"\""].concat()]
            .map(|start| (load_prefix(&start) as u64, u64::MAX >> (64 - 8 * start.len().min(8))));
        let is_text = std::array::from_fn(|byte| {
            byte > b' '.into() && ![b'"', dialect.separator].contains(&(byte as u8))
        });
        Self { dialect, columns, width, names, header_starts, is_text, folders }
    }

    /// Rules out quickly, from its first bytes and its last, that a row is blank or the header again.
    #[inline(always)]
    fn is_surely_data(&self, head: [u8; 8], last: u8) -> bool {
        let is_text = |byte: u8| self.is_text[usize::from(byte)];
        (is_text(head[0]) || is_text(head[1]) || is_text(last))
            && head[0] != BYTE_ORDER_MARK[0]
            && self.header_starts.iter().all(|&(start, mask)| u64::from_le_bytes(head) & mask != start)
    }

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
        let marked = usize::from(row.field(0).starts_with(BYTE_ORDER_MARK));
        let mut pairs = row.fields(&self.dialect).zip(&self.names).skip(marked);
        match self.names.len() > 1 && pairs.all(|(field, name)| field == name) {
            true => Err(Misfit::custom("the header comes again")),
            false => Ok(true),
        }
    }

    #[cold]
    fn explain(&self, offset: u64, row: Row, misfit: Misfit) -> String {
        let (Some(column), cause) = &*misfit.0 else { return format!("{}: {misfit}", place(offset)) };
        let name = self.names.get(*column).map_or_else(|| (column + 1).to_string(), |name| excerpt(name));
        let field = excerpt(self.dialect.unquote(row.field(*column)));
        format!("{}: column {name} is {field} ({cause})", place(offset))
    }
}

fn place(offset: u64) -> String {
    format!("in the row at byte {offset}")
}

impl Reader {
    pub(super) fn new(
        rows: Rows<Box<dyn Read>>,
        table: Table,
        split: &FileSplit,
        task: &Task,
    ) -> Result<Self> {
        let (bad_rows, cleaner) = (BadRecords::new(task, &split.path)?, Cleaner::default());
        Ok(Self {
            rows,
            table,
            cleaner,
            bad_rows,
            split: split.clone(),
            firsts: Vec::new(),
            offsets: Vec::new(),
        })
    }

    /// Takes up to `most` rows that can be parsed where they lie, and returns how many.
    #[inline(never)]
    fn take_plain(&mut self, most: usize) -> usize {
        let Self { rows, table, firsts, offsets, .. } = self;
        firsts.resize(most, 0);
        offsets.resize(most, 0);
        let is_data = |head, last| table.is_surely_data(head, last);
        if table.dialect.is_padded { 0 } else { rows.take_plain(table.width, firsts, is_data) }
    }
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
        loop {
            let taken = self.take_plain(batch.len());
            let Self { rows, table, cleaner, bad_rows, firsts, offsets, .. } = self;
            // Any other row is checked with care, and makes a batch of its own from a clean copy.
            let (base, all, firsts, original) = if taken > 0 {
                let (base, all) = rows.all();
                (base, all, &firsts[..taken], None)
            } else if let Some((offset, row)) = rows.next_indexed() {
                let copy = cleaner.clean(row, &table.dialect).map_err(Misfit::custom);
                match copy.and_then(|copy| Ok(table.is_data(copy)?.then_some(copy))) {
                    Ok(Some(copy)) => (offset, copy, &[0][..], Some(row)),
                    Ok(None) => continue,
                    Err(misfit) => {
                        bad_rows.skip(&table.explain(offset, row, misfit), row.text())?;
                        continue;
                    }
                }
            } else if rows.refill()? {
                continue;
            } else {
                return bad_rows.finish().map(|()| 0);
            };
            let (mut cells, mut count) = (Cells { row: all, dialect: &table.dialect }, 0);
            for &first in firsts {
                cells.row.bounds = &all.bounds[first as usize..first as usize + table.width + 1];
                let offset = base + u64::from(cells.row.bounds[0]);
                offsets[count] = offset;
                match table.folders.fill(&mut Record::new(&cells, &table.columns), &mut batch[count].1) {
                    Ok(()) => count += 1,
                    Err(misfit) => {
                        let text = original.unwrap_or(cells.row).text();
                        bad_rows.skip(&table.explain(offset, cells.row, misfit), text)?;
                    }
                }
            }
            if count > 0 {
                return Ok(count);
            }
        }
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
