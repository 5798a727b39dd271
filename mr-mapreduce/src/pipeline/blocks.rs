//! How a stage's result is stored: a part for each task, cut into blocks that lie in memory or in a file.
//!
//! ```text
//! record    = vint length(key), vint length(value), sort key, packed value
//! block     = whole records
//! part file = blocks, the JSON of a `Part`, its length as a little-endian u64
//! ```
//!
//! Where a block ends depends on the records alone, so the next stage's splits are the same wherever it lies.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::runtime::resume::{Digest, digest};
use anyhow::{Context as _, Result, ensure};
use byteorder::{LittleEndian, ReadBytesExt};
use bytes::Bytes;
use mr_io::fs::{FileSystem, Path};
use mr_io::{Writable, WritableComparable, vint};
use serde::{Deserialize, Serialize};

/// What one task wrote.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Part {
    /// Where the blocks that are not in memory are.
    pub(super) file: Option<Path>,
    pub(super) blocks: Vec<Block>,
    pub(super) records: u64,
    /// Whether its keys ascend, and all belong to it by their hash.
    pub(super) is_shuffled: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub(super) length: u64,
    /// The beginnings of its first and last sort keys.
    pub(super) keys: [Vec<u8>; 2],
    pub(super) place: Place,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Place {
    File {
        offset: u64,
        digest: Digest,
    },
    #[serde(skip)]
    Held(Bytes),
}

impl Part {
    pub(super) fn read_index(fs: &dyn FileSystem, path: &Path) -> Result<Self> {
        let mut file = fs.open(path)?;
        let end = file.size().checked_sub(8).context("it is cut short")?;
        file.seek(SeekFrom::Start(end))?;
        let start = end.checked_sub(file.read_u64::<LittleEndian>()?).context("it is cut short")?;
        file.seek(SeekFrom::Start(start))?;
        let mut json = vec![0; (end - start) as usize];
        file.read_exact(&mut json)?;
        Ok(Self { file: Some(path.clone()), ..serde_json::from_slice(&json)? })
    }

    pub(super) fn read_block(&self, fs: &dyn FileSystem, number: usize) -> Result<Bytes> {
        let block = &self.blocks[number];
        let (offset, expected) = match &block.place {
            Place::Held(bytes) => return Ok(bytes.clone()),
            Place::File { offset, digest } => (*offset, digest),
        };
        let path = self.file.as_ref().context("a stage's result has lost its file")?;
        let (mut file, mut bytes) = (fs.open(path)?, vec![0; block.length as usize]);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes).with_context(|| format!("cannot read {path}"))?;
        ensure!(digest(&bytes) == *expected, "{path} is damaged near byte {offset}");
        Ok(bytes.into())
    }

    /// Differs if the records of these blocks do, provided that they lie in a file.
    pub(super) fn digest(&self, blocks: Range<usize>) -> Digest {
        let digests = self.blocks[blocks].iter().filter_map(|block| match block.place {
            Place::File { digest, .. } => Some(digest),
            Place::Held(_) => None,
        });
        digest(digests.collect::<Vec<_>>().as_flattened())
    }

    pub(super) fn length(&self, blocks: Range<usize>) -> u64 {
        self.blocks[blocks].iter().map(|block| block.length).sum()
    }
}

/// Appends a record or, if it fails, nothing.
#[inline]
pub(super) fn append<K: WritableComparable, V: Writable>(
    key: &K,
    value: &V,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (start, scratch) = (out.len(), &mut Vec::new());
    // Most lengths take one byte, so the key and the value are written straight into place.
    out.extend_from_slice(&[0, 0]);
    key.append_sort_key(out, scratch).inspect_err(|_| out.truncate(start))?;
    let key_end = out.len();
    value.append_packed(out, scratch).inspect_err(|_| out.truncate(start))?;
    let lengths = [key_end - start - 2, out.len() - key_end];
    if lengths[0] | lengths[1] < 128 {
        out[start..start + 2].copy_from_slice(&lengths.map(|length| length as u8));
    } else {
        scratch.clear();
        lengths.iter().for_each(|&length| vint::write(scratch, length as i64));
        out.splice(start..start + 2, scratch.drain(..));
    }
    Ok(())
}

/// Where the key of the record at `offset` lies, and where the value after it ends.
#[inline(always)]
pub(super) fn parse(records: &[u8], offset: usize) -> Result<(Range<usize>, usize)> {
    let mut rest = &records[offset..];
    let (key_length, value_length) = (vint::read(&mut rest)? as usize, vint::read(&mut rest)? as usize);
    let start = records.len() - rest.len();
    Ok((start..start + key_length, start + key_length + value_length))
}

/// A block's number, and an offset in it.
pub(super) type Position = (usize, usize);

pub(super) type ReadBlock = Rc<dyn Fn(&Part, usize) -> Result<Bytes>>;

/// Stands on one record of a range of blocks, or at their end.
pub(super) struct Cursor {
    part: Arc<Part>,
    blocks: Range<usize>,
    read: ReadBlock,
    position: Position,
    bytes: Bytes,
    /// The block it last left, since a join steps back over a block's end for each record of a common key.
    previous: Option<(usize, Bytes)>,
    key: Range<usize>,
    value_end: usize,
}

impl Cursor {
    pub(super) fn new(part: &Arc<Part>, blocks: Range<usize>, read: ReadBlock) -> Result<Self> {
        let (part, first, nowhere) = (Arc::clone(part), blocks.start, (usize::MAX, 0));
        let (bytes, previous, key, value_end) = Default::default();
        let mut cursor = Self { part, blocks, read, position: nowhere, bytes, previous, key, value_end };
        cursor.seek((first, 0))?;
        Ok(cursor)
    }

    /// The sort key and the packed value.
    #[inline(always)]
    pub(super) fn record(&self) -> Option<(&[u8], &[u8])> {
        let is_on_record = self.position.0 < self.blocks.end;
        is_on_record.then(|| (&self.bytes[self.key.clone()], &self.bytes[self.key.end..self.value_end]))
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) -> Result<()> {
        let block = self.position.0;
        self.seek(if self.value_end < self.bytes.len() { (block, self.value_end) } else { (block + 1, 0) })
    }

    #[inline(always)]
    pub(super) fn position(&self) -> Position {
        self.position
    }

    #[inline(always)]
    pub(super) fn seek(&mut self, (block, offset): Position) -> Result<()> {
        if block != self.position.0 {
            self.load(block)?;
        }
        self.position = (block, offset);
        if block < self.blocks.end {
            (self.key, self.value_end) = parse(&self.bytes, offset)?;
        }
        Ok(())
    }

    #[cold]
    fn load(&mut self, block: usize) -> Result<()> {
        let bytes = match self.previous.take() {
            Some((number, bytes)) if number == block => bytes,
            _ if block < self.blocks.end => (self.read)(&self.part, block)?,
            _ => Bytes::new(),
        };
        self.previous = Some((self.position.0, std::mem::replace(&mut self.bytes, bytes)));
        Ok(())
    }

    pub(super) fn progress(&self) -> f32 {
        (self.position.0 - self.blocks.start) as f32 / self.blocks.len().max(1) as f32
    }
}
