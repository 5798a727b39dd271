//! Hadoop's spellings of numbers, sizes, times, lists and paths. Each parser takes trimmed text.

use std::time::Duration;

/// A parsed value, or what the text was expected to be.
pub(crate) type Parsed<T> = Result<T, &'static str>;

/// Trims as Java does: spaces and control characters, but no other Unicode space.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

pub(crate) fn boolean(text: &str) -> Parsed<bool> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false")
}

/// A decimal or `0x` hexadecimal integer.
pub(crate) fn integer<T: TryFrom<i128>>(text: &str) -> Parsed<T> {
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    match unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        Some(digits) => in_radix(&format!("{sign}{digits}"), 16),
        None => decimal(text),
    }
}

pub(crate) fn decimal<T: TryFrom<i128>>(text: &str) -> Parsed<T> {
    in_radix(text, 10)
}

fn in_radix<T: TryFrom<i128>>(text: &str, radix: u32) -> Parsed<T> {
    let ascii: String = text.chars().map(ascii_digit).collect();
    let wide = i128::from_str_radix(&ascii, radix).map_err(|_| "a whole number")?;
    T::try_from(wide).map_err(|_| if wide < 0 { "a larger number" } else { "a smaller number" })
}

/// Maps a decimal digit of any script to ASCII, since Java reads them all.
fn ascii_digit(c: char) -> char {
    const ZEROS: [u32; 36] = [
        0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6, 0xe50,
        0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40,
        0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10,
    ];
    ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10)).unwrap_or(c)
}

/// A decimal number with Java's optional `f` or `d`, `NaN` or `Infinity`.
pub(crate) fn double(text: &str) -> Parsed<f64> {
    let number = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    // Rust alone would also take `inf` and `nan` in any case.
    let is_java = matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity")
        || number.contains(|c: char| c.is_ascii_digit());
    number.parse().ok().filter(|_| is_java).ok_or("a number")
}

/// A count of bytes with an optional binary suffix.
pub(crate) fn bytes(text: &str) -> Parsed<i64> {
    const UNITS: [(&str, i64); 6] =
        [("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30), ("t", 1 << 40), ("p", 1 << 50), ("e", 1 << 60)];
    let (count, unit) = with_unit(text, &UNITS).ok_or("a size such as 4096, 64k, 256m or 4g")?;
    count.checked_mul(unit.unwrap_or(1)).ok_or("a size below 8e")
}

/// A time in nanoseconds. A number without a suffix counts in `bare_unit`.
pub(crate) fn nanoseconds(text: &str, bare_unit: Duration) -> Parsed<i128> {
    const SECOND: i64 = 1_000_000_000;
    const UNITS: [(&str, i64); 7] = [
        ("ns", 1),
        ("us", 1_000),
        ("ms", 1_000_000),
        ("s", SECOND),
        ("m", 60 * SECOND),
        ("h", 3_600 * SECOND),
        ("d", 86_400 * SECOND),
    ];
    let (count, unit) = with_unit(text, &UNITS).ok_or("a time such as 500ms, 30s, 10m, 2h or 1d")?;
    Ok(i128::from(count).saturating_mul(unit.map_or(bare_unit.as_nanos().cast_signed(), i128::from)))
}

/// A time that is not negative. A number without a suffix is milliseconds.
pub(crate) fn duration(text: &str) -> Parsed<Duration> {
    let nanos = u128::try_from(nanoseconds(text, Duration::from_millis(1))?);
    let nanos = nanos.map_err(|_| "a time that is not negative")?;
    Ok(Duration::from_nanos_u128(nanos.min(Duration::MAX.as_nanos())))
}

/// Splits a whole number from the first of `units` that it ends with, in any case.
fn with_unit(text: &str, units: &[(&str, i64)]) -> Option<(i64, Option<i64>)> {
    let text = text.to_ascii_lowercase();
    let suffixed = units.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, Some(unit))));
    let (count, unit) = suffixed.unwrap_or((&text, None));
    Some((decimal(count).ok()?, unit))
}

/// Items separated by commas or line breaks, trimmed. Only commas can leave an empty item,
/// and those at the end are dropped.
pub(crate) fn list(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    for between_commas in text.split(',') {
        let before = items.len();
        items.extend(between_commas.split('\n').map(trim).filter(|line| !line.is_empty()));
        if items.len() == before {
            items.push("");
        }
    }
    while items.pop_if(|item| item.is_empty()).is_some() {}
    items
}

/// The path that a plain path or `file:` URI stands for, or `None` for a URI of another scheme.
pub(crate) fn local_path(text: &str) -> Option<&str> {
    let is_scheme = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    match text.split_once(':') {
        Some(("file", path)) => Some(path.strip_prefix("//").unwrap_or(path)),
        Some((scheme, rest)) if is_scheme(scheme) && rest.starts_with('/') => None,
        _ => Some(text),
    }
}
