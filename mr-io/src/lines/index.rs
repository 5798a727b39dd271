//! Finds all the line ends in a buffer at once, which is much faster than searching for each.

use memchr::memmem::Finder;

use crate::simd::match_mask;

const BLOCK: usize = 64;
/// The ends in this many bytes are gathered on the stack, where no vector needs checking for room.
const STRETCH: usize = 32 * BLOCK;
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
        let mut found = [0; STRETCH + USUAL_ENDS];
        for (stretch, mut start) in
            bytes[from..].chunks(STRETCH).zip((from as End * 2..).step_by(2 * STRETCH))
        {
            let (blocks, tail) = stretch.as_chunks::<BLOCK>();
            let mut count = 0;
            for block in blocks {
                count = list_ends(match_mask(block, *b"\n"), start, &mut found, count);
                start += 2 * BLOCK as End;
            }
            count = list_ends(match_mask(tail, *b"\n"), start, &mut found, count);
            self.ends.extend_from_slice(&found[..count]);
        }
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

/// Adds an end for each bit of `mask` to the first `count` of `found`, and returns the new count.
#[inline(always)]
fn list_ends(mut mask: u64, start: End, found: &mut [End], mut count: usize) -> usize {
    loop {
        for end in &mut found[count..count + USUAL_ENDS] {
            *end = start + 2 * mask.trailing_zeros();
            count += usize::from(mask != 0);
            mask &= mask.wrapping_sub(1);
        }
        if mask == 0 {
            return count;
        }
    }
}
