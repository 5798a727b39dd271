//! Finds all the line ends in a buffer at once, which is much faster than searching for each.

use memchr::memmem::Finder;

use crate::simd::match_mask;

const BLOCK: usize = 64;
/// Written for every block whether or not it has that many, to save a branch on how many it has.
const USUAL_ENDS: usize = 4;

/// Where a line's text ends, shifted left by one; the low bit is set for CRLF.
pub(super) type End = u32;

pub(super) struct Index {
    delimiter: Option<Finder<'static>>,
    pub(super) ends: Vec<End>,
}

impl Index {
    pub(super) fn new(delimiter: Option<&[u8]>) -> Self {
        Self { delimiter: delimiter.map(|bytes| Finder::new(bytes).into_owned()), ends: Vec::new() }
    }

    /// Lists the ends in `bytes[from..]`, and returns where to go on from once there is more.
    pub(super) fn scan(&mut self, bytes: &[u8], from: usize, is_last: bool) -> usize {
        self.ends.clear();
        if let Some(finder) = &self.delimiter {
            let length = finder.needle().len();
            self.ends.extend(finder.find_iter(&bytes[from..]).map(|at| ((from + at) << 1) as End));
            let after_last = self.ends.last().map_or(from, |&end| (end >> 1) as usize + length);
            return after_last.max((bytes.len() + 1).saturating_sub(length));
        }
        // A last CR may be half of a CRLF.
        let bytes = bytes.strip_suffix(b"\r").filter(|_| !is_last).unwrap_or(bytes);
        if memchr::memchr(b'\r', &bytes[from..]).is_some() {
            self.scan_with_returns(bytes, from);
        } else {
            self.scan_line_feeds(bytes, from);
        }
        bytes.len()
    }

    fn scan_line_feeds(&mut self, bytes: &[u8], from: usize) {
        let mut ends = std::mem::take(&mut self.ends);
        let (blocks, tail) = bytes[from..].as_chunks::<BLOCK>();
        let mut start = from as End;
        for block in blocks {
            list_ends(match_mask(block, *b"\n"), start, &mut ends);
            start += BLOCK as End;
        }
        list_ends(match_mask(tail, *b"\n"), start, &mut ends);
        self.ends = ends;
    }

    fn scan_with_returns(&mut self, bytes: &[u8], from: usize) {
        let mut after_return = 0;
        for (block, start) in bytes[from..].chunks(BLOCK).zip((from..).step_by(BLOCK)) {
            let (returns, feeds) = (match_mask(block, *b"\r"), match_mask(block, *b"\n"));
            let mut mask = returns | feeds & !(returns << 1 | after_return);
            after_return = returns >> 63;
            while mask != 0 {
                let at = start + mask.trailing_zeros() as usize;
                self.ends.push((at << 1) as End | End::from(bytes[at..].starts_with(b"\r\n")));
                mask &= mask - 1;
            }
        }
    }
}

#[inline(always)]
fn list_ends(mut mask: u64, start: End, ends: &mut Vec<End>) {
    loop {
        let (mut usual, mut total) = ([0; USUAL_ENDS], ends.len());
        for end in &mut usual {
            *end = (start + (mask | 1 << 63).trailing_zeros()) << 1;
            total += usize::from(mask != 0);
            mask &= mask.wrapping_sub(1);
        }
        ends.extend_from_slice(&usual);
        if mask == 0 {
            return ends.truncate(total);
        }
    }
}
