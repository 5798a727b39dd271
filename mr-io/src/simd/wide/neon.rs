//! The wide loads and compares in NEON.

use std::arch::aarch64::*;
use std::arch::asm;

use super::Readable;

pub(super) type Block = [uint8x16_t; 4];

#[inline(always)]
pub(super) fn load_word(start: Readable<8>) -> u64 {
    let word;
    // SAFETY: the load cannot fault unless memory is tagged. The parent module says what else this rests on.
    unsafe {
        asm!("ldr {}, [{}]", lateout(reg) word, in(reg) start.0, options(pure, readonly, nostack, preserves_flags))
    };
    word
}

#[inline(always)]
pub(super) fn load_pair(start: Readable<16>) -> u128 {
    let (low, high): (u64, u64);
    // SAFETY: as in `load_word`.
    unsafe {
        asm!(
            "ldp {low}, {high}, [{start}]",
            start = in(reg) start.0, low = lateout(reg) low, high = lateout(reg) high,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    u128::from(high) << 64 | u128::from(low)
}

#[inline(always)]
pub(super) fn load_block(start: Readable<64>) -> Block {
    let (a, b, c, d);
    // SAFETY: as in `load_word`.
    unsafe {
        asm!(
            "ldp {a:q}, {b:q}, [{start}]",
            "ldp {c:q}, {d:q}, [{start}, #32]",
            start = in(reg) start.0, a = out(vreg) a, b = out(vreg) b, c = out(vreg) c, d = out(vreg) d,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    [a, b, c, d]
}

/// A bit for each byte, which is all ones or all zeros. NEON has no such instruction, so each byte keeps
/// its own bit of eight, and neighbours are added until eight bytes are one.
#[inline(always)]
fn gather([a, b, c, d]: Block) -> u64 {
    // SAFETY: these only compute in registers.
    unsafe {
        let bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let pairs = |low, high| vpaddq_u8(vandq_u8(low, bits), vandq_u8(high, bits));
        let fours = vpaddq_u8(pairs(a, b), pairs(c, d));
        vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
    }
}

#[inline(always)]
pub(super) fn top_bits([a, b, c, d]: Block) -> u64 {
    // SAFETY: these only compute in registers.
    let spread = |lane| unsafe { vcltzq_s8(vreinterpretq_s8_u8(lane)) };
    gather([spread(a), spread(b), spread(c), spread(d)])
}

#[inline(always)]
pub(super) fn match_mask<const N: usize>([a, b, c, d]: Block, wanted: [u8; N]) -> u64 {
    // SAFETY: these only compute in registers.
    let found = |lane| unsafe {
        wanted.into_iter().fold(vdupq_n_u8(0), |any, byte| vorrq_u8(any, vceqq_u8(lane, vdupq_n_u8(byte))))
    };
    gather([found(a), found(b), found(c), found(d)])
}

/// The wrapping sum of 16 signed bytes, each times its weight.
#[inline(always)]
pub(crate) fn weighted_sum(bytes: u128, weights: &[i32; 16]) -> i32 {
    // SAFETY: each load reads one array of four weights, and the rest only computes in registers.
    unsafe {
        let [low, high] = [bytes as u64, (bytes >> 64) as u64].map(|half| vmovl_s8(vcreate_s8(half)));
        let quarters = [vget_low_s16(low), vget_high_s16(low), vget_low_s16(high), vget_high_s16(high)];
        let terms = quarters.into_iter().zip(weights.as_chunks::<4>().0);
        vaddvq_s32(terms.fold(vdupq_n_s32(0), |sums, (four, weights)| {
            vmlaq_s32(sums, vmovl_s16(four), vld1q_s32(weights.as_ptr()))
        }))
    }
}
