//! Java's `parseLong`, `parseDouble` and their narrower forms.

use std::ops::Neg;

use super::short_decimal::ShortDecimal;

/// `Long.parseLong`: an optional sign and decimal digits of any script, with no spaces.
#[inline]
pub fn parse_long(text: &[u8]) -> Option<i64> {
    match ShortDecimal::read(text) {
        Some(ShortDecimal { digits, whole_sign, .. }) if whole_sign != 0 => {
            Some(i64::from(digits) * whole_sign)
        }
        _ => parse_longer(text),
    }
}

fn parse_longer(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    // Eighteen digits cannot overflow.
    if !(1..=18).contains(&digits.len()) {
        return parse_unusual_long(negative, digits);
    }
    let mut magnitude = 0;
    for &digit in digits {
        if !digit.is_ascii_digit() {
            return parse_unusual_long(negative, digits);
        }
        magnitude = magnitude * 10 + i64::from(digit - b'0');
    }
    Some(if negative { -magnitude } else { magnitude })
}

/// `Integer.parseInt`: as [`parse_long`], within 32 bits.
#[inline]
pub fn parse_int(text: &[u8]) -> Option<i32> {
    parse_long(text)?.try_into().ok()
}

/// `Double.parseDouble`.
///
/// It ignores spaces and control characters at both ends and accepts `1.5d`, `1f`, `0x1p4`, `NaN` and
/// `Infinity`, but not `nan` or `inf`.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    match ShortDecimal::read(text) {
        // Both numbers are exact, so the quotient is rounded once.
        Some(ShortDecimal { digits, divisor, .. }) => Some(f64::from(digits) / divisor),
        None => parse_real(text),
    }
}

/// `Float.parseFloat`: as [`parse_double`], rounded once to 32 bits.
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse_real(text)
}

#[inline]
fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// The zero of each script whose digits are single UTF-16 units.
const ZEROS: [u32; 37] = [
    0x30, 0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6, 0xe50,
    0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40,
    0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10,
];

fn parse_unusual_long(negative: bool, digits: &[u8]) -> Option<i64> {
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.is_empty())?;
    digits.chars().try_fold(0i64, |sum, digit| {
        let digit =
            ZEROS.iter().map(|&zero| u32::from(digit).wrapping_sub(zero)).find(|&digit| digit < 10)?;
        sum.checked_mul(10)?.checked_add(if negative { -i64::from(digit) } else { digit.into() })
    })
}

/// What parsing needs to know of an IEEE format.
trait Real: fast_float2::FastFloat + Neg<Output = Self> + From<f32> {
    const FRACTION_BITS: i64;
    const MAX_EXPONENT: i64;
    fn with_bits(bits: u64) -> Self;
}

impl Real for f64 {
    const FRACTION_BITS: i64 = 52;
    const MAX_EXPONENT: i64 = 1023;
    fn with_bits(bits: u64) -> Self {
        f64::from_bits(bits)
    }
}

impl Real for f32 {
    const FRACTION_BITS: i64 = 23;
    const MAX_EXPONENT: i64 = 127;
    fn with_bits(bits: u64) -> Self {
        f32::from_bits(bits as u32)
    }
}

#[inline(never)]
fn parse_real<F: Real>(text: &[u8]) -> Option<F> {
    parse_decimal(text).or_else(|| parse_unusual_real(text))
}

#[inline]
fn parse_decimal<F: Real>(text: &[u8]) -> Option<F> {
    // The last byte rules out the library's own spellings of infinity and NaN.
    matches!(text.last()?, b'0'..=b'9' | b'.').then(|| fast_float2::parse(text).ok())?
}

#[cold]
fn parse_unusual_real<F: Real>(text: &[u8]) -> Option<F> {
    let start = text.iter().position(|&byte| byte > b' ')?;
    let end = text.iter().rposition(|&byte| byte > b' ')?;
    let (negative, unsigned) = split_sign(&text[start..=end]);
    let number = match unsigned {
        [number @ .., b'd' | b'D' | b'f' | b'F'] => number,
        _ => unsigned,
    };
    let magnitude: F = match number {
        _ if unsigned == b"NaN" => return Some(f32::NAN.into()),
        _ if unsigned == b"Infinity" => f32::INFINITY.into(),
        [b'0', b'x' | b'X', hex @ ..] => parse_hex(hex)?,
        [b'0'..=b'9' | b'.', ..] => parse_decimal(number)?,
        _ => return None,
    };
    Some(if negative { -magnitude } else { magnitude })
}

/// Parses what follows `0x`: hexadecimal digits with at most one point, `p`, and a power of two.
fn parse_hex<F: Real>(text: &[u8]) -> Option<F> {
    let (digits, power) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (negative, power) = split_sign(power.as_bytes());
    if whole.len() + fraction.len() == 0 || power.is_empty() || !power.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let power = power.iter().fold(0, |sum, &digit| (sum * 10 + i64::from(digit - b'0')).min(1 << 48));
    let mut exponent = if negative { -power } else { power } - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits this far down only break ties.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    Some(round(mantissa, exponent))
}

/// The float nearest to `mantissa * 2^exponent`, ties to even.
fn round<F: Real>(mantissa: u64, exponent: i64) -> F {
    let Some(top_bit) = mantissa.checked_ilog2() else { return F::with_bits(0) };
    let min_exponent = 1 - F::MAX_EXPONENT;
    let scale = (exponent + i64::from(top_bit)).max(min_exponent);
    if scale > F::MAX_EXPONENT {
        return f32::INFINITY.into();
    }
    // Fixed point, with the float's last place at bit 64.
    let shift = 64 + exponent - (scale - F::FRACTION_BITS);
    if shift < 0 {
        return F::with_bits(0);
    }
    let fixed = u128::from(mantissa) << shift;
    let (kept, dropped) = ((fixed >> 64) as u64, fixed as u64);
    let round_up = dropped > 1 << 63 || (dropped == 1 << 63 && kept & 1 == 1);
    // The leading bit, and any carry from rounding, add themselves to the exponent field.
    F::with_bits((((scale - min_exponent) as u64) << F::FRACTION_BITS) + kept + u64::from(round_up))
}
