//! Follows CSV's quotes without parsing fields: to refuse broken ones, and to find rows from any offset.
//!
//! After a line end, a file is either inside a quoted field or not. [`next_row`] follows both guesses
//! until those that survive agree that a line end is outside quotes. A wrong guess soon meets a closing
//! quote with text after it, or a field that is too long, and the reader would refuse either.

use std::io::{self, BufRead, Read};

use memchr::{memchr, memchr2};

use super::MAX_FIELD_LENGTH;

#[derive(Clone, Copy)]
pub(super) struct Quotes {
    separator: u8,
    max_field_length: u64,
    position: u64,
    previous: u8,
    state: State,
    opened_at: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Outside,
    Inside,
    /// Just after a quote that either closes its field or is the first of a pair.
    Closing,
}

impl Quotes {
    /// The state in front of a row at `position`.
    pub(super) fn new(separator: u8, max_field_length: u64, position: u64) -> Self {
        Self {
            separator,
            max_field_length,
            position,
            previous: b'\n',
            state: State::Outside,
            opened_at: position,
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        byte == self.separator || byte == b'\n' || byte == b'\r'
    }

    fn feed(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut next = 0;
        while next < bytes.len() {
            if self.state == State::Closing {
                self.state = match bytes[next] {
                    b'"' => State::Inside,
                    byte if self.ends_field(byte) => State::Outside,
                    _ => {
                        return Err(self
                            .flaw("is closed by one with text after it; write a quote in a field as \"\""));
                    }
                };
                next += 1;
                continue;
            }
            let quote = next + memchr(b'"', &bytes[next..]).unwrap_or(bytes.len() - next);
            let offset = self.position + quote as u64;
            if self.state == State::Inside && offset - self.opened_at > self.max_field_length {
                let limit = self.max_field_length;
                return Err(self.flaw(&format!("is not closed within {limit} bytes ({MAX_FIELD_LENGTH})")));
            }
            if quote == bytes.len() {
                break;
            } else if self.state == State::Inside {
                self.state = State::Closing;
            } else if self.ends_field(bytes[..quote].last().copied().unwrap_or(self.previous)) {
                (self.state, self.opened_at) = (State::Inside, offset);
            }
            next = quote + 1;
        }
        self.position += bytes.len() as u64;
        self.previous = bytes.last().copied().unwrap_or(self.previous);
        Ok(())
    }

    #[cold]
    fn flaw(&self, what: &str) -> io::Error {
        io::Error::new(io::ErrorKind::InvalidData, format!("the quote at byte {} {what}", self.opened_at))
    }
}

/// The offset at which a row starts, or else the end, in `source`, which begins at `quotes`' position.
///
/// A later position never gives an earlier row, so neighbouring splits neither overlap nor leave a gap.
pub(super) fn next_row(mut source: impl BufRead, quotes: Quotes) -> io::Result<u64> {
    let mut position = quotes.position;
    let mut guesses: Option<Vec<Quotes>> = None;
    loop {
        let buffer = source.fill_buf()?;
        let line_end = memchr2(b'\n', b'\r', buffer);
        let length = line_end.map_or(buffer.len(), |at| at + 1);
        position += length as u64;
        match &mut guesses {
            _ if length == 0 => return Ok(position),
            Some(guesses) => {
                guesses.retain_mut(|guess| guess.feed(&buffer[..length]).is_ok());
                if line_end.is_some() && guesses.iter().all(|guess| guess.state == State::Outside) {
                    return Ok(position);
                }
            }
            None if line_end.is_some() => {
                let outside = Quotes { position, opened_at: position, ..quotes };
                guesses = Some(vec![outside, Quotes { state: State::Inside, ..outside }]);
            }
            None => {}
        }
        source.consume(length);
    }
}

/// Passes whole rows on, and fails where the csv crate would guess what a stray quote means.
pub(super) struct Checked<R>(pub(super) R, pub(super) Quotes);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(source, quotes) = self;
        let length = source.read(buffer)?;
        quotes.feed(&buffer[..length])?;
        if length == 0 && quotes.state == State::Inside {
            return Err(quotes.flaw("is never closed"));
        }
        Ok(length)
    }
}
