//! Compression of values and blocks in memory.

use std::io;

use zstd::zstd_safe::{self, CCtx, CParameter};

use super::blocks::{BlockFormat, BlockPacker};
use super::deflate::{self, Wrapper};
use super::{Codec, short_deflate};

/// Compresses many buffers, each to a complete stream, and keeps its tables between them.
///
/// ```
/// use mr_io::codec::{Codec, Compressor, Decompressor};
///
/// let (mut packed, mut plain) = (Vec::new(), Vec::new());
/// Compressor::new(Codec::Snappy).compress(b"a value", &mut packed)?;
/// Decompressor::new(Codec::Snappy).decompress(&packed, &mut plain, 1024)?;
/// assert_eq!(plain, b"a value");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Compressor {
    codec: Codec,
    engine: Engine,
}

enum Engine {
    Flate(flate2::Compress),
    Bzip2,
    Blocks { packer: BlockPacker, scratch: Vec<u8> },
    Zstd(CCtx<'static>),
}

impl Compressor {
    /// A compressor for `codec`.
    pub fn new(codec: Codec) -> Self {
        let blocks = |format| Engine::Blocks { packer: BlockPacker::new(format), scratch: Vec::new() };
        let engine = match codec {
            Codec::Deflate | Codec::Gzip => Engine::Flate(deflate::engine()),
            Codec::Bzip2 => Engine::Bzip2,
            Codec::Snappy => blocks(BlockFormat::Snappy),
            Codec::Lz4 => blocks(BlockFormat::Lz4),
            Codec::Zstd => Engine::Zstd(CCtx::create()),
        };
        Self { codec, engine }
    }

    /// Appends `plain` to `out` as one complete stream.
    pub fn compress(&mut self, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match &mut self.engine {
            Engine::Flate(engine) => {
                let mut wrapper = Wrapper::new(self.codec);
                out.extend_from_slice(wrapper.header());
                if plain.len() <= short_deflate::MAX_LENGTH {
                    short_deflate::pack(plain, out);
                } else {
                    engine.reset();
                    deflate::pack(engine, plain, true, out)?;
                }
                wrapper.update(plain);
                wrapper.append_trailer(out);
                Ok(())
            }
            Engine::Bzip2 => pack_bzip2(plain, out),
            Engine::Blocks { packer, scratch } => packer.pack(plain, scratch, out),
            Engine::Zstd(context) => pack_zstd(context, plain, out),
        }
    }
}

fn pack_bzip2(mut plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    // The library cannot be reset and allocates by block size, so take the smallest block that holds
    // everything. Its run-length step can turn four bytes into five.
    let level = (plain.len() + plain.len() / 4 + 32).div_ceil(100_000).min(9);
    let mut engine = bzip2::Compress::new(bzip2::Compression::new(level as u32), 0);
    loop {
        out.reserve(plain.len() / 2 + 256);
        let before = engine.total_in();
        if engine.compress_vec(plain, out, bzip2::Action::Finish)? == bzip2::Status::StreamEnd {
            return Ok(());
        }
        plain = &plain[(engine.total_in() - before) as usize..];
    }
}

fn pack_zstd(context: &mut CCtx<'static>, plain: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let failed = |code| io::Error::other(zstd_safe::get_error_name(code));
    context.set_parameter(CParameter::ChecksumFlag(true)).map_err(failed)?;
    out.reserve(zstd_safe::compress_bound(plain.len()));
    let end = out.len() as u64;
    let mut tail = io::Cursor::new(out);
    tail.set_position(end);
    context.compress2(&mut tail, plain).map(drop).map_err(failed)
}
