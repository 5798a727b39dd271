//! Numbers, text and hashes with the results that Java gives.
//!
//! ```
//! use mr_io::java;
//!
//! let mut printed = Vec::new();
//! java::print_double(java::parse_double(b" 12500000d ").unwrap(), &mut printed);
//! assert_eq!(printed, b"1.25E7");
//! ```

mod parse;
mod print;
mod short_decimal;

use std::borrow::Cow;

use crate::simd::{load_prefix, to_str, weighted_sum};

pub use parse::{parse_double, parse_float, parse_int, parse_long};
pub use print::{print_double, print_float, print_long};

/// The `hashCode` of a `Text` or `BytesWritable` that holds `bytes`.
#[inline]
pub fn hash_bytes(bytes: &[u8]) -> i32 {
    const POWERS: [i32; 17] = descending_powers(31);
    const WEIGHTS: &[i32; 16] = POWERS.last_chunk().unwrap();
    // Padding with zeros multiplies the hash by a power of 31, which its inverse takes out again.
    static UNPAD: [i32; 17] = descending_powers(0xbdef_7bdf_u32 as i32);
    let (mut hash, mut rest) = (1_i32, bytes);
    loop {
        hash = hash.wrapping_mul(POWERS[0]).wrapping_add(weighted_sum(load_prefix(rest), WEIGHTS));
        match rest.get(16..) {
            Some(more @ [_, ..]) => rest = more,
            _ => return hash.wrapping_mul(UNPAD[rest.len().min(16)]),
        }
    }
}

/// From the sixteenth down to the zeroth.
const fn descending_powers(base: i32) -> [i32; 17] {
    let mut powers = [1_i32; 17];
    let mut at = 16;
    while at > 0 {
        powers[at - 1] = powers[at].wrapping_mul(base);
        at -= 1;
    }
    powers
}

/// `String.hashCode`, which works on UTF-16 units.
pub fn hash_string(text: &str) -> i32 {
    text.encode_utf16().fold(0, |hash, unit| mix_hash(hash, unit.into()))
}

/// One step of Java's usual polynomial hash.
#[inline]
pub(crate) fn mix_hash(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

/// Decodes UTF-8, putting U+FFFD for invalid bytes where Java does.
///
/// An encoded surrogate gives one U+FFFD here and three in [`String::from_utf8_lossy`].
#[inline]
pub fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    to_str(bytes).map_or_else(|_| Cow::Owned(replace_invalid(bytes)), Cow::Borrowed)
}

#[cold]
fn replace_invalid(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        bytes = &bytes[chunk.valid().len()..];
        let invalid = match bytes {
            [] => break,
            [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..] => 3,
            [0xed, 0xa0..=0xbf, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[invalid..];
    }
    text
}
