//! Branch-free reads of short slices, for splitting, hashing and comparing keys. Not part of the API.
//!
//! A branch on a word's length is mispredicted every other time, so `wide` reads a fixed width and masks. Its
//! twins in `plain` stay inside the slice. They serve other processors, Miri, and the feature `plain-loads`.

mod blocks;
#[allow(dead_code, reason = "`wide` needs only some of the twins")]
mod plain;
#[cfg(all(
    any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")),
    not(any(miri, feature = "plain-loads"))
))]
mod wide;

cfg_select! {
    all(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")), not(any(miri, feature = "plain-loads"))) => { use wide as chosen; }
    _ => { use plain as chosen; }
}

pub use blocks::{BlockLoop, run_on_blocks};
pub use chosen::{append, load_prefix, to_str};
pub(crate) use chosen::{load_word, match_mask, weighted_sum};

/// What [`append`] may reserve beyond the bytes it adds.
pub const APPEND_SLACK: usize = 64;

/// The lowest `count` bits, or all 64.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    std::hint::select_unpredictable(count < 64, (1u64 << (count % 64)) - 1, u64::MAX)
}

#[cfg(test)]
mod tests {
    use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};

    use super::*;

    /// Memory that is followed by a page which cannot be read.
    fn before_a_guard_page() -> &'static mut [u8] {
        // A whole number of pages on any system.
        const HALF: usize = 64 << 10;
        // SAFETY: the mapping is new, is never unmapped, and only its readable half is lent.
        unsafe {
            let access = ProtFlags::READ | ProtFlags::WRITE;
            let start = mmap_anonymous(std::ptr::null_mut(), 2 * HALF, access, MapFlags::PRIVATE).unwrap();
            mprotect(start.byte_add(HALF), HALF, MprotectFlags::empty()).unwrap();
            std::slice::from_raw_parts_mut(start.cast(), HALF)
        }
    }

    #[test]
    fn slices_read_right_at_every_place_up_to_a_guard_page() {
        let bytes = before_a_guard_page();
        let text = format!("{}\u{e9}", "ascii\0".repeat(13));
        bytes.iter_mut().zip(text.bytes().cycle()).for_each(|(byte, text)| *byte = text);
        for start in bytes.len() - 4200..=bytes.len() {
            for len in (0..20).chain([63, 64, 65]) {
                let Some(slice) = bytes.get(start..start + len) else { continue };
                let bit = |(at, byte): (usize, &u8)| u64::from(b"\0i".contains(byte)) << at;
                let mask: u64 = slice.iter().take(64).enumerate().map(bit).sum();
                assert_eq!([match_mask(slice, *b"\0i"), plain::match_mask(slice, *b"\0i")], [mask; 2]);

                let prefix = slice.iter().take(16).rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte));
                assert_eq!([load_prefix(slice), plain::load_prefix(slice)], [prefix; 2]);
                assert_eq!(load_word(slice) & low_bits(8 * len), prefix as u64);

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
            assert_eq!(weighted_sum(bytes, &weights), plain::weighted_sum(bytes, &weights));
        }
    }
}
