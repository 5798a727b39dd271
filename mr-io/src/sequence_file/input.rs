//! A read buffer that lends its bytes and knows how many the file has left.

use std::io::{self, Read, Seek, SeekFrom};

use memchr::memmem::Finder;

use super::{at, checked_len};
use crate::vint;

/// Reads start small, for lookups and small files, and double while they are sequential.
const FIRST_READ: usize = 8 << 10;
const LARGEST_READ: usize = 256 << 10;

pub(super) struct Input<R> {
    source: R,
    name: String,
    len: u64,
    buffer: Vec<u8>,
    /// The file offset of `buffer[0]`.
    base: u64,
    /// `buffer[next..filled]` is not yet consumed.
    next: usize,
    filled: usize,
    read_size: usize,
}

impl<R: Read + Seek> Input<R> {
    pub(super) fn new(mut source: R, name: String) -> io::Result<Self> {
        let len = source.seek(SeekFrom::End(0)).map_err(|error| at(&name, error))?;
        source.rewind().map_err(|error| at(&name, error))?;
        Ok(Self { source, name, len, buffer: Vec::new(), base: 0, next: 0, filled: 0, read_size: FIRST_READ })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub(super) fn position(&self) -> u64 {
        self.base + self.next as u64
    }

    #[inline]
    pub(super) fn remaining(&self) -> u64 {
        self.len - self.position()
    }

    /// Adds the file's name and `offset` to `error`.
    #[cold]
    pub(super) fn locate(&self, offset: u64, error: io::Error) -> io::Error {
        at(format_args!("{} at offset {offset}", self.name), error)
    }

    /// Moves to `position`, or to the end of the file if that comes first.
    pub(super) fn seek(&mut self, position: u64) -> io::Result<()> {
        let position = position.min(self.len);
        if (self.base..=self.base + self.filled as u64).contains(&position) {
            self.next = (position - self.base) as usize;
            return Ok(());
        }
        self.source.seek(SeekFrom::Start(position))?;
        (self.base, self.next, self.filled, self.read_size) = (position, 0, 0, FIRST_READ);
        Ok(())
    }

    /// The next `count` bytes, which stay unread.
    #[inline]
    pub(super) fn peek(&mut self, count: usize) -> io::Result<&[u8]> {
        if self.filled - self.next < count {
            self.fill(count)?;
        }
        Ok(&self.buffer[self.next..self.next + count])
    }

    #[inline]
    pub(super) fn take(&mut self, count: usize) -> io::Result<&[u8]> {
        self.peek(count)?;
        self.next += count;
        Ok(self.taken(count))
    }

    /// The `count` bytes that [`take`](Self::take) has just returned.
    #[inline]
    pub(super) fn taken(&self, count: usize) -> &[u8] {
        &self.buffer[self.next - count..self.next]
    }

    /// Reads a vint that is a length or a count.
    pub(super) fn take_len(&mut self, what: &str) -> io::Result<usize> {
        let size = vint::size_from_first_byte(self.peek(1)?[0]);
        checked_len(what, vint::read(&mut self.take(size)?)?)
    }

    /// Moves to the next `needle` that starts before `end`, or else to the end of the file.
    pub(super) fn find(&mut self, needle: &[u8], end: u64) -> io::Result<()> {
        let finder = Finder::new(needle);
        while self.position() < end && self.remaining() >= needle.len() as u64 {
            self.peek(needle.len())?;
            if let Some(found) = finder.find(&self.buffer[self.next..self.filled]) {
                self.next += found;
                return Ok(());
            }
            self.next = self.filled + 1 - needle.len();
        }
        self.seek(self.len)
    }

    #[inline(never)]
    fn fill(&mut self, count: usize) -> io::Result<()> {
        let remaining = self.remaining();
        if count as u64 > remaining {
            return Err(cut_short(count, remaining));
        }
        self.buffer.copy_within(self.next..self.filled, 0);
        self.base += self.next as u64;
        self.filled -= self.next;
        self.next = 0;

        let wanted = remaining.min(count.max(self.read_size) as u64) as usize;
        self.read_size = LARGEST_READ.min(self.read_size * 2);
        if self.buffer.len() < wanted {
            self.buffer.try_reserve_exact(wanted - self.buffer.len())?;
            self.buffer.resize(wanted, 0);
        }
        while self.filled < count {
            match self.source.read(&mut self.buffer[self.filled..wanted]) {
                Ok(0) => return Err(cut_short(count, self.filled as u64)),
                Ok(read) => self.filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

#[cold]
fn cut_short(needed: usize, left: u64) -> io::Error {
    let message = format!("the file is cut short or damaged: {needed} bytes are needed and {left} are left");
    crate::cut_short(message)
}
