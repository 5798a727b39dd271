//! Lines of text.

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::fs::Path;
use mr_io::lines::{Line, LineOptions, LineReader};
use mr_io::{LongWritable, Text};

use super::FileInputFormat;
use crate::api::{RECORDS_AT_ONCE, RecordReader};
use crate::base::opaque_debug;
use crate::base::settings;
use crate::task::{FileSplit, Task};

/// Reads each line as a `Text`, with its offset in the file as the key.
///
/// Files are decompressed according to their extension. `textinputformat.record.delimiter` sets
/// another line end.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let stages = Job::builder(&Configuration::new(), "number lines").input(TextInputFormat).mapper(Identity);
/// let job = stages.map_only(TextOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TextInputFormat;

impl FileInputFormat for TextInputFormat {
    type Key = LongWritable;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<LongWritable, Text>>> {
        Ok(Box::new(LineRecordReader::open(split, task)?))
    }

    fn is_splittable(&self, path: &Path) -> bool {
        Codec::from_extension(path.name()).is_none_or(Codec::is_splittable)
    }
}

/// The reader of [`TextInputFormat`], for formats that parse lines.
pub struct LineRecordReader {
    lines: LineReader,
    split: FileSplit,
    /// Those of the last batch of lines.
    offsets: [u64; RECORDS_AT_ONCE],
}

opaque_debug!(LineRecordReader);

impl LineRecordReader {
    /// Reads the lines that start in `split`.
    pub fn open(split: &FileSplit, task: &Task) -> Result<Self> {
        const MAX_LENGTH: &str = "mapreduce.input.linerecordreader.line.maxlength";
        let conf = task.conf();
        let options = LineOptions {
            codec: Codec::from_extension(split.path.name()),
            delimiter: conf.get("textinputformat.record.delimiter")?.map(String::into_bytes),
            max_length: conf
                .contains(MAX_LENGTH)
                .then(|| settings::number(conf, MAX_LENGTH, 0, 1..=usize::MAX))
                .transpose()?,
            spare_threads: task.codec_threads(),
        };
        let lines = LineReader::open(task.open_input(&split.path)?, split.range(), &options)?;
        Ok(Self { lines, split: split.clone(), offsets: [0; _] })
    }

    /// Lends the next line, with its offset.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        let line = self.lines.next_line()?;
        self.offsets[0] = line.map_or(self.offsets[0], |(offset, _)| offset);
        Ok(line)
    }

    /// Has `set` make a record of each buffered line or, if there is none, `read_one` read the next.
    #[inline(always)]
    pub(super) fn fill<T>(
        &mut self,
        batch: &mut [T],
        mut set: impl FnMut(&mut T, Line),
        read_one: impl FnOnce(&mut Self, &mut T) -> Result<bool>,
    ) -> Result<usize> {
        let count =
            self.lines.lines_at_hand(batch.iter_mut().zip(&mut self.offsets), |(record, offset), line| {
                *offset = line.offset;
                set(record, line);
            });
        if count > 0 { Ok(count) } else { read_one(self, &mut batch[0]).map(usize::from) }
    }
}

impl RecordReader<LongWritable, Text> for LineRecordReader {
    #[inline]
    fn next(&mut self, offset: &mut LongWritable, line: &mut Text) -> Result<bool> {
        let Some(start) = self.lines.read_line(&mut line.0)? else { return Ok(false) };
        (self.offsets[0], offset.0) = (start, start as i64);
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.lines.position())
    }

    fn place(&self) -> Option<String> {
        self.place_in_batch(0)
    }

    fn next_batch(&mut self, batch: &mut [(LongWritable, Text)]) -> Result<usize> {
        let copy = |(offset, text): &mut (LongWritable, Text), line: Line| {
            offset.0 = line.offset as i64;
            line.copy_to(&mut text.0);
        };
        self.fill(batch, copy, |lines, (offset, line)| lines.next(offset, line))
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        Some(format!("in the line at byte {}", self.offsets[index]))
    }
}
