//! Checked reads and length prefixes, shared by every serialized form.

use std::io;

use crate::vint;

/// Splits `length` bytes off the front of `input`.
#[inline]
pub(crate) fn take<'a>(input: &mut &'a [u8], length: usize) -> io::Result<&'a [u8]> {
    let left = input.len();
    input.split_off(..length).ok_or_else(|| cut_short(length, left))
}

/// Splits `N` bytes off the front of `input`.
#[inline]
pub(crate) fn take_array<const N: usize>(input: &mut &[u8]) -> io::Result<[u8; N]> {
    let (bytes, rest) = input.split_first_chunk().ok_or_else(|| cut_short(N, input.len()))?;
    *input = rest;
    Ok(*bytes)
}

/// Reads a length or count stored as a Java `int`.
#[inline]
pub(crate) fn read_length(input: &mut &[u8]) -> io::Result<usize> {
    checked_length(i32::from_be_bytes(take_array(input)?).into())
}

/// Appends a length or count as a Java `int`.
#[inline]
pub(crate) fn write_length(out: &mut Vec<u8>, length: usize) -> io::Result<()> {
    out.extend_from_slice(&java_length(length)?.to_be_bytes());
    Ok(())
}

/// Reads the bytes of a `Text`.
#[inline]
pub(crate) fn read_text<'a>(input: &mut &'a [u8]) -> io::Result<&'a [u8]> {
    let length = checked_length(vint::read(input)?)?;
    take(input, length)
}

/// Appends `bytes` as a `Text`.
#[inline]
pub(crate) fn write_text(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    vint::write(out, java_length(bytes.len())?.into());
    out.extend_from_slice(bytes);
    Ok(())
}

/// Reads the bytes of a `BytesWritable`.
#[inline]
pub(crate) fn read_bytes<'a>(input: &mut &'a [u8]) -> io::Result<&'a [u8]> {
    let length = read_length(input)?;
    take(input, length)
}

/// Appends `bytes` as a `BytesWritable`.
#[inline]
pub(crate) fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    write_length(out, bytes.len())?;
    out.extend_from_slice(bytes);
    Ok(())
}

/// Checks that `bytes` are UTF-8.
#[inline]
pub(crate) fn utf8(bytes: &[u8]) -> io::Result<&str> {
    str::from_utf8(bytes)
        .map_err(|error| invalid(format_args!("the text is not UTF-8 at byte {}", error.valid_up_to())))
}

/// Fails unless a value has used up all the bytes that were given for it.
#[inline]
pub(crate) fn expect_end(rest: &[u8]) -> io::Result<()> {
    match rest.len() {
        0 => Ok(()),
        left => Err(invalid(format_args!("{left} bytes are left over after the value"))),
    }
}

/// An error for bytes, or a value, that the format does not allow.
#[cold]
pub(crate) fn invalid(message: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.to_string())
}

#[inline]
fn checked_length(length: i64) -> io::Result<usize> {
    usize::try_from(length).map_err(|_| invalid(format_args!("a value has the negative length {length}")))
}

#[inline]
fn java_length(length: usize) -> io::Result<i32> {
    i32::try_from(length)
        .map_err(|_| invalid(format_args!("a length of {length} is past Hadoop's limit of {}", i32::MAX)))
}

#[cold]
fn cut_short(needed: usize, left: usize) -> io::Error {
    let message = format!("the data ends inside a value: it needs {needed} more bytes and {left} are left");
    io::Error::new(io::ErrorKind::UnexpectedEof, message)
}
