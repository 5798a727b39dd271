//! Joins two results that are sorted and partitioned alike, in the map tasks of the stage that reads them.

use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use mr_io::{Writable, WritableComparable};
use serde::{Deserialize, Serialize};

use super::blocks::{Cursor, Position};
use super::stored::{Piece, Stored};
use crate::api::{InputFormat, RecordReader};
use crate::task::{InputSplit, JobContext, Task};

/// The input format of a stage that reads a join. Its values are `(A, R)`, where `R` is a `B` or an `Option` of one.
pub struct Joined<K, A, B, R = B> {
    left: Arc<Stored>,
    right: Arc<Stored>,
    /// Where a right value goes.
    place: fn(&mut R) -> &mut B,
    keeps_unmatched: bool,
    types: PhantomData<fn() -> (K, A)>,
}

/// The input format of a stage that reads a left join.
pub type LeftJoined<K, A, B> = Joined<K, A, B, Option<B>>;

impl<K, A, B> Joined<K, A, B> {
    pub(super) fn inner([left, right]: [Arc<Stored>; 2]) -> Self {
        Self { left, right, place: |value| value, keeps_unmatched: false, types: PhantomData }
    }
}

impl<K, A, B: Default> LeftJoined<K, A, B> {
    pub(super) fn left([left, right]: [Arc<Stored>; 2]) -> Self {
        Self { left, right, place: Option::get_or_insert_default, keeps_unmatched: true, types: PhantomData }
    }
}

impl<K, A, B, R> fmt::Debug for Joined<K, A, B, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Joined").field(&self.left.name).field(&self.right.name).finish()
    }
}

/// A piece of the left result, and the right one's blocks that may hold its keys.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pair(Piece, Piece);

impl InputSplit for Pair {
    fn length(&self) -> u64 {
        self.0.length() + self.1.length()
    }
}

impl<K: WritableComparable, A: Writable, B: Writable, R: Default + 'static> InputFormat
    for Joined<K, A, B, R>
{
    type Key = K;
    type Value = (A, R);
    type Split = Pair;

    fn splits(&self, job: &JobContext) -> Result<Vec<Pair>> {
        let pair = |piece: Piece| {
            let own = &self.left.parts[piece.part].blocks[piece.blocks.clone()];
            let other = &self.right.parts[piece.part].blocks;
            let overlap = own.first().zip(own.last()).map(|(first, last)| {
                let start = other.partition_point(|block| block.keys[1] < first.keys[0]);
                start..other.partition_point(|block| block.keys[0] <= last.keys[1])
            });
            let right = self.right.piece(piece.part, overlap.unwrap_or_default());
            Pair(piece, right)
        };
        Ok(self.left.splits(job)?.into_iter().map(pair).collect())
    }

    fn record_reader(&self, pair: &Pair, task: &Task) -> Result<Box<dyn RecordReader<K, (A, R)>>> {
        Ok(Box::new(MergeJoin {
            left: self.left.open(&pair.0, task)?,
            right: self.right.open(&pair.1, task)?,
            first_match: None,
            place: self.place,
            keeps_unmatched: self.keeps_unmatched,
        }))
    }
}

/// Holds no key's values in memory: it reads the right ones again for each left one.
struct MergeJoin<B, R> {
    left: Cursor,
    right: Cursor,
    /// Where the matches of the left record begin, once it has had one.
    first_match: Option<Position>,
    place: fn(&mut R) -> &mut B,
    keeps_unmatched: bool,
}

impl<K: WritableComparable, A: Writable, B: Writable, R: Default> RecordReader<K, (A, R)>
    for MergeJoin<B, R>
{
    #[inline]
    fn next(&mut self, key: &mut K, (left, right): &mut (A, R)) -> Result<bool> {
        while let Some((sort_key, packed)) = self.left.record() {
            let order = self.right.record().map(|(other, packed)| (other.cmp(sort_key), packed));
            match order {
                Some((Ordering::Less, _)) => self.right.advance()?,
                Some((Ordering::Equal, matched)) => {
                    key.read_sort_key(sort_key)?;
                    left.unpack(packed)?;
                    (self.place)(right).unpack(matched)?;
                    self.first_match.get_or_insert(self.right.position());
                    return self.right.advance().map(|()| true);
                }
                _ => match self.first_match.take() {
                    Some(first) => {
                        self.right.seek(first)?;
                        self.left.advance()?;
                    }
                    None if self.keeps_unmatched => {
                        key.read_sort_key(sort_key)?;
                        left.unpack(packed)?;
                        *right = R::default();
                        return self.left.advance().map(|()| true);
                    }
                    None => self.left.advance()?,
                },
            }
        }
        Ok(false)
    }

    fn progress(&self) -> f32 {
        self.left.progress()
    }
}
