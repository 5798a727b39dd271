//! Gathers records, has them compressed on worker threads, and frames the results in order.

use std::io::{self, Write};
use std::mem;

use super::block::Block;
use super::output::Output;
use super::{Append, Compression, WriterBuilder};
use crate::codec::{Codec, Compressor, OrderedPool};

/// How many bytes of a record-compressed file go to a worker at once. It does not show in the file.
const BATCH_SIZE: usize = 64 << 10;
/// Empty records never fill a block by their size.
const MAX_RECORDS: usize = 1 << 24;

pub(super) struct BlockWriter {
    open: Block,
    pool: OrderedPool<Block>,
    /// Whether the file has blocks. If not, a block is just a batch of records.
    in_blocks: bool,
    size: usize,
}

impl BlockWriter {
    pub(super) fn new(codec: Codec, settings: &WriterBuilder) -> Self {
        let in_blocks = matches!(settings.header.compression, Compression::Block(_));
        let compress = if in_blocks { Block::compress } else { Block::compress_values };
        let pool = OrderedPool::new(settings.threads, move || {
            let mut compressor = Compressor::new(codec);
            move |block: &mut Block| compress(block, &mut compressor)
        });
        let size = if in_blocks { settings.block_size } else { BATCH_SIZE };
        Self { open: Block::default(), pool, in_blocks, size }
    }

    #[inline]
    pub(super) fn append<W: Write>(
        &mut self,
        output: &mut Output<W>,
        key: impl Append,
        value: impl Append,
    ) -> io::Result<()> {
        self.open.push(key, value)?;
        if self.open.len() < self.size && self.open.records < MAX_RECORDS {
            return Ok(());
        }
        if self.open.is_huge() {
            return self.drain(output, false);
        }
        self.submit(output).inspect_err(|_| output.fail())
    }

    /// Frames every record so far, except those of a block that is still open if `keep_block`.
    pub(super) fn drain<W: Write>(&mut self, output: &mut Output<W>, keep_block: bool) -> io::Result<()> {
        let mut drain = || {
            if self.open.records > 0 && !(keep_block && self.in_blocks) {
                self.submit(output)?;
            }
            while let Some(done) = self.pool.pop()? {
                self.frame(output, done)?;
            }
            Ok(())
        };
        drain().inspect_err(|_| output.fail())
    }

    fn submit<W: Write>(&mut self, output: &mut Output<W>) -> io::Result<()> {
        self.pool.push(mem::take(&mut self.open))?.map_or(Ok(()), |done| self.frame(output, done))
    }

    /// Writes a compressed block out, and uses its buffers again.
    fn frame<W: Write>(&mut self, output: &mut Output<W>, mut done: Block) -> io::Result<()> {
        if self.in_blocks {
            output.block(&done)?;
        } else {
            let mut cursor = done.start();
            while cursor.records_left > 0 {
                let (key, value) = done.next(&mut cursor)?;
                let (key, value) = done.record(key, value);
                output.record(
                    |out: &mut Vec<u8>| out.write_all(key),
                    |out: &mut Vec<u8>| out.write_all(value),
                )?;
            }
        }
        if self.open.records == 0 {
            done.clear();
            self.open = done;
        }
        Ok(())
    }
}
