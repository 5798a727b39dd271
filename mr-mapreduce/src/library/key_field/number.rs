//! Decimal numbers of any length as bytes that sort as the numbers do.
//!
//! Zero and text that is no number share a first byte, and a second one orders them as Hadoop does.
//! Any other number is `0.DIGITS × 10^exponent` without leading or trailing zeros.
//! One byte holds a usual exponent; a far one takes eight more. Then each pair of digits takes a
//! byte: twice its value, plus one if more follow. A negative number is its magnitude, complemented.
//! The first byte is never zero, which leaves that value for a missing field.

use super::complement;

const ZERO: u8 = 0x80;
const FAR_BELOW_ONE: u8 = 0x81;
const EXPONENT_ZERO: u8 = 0xc0;
const FAR_ABOVE_ONE: u8 = 0xfe;
const USUAL_EXPONENT: u64 = 60;

/// Appends the form of the number that `text` starts with.
#[inline]
pub(super) fn write(mut text: &[u8], out: &mut Vec<u8>) {
    let first = text.first().copied().unwrap_or(0);
    let negative = take_sign(&mut text);
    let mut whole = trim_start(take_digits(&mut text));
    let mut fraction: &[u8] = &[];
    if let [b'.', rest @ ..] = text {
        text = rest;
        fraction = trim_end(take_digits(&mut text));
    }
    let mut exponent = whole.len() as i64;
    if whole.is_empty() {
        let significant = trim_start(fraction);
        exponent -= (fraction.len() - significant.len()) as i64;
        fraction = significant;
    } else if fraction.is_empty() {
        whole = trim_end(whole);
    }
    if whole.is_empty() && fraction.is_empty() {
        let rank = if matches!(first, b'+' | b'-' | b'.') { b'0' } else { first };
        // Java's bytes are signed.
        return out.extend_from_slice(&[ZERO, rank ^ 0x80]);
    }
    let start = out.len();
    write_exponent(exponent.saturating_add(stated_exponent(text)), out);
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0').peekable();
    while let Some(tens) = digits.next() {
        let pair = tens * 10 + digits.next().unwrap_or(0);
        out.push(pair * 2 + u8::from(digits.peek().is_some()));
    }
    if negative {
        complement(&mut out[start..]);
    }
}

#[inline]
fn write_exponent(exponent: i64, out: &mut Vec<u8>) {
    if exponent.unsigned_abs() <= USUAL_EXPONENT {
        out.push(EXPONENT_ZERO.wrapping_add_signed(exponent as i8));
    } else {
        out.push(if exponent < 0 { FAR_BELOW_ONE } else { FAR_ABOVE_ONE });
        out.extend_from_slice(&exponent.to_be_bytes());
    }
}

/// The value of a leading `e-7` or the like, and otherwise zero.
#[inline]
fn stated_exponent(text: &[u8]) -> i64 {
    let [b'e' | b'E', rest @ ..] = text else { return 0 };
    let mut rest = rest;
    let sign = if take_sign(&mut rest) { -1 } else { 1 };
    let digits = take_digits(&mut rest).iter().map(|digit| i64::from(digit - b'0'));
    sign * digits.fold(0i64, |sum, digit| sum.saturating_mul(10).saturating_add(digit))
}

/// Whether a minus sign was taken.
#[inline]
fn take_sign(text: &mut &[u8]) -> bool {
    let [sign @ (b'+' | b'-'), rest @ ..] = *text else { return false };
    *text = rest;
    *sign == b'-'
}

#[inline]
fn take_digits<'a>(text: &mut &'a [u8]) -> &'a [u8] {
    let digits;
    (digits, *text) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    digits
}

#[inline]
fn trim_start(digits: &[u8]) -> &[u8] {
    &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..]
}

#[inline]
fn trim_end(digits: &[u8]) -> &[u8] {
    &digits[..digits.iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1)]
}
