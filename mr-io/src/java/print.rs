//! Java's `toString` for numbers.

use std::io::Write;

use crate::simd::append;

/// Appends `Long.toString(value)`.
#[inline]
pub fn print_long(value: i64, out: &mut Vec<u8>) {
    append(out, itoa::Buffer::new().format(value).as_bytes());
}

/// Appends `Double.toString(value)` as Java 19 and later print it.
#[inline]
pub fn print_double(value: f64, out: &mut Vec<u8>) {
    print_real(value, value.is_subnormal(), out);
}

/// Appends `Float.toString(value)` as Java 19 and later print it.
#[inline]
pub fn print_float(value: f32, out: &mut Vec<u8>) {
    print_real(value, value.is_subnormal(), out);
}

fn print_real<F: zmij::Float + Into<f64> + Copy>(value: F, subnormal: bool, out: &mut Vec<u8>) {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        let name = if wide.is_nan() {
            "NaN"
        } else if wide > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        };
        return out.extend_from_slice(name.as_bytes());
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(value);
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        append(out, shortest.as_bytes());
    } else if subnormal && !shortest.contains('.') {
        // Java prints at least two digits, and only here can the nearest second digit be other than 0.
        write!(out, "{wide:.1E}").expect("a Vec accepts every write");
    } else {
        print_scientific(shortest, out);
    }
}

/// Lays out a nonzero decimal, which may have an exponent already, as `d.dddEn`.
fn print_scientific(decimal: &str, out: &mut Vec<u8>) {
    let unsigned = decimal.trim_start_matches('-');
    out.extend_from_slice(&decimal.as_bytes()[..decimal.len() - unsigned.len()]);
    let (mantissa, exponent) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let exponent: i64 = exponent.parse().expect("an exponent is an integer");

    let from_first_digit = mantissa.trim_start_matches(['0', '.']);
    let first_digit = (mantissa.len() - from_first_digit.len()) as i64;
    let point = mantissa.find('.').unwrap_or(mantissa.len()) as i64;
    let digits = from_first_digit.trim_end_matches(['0', '.']).as_bytes();
    out.extend_from_slice(&[digits[0], b'.']);
    match &digits[1..] {
        [] => out.push(b'0'),
        fraction => out.extend(fraction.iter().filter(|&&digit| digit != b'.')),
    }
    out.push(b'E');
    print_long(exponent + point - first_digit - i64::from(first_digit < point), out);
}
