//! Steps through the records of a block-compressed file, decompressing ahead on worker threads.

use std::io::{self, Read, Seek};
use std::mem;
use std::ops::Range;

use super::block::{Block, BlockCursor};
use super::input::Input;
use super::invalid;
use super::syncs::Syncs;
use crate::codec::{Codec, Decompressor, OrderedPool};

/// Reading ahead waits for this many blocks in a row, so lookups and small files start no threads.
const BLOCKS_BEFORE_READ_AHEAD: u64 = 2;

pub(super) struct BlockReader {
    decompressor: Decompressor,
    current: Located,
    pub(super) cursor: BlockCursor,
    pool: OrderedPool<Located>,
    spare: Vec<Located>,
    blocks_in_a_row: u64,
    /// Whether the input has moved past the current block, to fetch others for the pool.
    ahead: bool,
}

#[derive(Default)]
struct Located {
    block: Block,
    /// Where the block lies in the file. Empty if it holds nothing.
    span: Range<u64>,
}

impl BlockReader {
    pub(super) fn new(codec: Codec, threads: usize) -> Self {
        let pool = OrderedPool::new(threads, move || {
            let mut decompressor = Decompressor::new(codec);
            move |job: &mut Located| job.block.decompress(&mut decompressor)
        });
        Self {
            decompressor: Decompressor::new(codec),
            current: Located::default(),
            cursor: BlockCursor::default(),
            pool,
            spare: Vec::new(),
            blocks_in_a_row: 0,
            ahead: false,
        }
    }

    #[inline]
    pub(super) fn block(&self) -> &Block {
        &self.current.block
    }

    #[inline]
    pub(super) fn block_offset(&self) -> u64 {
        self.current.span.start
    }

    /// The offset of the next block.
    pub(super) fn position<R: Read + Seek>(&self, input: &Input<R>) -> u64 {
        if self.ahead { self.current.span.end } else { input.position() }
    }

    /// Where the next key and value lie in a block that has records left.
    #[inline]
    pub(super) fn next(&mut self) -> io::Result<(Range<usize>, Range<usize>)> {
        self.current.block.next(&mut self.cursor)
    }

    /// Drops the rest of the block and all that was read ahead, and moves to `position`.
    pub(super) fn seek<R: Read + Seek>(&mut self, input: &mut Input<R>, position: u64) -> io::Result<()> {
        while !matches!(self.pool.pop(), Ok(None)) {}
        (self.cursor, self.blocks_in_a_row, self.ahead) = (BlockCursor::default(), 0, false);
        input.seek(position)
    }

    /// Starts on the next block, if there is one.
    pub(super) fn load<R: Read + Seek>(&mut self, input: &mut Input<R>, syncs: &Syncs) -> io::Result<bool> {
        let start = self.position(input);
        let result = self.load_at(start, input, syncs);
        result.or_else(|error| self.seek(input, start).and(Err(input.locate(start, error))))
    }

    fn load_at<R: Read + Seek>(
        &mut self,
        start: u64,
        input: &mut Input<R>,
        syncs: &Syncs,
    ) -> io::Result<bool> {
        if self.blocks_in_a_row >= BLOCKS_BEFORE_READ_AHEAD {
            if let Ok(Some(next)) = self.read_ahead(input, syncs) {
                self.spare.push(mem::replace(&mut self.current, next));
                (self.cursor, self.ahead) = (self.current.block.start(), true);
                return Ok(true);
            }
            // The end, or an error: reading the block here tells which.
            self.seek(input, start)?;
        }
        let span = &self.current.span;
        if span.start == start && !span.is_empty() && start < syncs.end {
            // Lookups come back to the same block again and again.
            input.seek(span.end)?;
        } else if self.current.fetch(input, syncs)? {
            self.current
                .block
                .decompress(&mut self.decompressor)
                .inspect_err(|_| self.current.span = 0..0)?;
        } else {
            return Ok(false);
        }
        self.blocks_in_a_row += 1;
        self.cursor = self.current.block.start();
        Ok(true)
    }

    /// Tops the pool up and takes its oldest block.
    fn read_ahead<R: Read + Seek>(
        &mut self,
        input: &mut Input<R>,
        syncs: &Syncs,
    ) -> io::Result<Option<Located>> {
        while !self.current.block.is_huge() {
            let (start, mut job) = (input.position(), self.spare.pop().unwrap_or_default());
            if !matches!(job.fetch(input, syncs), Ok(true)) {
                input.seek(start)?;
                break;
            }
            if let Some(oldest) = self.pool.push(job)? {
                return Ok(Some(oldest));
            }
        }
        self.pool.pop()
    }
}

impl Located {
    /// Reads the compressed block at the input's position, unless the file or split ends there.
    fn fetch<R: Read + Seek>(&mut self, input: &mut Input<R>, syncs: &Syncs) -> io::Result<bool> {
        let start = input.position();
        if input.remaining() == 0 {
            return Ok(false);
        }
        if !syncs.is_next(input)? {
            return Err(invalid("a block does not start with a sync"));
        }
        if !syncs.pass(input)? {
            return Ok(false);
        }
        self.span = 0..0;
        self.block.read(input)?;
        self.span = start..input.position();
        Ok(true)
    }
}
