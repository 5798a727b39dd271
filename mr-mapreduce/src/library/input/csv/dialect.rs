//! How a file spells its rows, from the settings and from what its start shows.

use anyhow::{Result, bail};
use encoding_rs::Encoding;
use mr_conf::{Configuration, Error};

pub(super) const DECIMAL: &str = "mr.csv.decimal";
pub(super) const ENCODING: &str = "mr.csv.encoding";
pub(super) const ESCAPE: &str = "mr.csv.escape";
pub(super) const MAX_FIELD_LENGTH: &str = "mr.csv.field.maxlength";
pub(super) const NULL: &str = "mr.csv.null";
pub(super) const QUOTES: &str = "mr.csv.quotes";
pub(super) const SEPARATOR: &str = "mr.csv.separator";

pub(super) const HIVE_SEPARATOR: u8 = 1;

#[derive(Clone)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    pub(super) has_quotes: bool,
    /// What can stand in front of a quote in a quoted field, besides another quote.
    pub(super) escape: Option<u8>,
    pub(super) max_field_length: u64,
    pub(super) null: Option<Vec<u8>>,
    pub(super) decimal: Decimal,
    /// Whether digits with a point are a number, and mean what they usually do.
    pub(super) has_plain_numbers: bool,
    /// Whether the file was typed as `a, b, c`, so that spaces around its fields are not data.
    pub(super) is_padded: bool,
}

/// What separates a number's whole part from its fraction. The other of point and comma groups thousands.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    pub(super) mark: u8,
    /// Whether a setting names it. Otherwise a lone mark of the other kind could be either.
    pub(super) is_given: bool,
}

impl Dialect {
    /// Hive's separator brings Hive's other defaults.
    pub(super) fn new(separator: u8, conf: &Configuration) -> Result<Self> {
        let is_hive = separator == HIVE_SEPARATOR;
        let decimal = match conf.get_trimmed(DECIMAL)?.as_deref() {
            None => Decimal { mark: b'.', is_given: false },
            Some(mark @ ("." | ",")) => Decimal { mark: mark.as_bytes()[0], is_given: true },
            Some(other) => bail!(Error::invalid(DECIMAL, other, "a point or a comma")),
        };
        let null = conf.get(NULL)?.or_else(|| is_hive.then(|| r"\N".into())).map(String::into_bytes);
        Ok(Self {
            has_plain_numbers: decimal.mark == b'.' && !null.iter().flatten().any(u8::is_ascii_digit),
            separator,
            has_quotes: conf.get_bool(QUOTES, !is_hive)?,
            escape: conf.get(ESCAPE)?.map(|text| character(ESCAPE, text.as_bytes())).transpose()?,
            max_field_length: conf.get_bytes(MAX_FIELD_LENGTH, 1 << 20)?,
            null,
            decimal,
            is_padded: false,
        })
    }

    /// A field without the quotes around it. Those inside stay as they are.
    #[inline(always)]
    pub(super) fn unquote<'a>(&self, field: &'a [u8]) -> &'a [u8] {
        match field {
            [b'"', inner @ .., _] if self.has_quotes => inner,
            _ => field,
        }
    }

    #[inline(always)]
    pub(super) fn is_null(&self, field: &[u8]) -> bool {
        self.null.as_ref().is_some_and(|null| null == field)
    }
}

/// The separator that a format was given, or else that of the settings.
pub(crate) fn csv_separator(given: Option<u8>, conf: &Configuration) -> Result<Option<u8>> {
    let text = given.map(|byte| vec![byte]).or(conf.get(SEPARATOR)?.map(String::into_bytes));
    text.map(|text| character(SEPARATOR, &text)).transpose()
}

fn character(key: &str, text: &[u8]) -> Result<u8> {
    const EXPECTED: &str = r"one ASCII character other than a quote or line end, or \t or \x01";
    match text {
        br"\t" => Ok(b'\t'),
        br"\x01" | br"\001" | br"\u0001" => Ok(HIVE_SEPARATOR),
        &[byte] if byte.is_ascii() && !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => bail!(Error::invalid(key, String::from_utf8_lossy(text), EXPECTED)),
    }
}

/// The encoding that the settings name, unless it is UTF-8.
pub(super) fn encoding(conf: &Configuration) -> Result<Option<&'static Encoding>> {
    let Some(label) = conf.get_trimmed(ENCODING)? else { return Ok(None) };
    match Encoding::for_label_no_replacement(label.as_bytes()) {
        Some(encoding) => Ok((encoding != encoding_rs::UTF_8).then_some(encoding)),
        None => bail!(Error::invalid(ENCODING, label, "an encoding such as windows-1252 or shift_jis")),
    }
}
