//! Hadoop's framing of raw Snappy and LZ4 data. Lengths are four big-endian bytes.
//!
//! ```text
//! stream = block*
//! block  = plain length, then chunks until they add up to it (none if it is 0)
//! chunk  = packed length, packed bytes
//! ```

use std::io::{self, BufRead, Read};
use std::ops::Range;

use byteorder::{BigEndian, ByteOrder};
use lz4_flex::block::{CompressTable, DecompressError};

use super::input::Input;
use crate::error::invalid;

/// Plain bytes in each block we write. Packed or not, it must fit in Hadoop's buffer.
const BLOCK_SIZE: usize = 128 << 10;
/// The default size of that buffer, and so of the largest chunk in most files.
const USUAL_CHUNK: usize = 256 << 10;
/// The most plain bytes we accept in one chunk.
const MAX_CHUNK: usize = 64 << 20;
/// The magic number of `lz4 -l`. It is also a possible block length, so it only explains a failure.
const LEGACY_LZ4: usize = 0x0221_4c18;

#[derive(Clone, Copy)]
pub(super) enum BlockFormat {
    Snappy,
    Lz4,
}

pub(super) enum BlockPacker {
    Snappy(Box<snap::raw::Encoder>),
    /// Small inputs have their own table, as a table that has grown would pack them to other bytes.
    Lz4 {
        small: CompressTable,
        large: CompressTable,
    },
}

impl BlockPacker {
    pub(super) fn new(format: BlockFormat) -> Self {
        match format {
            BlockFormat::Snappy => Self::Snappy(Box::new(snap::raw::Encoder::new())),
            BlockFormat::Lz4 => Self::Lz4 { small: CompressTable::small(), large: CompressTable::large() },
        }
    }

    /// Appends `plain` as blocks of one chunk each, built in `scratch`.
    pub(super) fn pack(&mut self, plain: &[u8], scratch: &mut Vec<u8>, out: &mut Vec<u8>) -> io::Result<()> {
        if plain.is_empty() {
            out.extend_from_slice(&[0; 4]);
        }
        for block in plain.chunks(BLOCK_SIZE) {
            let (header, body) = room(scratch, 0, 8 + max_packed(block.len())).split_at_mut(8);
            let length = match self {
                Self::Snappy(encoder) => encoder.compress(block, body)?,
                Self::Lz4 { small, large } => {
                    let table = if block.len() < usize::from(u16::MAX) { small } else { large };
                    lz4_flex::block::compress_into_with_table(block, body, table).map_err(io::Error::other)?
                }
            };
            BigEndian::write_u32_into(&[block.len() as u32, length as u32], header);
            out.extend_from_slice(&scratch[..8 + length]);
        }
        Ok(())
    }
}

/// What either format can need for `plain` bytes at worst.
fn max_packed(plain: usize) -> usize {
    plain + plain / 6 + 32
}

/// Whether `head` begins with lengths that a first block and its chunk usually have.
pub(super) fn starts_with_block(head: &[u8]) -> bool {
    let Some(lengths) = head.get(..8) else { return false };
    let [plain, packed] = [&lengths[..4], &lengths[4..]].map(|length| BigEndian::read_u32(length) as usize);
    (1..=2 * USUAL_CHUNK).contains(&plain) && (1..=max_packed(plain)).contains(&packed)
}

/// `length` bytes of `buffer` from `at`, which only grows, so that reuse zeroes nothing.
fn room(buffer: &mut Vec<u8>, at: usize, length: usize) -> &mut [u8] {
    if buffer.len() < at + length {
        buffer.resize(at + length, 0);
    }
    &mut buffer[at..at + length]
}

pub(super) struct BlockDecoder {
    format: BlockFormat,
    /// Plain bytes still to come in the current block.
    remaining: usize,
    /// Holds a chunk that the input does not have in one piece.
    gathered: Vec<u8>,
}

