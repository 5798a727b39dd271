//! Loads of a fixed width, which may reach past a slice but never past its page.
//!
//! Rust does not promise that this is sound: its rules let assembly read only what Rust code could. It rests on
//! the hardware, where memory is readable a page at a time, and on the compiler not looking into assembly. The
//! extra bytes may be uninitialized or another thread's, and never affect a result. Where Arm's memory tagging
//! is on, such loads fault, and the feature `plain-loads` is needed.

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
mod arch;

pub(crate) use arch::weighted_sum;

use super::{APPEND_SLACK, low_bits, plain};

/// The first 16 bytes of `bytes` as a little-endian number, padded with zeros.
#[inline(always)]
pub fn load_prefix(bytes: &[u8]) -> u128 {
    static MASKS: [u128; 17] = {
        let mut masks = [u128::MAX; 17];
        let mut len = 0;
        while len < 16 {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    let Some(start) = Readable::new(bytes) else { return rarely(move || plain::load_prefix(bytes)) };
    arch::load_pair(start) & MASKS[bytes.len().min(16)]
}

/// The first 8 bytes of `bytes` as a little-endian number. Those past its end are arbitrary, and callers must drop them.
#[inline(always)]
pub(crate) fn load_word(bytes: &[u8]) -> u64 {
    let Some(start) = Readable::new(bytes) else { return rarely(move || plain::load_word(bytes)) };
    arch::load_word(start)
}

/// Like `extend_from_slice`, but with no call and no branch on the length for up to 64 bytes.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.len() <= APPEND_SLACK
        && let Some(start) = Readable::new(bytes)
    {
        let len = out.len() + bytes.len();
        // SAFETY: vectors have no padding, and any bits are valid bytes.
        out.extend_from_slice(&unsafe {
            std::mem::transmute::<arch::Block, [u8; 64]>(arch::load_block(start))
        });
        return out.truncate(len);
    }
    plain::append(out, bytes);
}

/// Like [`str::from_utf8`], but with no call and no branch on the length for up to 64 bytes of ASCII.
#[inline(always)]
pub fn to_str(bytes: &[u8]) -> Result<&str, std::str::Utf8Error> {
    if bytes.len() <= 64
        && let Some(start) = Readable::new(bytes)
        && arch::top_bits(arch::load_block(start)) & low_bits(bytes.len()) == 0
    {
        // SAFETY: no byte has its top bit set, and ASCII is UTF-8.
        return Ok(unsafe { str::from_utf8_unchecked(bytes) });
    }
    plain::to_str(bytes)
}

/// A bit for each of the first 64 bytes of `bytes`, set where that byte is one of `wanted`.
#[inline(always)]
pub(crate) fn match_mask<const N: usize>(bytes: &[u8], wanted: [u8; N]) -> u64 {
    let Some(start) = Readable::new(bytes) else { return rarely(move || plain::match_mask(bytes, wanted)) };
    arch::match_mask(arch::load_block(start), wanted) & low_bits(bytes.len())
}

#[cold]
#[inline(never)]
fn rarely<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// Where `WIDTH` bytes can be loaded without a fault: they lie in a slice, or in the page of its first byte.
struct Readable<const WIDTH: usize>(*const u8);

impl<const WIDTH: usize> Readable<WIDTH> {
    #[inline(always)]
    fn new(bytes: &[u8]) -> Option<Self> {
        const PAGE: usize = 4096;
        #[repr(align(64))]
        struct Spare([u8; 64]);
        static SPARE: Spare = Spare([0; 64]);
        // An empty slice may point anywhere.
        let start = std::hint::select_unpredictable(bytes.is_empty(), SPARE.0.as_ptr(), bytes.as_ptr());
        if start.addr() % PAGE > PAGE - WIDTH {
            std::hint::cold_path();
            return (bytes.len() >= WIDTH).then_some(Self(start));
        }
        Some(Self(start))
    }
}
