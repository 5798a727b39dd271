//! Writing SequenceFiles.

use std::fs::File;
use std::io::{self, Write};

use super::block_writer::BlockWriter;
use super::classes::ClassCheck;
use super::output::Output;
use super::{Append, Compression, Header, WriterBuilder, at};
use crate::Writable;

/// Writes a SequenceFile. The file is whole only once [`finish`](Self::finish) succeeds.
///
/// See the [module](super) for an example.
pub struct Writer<W = File> {
    output: Output<W>,
    name: String,
    header: Header,
    classes: ClassCheck,
    /// Present if anything is compressed.
    blocks: Option<Box<BlockWriter>>,
}

impl Writer {
    /// Starts the settings of a file whose keys are `K` and whose values are `V`.
    ///
    /// For [`AnyWritable`](crate::AnyWritable), name the classes with [`WriterBuilder::new`] instead.
    pub fn builder<K: Writable, V: Writable>() -> WriterBuilder {
        WriterBuilder::new(K::java_class(), V::java_class())
    }
}

impl<W: Write> Writer<W> {
    pub(super) fn new(settings: &WriterBuilder, sink: W, name: String) -> io::Result<Self> {
        let header = settings.header.clone();
        let start = header.bytes_before_marker().map_err(|error| at(&name, error))?;
        let blocks = header.compression.codec().map(|codec| Box::new(BlockWriter::new(codec, settings)));
        let output = Output::new(sink, start, settings.sync_marker, settings.sync_interval);
        Ok(Self { output, name, header, classes: ClassCheck::default(), blocks })
    }

    /// Adds a record. Its types must be of the classes that the header names.
    #[inline]
    pub fn append<K: Writable, V: Writable>(&mut self, key: &K, value: &V) -> io::Result<()> {
        self.classes.check(&self.header, key, value).map_err(|error| at(&self.name, error))?;
        self.append_with(|out: &mut Vec<u8>| key.write(out), |out: &mut Vec<u8>| value.write(out))
    }

    /// Adds a record that is already serialized, but not compressed.
    #[inline]
    pub fn append_raw(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        self.append_with(|out: &mut Vec<u8>| out.write_all(key), |out: &mut Vec<u8>| out.write_all(value))
    }

    /// Lets a reader start at the next record, by adding a sync or ending the block.
    pub fn sync(&mut self) -> io::Result<()> {
        self.drain(false)?;
        if !matches!(self.header.compression, Compression::Block(_)) {
            self.output.sync();
        }
        Ok(())
    }

    /// The offset at which [`Reader::seek`](super::Reader::seek) finds the next record, or the start of
    /// its block. It waits for the worker threads.
    pub fn position(&mut self) -> io::Result<u64> {
        self.drain(true)?;
        Ok(self.output.position())
    }

    /// Writes what is still held and hands back the flushed sink.
    pub fn finish(mut self) -> io::Result<W> {
        self.drain(false)?;
        self.output.finish().map_err(|error| at(&self.name, error))
    }

    #[inline]
    fn append_with(&mut self, key: impl Append, value: impl Append) -> io::Result<()> {
        let result = match &mut self.blocks {
            None => self.output.record(key, value),
            Some(blocks) => blocks.append(&mut self.output, key, value),
        };
        result.map_err(|error| at(&self.name, error))
    }

    /// Compresses and frames every record so far, except an open block if `keep_block`.
    fn drain(&mut self, keep_block: bool) -> io::Result<()> {
        let Some(blocks) = &mut self.blocks else { return Ok(()) };
        blocks.drain(&mut self.output, keep_block).map_err(|error| at(&self.name, error))
    }
}
