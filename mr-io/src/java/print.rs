//! Java's `toString` for numbers.

use std::io::Write;

/// Appends `Long.toString(value)`.
#[inline]
pub fn print_long(value: i64, out: &mut Vec<u8>) {
    if !(0..100_000_000).contains(&value) {
        return out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    }
    let digits = eight_digits(value as u32);
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    append_digits(digits >> (8 * leading_zeros), 8 - leading_zeros, out);
}

/// The decimal digits of `value`, one in each byte, the first in the lowest.
#[inline(always)]
fn eight_digits(value: u32) -> u64 {
    let fours = u64::from(value / 10_000) | u64::from(value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

#[inline(always)]
fn append_digits(digits: u64, count: u32, out: &mut Vec<u8>) {
    let len = out.len() + count as usize;
    out.extend_from_slice(&(digits | u64::from_le_bytes([b'0'; 8])).to_le_bytes());
    out.truncate(len);
}

/// Appends `Double.toString(value)` as Java 19 and later print it.
#[inline]
pub fn print_double(value: f64, out: &mut Vec<u8>) {
    // Decimals this short are all different doubles, so one that gives the value back is its shortest form.
    let scaled = (value * 1e4 + 0.5) as i64;
    if !((10..100_000_000_000).contains(&scaled) && scaled as f64 / 1e4 == value) {
        return print_real(value, value.is_subnormal(), out);
    }
    print_long(scaled / 10_000, out);
    out.push(b'.');
    let fraction = eight_digits((scaled % 10_000) as u32) >> 32;
    append_digits(fraction, 8 - (fraction | 1).leading_zeros() / 8, out);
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
        out.extend_from_slice(shortest.as_bytes());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_print_as_the_general_code_prints_them() {
        let around_powers = (0..13).flat_map(|power| (-3..=3).map(move |step| 10_i64.pow(power) + step));
        let spread = (0..50_000_i64).map(|n| n.pow(3) * 7919 % 10_i64.pow(1 + n as u32 % 12));
        for number in around_powers.chain(spread) {
            let (mut quick, mut general) = (Vec::new(), number.to_string().into_bytes());
            print_long(number, &mut quick);
            for value in [1e2, 1e4, 1e5].map(|scale| number as f64 / scale) {
                print_double(value, &mut quick);
                print_real(value, false, &mut general);
            }
            assert_eq!(quick.escape_ascii().to_string(), general.escape_ascii().to_string());
        }
    }
}