impl BlockDecoder {
    pub(super) fn new(format: BlockFormat) -> Self {
        Self { format, remaining: 0, gathered: Vec::new() }
    }

    /// Moves to the next chunk and returns the plain bytes left in its block: 0 at the end of the input.
    pub(super) fn advance(&mut self, input: &mut Input<impl BufRead>) -> io::Result<usize> {
        while self.remaining == 0 && !input.peek()?.is_empty() {
            self.remaining = u32::from_be_bytes(input.word()?) as usize;
        }
        Ok(self.remaining)
    }

    /// Decodes the chunk to `out[at..]` and returns its length. `out` may be left longer than that.
    pub(super) fn unpack(
        &mut self,
        input: &mut Input<impl BufRead>,
        out: &mut Vec<u8>,
        at: usize,
    ) -> io::Result<usize> {
        let most = self.remaining.min(MAX_CHUNK);
        let length = u32::from_be_bytes(input.word()?) as usize;
        if length > max_packed(most) {
            return Err(input.damaged(format_args!("a chunk of {length} bytes is too long for its block")));
        }
        let unpacked = if let Some(packed) = input.peek()?.get(..length) {
            let unpacked = self.format.unpack(packed, most, out, at);
            input.consume(length);
            unpacked
        } else {
            self.gathered.clear();
            input.take(length, |bytes| self.gathered.extend_from_slice(bytes))?;
            self.format.unpack(&self.gathered, most, out, at)
        };
        let length = unpacked.map_err(|cause| input.damaged(cause))?;
        self.remaining -= length;
        Ok(length)
    }
}

impl BlockFormat {
    fn unpack(self, packed: &[u8], most: usize, out: &mut Vec<u8>, at: usize) -> Result<usize, String> {
        // Neither format expands more than this, so a wrong length cannot cause a large allocation.
        let most = most.min(packed.len().saturating_mul(255));
        match self {
            Self::Snappy => {
                let length = snap::raw::decompress_len(packed).map_err(|error| error.to_string())?;
                if length > most {
                    return Err(format!("a chunk claims {length} bytes where at most {most} fit"));
                }
                let out = room(out, at, length);
                snap::raw::Decoder::new().decompress(packed, out).map_err(|error| error.to_string())
            }
            Self::Lz4 => {
                // An LZ4 chunk does not state its plain length.
                let mut guess = most.min(USUAL_CHUNK);
                loop {
                    match lz4_flex::block::decompress_into(packed, room(out, at, guess)) {
                        Err(DecompressError::OutputTooSmall { .. }) if guess < most => {
                            guess = most.min(guess * 4);
                        }
                        result => return result.map_err(|error| error.to_string()),
                    }
                }
            }
        }
    }
}

pub(super) struct BlockReader<R> {
    decoder: BlockDecoder,
    input: Input<R>,
    plain: Vec<u8>,
    unread: Range<usize>,
}

impl<R> BlockReader<R> {
    pub(super) fn new(format: BlockFormat, input: Input<R>) -> Self {
        Self { decoder: BlockDecoder::new(format), input, plain: Vec::new(), unread: 0..0 }
    }
}

impl<R: BufRead> Read for BlockReader<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() && self.decoder.advance(&mut self.input)? > 0 {
            let unpacked = self.decoder.unpack(&mut self.input, &mut self.plain, 0);
            self.unread = 0..unpacked.map_err(|error| match self.decoder.remaining {
                LEGACY_LZ4 => invalid("the legacy format of `lz4 -l` is not supported: compress without -l"),
                length if length > MAX_CHUNK && self.plain.is_empty() => invalid(format_args!(
                    "{error}. If the file is one raw block, without Hadoop's framing, decompress it first"
                )),
                _ => error,
            })?;
        }
        let count = (&self.plain[self.unread.clone()]).read(out)?;
        self.unread.start += count;
        Ok(count)
    }
}
