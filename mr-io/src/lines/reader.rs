//! Hands out lines from a reused buffer.

use std::io::{self, ErrorKind, Read, Seek};
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::LineOptions;
use super::index::{End, Index};
use super::source::Source;

/// The longest line that can be read.
pub const MAX_LINE_BYTES: usize = 1 << 30;

/// Small enough to stay in the processor's cache between the read and the use.
const BUFFER_BYTES: usize = 128 << 10;
/// What is read at a time past a split's end, to finish its last line.
const TAIL_BYTES: usize = 4 << 10;
/// A line up to this long is copied with a fixed length, which takes no branch. The buffer has this much slack.
const SHORT_LINE: usize = 128;
/// From this length on, lines are handed out one at a time, so that a batch of them takes little memory.
const LONG_LINE: u64 = 1 << 10;
/// From this length on, a line is not copied out of the buffer, so that it is in memory once.
const HUGE_LINE: usize = 4 * BUFFER_BYTES;

/// Reads lines, each with the offset at which it starts. In compressed and UTF-16 files, offsets count decoded bytes.
pub struct LineReader {
    source: Source,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    base: u64,
    filled: usize,
    scanned: usize,
    index: Index,
    next_end: usize,
    /// Where the next line starts in the buffer, and the offset to report for it.
    start: usize,
    offset: u64,
    delimiter_len: usize,
    /// Lines that take this many bytes are skipped. It is 0 on the way to the split's first line.
    max_length: u64,
    is_last_buffer: bool,
}

impl LineReader {
    /// Reads a whole stream.
    pub fn new(stream: impl Read + Send + 'static, options: &LineOptions) -> io::Result<Self> {
        Self::over(Source::whole(stream, checked(options)?)?, options)
    }

    /// Reads the lines that belong to the split `range` of a file that stands at its start.
    pub fn open(
        file: impl Read + Seek + Send + 'static,
        range: Range<u64>,
        options: &LineOptions,
    ) -> io::Result<Self> {
        Self::over(Source::split(file, range, checked(options)?)?, options)
    }

    fn over(source: Source, options: &LineOptions) -> io::Result<Self> {
        let mut reader = Self {
            base: source.start,
            offset: source.first_line,
            source,
            buffer: Vec::new(),
            filled: 0,
            scanned: 0,
            index: Index::new(options.delimiter.as_deref()),
            next_end: 0,
            start: 0,
            delimiter_len: options.delimiter_len(),
            max_length: 0,
            is_last_buffer: false,
        };
        while reader.offset < reader.source.lines.start && reader.step()?.is_some() {}
        reader.max_length = options.max_length.map_or(u64::MAX, |length| length as u64);
        Ok(reader)
    }

    /// Lends the next line, without its end, and gives its offset.
    #[inline(always)]
    pub fn next_line(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        Ok(self.step_to_fitting()?.map(|(offset, line)| (offset, &self.buffer[line])))
    }

    /// Replaces the contents of `out` with the next line, and gives its offset.
    #[inline(always)]
    pub fn read_line(&mut self, out: &mut Vec<u8>) -> io::Result<Option<u64>> {
        if out.capacity() > HUGE_LINE && out.capacity() > self.buffer.capacity() {
            self.take_back(out);
        }
        let Some((offset, line)) = self.step_to_fitting()? else { return Ok(None) };
        match line.len() {
            HUGE_LINE.. => self.hand_over(line, out),
            len => Line { offset, onward: &self.buffer[line.start..], len }.copy_to(out),
        }
        Ok(Some(offset))
    }

    /// Gives `out` the buffer, cut to `line`, and goes on with a copy of what follows the line.
    #[cold]
    fn hand_over(&mut self, line: Range<usize>, out: &mut Vec<u8>) {
        let used = std::mem::take(&mut self.start);
        out.clear();
        out.extend_from_slice(&self.buffer[used..self.filled + SHORT_LINE]);
        std::mem::swap(&mut self.buffer, out);
        out.truncate(line.end);
        out.drain(..line.start);
        self.index.ends[self.next_end..].iter_mut().for_each(|end| *end -= (used << 1) as End);
        self.base += used as u64;
        (self.filled, self.scanned) = (self.filled - used, self.scanned.saturating_sub(used));
    }

    /// Moves into the memory of the last huge line, which the next would otherwise need beside its own.
    #[cold]
    fn take_back(&mut self, out: &mut Vec<u8>) {
        out.clone_from(&self.buffer);
        std::mem::swap(&mut self.buffer, out);
    }

    /// Lends the lines that are at hand, each with one of `places`, and returns how many.
    ///
    /// It reads no input, and stops in front of a line of more than 1 KiB. So when it returns zero, go on
    /// with [`next_line`](Self::next_line).
    #[inline(always)]
    pub fn lines_at_hand<P>(
        &mut self,
        places: impl IntoIterator<Item = P>,
        mut visit: impl FnMut(P, Line),
    ) -> usize {
        let (buffer, base, delimiter_len) = (&self.buffer[..], self.base, self.delimiter_len);
        // The first line's offset can lie before the buffer, as after a byte-order mark.
        if self.offset != base + self.start as u64 {
            return 0;
        }
        // A line that ends past this may be the split's last, or lack its delimiter.
        let safe_end = self.source.lines.end.saturating_sub(base).min(self.filled as u64) as usize;
        let longest = self.max_length.min(LONG_LINE) as usize;
        let (mut start, mut count) = (self.start, 0);
        for (&end, place) in self.index.ends[self.next_end..].iter().zip(places) {
            let (text_end, next) = (end as usize >> 1, (end as usize).div_ceil(2) + delimiter_len);
            if next > safe_end || next - start >= longest {
                break;
            }
            visit(
                place,
                Line { offset: base + start as u64, onward: &buffer[start..], len: text_end - start },
            );
            (start, count) = (next, count + 1);
        }
        (self.start, self.offset) = (start, base + start as u64);
        self.next_end += count;
        count
    }

