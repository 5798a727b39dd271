//! Splitting a line into words or fields without copying, 64 bytes at a time.

use crate::simd::{low_bits, match_mask};

/// The delimiters of Java's `StringTokenizer`.
const WHITE_SPACE: [u8; 5] = *b" \t\n\r\x0c";
const WINDOW: usize = 64;

/// The words of a line, from [`Text::words`](crate::Text::words).
#[derive(Clone, Debug)]
pub struct Words<'a> {
    rest: &'a [u8],
    /// A bit for the first byte of each word left in the window at the front of `rest`.
    starts: u64,
    /// A bit for the byte after each of them, unless the word reaches the window's end.
    ends: u64,
}

impl<'a> Words<'a> {
    /// Splits `bytes` at runs of space, `\t`, `\n`, `\r` and form feed.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        let inside = !match_mask(bytes, WHITE_SPACE) & low_bits(bytes.len());
        Self { rest: bytes, starts: inside & !(inside << 1), ends: !inside & inside << 1 }
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        while self.ends == 0 {
            if self.rest.len() < WINDOW {
                return None;
            }
            let (long_word, skip) = match self.starts.trailing_zeros() as usize {
                0 => (true, long_word_end(self.rest)),
                unfinished => (false, unfinished),
            };
            let (skipped, rest) = self.rest.split_at(skip);
            *self = Self::new(rest);
            if long_word {
                return Some(skipped);
            }
        }
        let word = &self.rest[self.starts.trailing_zeros() as usize..self.ends.trailing_zeros() as usize];
        self.starts &= self.starts - 1;
        self.ends &= self.ends - 1;
        Some(word)
    }
}

#[cold]
fn long_word_end(bytes: &[u8]) -> usize {
    let masks = bytes.chunks(WINDOW).map(|window| match_mask(window, WHITE_SPACE));
    let first = masks.enumerate().find(|&(_, mask)| mask != 0);
    first.map_or(bytes.len(), |(window, mask)| window * WINDOW + mask.trailing_zeros() as usize)
}

/// The fields of a line, from [`Text::fields`](crate::Text::fields).
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    bytes: &'a [u8],
    separator: u8,
    /// Where the next field starts; past the end when there is none.
    start: usize,
    /// A bit for the end of each field left in the window at the front of `bytes`.
    ends: u64,
}

impl<'a> Fields<'a> {
    /// Splits `bytes` at every `separator`, keeping empty fields.
    #[inline(always)]
    pub fn new(bytes: &'a [u8], separator: u8) -> Self {
        let last_end = low_bits(bytes.len()).wrapping_add(1);
        Self { bytes, separator, start: 0, ends: match_mask(bytes, [separator]) | last_end }
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.ends == 0 {
            let rest = self.bytes.get(self.start..)?;
            (self.bytes, self.start, self.ends) = (rest, 0, next_ends(rest, self.separator));
            if self.ends == 0 {
                self.start = long_field_end(rest, self.separator) + 1;
                return Some(&rest[..self.start - 1]);
            }
        }
        let end = self.ends.trailing_zeros() as usize;
        self.ends &= self.ends - 1;
        Some(&self.bytes[std::mem::replace(&mut self.start, end + 1)..end])
    }
}

#[cold]
fn next_ends(bytes: &[u8], separator: u8) -> u64 {
    Fields::new(bytes, separator).ends
}

#[cold]
fn long_field_end(bytes: &[u8], separator: u8) -> usize {
    memchr::memchr(separator, bytes).unwrap_or(bytes.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Runs of one byte, so that words and gaps come in every length around the window's.
    fn line() -> impl Strategy<Value = Vec<u8>> {
        let run =
            (prop::sample::select(&b" \t\n\r\x0c\x0b\0ab\xff"[..]), prop_oneof![1..4usize, 55..70usize]);
        prop::collection::vec(run, 0..12)
            .prop_map(|runs| runs.iter().flat_map(|&(byte, len)| vec![byte; len]).collect())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn words_and_fields_equal_a_plain_split(line in line()) {
            let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
            prop_assert!(Words::new(&line).eq(words));
            prop_assert!(Fields::new(&line, b'\t').eq(line.split(|&byte| byte == b'\t')));
        }
    }
}
