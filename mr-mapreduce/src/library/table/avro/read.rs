//! Finds the blocks of a split, and decodes them to batches.

use std::cell::RefCell;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::{Field, Fields};
use byteorder::ReadBytesExt;
use mr_io::codec::Codec;
use mr_io::fs::ReadFile;

use super::codec::{self, MAX_BLOCK_BYTES, Unpacker};
use super::decode::{Input, MAX_EMPTY_ITEMS, long};
use super::schema::Schema;
use super::{CODEC_KEY, MAGIC, MARKER_BYTES, SCHEMA_KEY};
use crate::library::table::columns::builder::Builder;
use crate::library::table::read::source::damaged;
use crate::library::table::read::{Batches, Scan, Table};

const BUFFER_BYTES: usize = 128 << 10;
/// Short blocks are gathered into batches of about this size.
const BATCH_BYTES: usize = 48 << 10;

struct Header {
    schema: Schema,
    codec: Option<Codec>,
    marker: Vec<u8>,
    first_block: u64,
}

pub(crate) fn open(file: Box<dyn ReadFile>) -> Result<Arc<dyn Table>> {
    let mut file = File::new(file, MAGIC.len() as u64)?;
    let (mut schema, mut codec, mut key, mut value) =
        (String::new(), "null".to_owned(), Vec::new(), Vec::new());
    while let count @ (..=-1 | 1..) = file.long()? {
        if count < 0 {
            file.long()?;
        }
        for _ in 0..count.unsigned_abs() {
            for bytes in [&mut key, &mut value] {
                let length = file.long()?;
                file.read(length, bytes)?;
            }
            match &key[..] {
                SCHEMA_KEY => schema = String::from_utf8_lossy(&value).into(),
                CODEC_KEY => codec = String::from_utf8_lossy(&value).into(),
                _ => {}
            }
        }
    }
    file.read(MARKER_BYTES as i64, &mut value)?;
    let schema = Schema::parse(&schema).context("in its schema").map_err(damaged)?;
    Ok(Arc::new(Header {
        schema,
        codec: codec::named(&codec).map_err(damaged)?,
        marker: value,
        first_block: file.position,
    }))
}

impl Table for Header {
    fn columns(&self) -> &Fields {
        &self.schema.columns
    }

    fn starts(&self) -> Option<Vec<u64>> {
        None
    }

    fn scan(self: Arc<Self>, file: Box<dyn ReadFile>, scan: Scan) -> Result<Box<dyn Batches>> {
        let mut file = File::new(file, scan.range.start.max(self.first_block - MARKER_BYTES as u64))?;
        file.pass_marker(&self.marker, scan.range.end)?;
        let mut rows = Builder::new(&Arc::new(Field::new_struct("", self.schema.columns.clone(), false)));
        rows.omit(|index, _| !scan.columns.contains(&index));
        let (unpacker, batch_start) = (Unpacker::new(self.codec), file.position);
        Ok(Box::new(Blocks {
            header: self,
            file: file.into(),
            range: scan.range,
            unpacker,
            packed: Vec::new(),
            rows,
            batch_start,
        }))
    }
}

struct Blocks {
    header: Arc<Header>,
    file: RefCell<File>,
    range: Range<u64>,
    unpacker: Unpacker,
    packed: Vec<u8>,
    rows: Builder,
    batch_start: u64,
}

impl Blocks {
    /// Adds the records of the block in `packed`, and returns its plain size.
    fn decode(&mut self, count: i64) -> Result<usize> {
        let packed = self
            .packed
            .strip_suffix(&self.header.marker[..])
            .context("it does not end with the file's marker")?;
        let (plain, schema) = (self.unpacker.unpack(packed)?, &self.header.schema);
        ensure!(count as u64 <= plain.len() as u64 + MAX_EMPTY_ITEMS, "it claims {count} records");
        let mut input = Input { rest: plain, schema };
        for _ in 0..count {
            input.record(&schema.nodes, &mut self.rows)?;
        }
        ensure!(input.rest.is_empty(), "it has more than the {count} records that it claims");
        Ok(plain.len())
    }
}

