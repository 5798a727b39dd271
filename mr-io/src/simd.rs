//! Branch-free loads of short slices, for hashing and comparing keys.

/// The first 16 bytes of `bytes` as a little-endian number, padded with zeros.
///
/// ```
/// assert_eq!(mr_io::simd::load_prefix(b"\x01\x02"), 0x0201);
/// ```
#[inline(always)]
pub fn load_prefix(bytes: &[u8]) -> u128 {
    #[cfg(target_arch = "x86_64")]
    if lies_in_one_page(bytes, 16) {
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
        // SAFETY: all 16 bytes are in the page of the slice's first byte, so the loads cannot fault.
        // Whatever lies past the slice is masked off, and being assembly they break no aliasing rule.
        unsafe {
            std::arch::asm!(
                "mov {low}, [{start}]",
                "mov {high}, [{start} + 8]",
                start = in(reg) bytes.as_ptr(),
                low = out(reg) low,
                high = lateout(reg) high,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        return (u128::from(high) << 64 | u128::from(low)) & MASKS[bytes.len().min(16)];
    }
    load_prefix_plain(bytes)
}

/// Whether `width` bytes from the start of `bytes` can be read, even where the slice is shorter.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn lies_in_one_page(bytes: &[u8], width: usize) -> bool {
    const PAGE: usize = 4096;
    !bytes.is_empty() && bytes.as_ptr().addr() % PAGE <= PAGE - width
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
    fn loads_equal_a_padded_copy_at_every_place_in_a_page() {
        let bytes: Vec<u8> = (0..4200u32).map(|n| (n % 251 + 1) as u8).collect();
        for start in 0..4100 {
            for len in 0..20 {
                let slice = &bytes[start..start + len];
                let mut padded = [0; 16];
                padded[..len.min(16)].copy_from_slice(&slice[..len.min(16)]);
                let expected = u128::from_le_bytes(padded);
                assert_eq!((load_prefix(slice), load_prefix_plain(slice)), (expected, expected));
            }
        }
    }
}