    /// How far into the file reading has come.
    pub fn position(&self) -> u64 {
        self.source.file_position.as_ref().map_or(self.offset, |position| position.load(Relaxed))
    }

    #[inline(always)]
    fn step_to_fitting(&mut self) -> io::Result<Option<(u64, Range<usize>)>> {
        loop {
            match self.step()? {
                Some((offset, _))
                    if self.offset - offset >= self.max_length && self.is_too_long(offset..self.offset) => {}
                line => return Ok(line),
            }
        }
    }

    /// Whether a line that takes up these offsets is skipped. A byte-order mark does not count.
    #[cold]
    fn is_too_long(&self, line: Range<u64>) -> bool {
        line.end - line.start.max(self.source.start) >= self.max_length
    }

    #[inline(always)]
    fn step(&mut self) -> io::Result<Option<(u64, Range<usize>)>> {
        if self.offset >= self.source.lines.end || self.next_end >= self.index.ends.len() && !self.refill()? {
            return Ok(None);
        }
        let end = self.index.ends[self.next_end] as usize;
        self.next_end += 1;
        let line = self.start..end >> 1;
        self.start = (line.end + self.delimiter_len + (end & 1)).min(self.filled);
        Ok(Some((std::mem::replace(&mut self.offset, self.base + self.start as u64), line)))
    }

    /// Reads until there is another whole line, or returns false at the end.
    #[cold]
    fn refill(&mut self) -> io::Result<bool> {
        if self.is_last_buffer {
            return Ok(false);
        }
        self.index.ends.clear();
        self.next_end = 0;
        loop {
            // A line that will be skipped is not kept, and not followed past the end of the split.
            let reached = self.base + self.scanned as u64;
            if self.is_too_long(self.offset..reached) {
                if reached >= self.source.lines.end {
                    self.offset = reached;
                    return Ok(false);
                }
                self.start = self.scanned;
            }
            self.drop_used_bytes();
            self.is_last_buffer = self.read_more()? == 0;
            self.scanned = self.index.scan(&self.buffer[..self.filled], self.scanned, self.is_last_buffer);
            if self.is_last_buffer {
                let after = |&end: &End| (end >> 1) as usize + self.delimiter_len + (end & 1) as usize;
                if self.index.ends.last().map_or(0, after) < self.filled {
                    self.index.ends.push((self.filled << 1) as End);
                }
            }
            if self.is_last_buffer || !self.index.ends.is_empty() {
                return Ok(!self.index.ends.is_empty());
            }
        }
    }

    fn drop_used_bytes(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.filled, 0);
            self.base += self.start as u64;
            self.filled -= self.start;
            self.scanned -= self.start;
            self.start = 0;
        }
    }

    fn read_more(&mut self) -> io::Result<usize> {
        if self.filled > MAX_LINE_BYTES {
            let message = format!("the line at offset {} is longer than the limit of 1 GiB", self.offset);
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        let in_split = self.source.lines.end.saturating_sub(self.base + self.filled as u64);
        let wanted = match in_split {
            0 => TAIL_BYTES.max(self.filled).min(BUFFER_BYTES),
            // A stream may be short, so its buffer grows with what it has given.
            _ if self.source.lines.end == u64::MAX => {
                let given = self.base - self.source.start + self.filled as u64;
                given.saturating_mul(4).clamp(TAIL_BYTES as u64, BUFFER_BYTES as u64) as usize
            }
            _ => in_split.min(BUFFER_BYTES as u64) as usize,
        };
        if self.buffer.len() < self.filled + wanted + SHORT_LINE {
            self.buffer.resize(self.filled + wanted + SHORT_LINE, 0);
        }
        loop {
            match self.source.read(&mut self.buffer[self.filled..][..wanted], self.delimiter_len) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                count => return count.inspect(|count| self.filled += count),
            }
        }
    }
}

/// A line in a [`LineReader`]'s buffer.
#[derive(Debug)]
pub struct Line<'a> {
    /// Where it starts in the input.
    pub offset: u64,
    onward: &'a [u8],
    len: usize,
}

impl<'a> Line<'a> {
    /// The line without its end.
    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    /// Replaces the contents of `out` with the line.
    #[inline(always)]
    pub fn copy_to(&self, out: &mut Vec<u8>) {
        out.clear();
        if self.len <= SHORT_LINE {
            out.extend_from_slice(&self.onward[..SHORT_LINE]);
            out.truncate(self.len);
        } else {
            out.extend_from_slice(self.bytes());
        }
    }
}

fn checked(options: &LineOptions) -> io::Result<&LineOptions> {
    match &options.delimiter {
        Some(delimiter) if delimiter.is_empty() => {
            Err(io::Error::new(ErrorKind::InvalidInput, "the line delimiter is empty"))
        }
        _ => Ok(options),
    }
}
