//! Reads a bzip2 file from the middle. The layout is in [`super::bzip2_join`].
//!
//! A block belongs to the split in which its mark begins. Marks can occur by chance inside a block, so
//! a split starts at the first mark whose block decodes, and from there each block must lead to the next.
//! The search would pass over a damaged block or mark, but the split before reads on into it to finish
//! its last line, and fails. The CRC that ends a stream shows a lost or repeated block, but only to a
//! split that has read the stream from its start.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::bzip2_join::{BLOCK_MARK, CRC_BITS, END_MARK, HEADER, MARK_BITS};
use super::bzip2_window::Window;
use super::input::damaged;
use super::pool::OrderedPool;
use super::streams::bzip2_cause;
use super::{Codec, READ_SIZE};

/// 900,000 symbols of 20 bits each, and their tables.
const MAX_BLOCK_BITS: u64 = 19_000_000;

/// The plain bytes from a split's first block to the end of the file.
pub(crate) struct Bzip2Split<R> {
    window: Window<R>,
    /// The bit at which the next mark must be, or `None` at the end of the file.
    next: Option<u64>,
    /// Blocks from this byte on belong to later splits.
    end: u64,
    /// The CRC of the stream's blocks so far, unless the stream began before the split.
    stream_crc: Option<u32>,
    shifted: Vec<u8>,
    plain: Cursor<Vec<u8>>,
    decoded: u64,
    owned: Arc<AtomicU64>,
    ahead: Option<Ahead>,
}

/// Blocks that other threads decode on the guess that each runs from one mark to the very next.
struct Ahead {
    pool: OrderedPool<Guess>,
    /// The mark at which the next guess starts.
    next: Option<u64>,
}

struct Guess {
    bits: Range<u64>,
    shifted: Vec<u8>,
    /// Empty if the guess was wrong or the block is damaged.
    plain: Vec<u8>,
}

impl<R: Read + Seek> Bzip2Split<R> {
    pub(crate) fn open(mut file: R, range: Range<u64>) -> io::Result<Self> {
        // As in Hadoop, the block right after the file's header belongs to the first split.
        let past_header = |offset: u64| offset.max(HEADER.len() as u64 + 1);
        let start = if range.start == 0 { 0 } else { past_header(range.start) };
        file.seek(SeekFrom::Start(start))?;
        let mut split = Self {
            window: Window::new(file, start),
            next: None,
            end: past_header(range.end),
            stream_crc: None,
            shifted: Vec::new(),
            plain: Cursor::default(),
            decoded: 0,
            owned: Arc::new(AtomicU64::new(u64::MAX)),
            ahead: None,
        };
        match start {
            0 => split.next = split.enter_stream(0)?,
            _ => split.find_first_block(start * 8)?,
        }
        Ok(split)
    }
}

impl<R: Read> Bzip2Split<R> {
    /// How many of the plain bytes are the split's own. It is `u64::MAX` at first, and is set
    /// before any other byte is read.
    pub(crate) fn owned_bytes(&self) -> Arc<AtomicU64> {
        Arc::clone(&self.owned)
    }

    /// Decodes the split's blocks on this many threads.
    pub(crate) fn on_threads(mut self, threads: usize) -> Self {
        let decode = |guess: &mut Guess| {
            if drain(&mut bzip2::Decompress::new(false), &guess.shifted, &mut guess.plain).is_err() {
                guess.plain.clear();
            }
            Ok(())
        };
        self.ahead =
            (threads > 1).then(|| Ahead { pool: OrderedPool::new(threads, move || decode), next: self.next });
        self
    }

    /// Takes the block at bit `at` from the other threads, unless they guessed wrong.
    fn take_guessed_block(&mut self, at: u64) -> io::Result<bool> {
        let Some(Ahead { pool, next }) = &mut self.ahead else { return Ok(false) };
        *next = next.map(|next| next.max(at));
        let guess = loop {
            let Some(start) = next.take().filter(|start| start / 8 < self.end) else {
                match pool.pop()? {
                    Some(stale) if stale.bits.start < at => continue,
                    guess => break guess,
                }
            };
            *next = self.window.find_mark(start + 1..start + MAX_BLOCK_BITS)?;
            if let Some(end) = *next
                && self.window.mark(start)? == BLOCK_MARK
            {
                let mut shifted = HEADER.to_vec();
                copy_bits(&self.window, start..end, &mut shifted);
                let done = pool.push(Guess { bits: start..end, shifted, plain: Vec::new() })?;
                if done.as_ref().is_some_and(|guess| guess.bits.start >= at) {
                    break done;
                }
            }
        };
        let right = guess.filter(|guess| guess.bits.start == at && !guess.plain.is_empty());
        Ok(right.map(|guess| self.accept(guess.plain, guess.bits.end)).is_some())
    }

    fn accept(&mut self, plain: Vec<u8>, next_mark: u64) {
        self.next = Some(next_mark);
        self.decoded += plain.len() as u64;
        self.plain = Cursor::new(plain);
    }

