//! Checks a value and finds its end without decoding it.

use std::io;

use super::{MAX_DEPTH, MAX_LENGTH, code};
use crate::error::invalid;
use crate::wire;

/// The length of the value at the front of `bytes`, or `None` if more bytes are needed to tell.
///
/// It allocates nothing, and fails as soon as `bytes` cannot be the start of a value within
/// [`MAX_DEPTH`] and [`MAX_LENGTH`]. Each call starts from the front again.
#[inline]
pub fn value_len(bytes: &[u8]) -> io::Result<Option<usize>> {
    match value_end(bytes, 0, 0) {
        Ok(end) => Ok(Some(end)),
        Err(Stop::NeedsMore) => Ok(None),
        Err(Stop::Invalid(error)) => Err(error),
    }
}

/// The whole value at the front of `bytes`.
pub(super) fn first_value(bytes: &[u8]) -> io::Result<&[u8]> {
    let cut_short = || crate::cut_short("the data ends inside a typed bytes value");
    Ok(&bytes[..value_len(bytes)?.ok_or_else(cut_short)?])
}

enum Stop {
    NeedsMore,
    Invalid(io::Error),
}

/// The end of the value that starts at `start`, inside `depth` others.
fn value_end(bytes: &[u8], start: usize, depth: usize) -> Result<usize, Stop> {
    let code = *bytes.get(start).ok_or(Stop::NeedsMore)?;
    let data = start + 1;
    let stated = || {
        let mut length = bytes.get(data..data + 4).ok_or(Stop::NeedsMore)?;
        within_limit(wire::read_length(&mut length).map_err(Stop::Invalid)?)
    };
    let end = match code {
        code::BYTE | code::BOOL => data + 1,
        code::INT | code::FLOAT => data + 4,
        code::LONG | code::DOUBLE => data + 8,
        code::BYTES | code::STRING | code::FIRST_APPLICATION..=code::LAST_APPLICATION => data + 4 + stated()?,
        code::VECTOR | code::LIST | code::MAP if depth == MAX_DEPTH => return Err(Stop::Invalid(too_deep())),
        code::VECTOR | code::MAP => {
            let items = stated()? * if code == code::MAP { 2 } else { 1 };
            (0..items).try_fold(data + 4, |at, _| value_end(bytes, at, depth + 1))?
        }
        code::LIST => {
            let mut at = data;
            while bytes.get(at) != Some(&code::END_OF_LIST) {
                at = value_end(bytes, at, depth + 1)?;
            }
            at + 1
        }
        _ => return Err(Stop::Invalid(invalid(format_args!("{code} is not a typed bytes type code")))),
    };
    if within_limit(end)? > bytes.len() { Err(Stop::NeedsMore) } else { Ok(end) }
}

fn within_limit(length: usize) -> Result<usize, Stop> {
    if length <= MAX_LENGTH {
        return Ok(length);
    }
    let message = format!("a typed bytes value has the length {length}, past the limit of {MAX_LENGTH}");
    Err(Stop::Invalid(invalid(message)))
}

pub(super) fn too_deep() -> io::Error {
    invalid(format_args!("typed bytes values are nested more than {MAX_DEPTH} deep"))
}
