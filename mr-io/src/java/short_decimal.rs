//! Numbers of up to eight characters, read as one word with no branch on their length or sign.

use std::hint::select_unpredictable;

use crate::simd::load_prefix;

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// An optional minus, then digits with at most one point among them.
#[derive(Debug, PartialEq)]
pub(super) struct ShortDecimal {
    pub(super) negative: bool,
    /// The number without its point.
    pub(super) digits: u32,
    /// How many digits follow the point.
    pub(super) decimals: Option<usize>,
}

impl ShortDecimal {
    #[inline(always)]
    pub(super) fn read(text: &[u8]) -> Option<Self> {
        if !(1..=8).contains(&text.len()) {
            return None;
        }
        let word = load_prefix(text) as u64 ^ each_byte(b'0');
        let negative = word as u8 == b'-' ^ b'0';
        // Digit values, right-aligned: the last character is the top byte, and zeros lead.
        let word = select_unpredictable(negative, word & !0xff, word) << (64 - 8 * text.len());
        let others = (word | (word & each_byte(0x7f)).wrapping_add(each_byte(0x76))) & each_byte(0x80);
        // Masks of the first byte that is no digit with all before it, and of that byte alone.
        let through_point = select_unpredictable(others == 0, 0, others ^ others.wrapping_sub(1));
        let point = through_point ^ through_point >> 8;
        let strays = others & !point | (word ^ each_byte(b'.' ^ b'0')) & point;
        if strays != 0 || text.len() == usize::from(point != 0) + usize::from(negative) {
            return None;
        }
        let word = word & !through_point | (word << 8) & through_point;
        let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let quads = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        let digits = (quads.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
        Some(Self {
            negative,
            digits,
            decimals: (point != 0).then_some(7 - (point.trailing_zeros() as usize / 8) % 8),
        })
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
        (text.len() <= 8 && digits.iter().all(u8::is_ascii_digit)).then_some(())?;
        let digits = str::from_utf8(&digits).ok()?.parse().ok()?;
        Some(ShortDecimal {
            negative: unsigned != text,
            digits,
            decimals: point.map(|point| unsigned.len() - 1 - point),
        })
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
