//! What the start of a CSV file says about the rest.

use std::io::{self, Read};

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use mr_conf::Configuration;

use super::columns::Wanted;
use super::dialect::{Dialect, HIVE_SEPARATOR, SEPARATOR};
use super::numbers::shows_decimal_comma;
use super::rows::{Cleaner, Row, Rows};
use super::scan::Scanner;
use crate::base::{excerpt, permanent};

const USUAL_SEPARATORS: &[u8] = b",;\t|";
pub(super) const HEAD_BYTES: usize = 16 << 10;
const MAX_HEAD_BYTES: u64 = 16 << 20;
/// How many lines are tried as the header.
const MAX_TITLE_LINES: usize = 100;

/// Offsets are in the file's text, once it is decompressed and in UTF-8.
pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// The header, or else the first row that is not blank.
    pub(super) first_row: Vec<Vec<u8>>,
    pub(super) data_start: u64,
}

/// Looks for a [`Layout`] in a file's first bytes.
pub(super) struct Search<'a> {
    pub(super) conf: &'a Configuration,
    pub(super) separator: Option<u8>,
    /// What a header should name, if there is a header.
    pub(super) header: Option<&'a Wanted>,
}

impl Search<'_> {
    /// Adds as much of `text` to `head` as the first row takes.
    pub(super) fn read(mut self, head: &mut Vec<u8>, mut text: impl Read) -> Result<Layout> {
        let mut start = if head.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
        // Excel's way to name the separator.
        if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = head[start..] {
            (self.separator, start) = (self.separator.or(Some(named)), start + 6);
        }
        let max_field_length = Dialect::new(b',', self.conf)?.max_field_length;
        let limit = max_field_length.saturating_mul(2).max(MAX_HEAD_BYTES);
        loop {
            let found = self.find(head, start);
            let is_complete = match &found {
                Ok(found) => found.as_ref().is_some_and(|(_, end)| *end <= head.len()),
                // A quote may be closed further on.
                Err(_) => head.len() as u64 > max_field_length,
            };
            ensure!(
                is_complete || head.len() as u64 <= limit,
                permanent(format!("no first row ends within {limit} bytes"))
            );
            if is_complete || text.by_ref().take(7 * head.len() as u64).read_to_end(head)? == 0 {
                return found?.map_or_else(|| Layout::empty(head.len(), self.conf), |(layout, _)| Ok(layout));
            }
        }
    }

    /// The layout, and where its first row ends.
    fn find(&self, head: &[u8], start: usize) -> Result<Option<(Layout, usize)>> {
        let is_filler = |byte: &u8| byte.is_ascii_whitespace() || USUAL_SEPARATORS.contains(byte);
        let blank = &head[start..][..head[start..].iter().take_while(|byte| is_filler(byte)).count()];
        let row_start = start + blank.rfind_byteset(b"\r\n").map_or(0, |at| at + 1);
        let separator = self.separator.map_or_else(|| find_separator(&head[row_start..]), Ok);
        let first = separator.and_then(|separator| self.first_row(head, start, separator));
        let Some(wanted) = self.header else { return first };
        let score = |found: &Option<(Layout, usize)>| {
            found.as_ref().map_or(0, |(it, _)| wanted.count_in(&it.first_row))
        };
        let mut best_score = first.as_ref().map_or(0, score);
        if 2 * best_score > wanted.fields.len() || wanted.fields.is_empty() {
            return first;
        }
        // There may be titles or comments above the header.
        let (mut best, mut lines) = (None, Vec::new());
        let mut start = row_start;
        for line in head[row_start..].split_inclusive(|byte| b"\r\n".contains(byte)).take(2 * MAX_TITLE_LINES)
        {
            let end = start + line.len();
            let separator = self.separator.map_or_else(|| find_separator(line), Ok);
            let found = separator
                .and_then(|separator| self.first_row(&head[..end], start, separator))
                .unwrap_or(None);
            if score(&found) > best_score {
                (best_score, best) = (score(&found), found.map(|(layout, end)| (layout, end, lines.len())));
            }
            lines.push(line);
            start = end;
        }
        let Some((layout, end, above)) = best else { return first };
        if let Some(line) = lines[..above].iter().find(|line| looks_like_data(line, &layout)) {
            let line = excerpt(line.trim_ascii_end());
            bail!(permanent(format!(
                "{line} is above the header, and looks like data; remove it, or start it with #"
            )));
        }
        Ok(Some((layout, end)))
    }

    fn first_row(&self, text: &[u8], start: usize, separator: u8) -> Result<Option<(Layout, usize)>> {
        let mut dialect = Dialect::new(separator, self.conf)?;
        let (mut found, mut cleaner) = (None, Cleaner::default());
        each_row(text, start, &dialect.clone(), |offset, row| {
            if row.is_blank(&dialect) {
                return true;
            }
            let is_padded = row.width() > 1 && (1..row.width()).all(|at| row.field(at).starts_with(b" "));
            dialect.is_padded = is_padded && self.header.is_some();
            let end = offset as usize + row.text().len() + 1;
            let fields =
                cleaner.clean(row, &dialect).map(|row| row.fields(&dialect).map(Vec::from).collect());
            found = Some((fields, end));
            false
        })?;
        let Some((first_row, end)) = found else { return Ok(None) };
        let first_row = first_row.map_err(|cause| permanent(format!("in the header, {cause}")))?;
        let data_start = if self.header.is_some() { end } else { start } as u64;
        Ok(Some((Layout { dialect, first_row, data_start }, end)))
    }
}

