//! A serialized value as a key or value.

use std::io;

use super::{Value, code};
use crate::types::byte_string::{byte_string, packs_bare_bytes};
use crate::types::bytes::print_hex;
use crate::types::display_as_printed;
use crate::{Writable, wire};

/// One typed bytes value in its serialized form.
///
/// It is stored, sorted and partitioned as a [`BytesWritable`](crate::BytesWritable) of those bytes,
/// and prints as its [`Value`]. Bytes that are not a value print as spaced hex.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypedBytesWritable(pub Vec<u8>);

byte_string!(TypedBytesWritable);
display_as_printed!(TypedBytesWritable);

impl TypedBytesWritable {
    /// Decodes the value.
    pub fn value(&self) -> io::Result<Value> {
        let mut rest = self.as_bytes();
        let value = Value::read(&mut rest)?;
        wire::expect_end(rest).map(|()| value)
    }

    /// Replaces the contents with `value`, reusing the buffer.
    pub fn set_value(&mut self, value: &Value) -> io::Result<()> {
        self.clear();
        value.write(&mut self.0)
    }
}

impl Writable for TypedBytesWritable {
    fn java_class() -> &'static str {
        "org.apache.hadoop.typedbytes.TypedBytesWritable"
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
        // Strings, the usual keys, print without being copied first.
        if let [code::STRING, a, b, c, d, text @ ..] = self.as_bytes()
            && u32::from_be_bytes([*a, *b, *c, *d]) as usize == text.len()
        {
            return out.extend_from_slice(text);
        }
        match self.value() {
            Ok(value) => value.print(out),
            Err(_) => print_hex(self, b" ", out),
        }
    }

    #[inline]
    fn wire_len(&self) -> usize {
        4 + self.len()
    }

    packs_bare_bytes!();
}
