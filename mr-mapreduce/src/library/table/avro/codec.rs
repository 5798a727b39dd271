//! The compression of Avro's blocks. Its deflate and Snappy are bare, without Hadoop's framing.

use std::io::{self, Read, Write};

use anyhow::{Result, bail, ensure};
use mr_io::codec::{Codec, Compressor, Decompressor};

pub(super) const MAX_BLOCK_BYTES: usize = 1 << 30;

const NAMES: [(&str, Option<Codec>); 5] = [
    ("null", None),
    ("deflate", Some(Codec::Deflate)),
    ("snappy", Some(Codec::Snappy)),
    ("zstandard", Some(Codec::Zstd)),
    ("bzip2", Some(Codec::Bzip2)),
];

pub(super) fn named(name: &str) -> Result<Option<Codec>> {
    let Some((_, codec)) = NAMES.iter().find(|(known, _)| *known == name) else {
        bail!("its codec is {name}")
    };
    Ok(*codec)
}

pub(super) fn name_of(codec: Option<Codec>) -> Option<&'static str> {
    NAMES.iter().find(|(_, known)| *known == codec).map(|(name, _)| *name)
}

pub(super) fn compress(codec: Codec, plain: &[u8]) -> io::Result<Vec<u8>> {
    let mut packed = Vec::new();
    match codec {
        Codec::Deflate => {
            let mut encoder = flate2::write::DeflateEncoder::new(&mut packed, flate2::Compression::default());
            encoder.write_all(plain)?;
            encoder.finish()?;
        }
        Codec::Snappy => {
            packed = snap::raw::Encoder::new().compress_vec(plain)?;
            packed.extend(crc32fast::hash(plain).to_be_bytes());
        }
        _ => Compressor::new(codec).compress(plain, &mut packed)?,
    }
    Ok(packed)
}

/// Keeps its tables and its buffer between blocks.
pub(super) struct Unpacker {
    codec: Option<(Codec, Decompressor)>,
    plain: Vec<u8>,
}

impl Unpacker {
    pub(super) fn new(codec: Option<Codec>) -> Self {
        Self { codec: codec.map(|codec| (codec, Decompressor::new(codec))), plain: Vec::new() }
    }

    pub(super) fn unpack<'a>(&'a mut self, packed: &'a [u8]) -> Result<&'a [u8]> {
        self.plain.clear();
        match &mut self.codec {
            None => return Ok(packed),
            Some((Codec::Deflate, _)) => {
                flate2::bufread::DeflateDecoder::new(packed)
                    .take(MAX_BLOCK_BYTES as u64 + 1)
                    .read_to_end(&mut self.plain)?;
            }
            Some((Codec::Snappy, _)) => {
                let Some((packed, checksum)) = packed.split_last_chunk() else { bail!("it has no checksum") };
                // Snappy packs 22 bytes into one at best.
                let length = snap::raw::decompress_len(packed)?;
                ensure!(
                    length <= MAX_BLOCK_BYTES.min(packed.len() * 32),
                    "it claims to unpack to {length} bytes"
                );
                self.plain.resize(length, 0);
                snap::raw::Decoder::new().decompress(packed, &mut self.plain)?;
                ensure!(crc32fast::hash(&self.plain).to_be_bytes() == *checksum, "its checksum is wrong");
            }
            Some((_, decompressor)) => decompressor.decompress(packed, &mut self.plain, MAX_BLOCK_BYTES)?,
        }
        ensure!(self.plain.len() <= MAX_BLOCK_BYTES, "it unpacks to more than {MAX_BLOCK_BYTES} bytes");
        Ok(&self.plain)
    }
}
