//! The safe twins of `wide`'s functions.
#![allow(unreachable_pub, reason = "these are exported only where they are chosen")]

use byteorder::{ByteOrder, LittleEndian};

use super::low_bits;

/// The first 16 bytes of `bytes` as a little-endian number, padded with zeros.
#[inline]
pub fn load_prefix(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    match len {
        16.. => LittleEndian::read_u128(bytes),
        8.. => {
            let last = u128::from(LittleEndian::read_u64(&bytes[len - 8..]));
            u128::from(LittleEndian::read_u64(bytes)) | last << (8 * (len - 8))
        }
        4.. => {
            let last = u64::from(LittleEndian::read_u32(&bytes[len - 4..]));
            u128::from(u64::from(LittleEndian::read_u32(bytes)) | last << (8 * (len - 4)))
        }
        1.. => [0, len / 2, len - 1].iter().fold(0, |sum, &at| sum | u128::from(bytes[at]) << (8 * at)),
        0 => 0,
    }
}

#[inline]
pub(crate) fn load_word(bytes: &[u8]) -> u64 {
    load_prefix(bytes) as u64
}

/// Adds `bytes` to `out`.
#[inline]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(bytes);
}

#[inline]
pub(crate) fn weighted_sum(bytes: u128, weights: &[i32; 16]) -> i32 {
    let terms = bytes.to_le_bytes().into_iter().zip(weights);
    terms.fold(0, |sum, (byte, weight)| weight.wrapping_mul((byte as i8).into()).wrapping_add(sum))
}

#[inline]
pub(crate) fn match_mask<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    let len = bytes.len().min(64);
    let mut block = [0; 64];
    block[..len].copy_from_slice(&bytes[..len]);
    // Shaped so that the compiler vectorizes it: a flag for each byte, then eight flags gathered at a time.
    let flags = block.map(|byte| wanted.iter().fold(0, |found, &one| found | u8::from(byte == one)));
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight)) & low_bits(len)
}

/// `bytes` as text, if they are UTF-8.
#[inline]
pub fn to_str(bytes: &[u8]) -> Result<&str, std::str::Utf8Error> {
    str::from_utf8(bytes)
}
