//! A Writable for binary data.

use std::io;

use super::byte_string::{byte_string, packs_bare_bytes};
use crate::{Writable, wire};

/// Bytes after a four-byte length. They sort as unsigned bytes and print as spaced hex: `00 ff`.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BytesWritable(pub Vec<u8>);

byte_string!(BytesWritable);
display_as_printed!(BytesWritable);

impl Writable for BytesWritable {
    fn java_class() -> &'static str {
        hadoop_class!(BytesWritable)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        wire::write_bytes(out, self)
    }

    #[inline]
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        self.unpack(wire::read_bytes(input)?)
    }

    fn print(&self, out: &mut Vec<u8>) {
        print_hex(self, b" ", out);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        4 + self.len()
    }

    packs_bare_bytes!();
}

/// Appends two lower-case digits for each byte, with `separator` between bytes.
#[inline]
pub(crate) fn print_hex(bytes: &[u8], separator: &[u8], out: &mut Vec<u8>) {
    for (index, byte) in bytes.iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(separator);
        }
        out.extend_from_slice(&[byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
    }
}
