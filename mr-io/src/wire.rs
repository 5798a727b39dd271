//! Checked reads and length prefixes, shared by every serialized form.

use std::cell::Cell;
use std::io;

use crate::error::invalid;
use crate::vint;

/// How deep records, lists and maps may nest.
const MAX_DEPTH: u32 = 128;

/// How many more elements than bytes a list may have. Only elements that take no bytes can reach it.
const MAX_EMPTY_ELEMENTS: usize = 1 << 16;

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
    crate::simd::append(out, bytes);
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

/// Reads the bytes of a `UTF8`, or of Java's `readUTF`.
#[inline]
pub(crate) fn read_short_text<'a>(input: &mut &'a [u8]) -> io::Result<&'a [u8]> {
    let length = u16::from_be_bytes(take_array(input)?);
    take(input, length.into())
}

/// Appends `bytes` after a two-byte length.
#[inline]
pub(crate) fn write_short_text(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    let length = u16::try_from(bytes.len()).map_err(|_| {
        invalid(format_args!("a UTF8 holds at most 65535 bytes, not {}: use Text", bytes.len()))
    })?;
    out.extend_from_slice(&length.to_be_bytes());
    out.extend_from_slice(bytes);
    Ok(())
}

/// Fails if `bytes` bytes are too few for a list of `count` elements.
///
/// A reader asks first with the bytes that are left, and then with those that the list took.
#[inline]
pub(crate) fn check_count(count: usize, bytes: usize) -> io::Result<()> {
    if count.saturating_sub(bytes) > MAX_EMPTY_ELEMENTS {
        return Err(invalid(format_args!("a list of {count} elements cannot be held in {bytes} bytes")));
    }
    Ok(())
}

/// The depth of a value nested in one at `depth`.
#[inline]
pub(crate) fn deeper(depth: u32) -> io::Result<u32> {
    if depth == MAX_DEPTH {
        return Err(invalid(format_args!("a value nests deeper than the limit of {MAX_DEPTH} levels")));
    }
    Ok(depth + 1)
}

/// Lends an empty buffer that this thread reuses, for forms that are built in two steps.
#[inline]
pub(crate) fn with_spare<R>(work: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    let mut spare = SPARE.take();
    spare.clear();
    let result = work(&mut spare);
    SPARE.set(spare);
    result
}

/// Checks that `bytes` are UTF-8.
#[inline]
pub(crate) fn utf8(bytes: &[u8]) -> io::Result<&str> {
    crate::simd::to_str(bytes)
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

#[inline]
fn checked_length(length: i64) -> io::Result<usize> {
    usize::try_from(length).map_err(|_| invalid(format_args!("a value has the negative length {length}")))
}

/// A length as the `int` that Java holds it in.
#[inline]
pub(crate) fn java_length(length: usize) -> io::Result<i32> {
    i32::try_from(length)
        .map_err(|_| invalid(format_args!("a length of {length} is past Hadoop's limit of {}", i32::MAX)))
}

#[cold]
fn cut_short(needed: usize, left: usize) -> io::Error {
    let message = format!("the data ends inside a value: it needs {needed} more bytes and {left} are left");
    crate::cut_short(message)
}
