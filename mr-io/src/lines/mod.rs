//! Lines of a file, or of one split of it.
//!
//! A line ends at LF, CRLF or CR, or at a delimiter of your own. A UTF-8 byte-order mark is dropped,
//! and a UTF-16 one selects decoding. A line belongs to the split in which the line before it ends,
//! so however a file is cut, each line is read once. A file that cannot be entered in the middle is read
//! whole by its first split: UTF-16, any codec but bzip2, and bzip2 with a delimiter that can overlap
//! itself, such as two LFs. Tables, archives and data that is still compressed are [refused](refuse_binary).
//!
//! ```
//! use mr_io::lines::{LineOptions, LineReader};
//!
//! let mut lines = LineReader::new(&b"one\r\ntwo"[..], &LineOptions::default())?;
//! assert_eq!(lines.next_line()?, Some((0, &b"one"[..])));
//! assert_eq!(lines.next_line()?, Some((5, &b"two"[..])));
//! assert_eq!(lines.next_line()?, None);
//! # Ok::<(), std::io::Error>(())
//! ```

mod index;
mod reader;
mod source;

pub use reader::{Line, LineReader, MAX_LINE_BYTES};

use crate::codec::Codec;
pub use crate::codec::signature::refuse_binary;

/// How to read lines.
#[derive(Clone, Debug, Default)]
pub struct LineOptions {
    /// The file's compression.
    pub codec: Option<Codec>,
    /// What ends a line, in place of LF, CRLF and CR.
    pub delimiter: Option<Vec<u8>>,
    /// Lines that take this many bytes or more, their ends included, are skipped.
    pub max_length: Option<usize>,
    /// How many more threads may decompress. Only bzip2 can use more than one.
    pub spare_threads: usize,
}

impl LineOptions {
    /// The length of a line's end, with CRLF counted as its LF.
    fn delimiter_len(&self) -> usize {
        self.delimiter.as_ref().map_or(1, Vec::len)
    }
}
