//! Finds the ends of fields and rows, 64 bytes at a time, with a bit for each byte.
//!
//! ```text
//! bytes    a,"b,c",5"x⏎
//! quotes   ..1...1..1..   the last follows text, so it is dropped as an ordinary character
//! inside   ..1111......   the parity of the quotes so far
//! ends     .1.....1...1   separators and line ends that are not inside
//! ```

use std::io;

use mr_io::simd::{BlockLoop, run_on_blocks};

use super::dialect::{Dialect, ESCAPE, MAX_FIELD_LENGTH, QUOTES};

pub(super) const BLOCK: usize = 64;

/// What the bytes before a block say about it.
#[derive(Clone, Copy)]
pub(super) struct Scanner {
    separator: u8,
    has_quotes: bool,
    escape: Option<u8>,
    pub(super) max_field_length: u64,
    /// The offset of the next block.
    pub(super) position: u64,
    carry: Carry,
    /// The offset of the quote that opened the latest quoted field.
    pub(super) opened_at: u64,
    /// Once a file has shown a quote, a branch on each block's would often be mispredicted.
    follows_quotes: bool,
}

/// Each is 1 or 0, and tells of the byte before a block.
#[derive(Clone, Copy, Default, PartialEq)]
struct Carry {
    inside: u64,
    ends_field: u64,
    /// It is a quote that either closes its field or is the first of a pair.
    closes: u64,
    escapes: u64,
}

/// For each field and each row, the place in the buffer just after its end.
#[derive(Default)]
pub(super) struct Index {
    pub(super) fields: Places,
    pub(super) rows: Places,
    /// The offsets of the blocks that have a doubled quote or an escape.
    pub(super) escapes: Vec<u64>,
}

/// A list with room behind it, so that a fixed number of places can be written whatever a block holds.
#[derive(Default)]
pub(super) struct Places {
    pub(super) room: Vec<u32>,
    pub(super) len: usize,
}

impl Places {
    #[inline(always)]
    pub(super) fn as_slice(&self) -> &[u32] {
        &self.room[..self.len]
    }

    fn reserve(&mut self, more: usize) {
        self.room.resize(self.room.len().max(self.len + more + BLOCK), 0);
    }
}

impl Scanner {
    /// The state after a line end in front of `position`, which is in a quoted field or not.
    pub(super) fn new(dialect: &Dialect, position: u64, is_inside: bool) -> Self {
        let Dialect { separator, has_quotes, escape, max_field_length, .. } = *dialect;
        let carry = Carry { inside: is_inside.into(), ends_field: 1, ..Carry::default() };
        Self {
            separator,
            has_quotes,
            escape,
            max_field_length,
            position,
            carry,
            opened_at: position,
            follows_quotes: is_inside,
        }
    }

    /// Whether both will find the same ends from here on.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.carry == other.carry
    }

    /// Adds the ends in `blocks`, which start at `place` in their buffer. After an error, those of earlier blocks are there.
    pub(super) fn scan(&mut self, blocks: &[[u8; BLOCK]], place: usize, index: &mut Index) -> io::Result<()> {
        /// Room is made for the worst case of this many at a time.
        const STRETCH: usize = 64;
        for (blocks, place) in blocks.chunks(STRETCH).zip((place as u32..).step_by(STRETCH * BLOCK)) {
            index.fields.reserve(blocks.len() * BLOCK);
            index.rows.reserve(blocks.len() * BLOCK);
            run_on_blocks(Scan { scanner: self, blocks, place, index })?;
        }
        Ok(())
    }

    /// Follows the quotes in `blocks`, and lists nothing.
    pub(super) fn pass(&mut self, blocks: &[[u8; BLOCK]], scratch: &mut Index) -> io::Result<()> {
        let bytes = blocks.as_flattened();
        let has_marks = memchr::memchr2(b'"', self.escape.unwrap_or(b'"'), bytes).is_some();
        let mut blocks = blocks;
        if let (false, 0, 0, [skipped @ .., last]) =
            (has_marks, self.carry.closes, self.carry.escapes, blocks)
        {
            self.position += (skipped.len() * BLOCK) as u64;
            blocks = std::slice::from_ref(last);
        }
        (scratch.fields.len, scratch.rows.len) = (0, 0);
        scratch.escapes.clear();
        self.scan(blocks, 0, scratch)
    }

    /// Fails if the input, which ends here, ends in a quoted field.
    pub(super) fn finish(&self) -> io::Result<()> {
        if self.carry.inside == 0 { Ok(()) } else { Err(flaw(self.opened_at, "is never closed")) }
    }

    /// The bytes of the next block that are in quoted fields. `ends` are its separators and line ends.
    #[inline(always)]
    fn follow_quotes(&mut self, mut quotes: u64, ends: u64, escapes: &mut Vec<u64>) -> io::Result<u64> {
        let starts = ends << 1 | self.carry.ends_field;
        let (inside, opening, closing, after_closing) = loop {
            let parity = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, shift| bits ^ bits << shift);
            let inside = parity ^ self.carry.inside.wrapping_neg();
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let after_closing = closing << 1 | self.carry.closes;
            let in_text = opening & !(starts | after_closing);
            let wrong = in_text | after_closing & !(ends | quotes);
            if wrong == 0 {
                break (inside, opening, closing, after_closing);
            }
            std::hint::cold_path();
            let first = wrong & wrong.wrapping_neg();
            if in_text & first == 0 {
                return Err(text_after_quote(self.last_opening(opening & starts & (first - 1))));
            }
            quotes ^= first;
        };
        if opening & after_closing != 0 {
            escapes.push(self.position);
        }
        self.opened_at = self.last_opening(opening & starts);
        let span = self.position + (BLOCK as u64 - 1) - self.opened_at;
        if std::hint::select_unpredictable((inside | closing) >> 63 == 1, span, 0) > self.max_field_length {
            return Err(too_long(self.opened_at, self.max_field_length));
        }
        (self.carry.inside, self.carry.closes) = (inside >> 63, closing >> 63);
        Ok(inside)
    }

    #[inline(always)]
    fn last_opening(&self, openings: u64) -> u64 {
        let last = self.position + u64::from((openings | 1).ilog2());
        std::hint::select_unpredictable(openings == 0, self.opened_at, last)
    }

    /// The bytes of the next block that follow an escape which is not itself escaped.
    #[inline(always)]
    fn escaped(&mut self, mut escapes: u64) -> u64 {
        let mut escaped = std::mem::take(&mut self.carry.escapes);
        escapes &= !escaped;
        while escapes != 0 {
            let first = escapes & escapes.wrapping_neg();
            escaped |= first << 1;
            escapes &= !(first | first << 1);
            self.carry.escapes = first >> 63;
        }
        escaped
    }
}

