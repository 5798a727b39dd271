//! The kinds of error that every format builds.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind};

/// An error for bytes, or a value, that a format does not allow.
#[cold]
pub(crate) fn invalid(message: impl Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message.to_string())
}

/// An `UnexpectedEof` error for stored data that ends too soon, as opposed to a dropped connection.
#[cold]
pub fn cut_short(message: impl Display) -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, CutShort(message.to_string()))
}

/// Whether a reader has seen damage, so that reading again cannot help: `InvalidData` or [`cut_short`].
pub fn is_damage(error: &io::Error) -> bool {
    error.kind() == ErrorKind::InvalidData || is_cut_short(error)
}

/// Puts `place`, such as a file's name, in front of the message of `error`.
#[cold]
pub(crate) fn at(place: impl Display, error: io::Error) -> io::Error {
    let message = format!("{place}: {error}");
    if is_cut_short(&error) { cut_short(message) } else { io::Error::new(error.kind(), message) }
}

fn is_cut_short(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<CutShort>())
}

#[derive(Debug)]
struct CutShort(String);

impl Display for CutShort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CutShort {}
