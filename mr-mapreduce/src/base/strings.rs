//! Strings inside serialized counters and ids: a variable-length size, then UTF-8.

use std::io;

use mr_io::vint;

pub(crate) fn write_string(out: &mut Vec<u8>, text: &str) {
    vint::write(out, text.len() as i64);
    out.extend_from_slice(text.as_bytes());
}

pub(crate) fn read_string<'a>(input: &mut &'a [u8]) -> io::Result<&'a str> {
    let length = vint::read(input)?;
    take_string(input, length)
}

/// Reads a string whose length is already known.
pub(crate) fn take_string<'a>(input: &mut &'a [u8], length: i64) -> io::Result<&'a str> {
    let length = usize::try_from(length).map_err(|_| invalid(format!("a name has the length {length}")))?;
    let bytes = input
        .split_off(..length)
        .ok_or_else(|| io::Error::new(io::ErrorKind::UnexpectedEof, "the data ends inside a name"))?;
    str::from_utf8(bytes).map_err(invalid)
}

pub(crate) fn invalid(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
