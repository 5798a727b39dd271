//! Numbers as spreadsheets and other programs write them, for fields that are not plain digits.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use super::dialect::{DECIMAL, Decimal, Dialect};

/// `3`, but also `3.0`, `0x1f` and `1,234,567`.
pub(super) fn parse_whole<N: FromStr<Err: Display>>(field: &[u8], dialect: &Dialect) -> Result<N, String> {
    let text = String::from_utf8_lossy(field.trim_ascii());
    if let Some(number) = text.strip_prefix("0x").and_then(|hex| u128::from_str_radix(hex, 16).ok()) {
        return number.to_string().parse().map_err(|error: N::Err| error.to_string());
    }
    if dialect.separator == b';' && !dialect.decimal.is_given && is_one_group(&text, '.') {
        return Err(two_readings());
    }
    let text = plain(&text, dialect.decimal)?;
    let whole = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
    whole.map_or(&*text, |(whole, _)| whole).parse().map_err(|error: N::Err| error.to_string())
}

pub(super) fn parse_real<N: FromStr<Err: Display>>(field: &[u8], dialect: &Dialect) -> Result<N, String> {
    let text = String::from_utf8_lossy(field.trim_ascii());
    plain(&text, dialect.decimal)?.parse().map_err(|error: N::Err| error.to_string())
}

/// Whether `field` is a number whose comma cannot be one between thousands.
pub(super) fn shows_decimal_comma(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field.trim_ascii());
    let is_number = |text: Cow<str>| text.parse::<f64>().is_ok();
    text.contains(',')
        && !is_one_group(&text, ',')
        && plain(&text, Decimal { mark: b',', is_given: true }).is_ok_and(is_number)
}

/// The number with a point for its decimal mark, and no marks between thousands.
fn plain(text: &str, decimal: Decimal) -> Result<Cow<'_, str>, String> {
    let (mark, group) = if decimal.mark == b',' { (',', '.') } else { ('.', ',') };
    if !text.contains([',', group]) {
        return Ok(text.into());
    }
    if !decimal.is_given && is_one_group(text, group) {
        return Err(two_readings());
    }
    let (whole, fraction) = text.split_at(text.find(mark).unwrap_or(text.len()));
    if !whole.contains(group) || is_grouped(whole, group) {
        return Ok((whole.replace(group, "") + &fraction.replace(mark, ".")).into());
    }
    if !decimal.is_given && shows_decimal_comma(text.as_bytes()) && mark == '.' {
        return Err(format!("for decimal commas, set {DECIMAL}=,"));
    }
    // A file whose commas were only guessed may have columns with points as well.
    if decimal.is_given { Err(format!("{DECIMAL} is {mark:?}")) } else { Ok(text.into()) }
}

fn is_grouped(whole: &str, group: char) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let mut parts = whole.trim_start_matches(['-', '+']).split(group);
    parts
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0'))
        && parts.all(|part| part.len() == 3 && is_digits(part))
}

/// Whether `text` is like `1,234`, which is a thousand and more, or one and a fraction.
fn is_one_group(text: &str, group: char) -> bool {
    text.matches(group).count() == 1 && is_grouped(text, group)
}

fn two_readings() -> String {
    format!("that could be a fraction or thousands: set {DECIMAL} to the file's decimal mark")
}
