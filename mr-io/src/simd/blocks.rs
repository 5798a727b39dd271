//! Runs a loop over whole blocks with the widest compares that the processor turns out to have.

/// A loop that looks for bytes in blocks of 64.
pub trait BlockLoop {
    /// What the loop gives.
    type Output;

    /// `find` sets a bit wherever a block has a byte. Inline this always, so that it is compiled for each processor.
    fn run(self, find: impl Fn(&[u8; 64], u8) -> u64) -> Self::Output;
}

/// Runs `work` with AVX2 and the bit-counting instructions, if there are such.
#[inline]
pub fn run_on_blocks<L: BlockLoop>(work: L) -> L::Output {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("popcnt")
    {
        // SAFETY: the processor has these features.
        return unsafe { with_avx2(work) };
    }
    work.run(|block, byte| super::match_mask(block, [byte]))
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
#[target_feature(enable = "avx2,bmi1,popcnt")]
fn with_avx2<L: BlockLoop>(work: L) -> L::Output {
    use std::arch::x86_64::*;
    work.run(|block, byte| {
        // SAFETY: any bits are a valid vector.
        let [low, high] = unsafe { std::mem::transmute::<[u8; 64], [__m256i; 2]>(*block) };
        let bits = |half| {
            u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, _mm256_set1_epi8(byte as i8))) as u32)
        };
        bits(low) | bits(high) << 32
    })
}
