//! Hadoop's string type.

use std::{fmt, io};

use bstr::BStr;

use super::byte_string::{byte_string, packs_bare_bytes};
use super::tokens::{Fields, Words};
use crate::{Writable, java, vint, wire};

/// Text as bytes: usually UTF-8, but any bytes pass unchanged. It sorts as unsigned bytes.
///
/// ```
/// use mr_io::Text;
///
/// let mut line = Text::from("to be,  or");
/// line.append(" not");
/// assert_eq!(line, "to be,  or not");
/// assert_eq!(line.words().count(), 4);
/// assert_eq!(line.fields(b',').next(), Some(&b"to be"[..]));
/// ```
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub Vec<u8>);

byte_string!(Text);

impl Text {
    /// The text as a `str`, or an error that gives the position of the first byte that is not UTF-8.
    #[inline]
    pub fn to_str(&self) -> io::Result<&str> {
        wire::utf8(self)
    }

    /// What `Display` gives, without the cost of a formatter.
    #[inline]
    #[expect(clippy::inherent_to_string_shadow_display, reason = "ported jobs call it for every record")]
    pub fn to_string(&self) -> String {
        java::decode_utf8(self).into_owned()
    }

    /// The words between spaces, tabs, line ends and form feeds, as from Java's `StringTokenizer`.
    #[inline]
    pub fn words(&self) -> Words<'_> {
        Words::new(self)
    }

    /// The fields between separators, empty ones included: `n` separators give `n + 1` fields.
    #[inline]
    pub fn fields(&self, separator: u8) -> Fields<'_> {
        Fields::new(self, separator)
    }
}

impl Writable for Text {
    fn java_class() -> &'static str {
        hadoop_class!(Text)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        wire::write_text(out, self)
    }

    #[inline]
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        self.unpack(wire::read_text(input)?)
    }

    #[inline]
    fn print(&self, out: &mut Vec<u8>) {
        crate::simd::append(out, self);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        vint::size(self.len() as i64) + self.len()
    }

    packs_bare_bytes!();
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Text {
    #[inline]
    fn from(text: String) -> Self {
        Self(text.into_bytes())
    }
}

impl PartialEq<str> for Text {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl PartialEq<&str> for Text {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

impl fmt::Write for Text {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.append(text);
        Ok(())
    }
}

/// Java's `toString`, which shows invalid bytes as U+FFFD.
impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&java::decode_utf8(self))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        BStr::new(&self.0).fmt(formatter)
    }
}
