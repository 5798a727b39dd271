//! Numbers of up to eight characters, read as one word with no branch on their length or sign.
//!
//! The length and the places of the digits pick a [`Shape`] from a table, which says what to do with the word.

use crate::simd::load_word;

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// An optional minus, then digits with at most one point after the first.
#[derive(Debug, PartialEq)]
pub(super) struct ShortDecimal {
    /// The number without its sign and point.
    pub(super) digits: u32,
    /// The signed power of ten that `digits` must be divided by.
    pub(super) divisor: f64,
    /// 1 or -1, but 0 if there is a point.
    pub(super) whole_sign: i64,
}

impl ShortDecimal {
    #[inline(always)]
    pub(super) fn read(text: &[u8]) -> Option<Self> {
        if !(1..=8).contains(&text.len()) {
            return None;
        }
        let (word, end) = (load_word(text), 1 << text.len());
        // Every digit has this bit, and neither a minus nor a point does.
        let places = ((word & each_byte(0x10)).wrapping_mul(0x0010_2040_8102_0408) >> 56) as usize;
        let shape = &SHAPES[places & (end - 1) | end];
        let values = (word ^ shape.zeros) & shape.mask;
        if (values | values.wrapping_add(shape.headroom)) & each_byte(0x80) != 0 {
            return None;
        }
        // The digits close the point's gap, and move up until the last is the top byte.
        let whole = values & shape.before_point;
        let aligned = ((whole << 8) + (values - whole)).wrapping_mul(shape.alignment);
        let pairs = aligned * 10 + (aligned >> 8);
        let scaled =
            |pairs: u64, low: u64, high: u64| (pairs & 0xff_0000_00ff).wrapping_mul(low << 32 | high);
        let digits = scaled(pairs, 1_000_000, 100).wrapping_add(scaled(pairs >> 16, 10_000, 1)) >> 32;
        Some(Self { digits: digits as u32, divisor: shape.divisor, whole_sign: shape.whole_sign })
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Shape {
    /// The text with a zero for every digit.
    zeros: u64,
    /// The bytes that the text has.
    mask: u64,
    /// What each byte's distance from `zeros` can take without reaching 128.
    headroom: u64,
    before_point: u64,
    alignment: u64,
    divisor: f64,
    whole_sign: i64,
}

/// An index has a bit for each digit, and one for the end of the text.
static SHAPES: [Shape; 512] = {
    let mut shapes = [Shape::NO_NUMBER; 512];
    let mut index = 2;
    while index < shapes.len() {
        shapes[index] = Shape::new(index);
        index += 1;
    }
    shapes
};

impl Shape {
    const NO_NUMBER: Self = Self {
        zeros: 0,
        mask: 0,
        headroom: 0x80,
        before_point: 0,
        alignment: 0,
        divisor: 0.0,
        whole_sign: 0,
    };

    const fn new(index: usize) -> Self {
        let (len, negative) = (index.ilog2(), index & 1 == 0);
        let points = !(index | 1) & ((1 << len) - 1);
        if points.count_ones() > 1 || negative && (len == 1 || points == 2) {
            return Self::NO_NUMBER;
        }
        let (mut zeros, mut headroom, mut at) = (each_byte(b'0'), each_byte(127 - 9), 0);
        while at < len {
            if index >> at & 1 == 0 {
                zeros ^= ((b'0' ^ if at == 0 { b'-' } else { b'.' }) as u64) << (8 * at);
                headroom |= 127 << (8 * at);
            }
            at += 1;
        }
        let (sign, alignment) = (1 - 2 * negative as i64, 1 << (64 - 8 * len));
        let mask = u64::MAX / alignment;
        let whole = Self {
            zeros,
            mask,
            headroom,
            before_point: 0,
            alignment,
            divisor: sign as f64,
            whole_sign: sign,
        };
        let Some(point) = points.checked_ilog2() else { return whole };
        let divisor = (sign * 10_i64.pow(len - 1 - point)) as f64;
        Self { before_point: (1 << (8 * point)) - 1, divisor, whole_sign: 0, ..whole }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_plainly(text: &[u8]) -> Option<ShortDecimal> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let point = unsigned.iter().position(|&byte| byte == b'.');
        let mut digits = unsigned.to_vec();
        point.map(|point| digits.remove(point));
        (text.len() <= 8 && point != Some(0) && digits.iter().all(u8::is_ascii_digit)).then_some(())?;
        let digits = str::from_utf8(&digits).ok()?.parse().ok()?;
        let sign = if unsigned == text { 1 } else { -1 };
        let decimals = point.map_or(0, |point| unsigned.len() - 1 - point);
        let divisor = (sign * 10_i64.pow(decimals as u32)) as f64;
        Some(ShortDecimal { digits, divisor, whole_sign: if point.is_some() { 0 } else { sign } })
    }

    #[test]
    fn it_reads_what_a_plain_parser_does() {
        const BYTES: &[u8] = b"0199345678..-/:e\0\xae\xb9";
        let mut accepted = 0;
        for seed in 0..200_000_u128 {
            let mut draw = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835) >> 32;
            let next = |_| BYTES[(draw % BYTES.len() as u128, draw /= BYTES.len() as u128).0 as usize];
            let text: Vec<u8> = (0..seed % 11).map(next).collect();
            assert_eq!(ShortDecimal::read(&text), read_plainly(&text), "{}", text.escape_ascii());
            accepted += usize::from(ShortDecimal::read(&text).is_some());
        }
        assert!(accepted > 10_000);
    }
}
