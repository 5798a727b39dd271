//! Raw deflate data, and the zlib and gzip wrappers around it.

use std::io;

use flate2::{Compress, Compression, FlushCompress, Status};

use super::Codec;

/// How far back deflate data can refer.
pub(super) const WINDOW: usize = 32 << 10;

/// A compressor of raw deflate data at zlib's default level, which is Hadoop's.
pub(super) fn engine() -> Compress {
    Compress::new(Compression::default(), false)
}

/// Appends `plain` as deflate blocks that end on a byte, and that end the stream if `last`.
pub(super) fn pack(engine: &mut Compress, mut plain: &[u8], last: bool, out: &mut Vec<u8>) -> io::Result<()> {
    let flush = if last { FlushCompress::Finish } else { FlushCompress::Sync };
    loop {
        // Enough for the worst case: a flush that ran out of room would be written twice.
        out.reserve(plain.len() + plain.len() / 8 + 64);
        let before = engine.total_in();
        let status = engine.compress_vec(plain, out, flush)?;
        plain = &plain[(engine.total_in() - before) as usize..];
        if status == Status::StreamEnd || (!last && plain.is_empty() && out.len() < out.capacity()) {
            return Ok(());
        }
    }
}

/// The header and the running checksum of a stream.
pub(super) enum Wrapper {
    Zlib { adler: u32 },
    Gzip { crc: u32, length: u32 },
}

impl Wrapper {
    pub(super) fn new(codec: Codec) -> Self {
        if codec == Codec::Gzip { Self::Gzip { crc: 0, length: 0 } } else { Self::Zlib { adler: 1 } }
    }

    pub(super) fn header(&self) -> &'static [u8] {
        match self {
            Self::Zlib { .. } => &[0x78, 0x9c],
            // Hadoop's header: no name or time, so that equal data gives equal files.
            Self::Gzip { .. } => &[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0],
        }
    }

    pub(super) fn update(&mut self, plain: &[u8]) {
        match self {
            Self::Zlib { adler } => *adler = zlib_rs::adler32::adler32(*adler, plain),
            Self::Gzip { crc, length } => {
                *crc = zlib_rs::crc32::crc32(*crc, plain);
                *length = length.wrapping_add(plain.len() as u32);
            }
        }
    }

    pub(super) fn append_trailer(&self, out: &mut Vec<u8>) {
        match self {
            Self::Zlib { adler } => out.extend_from_slice(&adler.to_be_bytes()),
            Self::Gzip { crc, length } => {
                out.extend_from_slice([crc.to_le_bytes(), length.to_le_bytes()].as_flattened());
            }
        }
    }
}
