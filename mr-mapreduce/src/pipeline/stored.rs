//! The result of a stage that has run, and the input format that reads it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use mr_io::{Writable, WritableComparable};
use serde::{Deserialize, Serialize};

use super::blocks::{Cursor, Part, ReadBlock};
use crate::api::{InputFormat, RecordReader};
use crate::base::Counters;
use crate::library::input::split_size;
use crate::runtime::resume::Digest;
use crate::task::{InputSplit, JobContext, Task};

const SPLIT_BYTES: u64 = 2 << 20;

/// What a stage left. It is also the stage's entry in the journal.
#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// Stages are numbered in the order they run.
    pub(super) number: usize,
    pub(super) name: String,
    /// Of all that the stage read, if the pipeline can resume.
    pub(super) input: Option<Digest>,
    pub(super) counters: Counters,
    pub(super) parts: Vec<Arc<Part>>,
}

impl Stored {
    /// How many partitions its records are sorted in, if they lie as a plain shuffle would leave them.
    pub(super) fn partitions(&self) -> Option<usize> {
        let is_shuffled = !self.parts.is_empty() && self.parts.iter().all(|part| part.is_shuffled);
        is_shuffled.then_some(self.parts.len())
    }

    /// Ranges of blocks of about `bytes` each. An empty part has one.
    pub(super) fn cut(&self, bytes: u64) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (number, part) in self.parts.iter().enumerate() {
            let (mut start, mut length) = (0, 0);
            for (index, block) in part.blocks.iter().enumerate() {
                if length >= bytes {
                    pieces.push(self.piece(number, start..index));
                    (start, length) = (index, 0);
                }
                length += block.length;
            }
            pieces.push(self.piece(number, start..part.blocks.len()));
        }
        pieces
    }

    pub(super) fn splits(&self, job: &JobContext) -> Result<Vec<Piece>> {
        Ok(self.cut(split_size(job.conf(), SPLIT_BYTES)?))
    }

    pub(super) fn piece(&self, part: usize, blocks: Range<usize>) -> Piece {
        let (length, digest) =
            (self.parts[part].length(blocks.clone()), self.parts[part].digest(blocks.clone()));
        Piece { result: self.name.clone(), part, blocks, length, digest }
    }

    pub(super) fn open(&self, piece: &Piece, task: &Task) -> Result<Cursor> {
        let task = task.clone();
        let read: ReadBlock =
            Rc::new(move |part, number| task.progress().and_then(|()| part.read_block(task.fs(), number)));
        Cursor::new(&self.parts[piece.part], piece.blocks.clone(), read)
    }
}

/// Consecutive blocks of one part.
#[derive(Debug, Serialize, Deserialize)]
pub struct Piece {
    /// For error messages.
    result: String,
    pub(super) part: usize,
    pub(super) blocks: Range<usize>,
    length: u64,
    /// Tells a resumed stage that these records have changed.
    digest: Digest,
}

impl InputSplit for Piece {
    fn length(&self) -> u64 {
        self.length
    }
}

/// The input format of a stage that reads an earlier result.
pub struct Records<K, V> {
    stored: Arc<Stored>,
    in_whole_parts: bool,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K, V> Records<K, V> {
    pub(super) fn new(stored: Arc<Stored>) -> Self {
        Self { stored, in_whole_parts: false, types: PhantomData }
    }

    pub(super) fn in_whole_parts(self) -> Self {
        Self { in_whole_parts: true, ..self }
    }
}

impl<K, V> fmt::Debug for Records<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Records").field(&self.stored.name).finish()
    }
}

impl<K: WritableComparable, V: Writable> InputFormat for Records<K, V> {
    type Key = K;
    type Value = V;
    type Split = Piece;

    fn splits(&self, job: &JobContext) -> Result<Vec<Piece>> {
        if self.in_whole_parts { Ok(self.stored.cut(u64::MAX)) } else { self.stored.splits(job) }
    }

    fn record_reader(&self, piece: &Piece, task: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        Ok(Box::new(self.stored.open(piece, task)?))
    }
}

impl<K: WritableComparable, V: Writable> RecordReader<K, V> for Cursor {
    #[inline]
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        let Some((sort_key, packed)) = self.record() else { return Ok(false) };
        key.read_sort_key(sort_key)?;
        value.unpack(packed)?;
        self.advance().map(|()| true)
    }

    fn progress(&self) -> f32 {
        Cursor::progress(self)
    }
}
