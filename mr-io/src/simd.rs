//! Branch-free reads of short slices, for splitting, hashing and comparing keys.
//!
//! A branch on a word's length is mispredicted every other time, so these read a fixed width and mask.

/// The first 16 bytes of `bytes` as a little-endian number, padded with zeros.
///
/// ```
/// assert_eq!(mr_io::simd::load_prefix(b"\x01\x02"), 0x0201);
/// ```
#[inline(always)]
pub fn load_prefix(bytes: &[u8]) -> u128 {
    #[cfg(target_arch = "x86_64")]
    if let Some(start) = readable(bytes, 16) {
        static MASKS: [u128; 17] = {
            let mut masks = [u128::MAX; 17];
            let mut len = 0;
            while len < 16 {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        let (low, high): (u64, u64);
        // SAFETY: `readable` has shown that the loads cannot fault.
        // Whatever lies past the slice is masked off, and being assembly they break no aliasing rule.
        unsafe {
            std::arch::asm!(
                "mov {low}, [{start}]",
                "mov {high}, [{start} + 8]",
                start = in(reg) start,
                low = out(reg) low,
                high = lateout(reg) high,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        return (u128::from(high) << 64 | u128::from(low)) & MASKS[bytes.len().min(16)];
    }
    load_prefix_plain(bytes)
}

/// The first 8 bytes of `bytes` as a little-endian number. Those past its end are arbitrary, and callers must drop them.
#[inline(always)]
pub(crate) fn load_word(bytes: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(start) = readable(bytes, 8) {
        let word;
        // SAFETY: `readable` has shown that the load cannot fault, and being assembly it breaks no aliasing rule.
        unsafe {
            std::arch::asm!(
                "mov {word}, [{start}]",
                start = in(reg) start,
                word = lateout(reg) word,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        return word;
    }
    load_prefix_plain(bytes) as u64
}

/// What [`append`] may reserve beyond the bytes it adds.
pub const APPEND_SLACK: usize = 64;

/// Like `extend_from_slice`, but with no call and no branch on the length for up to 64 bytes.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() <= APPEND_SLACK
        && let Some(block) = load_block(bytes)
    {
        let len = out.len() + bytes.len();
        // SAFETY: vectors have no padding, and any bits are valid bytes.
        out.extend_from_slice(&unsafe { std::mem::transmute::<Block, [u8; 64]>(block) });
        return out.truncate(len);
    }
    out.extend_from_slice(bytes);
}

/// Like [`str::from_utf8`], but with no call and no branch on the length for up to 64 bytes of ASCII.
#[inline(always)]
pub fn to_str(bytes: &[u8]) -> Result<&str, std::str::Utf8Error> {
    #[cfg(target_arch = "x86_64")]
    if bytes.len() <= 64
        && let Some(block) = load_block(bytes)
        && top_bits(block) & low_bits(bytes.len()) == 0
    {
        // SAFETY: no byte has its top bit set, and ASCII is UTF-8.
        return Ok(unsafe { str::from_utf8_unchecked(bytes) });
    }
    str::from_utf8(bytes)
}

/// The wrapping sum of 16 signed bytes, each times its weight.
#[inline(always)]
pub(crate) fn weighted_sum(bytes: u128, weights: &[i32; 16]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: these only compute in registers, and SSE2 is part of every x86-64 processor.
    return unsafe {
        use std::arch::x86_64::*;
        let bytes = _mm_set_epi64x((bytes >> 64) as i64, bytes as i64);
        let halves = [_mm_unpacklo_epi8(bytes, bytes), _mm_unpackhi_epi8(bytes, bytes)];
        let mut sums = _mm_setzero_si128();
        for (half, weights) in halves.into_iter().zip(weights.as_chunks::<8>().0) {
            // SSE2 multiplies 16-bit numbers only, so each weight is taken in two parts.
            let times = |[a, b, c, d, e, f, g, h]: [i16; 8]| {
                _mm_madd_epi16(_mm_srai_epi16::<8>(half), _mm_setr_epi16(a, b, c, d, e, f, g, h))
            };
            let low = times(weights.map(|weight| weight as i16));
            let high = times(weights.map(|weight| (weight.wrapping_add(0x8000) >> 16) as i16));
            sums = _mm_add_epi32(sums, _mm_add_epi32(low, _mm_slli_epi32::<16>(high)));
        }
        sums = _mm_add_epi32(sums, _mm_shuffle_epi32::<0b1110>(sums));
        _mm_cvtsi128_si32(_mm_add_epi32(sums, _mm_shuffle_epi32::<1>(sums)))
    };
    #[cfg(not(target_arch = "x86_64"))]
    weighted_sum_plain(bytes, weights)
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
fn weighted_sum_plain(bytes: u128, weights: &[i32; 16]) -> i32 {
    let terms = bytes.to_le_bytes().into_iter().zip(weights);
    terms.fold(0, |sum, (byte, weight)| weight.wrapping_mul((byte as i8).into()).wrapping_add(sum))
}

/// A bit for each of the first 64 bytes of `bytes`, set where that byte is one of `wanted`.
#[inline(always)]
pub(crate) fn match_mask<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(block) = load_block(bytes) {
        use std::arch::x86_64::*;
        // SAFETY: these only compute in registers, and SSE2 is part of every x86-64 processor.
        let found = |lane| unsafe {
            let equal = wanted.map(|byte| _mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8)));
            equal.into_iter().fold(_mm_setzero_si128(), |any, one| _mm_or_si128(any, one))
        };
        let [a, b, c, d] = block;
        return top_bits([found(a), found(b), found(c), found(d)]) & low_bits(bytes.len());
    }
    match_mask_plain(bytes, wanted)
}

#[cfg(target_arch = "x86_64")]
type Block = [std::arch::x86_64::__m128i; 4];

/// Among AVX instructions, as with `-C target-cpu=native`, the old encoding makes the processor wait.
#[cfg(target_arch = "x86_64")]
macro_rules! unaligned_load {
    () => {
        cfg_select! { target_feature = "avx" => "vmovdqu", _ => "movdqu" }
    };
}

/// The 64 bytes at the start of `bytes`. Those past its end are arbitrary, and callers must drop them.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn load_block(bytes: &[u8]) -> Option<Block> {
    let start = readable(bytes, 64)?;
    let (a, b, c, d);
    // SAFETY: `readable` has shown that the loads cannot fault, and being assembly they break no aliasing rule.
    unsafe {
        std::arch::asm!(
            concat!(unaligned_load!(), " {a}, [{start}]"),
            concat!(unaligned_load!(), " {b}, [{start} + 16]"),
            concat!(unaligned_load!(), " {c}, [{start} + 32]"),
            concat!(unaligned_load!(), " {d}, [{start} + 48]"),
            start = in(reg) start,
            a = out(xmm_reg) a,
            b = out(xmm_reg) b,
            c = out(xmm_reg) c,
            d = out(xmm_reg) d,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    Some([a, b, c, d])
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn top_bits([a, b, c, d]: Block) -> u64 {
    // SAFETY: this only computes in registers, and SSE2 is part of every x86-64 processor.
    let bits = |lane| unsafe { std::arch::x86_64::_mm_movemask_epi8(lane) as u64 };
    bits(a) | bits(b) << 16 | bits(c) << 32 | bits(d) << 48
}

/// The lowest `count` bits, or all 64.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    std::hint::select_unpredictable(count < 64, (1u64 << (count % 64)) - 1, u64::MAX)
}

#[cfg_attr(target_arch = "x86_64", cold)]
#[cfg_attr(not(target_arch = "x86_64"), inline)]
fn match_mask_plain<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    let len = bytes.len().min(64);
    let mut block = [0; 64];
    block[..len].copy_from_slice(&bytes[..len]);
    // Shaped so that the compiler vectorizes it: a flag for each byte, then eight flags gathered at a time.
    let flags = block.map(|byte| wanted.iter().fold(0, |found, &one| found | u8::from(byte == one)));
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight)) & low_bits(len)
}

/// Where `width` bytes that start with `bytes` can be read: they lie in the slice, or in the page of its first byte.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn readable(bytes: &[u8], width: usize) -> Option<*const u8> {
    const PAGE: usize = 4096;
    #[repr(align(64))]
    struct Spare([u8; 64]);
    static SPARE: Spare = Spare([0; 64]);
    // An empty slice may point anywhere.
    let start = std::hint::select_unpredictable(bytes.is_empty(), SPARE.0.as_ptr(), bytes.as_ptr());
    if start.addr() % PAGE > PAGE - width {
        std::hint::cold_path();
        return (bytes.len() >= width).then_some(start);
    }
    Some(start)
}

