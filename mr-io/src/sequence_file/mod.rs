//! SequenceFiles: Hadoop's container of binary key and value records.
//!
//! ```
//! use mr_io::codec::Codec;
//! use mr_io::sequence_file::{Compression, Reader, Writer};
//! use mr_io::{LongWritable, Text};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("counts.seq");
//! let mut writer = Writer::builder::<Text, LongWritable>()
//!     .compression(Compression::Block(Codec::Snappy))
//!     .create(&path)?;
//! writer.append(&Text::from("apple"), &LongWritable(3))?;
//! writer.finish()?;
//!
//! let mut reader = Reader::open(&path)?;
//! let (mut word, mut count) = (Text::default(), LongWritable(0));
//! assert!(reader.next(&mut word, &mut count)?);
//! assert_eq!((word, count), (Text::from("apple"), LongWritable(3)));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Layout
//!
//! An `int` is four big-endian bytes, a `vint` is as in [`vint`](crate::vint), and a `text` is a
//! `vint` length and that many bytes.
//!
//! ```text
//! file   = header (sync? record)* sync?        uncompressed or record-compressed
//!        | header (sync block)*                block-compressed
//! header = "SEQ" 6  text:key-class  text:value-class  byte:compressed  byte:in-blocks
//!          text:codec-class (if compressed)  int:count (text:name text:value)*  marker
//! sync   = int:-1  marker                      the file's own 16 bytes
//! record = int:key-plus-value-length  int:key-length  key  value
//! block  = vint:records  part:key-lengths  part:keys  part:value-lengths  part:values
//! part   = vint:length  compressed-bytes       the lengths inside are vints
//! ```
//!
//! Record compression makes each value a whole compressed stream, and leaves keys alone.
//!
//! # Splits
//!
//! Each record belongs to the last sync before it, and the end of the header counts as one. A byte
//! range reads the records of the syncs that start inside it, so any cut yields each record once.

mod block;
mod block_reader;
mod block_writer;
mod builder;
mod classes;
mod header;
mod input;
mod output;
mod reader;
mod syncs;
mod writer;

use std::io;
use std::sync::LazyLock;
use std::thread;

use crate::codec::Codec;
use crate::error::{at, invalid};

pub use builder::WriterBuilder;
pub use header::Header;
pub(crate) use reader::Bookmark;
pub use reader::Reader;
pub use writer::Writer;

/// The most bytes that one record, or one block of records, may hold: 1 GiB.
pub const MAX_RECORD_LEN: usize = 1 << 30;

pub(crate) const DEFAULT_BLOCK_SIZE: usize = 1_000_000;
const MARKER_LEN: usize = 16;
const SYNC_ESCAPE: [u8; 4] = [0xff; 4];
const SYNC_LEN: usize = SYNC_ESCAPE.len() + MARKER_LEN;

/// What is compressed, and with which codec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compression {
    /// Nothing.
    #[default]
    None,
    /// Each value by itself. This only pays for large values.
    Record(Codec),
    /// Keys and values, many records at a time.
    Block(Codec),
}

impl Compression {
    /// The codec, if anything is compressed.
    pub fn codec(self) -> Option<Codec> {
        match self {
            Self::None => None,
            Self::Record(codec) | Self::Block(codec) => Some(codec),
        }
    }
}

/// Appends a serialized key or value to a buffer.
trait Append: FnOnce(&mut Vec<u8>) -> io::Result<()> {}

impl<F: FnOnce(&mut Vec<u8>) -> io::Result<()>> Append for F {}

/// One codec thread for each core up to four, and none on a single core.
fn default_threads() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    if *CORES == 1 { 0 } else { (*CORES).min(4) }
}

/// A length or count from a file, unless it is negative or past the limit.
#[inline]
fn checked_len(what: &str, claimed: i64) -> io::Result<usize> {
    match usize::try_from(claimed) {
        Ok(len) if len <= MAX_RECORD_LEN => Ok(len),
        Ok(_) => Err(invalid(format_args!("{what} is {claimed}, past the limit of {MAX_RECORD_LEN}"))),
        Err(_) => Err(invalid(format_args!("{what} is negative ({claimed})"))),
    }
}
