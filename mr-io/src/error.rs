//! The two kinds of message that every format builds.

use std::fmt::Display;
use std::io;

/// An error for bytes, or a value, that a format does not allow.
#[cold]
pub(crate) fn invalid(message: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.to_string())
}

/// Puts `place`, such as a file's name, in front of the message of `error`.
#[cold]
pub(crate) fn at(place: impl Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{place}: {error}"))
}
