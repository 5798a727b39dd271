//! The wide loads and compares in SSE2, which every x86-64 processor has.

use std::arch::asm;
use std::arch::x86_64::*;

use super::Readable;

pub(super) type Block = [__m128i; 4];

#[inline(always)]
pub(super) fn load_word(start: Readable<8>) -> u64 {
    let word;
    // SAFETY: the load cannot fault. The parent module says what else this rests on.
    unsafe {
        asm!("mov {}, [{}]", lateout(reg) word, in(reg) start.0, options(pure, readonly, nostack, preserves_flags))
    };
    word
}

#[inline(always)]
pub(super) fn load_pair(start: Readable<16>) -> u128 {
    let (low, high): (u64, u64);
    // SAFETY: as in `load_word`.
    unsafe {
        asm!(
            "mov {low}, [{start}]",
            "mov {high}, [{start} + 8]",
            start = in(reg) start.0, low = out(reg) low, high = lateout(reg) high,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    u128::from(high) << 64 | u128::from(low)
}

/// Among AVX instructions, as with `-C target-cpu=native`, the old encoding makes the processor wait.
macro_rules! unaligned_load {
    () => {
        cfg_select! { target_feature = "avx" => "vmovdqu", _ => "movdqu" }
    };
}

#[inline(always)]
pub(super) fn load_block(start: Readable<64>) -> Block {
    let (a, b, c, d);
    // SAFETY: as in `load_word`.
    unsafe {
        asm!(
            concat!(unaligned_load!(), " {a}, [{start}]"),
            concat!(unaligned_load!(), " {b}, [{start} + 16]"),
            concat!(unaligned_load!(), " {c}, [{start} + 32]"),
            concat!(unaligned_load!(), " {d}, [{start} + 48]"),
            start = in(reg) start.0, a = out(xmm_reg) a, b = out(xmm_reg) b, c = out(xmm_reg) c, d = out(xmm_reg) d,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    [a, b, c, d]
}

#[inline(always)]
pub(super) fn top_bits([a, b, c, d]: Block) -> u64 {
    // SAFETY: this only computes in registers.
    let bits = |lane| unsafe { _mm_movemask_epi8(lane) as u64 };
    bits(a) | bits(b) << 16 | bits(c) << 32 | bits(d) << 48
}

#[inline(always)]
pub(super) fn match_mask<const N: usize>([a, b, c, d]: Block, wanted: [u8; N]) -> u64 {
    // SAFETY: these only compute in registers.
    let found = |lane| unsafe {
        let equal = wanted.map(|byte| _mm_cmpeq_epi8(lane, _mm_set1_epi8(byte as i8)));
        equal.into_iter().fold(_mm_setzero_si128(), |any, one| _mm_or_si128(any, one))
    };
    top_bits([found(a), found(b), found(c), found(d)])
}

/// The wrapping sum of 16 signed bytes, each times its weight.
#[inline(always)]
pub(crate) fn weighted_sum(bytes: u128, weights: &[i32; 16]) -> i32 {
    // SAFETY: these only compute in registers.
    unsafe {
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
    }
}