    fn find_first_block(&mut self, mut from: u64) -> io::Result<()> {
        let end = self.end.saturating_mul(8);
        while from < end && self.window.holds(from + MARK_BITS)? {
            self.window.forget_before(from);
            let until = end.min(from + MAX_BLOCK_BITS);
            let Some(at) = self.window.find_mark(from..until)? else {
                from = until;
                continue;
            };
            if self.window.mark(at)? == BLOCK_MARK && self.decode_block(at)?.is_ok() {
                break;
            }
            from = at + 1;
        }
        Ok(())
    }

    /// The first mark of the stream that starts at byte `offset`, unless the file ends there.
    fn enter_stream(&mut self, offset: u64) -> io::Result<Option<u64>> {
        if !self.window.holds(offset * 8 + 8)? {
            return Ok(None);
        }
        self.stream_crc = Some(0);
        match self.window.mark(offset * 8)?.to_be_bytes() {
            [_, _, b'B', b'Z', b'h', b'1'..=b'9', ..] => Ok(Some((offset + HEADER.len() as u64) * 8)),
            _ => Err(damaged(Codec::Bzip2, offset, "no stream header")),
        }
    }

    /// Moves past the block or the end of a stream at bit `at`.
    fn advance(&mut self, at: u64) -> io::Result<()> {
        self.window.forget_before(at);
        match self.window.mark(at)? {
            BLOCK_MARK => {
                if at / 8 >= self.end {
                    self.owned.fetch_min(self.decoded, Relaxed);
                }
                if !self.take_guessed_block(at)? {
                    self.decode_block(at)??;
                }
                let block_crc = self.crc_after_mark(at)?;
                self.stream_crc = self.stream_crc.map(|crc| crc.rotate_left(1) ^ block_crc);
                Ok(())
            }
            END_MARK => {
                let stated = self.crc_after_mark(at)?;
                if self.stream_crc.is_some_and(|crc| crc != stated) {
                    return Err(damaged(
                        Codec::Bzip2,
                        at / 8,
                        "a stream's checksum does not match its blocks",
                    ));
                }
                self.next = self.enter_stream((at + MARK_BITS + CRC_BITS).div_ceil(8))?;
                Ok(())
            }
            _ => Err(damaged(Codec::Bzip2, at / 8, "no block mark")),
        }
    }

    fn crc_after_mark(&mut self, at: u64) -> io::Result<u32> {
        Ok(self.window.mark(at + CRC_BITS)? as u32)
    }

    /// Decodes the block at bit `at` into `plain`. The outer error is the file's, the inner the data's.
    ///
    /// The library is given the block as a stream of its own, up to one mark after another, until it
    /// has output. Had the block ended sooner, at a damaged mark, the library would have met that mark.
    fn decode_block(&mut self, at: u64) -> io::Result<io::Result<()>> {
        let mut plain = std::mem::take(&mut self.plain).into_inner();
        plain.clear();
        self.shifted.clear();
        self.shifted.extend_from_slice(HEADER);
        let mut engine = bzip2::Decompress::new(false);
        let (mut mark, mut copied) = (at, at);
        while plain.is_empty() {
            let limit = at + MAX_BLOCK_BITS;
            let Some(next) = self.window.find_mark(mark + 1..limit)? else {
                return Ok(Err(match self.window.holds(limit + MARK_BITS)? {
                    true => damaged(Codec::Bzip2, at / 8, "a block has no end"),
                    false => self.window.truncated(),
                }));
            };
            mark = next;
            copied = copy_bits(&self.window, copied..mark, &mut self.shifted);
            if let Err(error) = drain(&mut engine, &self.shifted, &mut plain) {
                return Ok(Err(damaged(Codec::Bzip2, at / 8, bzip2_cause(error))));
            }
        }
        self.accept(plain, mark);
        Ok(Ok(()))
    }
}

/// Appends whole bytes that cover `bits`, and returns the bit after them.
fn copy_bits(window: &Window<impl Read>, bits: Range<u64>, out: &mut Vec<u8>) -> u64 {
    let (start, before) = (bits.start, out.len());
    out.extend(bits.step_by(8).map(|bit| (window.peek(bit) >> (MARK_BITS - 8)) as u8));
    start + 8 * (out.len() - before) as u64
}

/// Decodes as far as `stream` goes, of which `engine` has seen a part.
fn drain(engine: &mut bzip2::Decompress, stream: &[u8], plain: &mut Vec<u8>) -> Result<(), bzip2::Error> {
    loop {
        plain.reserve(READ_SIZE);
        let status = engine.decompress_vec(&stream[engine.total_in() as usize..], plain)?;
        if status != bzip2::Status::Ok {
            // The stream stops short of an end mark, so it cannot rightly have ended.
            return Err(bzip2::Error::Data);
        }
        if plain.len() < plain.capacity() {
            return Ok(());
        }
    }
}

impl<R: Read> Read for Bzip2Split<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            match (self.plain.read(out)?, self.next) {
                (0, Some(at)) if !out.is_empty() => self.advance(at)?,
                (count, _) => return Ok(count),
            }
        }
    }
}