impl Batches for Blocks {
    fn next(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        let mut bytes = 0;
        self.batch_start = self.file.get_mut().position;
        while bytes.max(self.rows.len()) < BATCH_BYTES {
            let file = self.file.get_mut();
            let start = file.position;
            if start >= file.size || start - MARKER_BYTES as u64 >= self.range.end {
                break;
            }
            let (count, length) = file.block_head()?;
            file.read(length, &mut self.packed)?;
            bytes += self
                .decode(count)
                .with_context(|| format!("in the block at byte {start}"))
                .map_err(damaged)?;
        }
        let rows = self.rows.len();
        let columns = self.rows.take().map_err(damaged)?.as_struct().columns().into();
        Ok((rows > 0).then_some((rows, columns)))
    }

    fn rows_before(&self) -> Result<u64> {
        let mut file = self.file.borrow_mut();
        let (resume, mut next, mut rows) = (file.position, self.header.first_block, 0_u64);
        while next < self.batch_start {
            file.seek(next)?;
            let (count, length) = file.block_head()?;
            (next, rows) = (file.position + length as u64, rows.saturating_add(count as u64));
        }
        file.seek(resume)?;
        Ok(rows)
    }

    fn progress(&self) -> f32 {
        self.batch_start.saturating_sub(self.range.start) as f32
            / (self.range.end - self.range.start).max(1) as f32
    }
}

/// Checks each length against the file's before it reads.
struct File {
    reader: BufReader<Box<dyn ReadFile>>,
    position: u64,
    size: u64,
}

impl File {
    fn new(file: Box<dyn ReadFile>, position: u64) -> Result<Self> {
        // Blocks are longer than this buffer, so most of their bytes pass it by.
        let mut file = Self { size: file.size(), reader: BufReader::new(file), position };
        file.seek(position)?;
        Ok(file)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        self.position = self.reader.seek(SeekFrom::Start(position.min(self.size)))?;
        Ok(())
    }

    fn advance(&mut self, length: i64) -> Result<()> {
        let (start, size) = (self.position, self.size);
        let cause =
            || damaged(format_args!("it claims {length} bytes at offset {start}, but has {size} in all"));
        ensure!(length as u64 <= (size - start).min(MAX_BLOCK_BYTES as u64), cause());
        self.position += length as u64;
        Ok(())
    }

    fn read(&mut self, length: i64, bytes: &mut Vec<u8>) -> Result<()> {
        self.advance(length)?;
        bytes.resize(length as usize, 0);
        Ok(self.reader.read_exact(bytes)?)
    }

    fn long(&mut self) -> Result<i64> {
        let mut bytes = [0; 10];
        for byte in &mut bytes {
            self.advance(1)?;
            *byte = self.reader.read_u8()?;
            if *byte < 0x80 {
                break;
            }
        }
        long(&mut &bytes[..]).map_err(damaged)
    }

    /// The number of records, and that of the bytes up to the end of the marker.
    fn block_head(&mut self) -> Result<(i64, i64)> {
        let (count, length) = (self.long()?, self.long()?);
        ensure!(
            count >= 0 && length >= 0,
            damaged(format_args!("a block's size before byte {} is negative", self.position))
        );
        Ok((count, length.saturating_add(MARKER_BYTES as i64)))
    }

    /// Goes past the next marker that starts before `limit`, or else to the end of the file.
    fn pass_marker(&mut self, marker: &[u8], limit: u64) -> Result<()> {
        let mut bytes = Vec::new();
        while self.position < limit && self.size - self.position >= MARKER_BYTES as u64 {
            let start = self.position;
            self.read((self.size - start).min(BUFFER_BYTES as u64) as i64, &mut bytes)?;
            match memchr::memmem::find(&bytes, marker) {
                Some(found) => return self.seek(start + (found + MARKER_BYTES) as u64),
                None => self.seek(self.position - (MARKER_BYTES as u64 - 1))?,
            }
        }
        self.seek(self.size)
    }
}
