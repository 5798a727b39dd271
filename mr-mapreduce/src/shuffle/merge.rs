//! A stable merge of sorted streams, on a loser tree with offset-value codes.
//!
//! A code tells how a key differs from the key that beat it: the place of the first 6-byte chunk
//! that differs, and that chunk. Two codes against the same key compare as their keys do, and the
//! loser's code stays right against the winner. So most matches are one integer comparison however
//! long the keys' common prefix is, and a code of zero finds equal keys for free.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use anyhow::Result;
use bytes::Bytes;
use mr_io::simd::load_prefix;

use super::memory::prefetch;
use super::order::{KeyTable, common_prefix};
use super::record::{self, Blocks};

const CHUNK: usize = 6;
const CHUNK_SHIFT: u32 = 51;
const CODED_CHUNKS: usize = 8190;

const EQUAL: u64 = 0;
/// The keys must be compared in full: they differ past the last coded chunk, or a comparator decides.
const UNCODED: u64 = CHUNK as u64;
const EXHAUSTED: u64 = u64::MAX;

#[derive(Clone, Copy)]
struct Player {
    code: u64,
    source: usize,
}

pub(crate) struct Merge {
    cursors: Vec<Cursor>,
    /// The loser of each match; node `n` is above `2n` and `2n + 1`, and source `s` is leaf `len + s`.
    losers: Vec<Player>,
    winner: usize,
    comparator: Option<Box<dyn KeyTable>>,
    repeat: bool,
    exhausted: bool,
}

impl Merge {
    /// Stands on the first record. Of equal keys, those of an earlier source come first.
    pub(crate) fn new(sources: Vec<Box<dyn Blocks>>, comparator: Option<Box<dyn KeyTable>>) -> Result<Self> {
        let count = sources.len();
        let nobody = Player { code: EXHAUSTED, source: 0 };
        let needs_codes = count > 1 && comparator.is_none();
        let cursors = sources.into_iter().map(|blocks| Cursor::new(blocks, needs_codes)).collect();
        let mut merge = Self {
            cursors,
            losers: vec![nobody; count],
            winner: 0,
            comparator,
            repeat: false,
            exhausted: true,
        };
        let mut winners = vec![nobody; 2 * count];
        for source in 0..count {
            let code = merge.cursors[source].next_block()?;
            winners[count + source] = merge.enter(source, code)?;
        }
        for node in (1..count).rev() {
            (winners[node], merge.losers[node]) = merge.play(winners[2 * node], winners[2 * node + 1]);
        }
        if let Some(first) = winners.get(1) {
            (merge.winner, merge.exhausted) = (first.source, first.code == EXHAUSTED);
        }
        Ok(merge)
    }

    #[inline(always)]
    pub(crate) fn is_exhausted(&self) -> bool {
        self.exhausted
    }

    /// True only if the key's bytes are those of the record before, and always then under byte order.
    #[inline(always)]
    pub(crate) fn is_repeat(&self) -> bool {
        self.repeat
    }

