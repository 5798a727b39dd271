//! The sort benchmark's files: records of 100 bytes, of which the first 10 are the key.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use mr_mapreduce::io::fs::ReadFile;
use mr_mapreduce::prelude::*;

pub(crate) const KEY_LEN: usize = 10;
pub(crate) const RECORD_LEN: usize = 100;
/// Small enough to stay in the processor's cache between the read and the mapper.
const RECORDS_PER_READ: u64 = 1280;

/// Reads the records that start in each split.
pub(crate) struct TeraInputFormat {
    pub(crate) whole_files: bool,
}

impl FileInputFormat for TeraInputFormat {
    type Key = Text;
    type Value = Text;

    fn is_splittable(&self, _: &Path) -> bool {
        !self.whole_files
    }

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, Text>>> {
        Ok(Box::new(TeraReader::new(task.open_input(&split.path)?, split)?))
    }
}

pub(crate) struct TeraReader {
    file: Box<dyn ReadFile>,
    buffer: Vec<[u8; RECORD_LEN]>,
    unread_in_buffer: Range<usize>,
    records: u64,
    unread_in_file: u64,
}

impl TeraReader {
    pub(crate) fn new(mut file: Box<dyn ReadFile>, split: &FileSplit) -> Result<Self> {
        const LEN: u64 = RECORD_LEN as u64;
        let (path, partial) = (&split.path, file.size() % LEN);
        if partial != 0 {
            let at = file.size() - partial;
            bail!(permanent(format!(
                "{path} ends in a partial record: {partial} of {LEN} bytes, at byte {at}"
            )));
        }
        let first = split.start.div_ceil(LEN);
        let records = split.range().end.div_ceil(LEN) - first;
        file.seek(SeekFrom::Start(first * LEN))?;
        let buffer = vec![[0; RECORD_LEN]; records.min(RECORDS_PER_READ) as usize];
        Ok(Self { file, buffer, unread_in_buffer: 0..0, records, unread_in_file: records })
    }

    #[inline(always)]
    pub(crate) fn next_record(&mut self) -> Result<Option<&[u8; RECORD_LEN]>> {
        if self.unread_in_buffer.is_empty() {
            self.refill()?;
        }
        Ok(self.unread_in_buffer.next().map(|index| &self.buffer[index]))
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        let count = self.unread_in_file.min(RECORDS_PER_READ) as usize;
        self.file.read_exact(self.buffer[..count].as_flattened_mut())?;
        self.unread_in_file -= count as u64;
        self.unread_in_buffer = 0..count;
        Ok(())
    }
}

impl RecordReader<Text, Text> for TeraReader {
    fn next(&mut self, key: &mut Text, value: &mut Text) -> Result<bool> {
        let Some(record) = self.next_record()? else { return Ok(false) };
        key.set(&record[..KEY_LEN]);
        value.set(&record[KEY_LEN..]);
        Ok(true)
    }

    fn progress(&self) -> f32 {
        1.0 - self.unread_in_file as f32 / self.records.max(1) as f32
    }
}

/// Writes each key and value with nothing between or after them.
pub(crate) struct TeraOutputFormat;

impl OutputFormat<Text, Text> for TeraOutputFormat {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<Text, Text>>> {
        Ok(Box::new(TeraWriter(PartFile::create(task, name, None)?)))
    }
}

struct TeraWriter(PartFile);

impl RecordWriter<Text, Text> for TeraWriter {
    fn write(&mut self, key: &Text, value: &Text) -> Result<()> {
        // With the lengths known, each copy is a few moves and no call.
        let key: &[u8; KEY_LEN] = key.as_bytes().try_into()?;
        let value: &[u8; RECORD_LEN - KEY_LEN] = value.as_bytes().try_into()?;
        self.0.append(|out| {
            out.extend_from_slice(key);
            out.extend_from_slice(value);
        })
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.0.finish()
    }
}