impl Layout {
    /// That of a file which has only `length` blank bytes.
    fn empty(length: usize, conf: &Configuration) -> Result<Self> {
        Ok(Self { dialect: Dialect::new(b',', conf)?, first_row: Vec::new(), data_start: length as u64 })
    }

    /// Takes the comma for the decimal mark if the file has semicolons, and one of `columns` shows one in `head`.
    pub(super) fn guess_decimal_mark(&mut self, head: &[u8], columns: &[usize]) {
        let dialect = &self.dialect;
        let rows = head.get(self.data_start as usize..).unwrap_or_default();
        if dialect.separator != b';' || dialect.decimal.is_given || !rows.contains(&b',') {
            return;
        }
        let (whole_lines, mut is_comma) = (&rows[..rows.rfind_byteset(b"\r\n").unwrap_or(0)], false);
        let whole_lines = if head.len() < HEAD_BYTES { rows } else { whole_lines };
        let scanned = each_row(whole_lines, 0, dialect, |_, row| {
            let shows = |&at: &usize| at < row.width() && shows_decimal_comma(dialect.unquote(row.field(at)));
            is_comma = columns.iter().any(shows);
            !is_comma
        });
        if scanned.is_ok() && is_comma {
            (self.dialect.decimal.mark, self.dialect.has_plain_numbers) = (b',', false);
        }
    }
}

/// Visits the rows of `text[start..]` for as long as `visit` returns true.
fn each_row(
    text: &[u8],
    start: usize,
    dialect: &Dialect,
    mut visit: impl FnMut(u64, Row) -> bool,
) -> io::Result<()> {
    /// Gives a little at a time, so that little more than the visited rows is scanned.
    struct Sips<'a>(&'a [u8]);

    impl Read for Sips<'_> {
        fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
            let length = out.len().min(1 << 10);
            self.0.read(&mut out[..length])
        }
    }

    let scanner = Scanner::new(dialect, start as u64, false);
    let mut rows = Rows::new(Sips(&text[start..]), scanner, 0..text.len() as u64);
    while rows.refill()? {
        while let Some((offset, row)) = rows.next_indexed() {
            if !visit(offset, row) {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// A title may be padded with separators, but fills few cells. Data above the header, as `sort` leaves it, must not be dropped.
fn looks_like_data(line: &[u8], layout: &Layout) -> bool {
    let (dialect, width, mut is_data) = (&layout.dialect, layout.first_row.len(), false);
    let scanned = each_row(line, 0, dialect, |_, row| {
        let filled = row.fields(dialect).filter(|field| !field.trim_ascii().is_empty()).count();
        is_data = row.width() == width && filled > 1 && 2 * filled > width;
        false
    });
    scanned.is_ok() && is_data && !line.starts_with(b"#")
}

/// The one usual separator that the row at the front of `text` has outside quotes. A single column gets the comma.
fn find_separator(text: &[u8]) -> Result<u8> {
    let line = &text[..text.find_byteset(b"\r\n").unwrap_or(text.len())];
    if line.contains(&HIVE_SEPARATOR) {
        return Ok(HIVE_SEPARATOR);
    }
    let (mut found, mut quoted, mut may_open) = (Vec::new(), false, true);
    for &byte in text {
        let is_separator = !quoted && USUAL_SEPARATORS.contains(&byte);
        let toggles = byte == b'"' && (quoted || may_open);
        if !quoted && matches!(byte, b'\n' | b'\r') {
            break;
        } else if is_separator && !found.contains(&byte) {
            found.push(byte);
        }
        (quoted, may_open) = (quoted != toggles, is_separator || toggles);
    }
    ensure!(found.len() < 2, {
        let (first, second, line) = (char::from(found[0]), char::from(found[1]), excerpt(line));
        permanent(format!("the separator could be {first:?} or {second:?} in {line}: set {SEPARATOR}"))
    });
    Ok(found.first().copied().unwrap_or(b','))
}
