//! The string type of Hadoop's oldest files.

use std::{fmt, io};

use crate::error::invalid;
use crate::{Writable, WritableComparable, java, wire};

/// A string of at most 65,535 bytes, found in old files. Prefer [`Text`](crate::Text).
///
/// It holds UTF-8 in which a character above U+FFFF is two encoded surrogates, and sorts by those bytes.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UTF8(Vec<u8>);

display_as_printed!(UTF8);

impl UTF8 {
    /// The most bytes that the encoded form can have.
    pub const MAX_LEN: usize = u16::MAX as usize;

    /// Replaces the contents, reusing the buffer. It fails if `text` is too long.
    pub fn set(&mut self, text: &str) -> io::Result<()> {
        self.encode(text);
        match self.0.len() {
            0..=Self::MAX_LEN => Ok(()),
            len => Err(invalid(format_args!("a UTF8 holds at most 65,535 bytes, not {len}"))),
        }
    }

    fn encode(&mut self, text: &str) {
        let encoded = &mut self.0;
        encoded.clear();
        // Only the four-byte sequences differ from standard UTF-8.
        if text.bytes().all(|byte| byte < 0xf0) {
            return encoded.extend_from_slice(text.as_bytes());
        }
        for unit in text.encode_utf16() {
            match char::from_u32(unit.into()) {
                Some(character) => push_char(character, encoded),
                None => encoded.extend([0xed, 0x80 | (unit >> 6) as u8 & 0x3f, 0x80 | unit as u8 & 0x3f]),
            }
        }
    }

    /// The encoded bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Replaces the contents with bytes that are encoded already.
    pub(crate) fn set_encoded(&mut self, encoded: &[u8]) -> io::Result<()> {
        let mut rest = if encoded.is_ascii() { &[] } else { encoded };
        while next_code(&mut rest).is_some() {}
        if !rest.is_empty() {
            let position = encoded.len() - rest.len();
            return Err(invalid(format_args!("a UTF8 is not valid at byte {position}")));
        }
        encoded.clone_into(&mut self.0);
        Ok(())
    }
}

impl Writable for UTF8 {
    fn java_class() -> &'static str {
        hadoop_class!(UTF8)
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        wire::write_short_text(out, &self.0)
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        self.set_encoded(wire::read_short_text(input)?)
    }

    fn print(&self, out: &mut Vec<u8>) {
        print_utf8(&self.0, out);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        2 + self.0.len()
    }
}

impl WritableComparable for UTF8 {
    #[inline]
    fn hash_code(&self) -> i32 {
        java::hash_bytes(&self.0)
    }

    #[inline]
    fn sort_key<'a>(&'a self, _scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        Ok(&self.0)
    }

    fn read_sort_key(&mut self, sort_key: &[u8]) -> io::Result<()> {
        self.set_encoded(sort_key)
    }
}

impl From<&str> for UTF8 {
    fn from(text: &str) -> Self {
        let mut value = Self::default();
        value.encode(text);
        value
    }
}

impl fmt::Debug for UTF8 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("UTF8").field(&self.to_string()).finish()
    }
}

/// Appends the standard UTF-8 for `encoded`. As in Java, half a surrogate pair becomes `?`.
pub(crate) fn print_utf8(mut encoded: &[u8], out: &mut Vec<u8>) {
    if encoded.is_ascii() {
        return out.extend_from_slice(encoded);
    }
    while let Some(mut code) = next_code(&mut encoded) {
        let mut ahead = encoded;
        if let 0xd800..0xdc00 = code
            && let Some(low @ 0xdc00..0xe000) = next_code(&mut ahead)
        {
            code = 0x10000 + ((code & 0x3ff) << 10 | low & 0x3ff);
            encoded = ahead;
        }
        push_char(char::from_u32(code).unwrap_or('?'), out);
    }
}

fn push_char(character: char, out: &mut Vec<u8>) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

/// Takes one sequence off `encoded`. Like Hadoop, it goes by the first byte and allows overlong forms.
fn next_code(encoded: &mut &[u8]) -> Option<u32> {
    let first = *encoded.first()?;
    let length = match first.leading_ones() {
        0 => 1,
        ones @ 2..=4 => ones as usize,
        _ => return None,
    };
    let high_bits = u32::from(first & 0x7f >> first.leading_ones());
    let sequence = encoded.split_off(..length)?;
    Some(sequence[1..].iter().fold(high_bits, |code, &byte| code << 6 | u32::from(byte & 0x3f)))
}
