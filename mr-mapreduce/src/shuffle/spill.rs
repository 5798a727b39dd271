//! Spill files: segments end to end, each a series of frames.
//!
//! ```text
//! frame = little-endian u32 length, one block (compressed if map output is)
//! ```
//!
//! A reader opens the file for each block, so a merge of any width holds no file open.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use byteorder::{ByteOrder, LittleEndian, ReadBytesExt, WriteBytesExt};
use bytes::Bytes;
use mr_io::codec::{Compressor, Decompressor};
use mr_io::fs::{Path, WriteFile};

use super::Space;
use super::record::Blocks;
use super::run::{Place, Segment};
use crate::base::TaskCounter;

const HEADER: usize = size_of::<u32>();

pub(crate) struct SpillWriter {
    space: Space,
    path: Arc<Path>,
    file: BufWriter<Box<dyn WriteFile>>,
    compressor: Option<(Compressor, Vec<u8>)>,
    segment: Range<u64>,
    largest_block: usize,
}

impl SpillWriter {
    pub(crate) fn create(space: &Space) -> Result<Self> {
        let (path, file) = space.create_spill()?;
        let file = BufWriter::with_capacity(4 * space.limits().block_bytes, file);
        let compressor = space.limits().spill_codec.map(|codec| (Compressor::new(codec), Vec::new()));
        Ok(Self {
            space: Arc::clone(space),
            path: Arc::new(path),
            file,
            compressor,
            segment: 0..0,
            largest_block: 0,
        })
    }

    pub(crate) fn write_block(&mut self, block: &[u8]) -> Result<()> {
        self.largest_block = self.largest_block.max(block.len());
        let stored = match &mut self.compressor {
            Some((compressor, compressed)) => {
                compressed.clear();
                compressor.compress(block, compressed)?;
                compressed
            }
            None => block,
        };
        self.file.write_u32::<LittleEndian>(u32::try_from(stored.len())?)?;
        self.file.write_all(stored)?;
        self.segment.end += (HEADER + stored.len()) as u64;
        Ok(())
    }

    pub(crate) fn end_segment(&mut self, partition: usize, records: u64) -> Segment {
        self.space.count(TaskCounter::SpilledRecords, records);
        let range = self.segment.clone();
        self.segment.start = range.end;
        let largest_block = std::mem::take(&mut self.largest_block);
        Segment {
            partition,
            bucket: None,
            records,
            place: Place::Spilled { file: Arc::clone(&self.path), range, largest_block },
        }
    }

    /// Spills do not outlive the job, so they are not synced.
    pub(crate) fn finish(mut self) -> Result<()> {
        Ok(self.file.flush()?)
    }
}

pub(crate) struct SpillReader {
    space: Space,
    path: Arc<Path>,
    unread: Range<u64>,
    /// Each read takes the next frame's header along.
    next_length: Option<usize>,
}

impl SpillReader {
    pub(crate) fn new(space: &Space, path: &Arc<Path>, range: Range<u64>) -> Self {
        Self { space: Arc::clone(space), path: Arc::clone(path), unread: range, next_length: None }
    }
}

impl Blocks for SpillReader {
    fn next_block(&mut self) -> Result<Option<Bytes>> {
        if self.unread.is_empty() {
            return Ok(None);
        }
        let mut file = self.space.open_spill(&self.path)?;
        file.seek(SeekFrom::Start(self.unread.start))?;
        let length = match self.next_length {
            Some(length) => length,
            None => {
                self.unread.start += HEADER as u64;
                file.read_u32::<LittleEndian>()? as usize
            }
        };
        let left = self.unread.end - self.unread.start;
        if length as u64 > left {
            return Err(io::Error::other(format!("the spill file {} is damaged", self.path)).into());
        }
        let mut block = vec![0; left.min((length + HEADER) as u64) as usize];
        file.read_exact(&mut block)?;
        self.unread.start += block.len() as u64;
        self.next_length =
            block.get(length..length + HEADER).map(|header| LittleEndian::read_u32(header) as usize);
        block.truncate(length);
        if let Some(codec) = self.space.limits().spill_codec {
            let compressed = std::mem::take(&mut block);
            Decompressor::new(codec).decompress(&compressed, &mut block, u32::MAX as usize)?;
        }
        Ok(Some(block.into()))
    }
}
