//! A buffered, perhaps compressed, output file.

use std::io::Write;

use anyhow::Result;
use mr_io::codec::{Codec, Encoder};
use mr_io::fs::WriteFile;

use super::write_behind::WriteBehind;
use crate::task::Task;

pub(super) const BUFFER_BYTES: usize = 256 << 10;

/// An output file for formats that append records to a stream of bytes.
pub struct PartFile {
    buffer: Vec<u8>,
    sink: Sink,
}

enum Sink {
    Plain(Box<dyn WriteFile>),
    Behind(WriteBehind),
    Compressed(Box<Encoder<Box<dyn WriteFile>>>),
}

impl PartFile {
    /// Creates `name` in the task's output. With a codec, it is compressed and gets the codec's extension.
    pub fn create(task: &Task, name: &std::path::Path, codec: Option<Codec>) -> Result<Self> {
        let mut name = name.as_os_str().to_owned();
        name.push(codec.map_or("", Codec::extension));
        let file = task.create_output(name)?;
        let sink = match (codec, task.spare_threads()) {
            (None, 0) => Sink::Plain(file),
            (None, _) => Sink::Behind(WriteBehind::start(file)?),
            (Some(codec), 0) => Sink::Compressed(Box::new(codec.writer(file))),
            (Some(codec), spare) => Sink::Compressed(Box::new(codec.parallel_writer(file, spare + 1))),
        };
        Ok(Self { buffer: Vec::new(), sink })
    }

    /// Lets `record` append bytes, and writes them out once enough have gathered.
    #[inline(always)]
    pub fn append(&mut self, record: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        record(&mut self.buffer);
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    /// Writes what is left, and syncs the file.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Plain(file) => Ok(file.finish()?),
            Sink::Behind(writer) => writer.finish(),
            Sink::Compressed(encoder) => Ok(encoder.finish()?.finish()?),
        }
    }

    #[cold]
    fn flush(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Plain(file) => file.write_all(&self.buffer)?,
            Sink::Behind(writer) => writer.write(&mut self.buffer)?,
            Sink::Compressed(encoder) => encoder.write_all(&self.buffer)?,
        }
        self.buffer.clear();
        Ok(())
    }
}
