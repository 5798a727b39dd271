//! Binary records of one length.

use std::io::Read;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_io::codec::Codec;
use mr_io::{BytesWritable, LongWritable};

use super::FileInputFormat;
use super::file_format::open_plain;
use crate::api::RecordReader;
use crate::base::opaque_debug;
use crate::base::{permanent, settings};
use crate::task::{FileSplit, Task};

const RECORD_LENGTH: &str = "fixedlengthinputformat.record.length";
const MAX_RECORD_BYTES: usize = 1 << 30;
/// Small enough to stay in the processor's cache between the read and the mapper.
const BUFFER_BYTES: usize = 128 << 10;

/// Reads records of `fixedlengthinputformat.record.length` bytes, keyed by offset.
///
/// A file that ends inside a record is an error. A compressed file is read by one task.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// FixedLengthInputFormat::set_record_length(&mut conf, 100);
/// let keys = map_fn(|_: &LongWritable, record: &BytesWritable, cx: &mut Context<Text, Text>| {
///     cx.write(&record[..10], &record[10..])
/// });
/// let job = Job::builder(&conf, "sort").input(FixedLengthInputFormat).mapper(keys);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedLengthInputFormat;

impl FixedLengthInputFormat {
    /// Sets the length of each record, which has no default.
    pub fn set_record_length(conf: &mut Configuration, bytes: usize) {
        conf.set(RECORD_LENGTH, bytes);
    }
}

impl FileInputFormat for FixedLengthInputFormat {
    type Key = LongWritable;
    type Value = BytesWritable;

    fn open(
        &self,
        split: &FileSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<LongWritable, BytesWritable>>> {
        task.conf().require(RECORD_LENGTH)?;
        let length = settings::number(task.conf(), RECORD_LENGTH, 0, 1..=MAX_RECORD_BYTES)?;
        Ok(Box::new(FixedLengthRecordReader::open(split, task, length)?))
    }
}

/// The reader of [`FixedLengthInputFormat`], for formats that take such records apart.
pub struct FixedLengthRecordReader {
    source: std::io::Take<Box<dyn Read + Send>>,
    split: FileSplit,
    length: usize,
    /// `buffer[next..filled]` holds whole records that are yet to be lent.
    buffer: Vec<u8>,
    next: usize,
    filled: usize,
    buffer_offset: u64,
}

opaque_debug!(FixedLengthRecordReader);

impl FixedLengthRecordReader {
    /// Reads the records of `length` bytes that start in `split`.
    pub fn open(split: &FileSplit, task: &Task, length: usize) -> Result<Self> {
        let is_legal = (1..=MAX_RECORD_BYTES).contains(&length);
        ensure!(
            is_legal,
            permanent(format!("a record has from 1 to {MAX_RECORD_BYTES} bytes, not {length}"))
        );
        let [start, end] = [split.start, split.range().end].map(|at| at.next_multiple_of(length as u64));
        let wanted = match Codec::from_extension(split.path.name()) {
            None => end - start,
            Some(_) if start == 0 => u64::MAX,
            Some(_) => 0,
        };
        let size = (BUFFER_BYTES.next_multiple_of(length) as u64).min(wanted) as usize;
        Ok(Self {
            source: open_plain(&split.path, start, task)?.take(wanted),
            split: split.clone(),
            length,
            buffer: vec![0; size],
            next: 0,
            filled: 0,
            buffer_offset: start,
        })
    }

    /// Lends the next record, with its offset.
    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<(u64, &[u8])>> {
        if self.next == self.filled && !self.fill()? {
            return Ok(None);
        }
        let start = self.next;
        self.next += self.length;
        Ok(Some((self.buffer_offset + start as u64, &self.buffer[start..self.next])))
    }

    #[cold]
    fn fill(&mut self) -> Result<bool> {
        self.buffer_offset += self.filled as u64;
        (self.next, self.filled) = (0, 0);
        let mut filled = 0;
        while filled < self.buffer.len() {
            match self.source.read(&mut self.buffer[filled..])? {
                0 => break,
                bytes => filled += bytes,
            }
        }
        let (length, partial) = (self.length, filled % self.length);
        let offset = self.buffer_offset + (filled - partial) as u64;
        ensure!(
            partial == 0,
            permanent(format!(
                "the file ends with a partial record at byte {offset}: {partial} of {length} bytes"
            ))
        );
        self.filled = filled;
        Ok(filled > 0)
    }
}

impl RecordReader<LongWritable, BytesWritable> for FixedLengthRecordReader {
    #[inline]
    fn next(&mut self, key: &mut LongWritable, value: &mut BytesWritable) -> Result<bool> {
        let Some((offset, record)) = self.next_record()? else { return Ok(false) };
        key.0 = offset as i64;
        value.set(record);
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.buffer_offset + self.next as u64)
    }

    fn place(&self) -> Option<String> {
        let offset = (self.buffer_offset + self.next as u64).saturating_sub(self.length as u64);
        Some(format!("in the record at byte {offset}"))
    }
}
