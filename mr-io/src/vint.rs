//! Hadoop's variable-length integers.
//!
//! A value from -112 to 127 is one byte. Otherwise the first byte gives the sign and the number of
//! big-endian bytes that follow; a negative value is stored as its complement.

use std::io;

/// The number of bytes that [`write()`] uses for `value`.
#[inline]
pub fn size(value: i64) -> usize {
    if (-112..=127).contains(&value) {
        return 1;
    }
    std::hint::cold_path();
    let magnitude = if value < 0 { !value } else { value };
    9 - magnitude.leading_zeros() as usize / 8
}

/// The whole length of the integer that starts with `first`.
#[inline]
pub fn size_from_first_byte(first: u8) -> usize {
    match first as i8 {
        -112.. => 1,
        positive @ -120.. => (-111 - positive) as usize,
        negative => (-119 - negative) as usize,
    }
}

/// Appends `value`.
#[inline]
pub fn write(out: &mut Vec<u8>, value: i64) {
    let following = size(value) - 1;
    if following == 0 {
        return out.push(value as u8);
    }
    let (base, magnitude) = if value < 0 { (-120, !value) } else { (-112, value) };
    out.push((base - following as i8) as u8);
    out.extend_from_slice(&magnitude.to_be_bytes()[8 - following..]);
}

/// Reads the integer at the front of `input` and advances past it.
#[inline]
pub fn read(input: &mut &[u8]) -> io::Result<i64> {
    let &first = input.first().ok_or_else(cut_short)?;
    let (bytes, rest) = input.split_at_checked(size_from_first_byte(first)).ok_or_else(cut_short)?;
    *input = rest;
    if bytes.len() == 1 {
        return Ok(i64::from(first as i8));
    }
    let magnitude = bytes[1..].iter().fold(0, |sum, &byte| sum << 8 | i64::from(byte));
    Ok(if (first as i8) < -120 { !magnitude } else { magnitude })
}

/// Reads an integer that must fit in `T`.
#[inline]
pub(crate) fn read_as<T: TryFrom<i64>>(input: &mut &[u8]) -> io::Result<T> {
    let value = read(input)?;
    let bits = 8 * size_of::<T>();
    T::try_from(value).map_err(|_| crate::error::invalid(format_args!("{value} does not fit in {bits} bits")))
}

#[cold]
fn cut_short() -> io::Error {
    crate::cut_short("the data ends inside a variable-length integer")
}
