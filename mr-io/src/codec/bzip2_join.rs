//! Joins bzip2 streams of one block each into one stream, since not every reader goes past the first.
//!
//! ```text
//! stream = "BZh", a digit, block*, END_MARK, CRC of the blocks' CRCs, up to 7 bits of padding
//! block  = BLOCK_MARK, CRC, data        (marks are 48 bits, CRCs 32, and blocks are not byte aligned)
//! ```

use std::io;

use byteorder::{BigEndian, ByteOrder};

pub(super) const HEADER: &[u8; 4] = b"BZh9";
pub(super) const BLOCK_MARK: u64 = 0x3141_5926_5359;
pub(super) const END_MARK: u64 = 0x1772_4538_5090;
pub(super) const MARK_BITS: u64 = 48;
pub(super) const CRC_BITS: u64 = 32;

/// Plain bytes that always fit in one block of 900 kB, though the run-length step can add a quarter.
pub(super) const ONE_BLOCK: usize = 719_000;

/// The 48 bits of `bytes` from bit `at`, with zeros past the end.
pub(super) fn mark_at(bytes: &[u8], at: u64) -> u64 {
    let tail = bytes.get((at / 8) as usize..).unwrap_or_default();
    let word = tail.first_chunk().copied().unwrap_or_else(|| {
        let mut word = [0; 8];
        word[..tail.len()].copy_from_slice(tail);
        word
    });
    u64::from_be_bytes(word) << (at % 8) >> (64 - MARK_BITS)
}

#[derive(Default)]
pub(super) struct Joiner {
    crc: u32,
    /// Its low `held` bits are not yet written.
    bits: u64,
    held: u64,
}

impl Joiner {
    /// Appends the block of `stream`, if it has one.
    pub(super) fn append(&mut self, stream: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let body = &stream[HEADER.len()..];
        let latest = body.len() as u64 * 8 - MARK_BITS - CRC_BITS;
        let end = (latest.saturating_sub(7)..=latest).find(|&at| mark_at(body, at) == END_MARK);
        let end = end.ok_or_else(|| io::Error::other("the bzip2 library wrote no end mark"))?;
        if end > 0 {
            self.crc = self.crc.rotate_left(1) ^ BigEndian::read_u32(&body[MARK_BITS as usize / 8..]);
            let (whole, extra) = ((end / 8) as usize, end % 8);
            body[..whole].iter().for_each(|&byte| self.put(byte.into(), 8, out));
            self.put(u64::from(body[whole]) >> (8 - extra), extra, out);
        }
        Ok(())
    }

    pub(super) fn append_trailer(&mut self, out: &mut Vec<u8>) {
        self.put(END_MARK, MARK_BITS, out);
        self.put(self.crc.into(), CRC_BITS, out);
        self.put(0, (8 - self.held) % 8, out);
    }

    fn put(&mut self, value: u64, width: u64, out: &mut Vec<u8>) {
        self.bits = self.bits << width | value;
        self.held += width;
        while self.held >= 8 {
            self.held -= 8;
            out.push((self.bits >> self.held) as u8);
        }
    }
}
