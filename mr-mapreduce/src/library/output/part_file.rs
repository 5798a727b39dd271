//! A buffered, perhaps compressed, output file.

use std::io::Write;

use anyhow::Result;
use mr_io::codec::{Codec, Encoder};
use mr_io::fs::WriteFile;

use super::write_behind::WriteBehind;
use crate::api::{Printer, RecordWriter};
use crate::base::opaque_debug;
use crate::task::Task;
use anyhow::Context as _;
use std::sync::Arc;

pub(super) const BUFFER_BYTES: usize = 256 << 10;
const LOST: &str = "an earlier write failed";

/// An output file for formats that append records to a stream of bytes.
pub struct PartFile {
    buffer: Vec<u8>,
    sink: Sink,
    /// Whether a spare thread is to write, once there is enough for one.
    writes_behind: bool,
}

opaque_debug!(PartFile);

enum Sink {
    /// `None` only after a thread has failed to take the file over.
    Plain(Option<Box<dyn WriteFile>>),
    Behind(WriteBehind),
    Compressed(Box<Encoder<Box<dyn WriteFile>>>),
}

impl PartFile {
    /// Creates `name` in the task's output. With a codec, it is compressed and gets the codec's extension.
    pub fn create(task: &Task, name: &std::path::Path, codec: Option<Codec>) -> Result<Self> {
        let mut name = name.as_os_str().to_owned();
        name.push(codec.map_or("", Codec::extension));
        let file = task.create_output(name)?;
        let sink = match (codec, task.codec_threads()) {
            (None, _) => Sink::Plain(Some(file)),
            (Some(codec), 0) => Sink::Compressed(Box::new(codec.writer(file))),
            (Some(codec), spare) => Sink::Compressed(Box::new(codec.parallel_writer(file, spare + 1))),
        };
        Ok(Self { buffer: Vec::new(), sink, writes_behind: task.spare_threads() > 0 })
    }

    /// Lets `record` append bytes, and writes them out once enough have gathered.
    #[inline(always)]
    pub fn append(&mut self, record: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        record(&mut self.buffer);
        if self.buffer.len() >= BUFFER_BYTES { self.pass_on() } else { Ok(()) }
    }

    /// A writer of the records that `print` appends, which a reduce task can run on many cores. If `print` fails,
    /// it must have appended nothing.
    pub fn into_writer<K, V>(
        self,
        print: impl Fn(&K, &V, &mut Vec<u8>) -> Result<()> + Clone + Send + Sync + 'static,
    ) -> Box<dyn RecordWriter<K, V>> {
        Box::new(Printing(self, print))
    }

    /// Writes what is left, and syncs the file.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Plain(file) => Ok(file.context(LOST)?.finish()?),
            Sink::Behind(writer) => writer.finish(),
            Sink::Compressed(encoder) => Ok(encoder.finish()?.finish()?),
        }
    }

    #[cold]
    fn pass_on(&mut self) -> Result<()> {
        if let Sink::Plain(file) = &mut self.sink
            && self.writes_behind
        {
            self.sink = Sink::Behind(WriteBehind::start(file.take().context(LOST)?)?);
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Plain(file) => file.as_mut().context(LOST)?.write_all(&self.buffer)?,
            Sink::Behind(writer) => writer.write(&mut self.buffer)?,
            Sink::Compressed(encoder) => encoder.write_all(&self.buffer)?,
        }
        self.buffer.clear();
        Ok(())
    }
}

struct Printing<F>(PartFile, F);

impl<K, V, F: Fn(&K, &V, &mut Vec<u8>) -> Result<()> + Clone + Send + Sync + 'static> RecordWriter<K, V>
    for Printing<F>
{
    #[inline]
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        (self.1)(key, value, &mut self.0.buffer)?;
        self.0.append(|_| ())
    }

    fn printer(&self) -> Option<Printer<K, V>> {
        Some(Arc::new(self.1.clone()))
    }

    fn write_printed(&mut self, records: &[u8]) -> Result<()> {
        match &mut self.0.sink {
            Sink::Plain(Some(file)) if self.0.buffer.is_empty() => Ok(file.write_all(records)?),
            _ => self.0.append(|buffer| buffer.extend_from_slice(records)),
        }
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.0.finish()
    }
}
