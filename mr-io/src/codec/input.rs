//! Compressed input that knows its offset, and the errors that report it.

use std::fmt::Display;
use std::io::{self, BufRead, ErrorKind};

use super::Codec;

pub(super) struct Input<R> {
    codec: Codec,
    source: R,
    offset: u64,
}

impl<R: BufRead> Input<R> {
    pub(super) fn new(codec: Codec, source: R) -> Self {
        Self { codec, source, offset: 0 }
    }

    /// The bytes at hand: none only at the end.
    pub(super) fn peek(&mut self) -> io::Result<&[u8]> {
        self.source.fill_buf()
    }

    pub(super) fn consume(&mut self, count: usize) {
        self.source.consume(count);
        self.offset += count as u64;
    }

    /// Hands the next `count` bytes to `visit` in pieces, or fails if there are fewer.
    pub(super) fn take(&mut self, mut count: usize, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        while count > 0 {
            let bytes = self.peek()?;
            let length = bytes.len().min(count);
            if length == 0 {
                return Err(self.truncated());
            }
            visit(&bytes[..length]);
            self.consume(length);
            count -= length;
        }
        Ok(())
    }

    pub(super) fn word(&mut self) -> io::Result<[u8; 4]> {
        let mut word = 0u32;
        self.take(4, |bytes| word = bytes.iter().fold(word, |word, &byte| word << 8 | u32::from(byte)))?;
        Ok(word.to_be_bytes())
    }

    pub(super) fn truncated(&self) -> io::Error {
        truncated(self.codec, self.offset)
    }

    pub(super) fn damaged(&self, cause: impl Display) -> io::Error {
        damaged(self.codec, self.offset, cause)
    }

    pub(super) fn over_limit(&self, limit: usize) -> io::Error {
        self.damaged(format_args!("it expands to more than the limit of {limit} bytes"))
    }
}

#[cold]
pub(super) fn truncated(codec: Codec, offset: u64) -> io::Error {
    let message = format!("{} data is truncated: it ends early at offset {offset}", codec.name());
    crate::cut_short(message)
}

#[cold]
pub(super) fn damaged(codec: Codec, offset: u64, cause: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("bad {} data near offset {offset}: {cause}", codec.name()))
}
