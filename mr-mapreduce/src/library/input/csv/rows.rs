//! Hands out rows from a reused buffer, each as the places of its fields.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use mr_io::lines::MAX_LINE_BYTES;

use super::dialect::Dialect;
use super::scan::{BLOCK, Index, Places, Scanner};

/// Small enough for the bytes and their index to stay in the processor's cache.
const READ_BYTES: u64 = 64 << 10;
/// The least that is read at a time, as to finish a split's last row.
const TAIL_BYTES: u64 = 2 << 10;

/// Empty lines are no rows, and so CRLF needs no care.
pub(super) struct Rows<R> {
    source: R,
    scanner: Scanner,
    /// The offsets at which the rows to be read start.
    owned: Range<u64>,
    buffer: Vec<u8>,
    /// The offset of the buffer's first byte.
    base: u64,
    filled: usize,
    /// Its first field is the start of the buffer, so that each field lies between two places.
    index: Index,
    next_field: usize,
    next_row: usize,
    /// What comes after the indexed rows, unless it is more of them.
    end: Option<io::Result<()>>,
}

impl<R: Read> Rows<R> {
    /// `source` stands at the scanner's position.
    pub(super) fn new(source: R, scanner: Scanner, owned: Range<u64>) -> Self {
        let index = Index { fields: Places { room: vec![0], len: 1 }, ..Index::default() };
        let (buffer, base) = (Vec::new(), scanner.position);
        Self { source, scanner, owned, buffer, base, filled: 0, index, next_field: 0, next_row: 0, end: None }
    }

    /// Where the next row starts, or the empty lines in front of it.
    #[inline(always)]
    pub(super) fn position(&self) -> u64 {
        self.base + u64::from(self.index.fields.room[self.next_field])
    }

    /// The next row and its offset, unless more must be read first.
    pub(super) fn next_indexed(&mut self) -> Option<(u64, Row<'_>)> {
        loop {
            let &end = self.index.rows.as_slice().get(self.next_row)?;
            let bounds = &self.index.fields.as_slice()[self.next_field..];
            let width = bounds.iter().take_while(|&&place| place < end).count();
            self.next_row += 1;
            self.next_field += width;
            if end - bounds[0] > 1 {
                return Some((
                    self.base + u64::from(bounds[0]),
                    Row { bytes: &self.buffer, bounds: &bounds[..=width] },
                ));
            }
        }
    }

    /// Takes indexed rows for as long as they have `width` fields, no escapes, and a first eight and a last byte
    /// that pass `is_data`. Notes each one's first place of [`all`](Self::all) in `firsts`, and returns how many.
    #[inline(always)]
    pub(super) fn take_plain(
        &mut self,
        width: usize,
        firsts: &mut [u32],
        is_data: impl Fn([u8; 8], u8) -> bool,
    ) -> usize {
        let Index { fields, rows, escapes } = &self.index;
        let (fields, bytes, position) = (fields.as_slice(), &self.buffer[..], self.position());
        let next_escape = escapes.get(escapes.partition_point(|&block| block + BLOCK as u64 <= position));
        let plain_end = next_escape.map_or(u32::MAX, |block| block.saturating_sub(self.base) as u32);
        let (mut first, mut start, mut count) = (self.next_field, fields[self.next_field], 0);
        let mut ends = &rows.as_slice()[self.next_row..];
        while let (Some(slot), [end, rest @ ..]) = (firsts.get_mut(count), ends) {
            let head = || bytes.get(start as usize..)?.first_chunk().copied();
            if *end == start + 1 {
                first += 1;
            } else if fields.get(first + width) == Some(end)
                && *end <= plain_end
                && head().zip(bytes.get(*end as usize - 2)).is_some_and(|(head, &last)| is_data(head, last))
            {
                *slot = first as u32;
                (first, count) = (first + width, count + 1);
            } else {
                break;
            }
            (start, ends) = (*end, rest);
        }
        (self.next_field, self.next_row) = (first, rows.len - ends.len());
        count
    }

    /// The buffer's offset, and all its indexed fields as one row.
    pub(super) fn all(&self) -> (u64, Row<'_>) {
        (self.base, Row { bytes: &self.buffer, bounds: self.index.fields.as_slice() })
    }

    /// Reads on, once the indexed rows are used up. Returns false at the end.
    #[inline(never)]
    pub(super) fn refill(&mut self) -> io::Result<bool> {
        if let Some(end) = &mut self.end {
            return std::mem::replace(end, Ok(())).map(|()| false);
        }
        self.drop_used_bytes();
        let is_last = self.read_more()? == 0;
        if is_last {
            // Line ends make the last row and the last block whole.
            let padded = self.filled + BLOCK - (self.filled - self.scanned()) % BLOCK;
            self.buffer[self.filled..padded].fill(b'\n');
            self.filled = padded;
        }
        let scanned = self.scanned();
        let outcome =
            self.scanner.scan(self.buffer[scanned..self.filled].as_chunks().0, scanned, &mut self.index);
        if outcome.is_err() || is_last {
            self.end = Some(outcome.and_then(|()| self.scanner.finish()));
        }
        self.keep_owned_rows();
        Ok(true)
    }