    #[inline(always)]
    pub(crate) fn record(&self) -> (&[u8], &[u8]) {
        let cursor = &self.cursors[self.winner];
        (cursor.key(), &cursor.block[cursor.value.clone()])
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Result<()> {
        let cursor = &mut self.cursors[self.winner];
        let code = match cursor.next.code {
            EXHAUSTED => cursor.next_block()?,
            _ => cursor.step(),
        };
        // A repeated key has already beaten every other source.
        self.repeat = code == EQUAL;
        if self.repeat { Ok(()) } else { self.replay(code) }
    }

    /// Replaces `block` with the next `bytes` or so of records, and returns their number.
    pub(crate) fn fill_block(&mut self, block: &mut Vec<u8>, bytes: usize) -> Result<u64> {
        block.clear();
        let mut records = 0;
        while !self.exhausted && block.len() < bytes {
            match self.record() {
                (_, value) if self.repeat && records > 0 => record::append_repeat(block, value),
                (key, value) => record::append(block, key, value),
            }
            records += 1;
            self.advance()?;
        }
        Ok(records)
    }

    /// Plays the winner's next record, which has `code` against its last, up to the root.
    fn replay(&mut self, code: u64) -> Result<()> {
        let mut rising = self.enter(self.winner, code)?;
        let mut node = (self.cursors.len() + self.winner) / 2;
        while node > 0 {
            (rising, self.losers[node]) = self.play(rising, self.losers[node]);
            node /= 2;
        }
        self.winner = rising.source;
        self.repeat = rising.code == EQUAL;
        self.exhausted = rising.code == EXHAUSTED;
        Ok(())
    }

    #[inline(always)]
    fn enter(&mut self, source: usize, mut code: u64) -> Result<Player> {
        if let Some(keys) = &mut self.comparator
            && code != EXHAUSTED
        {
            keys.load(source, self.cursors[source].key())?;
            code = UNCODED;
        }
        Ok(Player { code, source })
    }

    /// Returns the winner and the loser.
    #[inline(always)]
    fn play(&self, a: Player, b: Player) -> (Player, Player) {
        // Equal codes mean equal keys, unless the chunk is a whole one and so may have more after it.
        let tied = a.code == b.code;
        if tied & (a.code & 7 == CHUNK as u64) {
            let (winner, loser, code) =
                self.break_tie(a.source.min(b.source), a.source.max(b.source), a.code);
            return (Player { code: a.code, source: winner }, Player { code, source: loser });
        }
        let a_wins = (a.code < b.code) | tied & (a.source < b.source);
        let winner = select_unpredictable(a_wins, a.source, b.source);
        let code = select_unpredictable(tied & (a.code != EXHAUSTED), EQUAL, a.code.max(b.code));
        (
            Player { code: a.code.min(b.code), source: winner },
            Player { code, source: a.source ^ b.source ^ winner },
        )
    }

    /// Returns the winner, the loser and the loser's new code.
    #[inline(never)]
    fn break_tie(&self, early: usize, late: usize, code: u64) -> (usize, usize, u64) {
        if let Some(keys) = &self.comparator {
            let late_wins = keys.compare(early, late) == Ordering::Greater;
            return if late_wins { (late, early, code) } else { (early, late, code) };
        }
        let (early_key, late_key) = (self.cursors[early].key(), self.cursors[late].key());
        let shared = common_prefix(early_key, late_key);
        if early_key.get(shared) <= late_key.get(shared) {
            (early, late, code_at(late_key, shared))
        } else {
            (late, early, code_at(early_key, shared))
        }
    }
}

/// The code of `key` against `smaller`, which must not sort after it.
#[inline(always)]
fn code_against(key: &[u8], smaller: &[u8]) -> u64 {
    code_at(key, common_prefix(key, smaller))
}

#[inline(always)]
fn code_at(key: &[u8], shared: usize) -> u64 {
    let chunk = shared / CHUNK;
    if shared == key.len() {
        return EQUAL;
    } else if chunk >= CODED_CHUNKS {
        return UNCODED;
    }
    let rest = &key[chunk * CHUNK..];
    let bytes = (load_prefix(rest) as u64).swap_bytes() >> 16;
    ((CODED_CHUNKS - chunk) as u64) << CHUNK_SHIFT | bytes << 3 | rest.len().min(CHUNK) as u64
}

struct Cursor {
    block: Bytes,
    key: Range<usize>,
    value: Range<usize>,
    /// Found a step early, so that the tree need not wait for its code.
    next: Upcoming,
    /// Whether the order is that of the bytes, and there is another source to compare with.
    needs_codes: bool,
    blocks: Box<dyn Blocks>,
}

#[derive(Default)]
struct Upcoming {
    key: Range<usize>,
    value: Range<usize>,
    /// Against the current key; `EXHAUSTED` at the end of the block.
    code: u64,
}

impl Cursor {
    fn new(blocks: Box<dyn Blocks>, needs_codes: bool) -> Self {
        Self { block: Bytes::new(), key: 0..0, value: 0..0, next: Upcoming::default(), needs_codes, blocks }
    }

    #[inline(always)]
    fn key(&self) -> &[u8] {
        &self.block[self.key.clone()]
    }

    /// Moves to the next record of the block, and returns its code against the last key.
    #[inline(always)]
    fn step(&mut self) -> u64 {
        let Upcoming { key, value, code } = &self.next;
        let code = *code;
        (self.key, self.value) = (key.clone(), value.clone());
        self.look_ahead();
        code
    }

    #[inline(always)]
    fn look_ahead(&mut self) {
        let (block, at) = (&self.block[..], self.value.end);
        if at == block.len() {
            self.next.code = EXHAUSTED;
            return;
        }
        prefetch(block.as_ptr().wrapping_add(at + 256));
        prefetch(block.as_ptr().wrapping_add(at + 320));
        let record::Layout { key, value } = record::parse(block, at);
        self.next = match key {
            None => Upcoming { key: self.key.clone(), value, code: EQUAL },
            Some(key) if self.needs_codes => {
                Upcoming { code: code_against(&block[key.clone()], self.key()), key, value }
            }
            Some(key) => Upcoming { key, value, code: UNCODED },
        };
    }

    /// Moves to the next block's first record, and returns its code against the last key.
    #[cold]
    fn next_block(&mut self) -> Result<u64> {
        let Some(block) = self.blocks.next_block()? else {
            (self.block, self.key, self.value) = (Bytes::new(), 0..0, 0..0);
            return Ok(EXHAUSTED);
        };
        let layout = record::parse(&block, 0);
        let key = layout.key.unwrap_or_default();
        let code = match self.needs_codes {
            true => code_against(&block[key.clone()], self.key()),
            false if block[key.clone()] == *self.key() => EQUAL,
            false => UNCODED,
        };
        (self.block, self.key, self.value) = (block, key, layout.value);
        self.look_ahead();
        Ok(code)
    }
}
