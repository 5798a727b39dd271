//! What the start of a CSV file says about the rest.

use std::io::{self, Cursor, Read};

use anyhow::{Result, bail};
use bstr::ByteSlice;
use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::SEPARATOR;
use super::quotes::{Checked, Quotes};
use crate::base::{excerpt, permanent};

const USUAL_SEPARATORS: &[u8] = b",;\t|";
const HEAD_BYTES: u64 = 64 << 10;
const BUFFER_BYTES: usize = 64 << 10;

pub(super) type Rows = csv::Reader<Checked<Box<dyn Read>>>;

/// Offsets are in the text that [`decode`] gives.
pub(super) struct Layout {
    separator: u8,
    max_field_length: u64,
    /// The first row that is not blank, unless there is none.
    pub(super) first_row: Option<ByteRecord>,
    pub(super) data_start: u64,
}

/// UTF-16 with a byte-order mark becomes UTF-8; other bytes pass unchanged.
pub(super) fn decode(bytes: impl Read + 'static) -> Box<dyn Read> {
    Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(bytes))
}

pub(super) fn is_blank(row: &ByteRecord) -> bool {
    row.as_slice().trim_ascii_start().is_empty()
}

impl Layout {
    pub(super) fn read(
        mut text: Box<dyn Read>,
        separator: Option<u8>,
        has_header: bool,
        max_field_length: u64,
    ) -> Result<Self> {
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        let rest = head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&head);
        let (separator, rest) = match (separator, rest) {
            // Excel's way to name the separator.
            (given, [b's', b'e', b'p', b'=', named, b'\r' | b'\n', rest @ ..]) => {
                (given.unwrap_or(*named), rest)
            }
            (Some(given), _) => (given, rest),
            (None, _) => (find_separator(rest)?, rest),
        };
        let start = (head.len() - rest.len()) as u64;
        let mut layout = Self { separator, max_field_length, first_row: None, data_start: start };
        let mut rows = layout.rows(Box::new(Cursor::new(rest.to_vec()).chain(text)), start);
        let mut row = ByteRecord::new();
        while read_row(&mut rows, &mut row)? && is_blank(&row) {}
        layout.data_start += if has_header { rows.position().byte() } else { 0 };
        layout.first_row = (!is_blank(&row)).then_some(row);
        Ok(layout)
    }

    pub(super) fn quotes(&self, position: u64) -> Quotes {
        Quotes::new(self.separator, self.max_field_length, position)
    }

    /// Parses `text`, which begins with a row at `position`.
    pub(super) fn rows(&self, text: Box<dyn Read>, position: u64) -> Rows {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(self.separator).has_headers(false).flexible(true).buffer_capacity(BUFFER_BYTES);
        builder.from_reader(Checked(text, self.quotes(position)))
    }
}

/// Keeps the kind of an I/O error, which tells whether another attempt could help.
#[inline]
pub(super) fn read_row(rows: &mut Rows, row: &mut ByteRecord) -> io::Result<bool> {
    rows.read_byte_record(row).map_err(|error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    })
}

/// The one usual separator that the first row has outside quotes. A single column gets the comma.
fn find_separator(text: &[u8]) -> Result<u8> {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || USUAL_SEPARATORS.contains(byte);
    let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let blank = &text[..text.iter().take_while(|byte| is_filler(byte)).count()];
    let row = &text[blank.iter().rposition(is_line_end).map_or(0, |at| at + 1)..];

    let (mut found, mut quoted, mut may_open) = (Vec::new(), false, true);
    for &byte in row {
        let is_separator = !quoted && USUAL_SEPARATORS.contains(&byte);
        let toggles = byte == b'"' && (quoted || may_open);
        if !quoted && is_line_end(&byte) {
            break;
        } else if is_separator && !found.contains(&byte) {
            found.push(byte);
        }
        (quoted, may_open) = (quoted != toggles, is_separator || toggles);
    }
    if let [first, second, ..] = found[..] {
        let (first, second, row) =
            (char::from(first), char::from(second), excerpt(row.lines().next().unwrap_or(row)));
        bail!(permanent(format!("the separator could be {first:?} or {second:?} in {row}: set {SEPARATOR}")));
    }
    Ok(found.first().copied().unwrap_or(b','))
}
