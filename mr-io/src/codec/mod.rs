//! Hadoop's compression codecs.
//!
//! | To | Use |
//! |---|---|
//! | Read or write a file | [`Codec::reader`], [`Codec::writer`] |
//! | Do so on spare cores | [`ReadAhead`], [`Codec::parallel_writer`] |
//! | Pack many values or blocks in memory | [`Compressor`], [`Decompressor`] |
//!
//! Damaged data is an error of kind `InvalidData` or `UnexpectedEof` that gives an offset in the
//! compressed bytes. Hadoop's Snappy and LZ4 framing has no checksum, so there a changed byte or a cut
//! between two blocks can go unseen.
//!
//! ```
//! use std::io::{Cursor, Read, Write};
//! use mr_io::codec::Codec;
//!
//! let mut writer = Codec::Gzip.writer(Vec::new());
//! writer.write_all(b"to be or not to be")?;
//! let packed = writer.finish()?;
//!
//! let mut text = String::new();
//! Codec::Gzip.reader(Cursor::new(packed))?.read_to_string(&mut text)?;
//! assert_eq!(text, "to be or not to be");
//! # Ok::<(), std::io::Error>(())
//! ```

mod blocks;
mod bzip2_join;
mod bzip2_split;
mod bzip2_window;
mod compressor;
mod decompressor;
mod deflate;
mod encoder;
mod input;
mod lz4_frames;
mod pool;
mod read_ahead;
mod short_deflate;
pub(crate) mod signature;
mod snappy_frames;
mod streams;

use std::ffi::OsStr;
use std::io::{self, BufReader, Cursor, Read, Write};

use serde::{Deserialize, Serialize};

pub use compressor::Compressor;
pub use decompressor::Decompressor;
pub use encoder::Encoder;
#[doc(hidden)]
pub use pool::OrderedPool;
pub use read_ahead::ReadAhead;

pub(crate) use bzip2_split::Bzip2Split;

use blocks::{BlockFormat, BlockReader};
use input::Input;
use streams::{StreamDecoder, StreamReader};

/// How many compressed bytes a reader asks its source for at once.
const READ_SIZE: usize = 64 << 10;

/// A compression format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Codec {
    /// Deflate in a zlib wrapper: Hadoop's default.
    Deflate,
    /// gzip.
    Gzip,
    /// bzip2, the only one whose text files can be split.
    Bzip2,
    /// Snappy in Hadoop's block framing. Files in Snappy's own framing are read too.
    Snappy,
    /// LZ4 in Hadoop's block framing. Files from the `lz4` command are read too.
    Lz4,
    /// Zstandard.
    Zstd,
}

impl Codec {
    /// Every codec.
    pub const ALL: [Codec; 6] = [Self::Deflate, Self::Gzip, Self::Bzip2, Self::Snappy, Self::Lz4, Self::Zstd];

    /// The codec that a file name's ending selects. Case is ignored, as in Hadoop.
    pub fn from_extension(file_name: &OsStr) -> Option<Codec> {
        let name = file_name.as_encoded_bytes();
        Self::ALL.into_iter().find(|codec| {
            let extension = codec.extension().as_bytes();
            name[name.len().saturating_sub(extension.len())..].eq_ignore_ascii_case(extension)
        })
    }

    /// The codec with this Java class, with or without its package, or short name such as `gzip`.
    pub fn from_name(name: &str) -> io::Result<Codec> {
        let lower = name.trim().to_ascii_lowercase();
        let class = lower.strip_prefix("org.apache.hadoop.io.compress.").unwrap_or(&lower);
        match class.strip_suffix("codec").unwrap_or(class) {
            "default" | "deflate" => Ok(Self::Deflate),
            "gzip" => Ok(Self::Gzip),
            "bzip2" => Ok(Self::Bzip2),
            "snappy" => Ok(Self::Snappy),
            "lz4" => Ok(Self::Lz4),
            "zstandard" | "zstd" => Ok(Self::Zstd),
            _ => {
                let known = Self::ALL.map(Self::name).join(", ");
                let message = format!("unknown codec {name:?}: use one of {known}, or its Hadoop class");
                Err(io::Error::new(io::ErrorKind::InvalidInput, message))
            }
        }
    }

    /// The short name, such as `gzip`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deflate => "deflate",
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Snappy => "snappy",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }

    /// The class that stands for this codec in settings and SequenceFile headers.
    pub fn java_class(self) -> &'static str {
        match self {
            Self::Deflate => "org.apache.hadoop.io.compress.DefaultCodec",
            Self::Gzip => "org.apache.hadoop.io.compress.GzipCodec",
            Self::Bzip2 => "org.apache.hadoop.io.compress.BZip2Codec",
            Self::Snappy => "org.apache.hadoop.io.compress.SnappyCodec",
            Self::Lz4 => "org.apache.hadoop.io.compress.Lz4Codec",
            Self::Zstd => "org.apache.hadoop.io.compress.ZStandardCodec",
        }
    }

    /// The file name ending, with its dot: `.gz`.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Deflate => ".deflate",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
            Self::Zstd => ".zst",
        }
    }

    /// Whether several tasks can each read a part of one text file.
    pub fn is_splittable(self) -> bool {
        self == Self::Bzip2
    }

    /// Decompresses every member, stream or frame in `source`. A source with no bytes reads as empty.
    pub fn reader(self, mut source: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        let head = signature::read_head(&mut source)?;
        signature::refuse_misnamed(&head, self)?;
        let source = Box::new(Cursor::new(head.clone()).chain(source)) as Box<dyn Read + Send>;
        let input = Input::new(self, BufReader::with_capacity(READ_SIZE, source));
        Ok(match self {
            Self::Snappy if head.starts_with(signature::SNAPPY_FRAMES) => {
                Box::new(snappy_frames::reader(input))
            }
            Self::Snappy => Box::new(BlockReader::new(BlockFormat::Snappy, input)),
            Self::Lz4 if lz4_frames::is_framed(&head) => Box::new(lz4_frames::FrameReader::new(input)),
            Self::Lz4 => Box::new(BlockReader::new(BlockFormat::Lz4, input)),
            _ => Box::new(StreamReader::new(StreamDecoder::new(self)?, input)),
        })
    }

    /// Compresses into `sink` on the calling thread.
    pub fn writer<W: Write>(self, sink: W) -> Encoder<W> {
        self.parallel_writer(sink, 0)
    }

    /// Compresses into `sink` on up to `threads` worker threads, to the same bytes as [`Codec::writer`].
    pub fn parallel_writer<W: Write>(self, sink: W, threads: usize) -> Encoder<W> {
        Encoder::new(self, sink, threads)
    }
}
