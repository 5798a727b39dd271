//! Decompression of values and blocks in memory.

use std::io::{self, BufRead, Read};

use super::Codec;
use super::blocks::{BlockDecoder, BlockFormat};
use super::input::Input;
use super::streams::StreamDecoder;

/// bzip2 data this short nearly always fits the smallest block size.
const SHORT_BZIP2: usize = 4 << 10;

/// Undoes [`Compressor`](super::Compressor), and keeps its tables between buffers.
pub struct Decompressor {
    codec: Codec,
    streams: Option<StreamDecoder>,
}

impl Decompressor {
    /// A decompressor for `codec`.
    pub fn new(codec: Codec) -> Self {
        Self { codec, streams: None }
    }

    /// Appends the plain form of `packed`, which must be whole streams and nothing else, to `out`.
    ///
    /// More than `limit` plain bytes are an error. An error leaves `out` as it was, and its offset
    /// counts from the start of `packed`.
    pub fn decompress(&mut self, packed: &[u8], out: &mut Vec<u8>, limit: usize) -> io::Result<()> {
        let start = out.len();
        let mut input = Input::new(self.codec, packed);
        let end = match (self.codec, packed) {
            (_, []) => Err(input.truncated()),
            (Codec::Snappy, _) => unpack_blocks(BlockFormat::Snappy, &mut input, out, limit),
            (Codec::Lz4, _) => unpack_blocks(BlockFormat::Lz4, &mut input, out, limit),
            (Codec::Bzip2, [b'B', b'Z', b'h', b'2'..=b'9', rest @ ..]) if rest.len() < SHORT_BZIP2 => {
                // The header's block size sets how much the library allocates and clears per stream.
                let mut smaller = Input::new(self.codec, b"BZh1".chain(rest));
                self.unpack_streams(&mut smaller, packed.len(), out, limit).or_else(|_| {
                    out.truncate(start);
                    self.unpack_streams(&mut input, packed.len(), out, limit)
                })
            }
            _ => self.unpack_streams(&mut input, packed.len(), out, limit),
        };
        out.truncate(*end.as_ref().unwrap_or(&start));
        end.map(drop)
    }

    /// Returns where the plain bytes end in `out`.
    fn unpack_streams(
        &mut self,
        input: &mut Input<impl BufRead>,
        packed_length: usize,
        out: &mut Vec<u8>,
        limit: usize,
    ) -> io::Result<usize> {
        let decoder = match &mut self.streams {
            Some(decoder) => {
                decoder.abandon();
                decoder
            }
            none => none.insert(StreamDecoder::new(self.codec)?),
        };
        let start = out.len();
        let mut end = start;
        loop {
            if end == out.len() {
                // Inflate's fast loop needs a few hundred bytes of room.
                let step = (end - start).max(packed_length.saturating_mul(3)).clamp(512, 1 << 20);
                out.resize(end + step, 0);
            }
            match decoder.read(input, &mut out[end..])? {
                0 => return Ok(end),
                count => end += count,
            }
            if end - start > limit {
                return Err(input.over_limit(limit));
            }
        }
    }
}

/// Returns where the plain bytes end in `out`.
fn unpack_blocks(
    format: BlockFormat,
    input: &mut Input<&[u8]>,
    out: &mut Vec<u8>,
    limit: usize,
) -> io::Result<usize> {
    let mut decoder = BlockDecoder::new(format);
    let start = out.len();
    let mut end = start;
    loop {
        match decoder.advance(input)? {
            0 => return Ok(end),
            coming if coming > limit - (end - start) => return Err(input.over_limit(limit)),
            _ => end += decoder.unpack(input, out, end)?,
        }
    }
}
