//! Sorting, partitioning and selecting by the fields of a line.

mod number;
mod options;
mod selection;

use anyhow::{Context, Result, ensure};
use memchr::memmem::Finder;
use mr_io::java;
use options::Key;
pub use selection::FieldSelection;

// A text field is written as its bytes, then END. The bytes up to ESCAPE get an ESCAPE before them.
const MISSING: u8 = 0;
const END: u8 = 1;
const ESCAPE: u8 = 2;

/// The parts of a key that Hadoop's `KeyFieldBasedComparator` and `KeyFieldBasedPartitioner` look at.
///
/// The options are like those of `sort`: any number of `-k FIELD[.BYTE][n][r][,FIELD[.BYTE][n][r]]`,
/// counting from one. Without an end, a part runs to the end of the key. `n` compares as numbers
/// and `r` reverses; `-n` and `-r` do the same for every part that has neither letter.
///
/// A key that lacks a part sorts before those that have it. Keys whose parts are all equal are
/// equal. A number may have blanks and a sign before it, a fraction, an exponent and any number of
/// digits; whatever follows is ignored. Text that is no number sorts next to zero, by its first byte.
///
/// ```
/// use mr_mapreduce::KeyFields;
///
/// let fields = KeyFields::parse("-k1,1 -k2,2nr", ",")?;
/// let mut keys = ["b,1", "a,9", "a,10"];
/// keys.sort_by_cached_key(|key| {
///     let mut sort_key = Vec::new();
///     fields.write_sort_key(key.as_bytes(), &mut sort_key);
///     sort_key
/// });
/// assert_eq!(keys, ["a,10", "a,9", "b,1"]);
/// # anyhow::Ok(())
/// ```
#[derive(Debug, Clone)]
pub struct KeyFields {
    keys: Vec<Key>,
    separator: Separator,
    has_options: bool,
}

impl KeyFields {
    /// Reads `options` for keys whose fields are split by `separator`, where `\t` means a tab.
    pub fn parse(options: &str, separator: impl AsRef<[u8]>) -> Result<Self> {
        Ok(Self {
            keys: options::parse(options).with_context(|| format!("bad key field options {options:?}"))?,
            separator: Separator::new(separator.as_ref())?,
            has_options: !options.is_empty(),
        })
    }

    /// Appends bytes that sort as `key` does, and are equal for keys that compare equal.
    ///
    /// No sort key is the start of another, so more bytes can follow without changing the order.
    #[inline]
    pub fn write_sort_key(&self, key: &[u8], out: &mut Vec<u8>) {
        for part in &self.keys {
            let start = out.len();
            match self.find(part, key) {
                None => out.push(MISSING),
                Some(text) if part.numeric => number::write(self.skip_blanks(text), out),
                Some(text) => write_text(text, out),
            }
            if part.reverse {
                complement(&mut out[start..]);
            }
        }
    }

    /// The partition that Hadoop gives `key`. It allocates only for a key that is not UTF-8.
    ///
    /// # Panics
    ///
    /// If `partitions` is zero.
    #[inline]
    pub fn partition(&self, key: &[u8], partitions: usize) -> usize {
        let key = java::decode_utf8(key);
        let hash = if self.has_options {
            let parts = self.keys.iter().filter_map(|part| self.find(part, key.as_bytes()));
            parts.flatten().fold(0i32, |hash, &byte| hash.wrapping_mul(31).wrapping_add((byte as i8).into()))
        } else {
            java::hash_string(&key)
        };
        (hash & i32::MAX) as usize % partitions
    }

    /// The bytes that `part` covers, or `None` if it would start past the key's last byte.
    #[inline]
    fn find<'a>(&self, part: &Key, key: &'a [u8]) -> Option<&'a [u8]> {
        let first = self.separator.skip(key, 0, part.start.field)?;
        let start = Some(first + part.start.byte).filter(|&start| start < key.len())?;
        let end = part.end.and_then(|end| {
            let last = match end.field.checked_sub(part.start.field) {
                Some(further) => self.separator.skip(key, first, further)?,
                None => self.separator.skip(key, 0, end.field)?,
            };
            Some(last + if end.byte == 0 { self.separator.find(&key[last..])? } else { end.byte })
        });
        Some(&key[start..end.map_or(key.len(), |end| end.clamp(start, key.len()))])
    }

    /// A blank that separates fields stays, or an empty field would take the next one's number.
    #[inline]
    fn skip_blanks<'a>(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let [b' ' | b'\t', rest @ ..] = text
            && !text.starts_with(self.separator.bytes())
        {
            text = rest;
        }
        text
    }
}

#[inline]
fn write_text(text: &[u8], out: &mut Vec<u8>) {
    if text.iter().fold(u8::MAX, |least, &byte| least.min(byte)) > ESCAPE {
        out.extend_from_slice(text);
    } else {
        for &byte in text {
            out.extend((byte <= ESCAPE).then_some(ESCAPE));
            out.push(byte);
        }
    }
    out.push(END);
}

#[inline]
fn complement(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// The bytes between two fields.
#[derive(Debug, Clone)]
struct Separator(Finder<'static>);

impl Separator {
    fn new(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.is_empty(), "the field separator is empty");
        let bytes = if bytes == br"\t" { b"\t" } else { bytes };
        Ok(Self(Finder::new(bytes).into_owned()))
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        self.0.needle()
    }

    #[inline]
    fn find(&self, text: &[u8]) -> Option<usize> {
        match *self.bytes() {
            [byte] => memchr::memchr(byte, text),
            _ => self.0.find(text),
        }
    }

    /// The offset of the field that is `fields` after the one at offset `from`.
    #[inline]
    fn skip(&self, text: &[u8], from: usize, fields: usize) -> Option<usize> {
        (0..fields).try_fold(from, |at, _| Some(at + self.find(&text[at..])? + self.bytes().len()))
    }
}
