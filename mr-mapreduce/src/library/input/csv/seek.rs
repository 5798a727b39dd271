//! Finds out whether a place in the middle of a file is inside quotes.
//!
//! After a line end, a file is either inside a quoted field or not. Both guesses are followed from some way before
//! the place. A wrong one soon meets a closing quote with text after it, or a field that is too long, and the split
//! that owns those bytes would refuse either. If both are left and disagree, they start again from further back.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use super::dialect::Dialect;
use super::scan::{BLOCK, Index, Scanner};

/// Enough to decide in most files that quote at all.
const FIRST_REACH: u64 = 4 << 10;
const READ_BYTES: usize = 64 << 10;

/// The true state at a place that is before `cut`, by at most a block, or at `data_start`, where a row starts.
pub(super) fn scanner_before(
    file: &mut (impl Read + Seek),
    cut: u64,
    data_start: u64,
    dialect: &Dialect,
) -> io::Result<Scanner> {
    let last = cut.saturating_sub(1).max(data_start);
    if last == data_start || !dialect.has_quotes {
        return Ok(Scanner::new(dialect, last, false));
    }
    let mut reach = FIRST_REACH;
    loop {
        let from = last.saturating_sub(reach).max(data_start);
        file.seek(SeekFrom::Start(from))?;
        let mut text = BufReader::with_capacity(FIRST_REACH as usize, file.by_ref().take(last - from));
        if from == data_start {
            return follow(text, Scanner::new(dialect, from, false), None)?;
        }
        if let Some(skipped) = skip_line(&mut text)? {
            // The reader notices a long field at the end of a block, and a guess must not be stricter.
            let max_field_length = dialect.max_field_length.saturating_add(BLOCK as u64);
            let lenient = Dialect { max_field_length, ..dialect.clone() };
            let guess = |is_inside| Scanner::new(&lenient, from + skipped, is_inside);
            if let Ok(mut scanner) = follow(text, guess(false), Some(guess(true)))? {
                scanner.max_field_length = dialect.max_field_length;
                return Ok(scanner);
            }
        }
        reach = reach.saturating_mul(8).max(dialect.max_field_length.saturating_add(FIRST_REACH));
    }
}

/// Goes past the next line end, if there is one, and tells how far that was.
fn skip_line(text: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut skipped = 0;
    loop {
        let bytes = text.fill_buf()?;
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let length = end.map_or(bytes.len(), |at| at + 1);
        text.consume(length);
        skipped += length as u64;
        if end.is_some() || length == 0 {
            return Ok(end.map(|_| skipped));
        }
    }
}

/// Takes the guesses through the whole blocks of `text`. The inner error says why no single one is left.
fn follow(
    mut text: impl Read,
    mut guess: Scanner,
    mut rival: Option<Scanner>,
) -> io::Result<io::Result<Scanner>> {
    let (mut bytes, mut scratch) = (Vec::with_capacity(READ_BYTES), Index::default());
    loop {
        bytes.clear();
        if text.by_ref().take(READ_BYTES as u64).read_to_end(&mut bytes)? == 0 {
            return Ok(if rival.is_none() { Ok(guess) } else { Err(io::ErrorKind::Other.into()) });
        }
        let blocks = bytes.as_chunks().0;
        rival = rival.and_then(|mut rival| rival.pass(blocks, &mut scratch).is_ok().then_some(rival));
        if let Err(flaw) = guess.pass(blocks, &mut scratch) {
            let Some(survivor) = rival.take() else { return Ok(Err(flaw)) };
            guess = survivor;
        } else if let Some(twin) = rival.take_if(|rival| rival.agrees_with(&guess)) {
            guess.opened_at = guess.opened_at.max(twin.opened_at);
        }
    }
}