    fn scanned(&self) -> usize {
        (self.scanner.position - self.base) as usize
    }

    fn drop_used_bytes(&mut self) {
        let Index { fields, rows, escapes } = &mut self.index;
        let used = fields.room[self.next_field];
        if used > 0 {
            self.buffer.copy_within(used as usize..self.filled, 0);
            fields.room.copy_within(self.next_field..fields.len, 0);
            fields.len -= self.next_field;
            fields.room[..fields.len].iter_mut().for_each(|place| *place -= used);
            self.base += u64::from(used);
            self.filled -= used as usize;
            escapes.retain(|&block| block + BLOCK as u64 > self.base);
        }
        (self.next_field, self.next_row, rows.len) = (0, 0, 0);
    }

    fn read_more(&mut self) -> io::Result<usize> {
        if self.filled > MAX_LINE_BYTES {
            let message = format!("the row at byte {} is longer than the limit of 1 GiB", self.base);
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
        let left = self.owned.end.saturating_sub(self.base + self.filled as u64);
        let wanted = left.max(self.filled as u64).clamp(TAIL_BYTES, READ_BYTES) as usize;
        self.buffer.resize(self.buffer.len().max(self.filled + wanted), 0);
        loop {
            match self.source.read(&mut self.buffer[self.filled..][..wanted]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                count => return count.inspect(|count| self.filled += count),
            }
        }
    }

    /// Narrows the indexed rows to those that start in `owned`.
    fn keep_owned_rows(&mut self) {
        let rows = self.index.rows.as_slice();
        let starting_before = |offset: u64| match offset.checked_sub(self.base) {
            None | Some(0) => 0,
            Some(place) => 1 + rows.partition_point(|&end| u64::from(end) < place),
        };
        let (first, last) =
            (starting_before(self.owned.start).min(rows.len()), starting_before(self.owned.end));
        if let Some(&start) = rows[..first].last() {
            self.next_field = self.index.fields.as_slice().partition_point(|&place| place < start);
            self.next_row = first;
        }
        if last <= rows.len() {
            (self.index.rows.len, self.end) = (last, Some(Ok(())));
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) bytes: &'a [u8],
    /// Where each field starts, and where one more would.
    pub(super) bounds: &'a [u32],
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub(super) fn width(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A field with its quotes.
    #[inline(always)]
    pub(super) fn field(&self, column: usize) -> &'a [u8] {
        &self.bytes[self.bounds[column] as usize..self.bounds[column + 1] as usize - 1]
    }

    /// The fields without the quotes around them.
    pub(super) fn fields(self, dialect: &'a Dialect) -> impl Iterator<Item = &'a [u8]> {
        (0..self.width()).map(move |column| dialect.unquote(self.field(column)))
    }

    /// The row as the file has it, without its line end.
    pub(super) fn text(&self) -> &'a [u8] {
        &self.bytes[self.bounds[0] as usize..self.bounds[self.width()] as usize - 1]
    }

    pub(super) fn is_blank(self, dialect: &Dialect) -> bool {
        self.fields(dialect).all(|field| field.trim_ascii_start().is_empty())
    }
}

/// Room for a copy of a row whose fields cannot be lent as they are.
#[derive(Default)]
pub(super) struct Cleaner {
    bytes: Vec<u8>,
    bounds: Vec<u32>,
}

impl Cleaner {
    /// `row` without escapes and padding. Quoted fields keep their outer quotes.
    pub(super) fn clean(&mut self, row: Row, dialect: &Dialect) -> Result<Row<'_>, &'static str> {
        let Self { bytes, bounds } = self;
        bytes.clear();
        bounds.clear();
        bounds.push(0);
        for field in (0..row.width()).map(|column| row.field(column)) {
            let inner = dialect.unquote(field);
            if inner.len() < field.len() {
                bytes.push(b'"');
                unescape(inner, dialect.escape.unwrap_or(b'"'), bytes);
                bytes.push(b'"');
            } else if !dialect.is_padded {
                bytes.extend_from_slice(field);
            } else if dialect.has_quotes && field.trim_ascii_start().starts_with(b"\"") {
                return Err("a space comes before an opening quote");
            } else {
                bytes.extend_from_slice(field.trim_ascii());
            }
            bytes.push(dialect.separator);
            bounds.push(bytes.len() as u32);
        }
        Ok(Row { bytes, bounds })
    }
}

/// An escape in front of anything but a quote or another escape is an ordinary character.
fn unescape(mut text: &[u8], escape: u8, out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(b'"', escape, text) {
        let is_pair = text.get(at + 1).is_some_and(|&next| next == b'"' || next == text[at]);
        let kept = at + usize::from(is_pair);
        out.extend_from_slice(&text[..at]);
        out.push(text[kept]);
        text = &text[kept + 1..];
    }
    out.extend_from_slice(text);
}