#[cfg_attr(target_arch = "x86_64", cold)]
#[cfg_attr(not(target_arch = "x86_64"), inline)]
fn load_prefix_plain(bytes: &[u8]) -> u128 {
    use byteorder::{ByteOrder, LittleEndian};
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_equal_a_scan_at_every_place_in_a_page() {
        let bytes: Vec<u8> = (0..4200u32).map(|n| (n * n % 7) as u8).collect();
        for start in 0..4100 {
            for len in [0, 1, 17, 63, 64, 70] {
                let slice = &bytes[start..start + len];
                let bit = |(at, byte)| u64::from(matches!(byte, &0 | &4)) << at;
                let expected: u64 = slice.iter().take(64).enumerate().map(bit).sum();
                assert_eq!(
                    (match_mask(slice, [0, 4]), match_mask_plain(slice, [0, 4])),
                    (expected, expected)
                );
            }
        }
    }

    #[test]
    fn appending_and_checking_text_equal_the_standard_library_at_every_place_in_a_page() {
        let bytes = format!("{}\u{e9}", "ascii".repeat(15)).repeat(60).into_bytes();
        for start in 0..4100 {
            for len in [0, 1, 17, 63, 64, 65] {
                let slice = &bytes[start..start + len];
                let mut appended = b"before".to_vec();
                append(&mut appended, slice);
                assert_eq!(appended, [b"before", slice].concat());
                assert_eq!(to_str(slice), str::from_utf8(slice));
            }
        }
    }

    #[test]
    fn weighted_sums_equal_their_plain_twin() {
        for seed in 0..1000_u128 {
            let bytes = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
            let weights = std::array::from_fn(|at| bytes.rotate_left(7 * at as u32) as i32);
            assert_eq!(weighted_sum(bytes, &weights), weighted_sum_plain(bytes, &weights));
        }
    }

    #[test]
    fn loads_equal_a_padded_copy_at_every_place_in_a_page() {
        let bytes: Vec<u8> = (0..4200u32).map(|n| (n % 251 + 1) as u8).collect();
        for start in 0..4100 {
            for len in 0..20 {
                let slice = &bytes[start..start + len];
                let mut padded = [0; 16];
                padded[..len.min(16)].copy_from_slice(&slice[..len.min(16)]);
                let expected = u128::from_le_bytes(padded);
                assert_eq!((load_prefix(slice), load_prefix_plain(slice)), (expected, expected));
                assert_eq!(load_word(slice) & low_bits(8 * len), expected as u64);
            }
        }
    }
}