struct Scan<'a> {
    scanner: &'a mut Scanner,
    blocks: &'a [[u8; BLOCK]],
    place: u32,
    index: &'a mut Index,
}

impl BlockLoop for Scan<'_> {
    type Output = io::Result<()>;

    #[inline(always)]
    fn run(self, find: impl Fn(&[u8; BLOCK], u8) -> u64) -> io::Result<()> {
        let Self { blocks, mut place, index: Index { fields, rows, escapes }, .. } = self;
        // Copies, which can stay in registers.
        let (mut scanner, mut field_count, mut row_count) = (*self.scanner, fields.len, rows.len);
        let (field_room, row_room) = (&mut fields.room[..], &mut rows.room[..]);
        let mut outcome = Ok(());
        for block in blocks {
            let line_ends = find(block, b'\n') | find(block, b'\r');
            let ends = line_ends | find(block, scanner.separator);
            let mut quotes = if scanner.has_quotes { find(block, b'"') } else { 0 };
            if let Some(escape) = scanner.escape {
                let escaped = scanner.escaped(find(block, escape));
                quotes &= !escaped;
                escapes.extend((escaped != 0).then_some(scanner.position));
            }
            scanner.follows_quotes |= quotes != 0;
            let inside = match if scanner.follows_quotes {
                scanner.follow_quotes(quotes, ends, escapes)
            } else {
                Ok(0)
            } {
                Ok(inside) => inside,
                Err(error) => {
                    outcome = Err(error);
                    break;
                }
            };
            field_count += list::<12>(ends & !inside, place + 1, &mut field_room[field_count..]);
            row_count += list::<4>(line_ends & !inside, place + 1, &mut row_room[row_count..]);
            scanner.carry.ends_field = ends >> 63;
            scanner.position += BLOCK as u64;
            place += BLOCK as u32;
        }
        (*self.scanner, fields.len, rows.len) = (scanner, field_count, row_count);
        outcome
    }
}

/// Writes the place of each bit of `mask`, and returns how many. `ALWAYS` are written in any case, to save branches.
#[inline(always)]
fn list<const ALWAYS: usize>(mut mask: u64, start: u32, room: &mut [u32]) -> usize {
    let count = mask.count_ones() as usize;
    let (first, rest) = room[..BLOCK].split_at_mut(ALWAYS);
    let mut fill = |places: &mut [u32]| {
        for place in places {
            *place = start + mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
        }
    };
    fill(first);
    if count > ALWAYS {
        rest.as_chunks_mut::<4>().0.iter_mut().take((count - ALWAYS).div_ceil(4)).for_each(|four| fill(four));
    }
    count
}

#[cold]
fn flaw(opened_at: u64, what: &str) -> io::Error {
    let message =
        format!("the quote at byte {opened_at} {what}. If quotes mean nothing here, set {QUOTES}=false");
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cold]
fn text_after_quote(opened_at: u64) -> io::Error {
    let advice = format!("write a quote in a field as \"\", or for Spark's \\\" set {ESCAPE}=\\");
    flaw(opened_at, &format!("is closed by one with text after it; {advice}"))
}

#[cold]
fn too_long(opened_at: u64, limit: u64) -> io::Error {
    flaw(opened_at, &format!("is not closed within {limit} bytes ({MAX_FIELD_LENGTH})"))
}
