//! Finds the marks of a bzip2 file, which begin at any bit.

use std::io::{self, Read};
use std::ops::Range;

use super::bzip2_join::{BLOCK_MARK, END_MARK, MARK_BITS, mark_at};
use super::input::truncated;
use super::{Codec, READ_SIZE};

/// A part of the file in memory, addressed by bit from the start of the file.
pub(super) struct Window<R> {
    file: R,
    bytes: Vec<u8>,
    /// The offset of the first of `bytes`.
    start: u64,
}

impl<R: Read> Window<R> {
    /// A window on `file`, which stands at the offset `start`.
    pub(super) fn new(file: R, start: u64) -> Self {
        Self { file, bytes: Vec::new(), start }
    }

    fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// Reads on until all bits before `bit` are at hand, if the file has them.
    #[inline]
    pub(super) fn holds(&mut self, bit: u64) -> io::Result<bool> {
        while self.end() * 8 < bit {
            if self.file.by_ref().take(READ_SIZE as u64).read_to_end(&mut self.bytes)? == 0 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Lets go of the bytes before `bit`, once they are enough to be worth moving the rest.
    pub(super) fn forget_before(&mut self, bit: u64) {
        let count = (bit / 8).min(self.end()) - self.start;
        if count >= READ_SIZE as u64 {
            self.bytes.drain(..count as usize);
            self.start += count;
        }
    }

    pub(super) fn peek(&self, at: u64) -> u64 {
        mark_at(&self.bytes, at - self.start * 8)
    }

    /// The 48 bits from `at`, which the file must have.
    pub(super) fn mark(&mut self, at: u64) -> io::Result<u64> {
        if self.holds(at + MARK_BITS)? { Ok(self.peek(at)) } else { Err(self.truncated()) }
    }

    /// The first of `bits` at which a mark of either kind begins.
    pub(super) fn find_mark(&mut self, bits: Range<u64>) -> io::Result<Option<u64>> {
        for byte in bits.start / 8..bits.end.div_ceil(8) {
            if !self.holds(byte * 8 + MARK_BITS)? {
                break;
            }
            // Any mark that begins in this byte covers the next one, which rules out most places at once.
            if !SECOND_BYTES[usize::from(self.bytes[(byte + 1 - self.start) as usize])] {
                continue;
            }
            for at in bits.start.max(byte * 8)..bits.end.min(byte * 8 + 8) {
                if self.holds(at + MARK_BITS)? && matches!(self.peek(at), BLOCK_MARK | END_MARK) {
                    return Ok(Some(at));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn truncated(&self) -> io::Error {
        truncated(Codec::Bzip2, self.end())
    }
}

/// Which values the byte after the one in which a mark begins can have.
static SECOND_BYTES: [bool; 256] = {
    let mut possible = [false; 256];
    let mut shift = MARK_BITS - 16;
    while shift < MARK_BITS - 8 {
        possible[(BLOCK_MARK >> shift) as u8 as usize] = true;
        possible[(END_MARK >> shift) as u8 as usize] = true;
        shift += 1;
    }
    possible
};
