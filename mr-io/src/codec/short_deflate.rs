//! Deflate for short values, as one block in the format's fixed code (RFC 1951, section 3.2.6).
//!
//! For each stream the library clears 128 KiB of tables and builds Huffman trees, which a value this
//! short can hardly ever pay for.

/// The longest value that this is for.
pub(super) const MAX_LENGTH: usize = 128;

const MIN_MATCH: usize = 4;
const END_OF_BLOCK: usize = 256;
/// The bits that say "last block" and "fixed code".
const FIXED_BLOCK: u32 = 0b011;
const STORED_BLOCK: u8 = 0b001;
const STORED_OVERHEAD: usize = 5;

/// Appends `plain`, of at most [`MAX_LENGTH`] bytes, as complete raw deflate data.
pub(super) fn pack(plain: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    let mut bits = Bits { out, pending: 0, count: 0 };
    bits.put(FIXED_BLOCK, 3);
    // By hash of four bytes, where they were last seen.
    let mut seen = [0u8; 256];
    let mut at = 0;
    while at < plain.len() {
        let rest = &plain[at..];
        if let Some(head) = rest.first_chunk::<MIN_MATCH>() {
            let hash = u32::from_le_bytes(*head).wrapping_mul(0x9e37_79b1) >> 24;
            let earlier = usize::from(std::mem::replace(&mut seen[hash as usize], at as u8));
            if earlier < at && plain[earlier..].starts_with(head) {
                let length = rest.iter().zip(&plain[earlier..]).take_while(|(a, b)| a == b).count();
                bits.put_match(length, at - earlier);
                at += length;
                continue;
            }
        }
        bits.put_symbol(rest[0].into());
        at += 1;
    }
    bits.put_symbol(END_OF_BLOCK);
    bits.finish();
    if out.len() - start > plain.len() + STORED_OVERHEAD {
        let length = plain.len() as u8;
        out.truncate(start);
        out.extend_from_slice(&[STORED_BLOCK, length, 0, !length, 0xff]);
        out.extend_from_slice(plain);
    }
}

/// The fixed code of each literal and length symbol, in the order it is written, and its width.
static CODES: [(u16, u8); 288] = {
    let mut codes = [(0, 0); 288];
    let mut symbol = 0u16;
    while symbol < 288 {
        let (code, width) = match symbol {
            0..144 => (0x30 + symbol, 8),
            144..256 => (0x190 + symbol - 144, 9),
            256..280 => (symbol - 256, 7),
            _ => (0xc0 + symbol - 280, 8),
        };
        codes[symbol as usize] = (code.reverse_bits() >> (16 - width), width);
        symbol += 1;
    }
    codes
};

struct Bits<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl Bits<'_> {
    #[inline]
    fn put(&mut self, value: u32, width: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += width;
        if self.count >= 32 {
            self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.count -= 32;
        }
    }

    #[inline]
    fn put_symbol(&mut self, symbol: usize) {
        let (code, width) = CODES[symbol];
        self.put(code.into(), width.into());
    }

    fn put_match(&mut self, length: usize, distance: usize) {
        let (class, extra, width) = classify(length as u32 - 3, 2);
        self.put_symbol(END_OF_BLOCK + 1 + class as usize);
        self.put(extra, width);
        let (class, extra, width) = classify(distance as u32 - 1, 1);
        self.put(class.reverse_bits() >> 27, 5);
        self.put(extra, width);
    }

    fn finish(self) {
        self.out.extend_from_slice(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
    }
}

/// Deflate codes a number as a class, of which each doubling has `1 << precision`, and its place in
/// that class. Returns the class, the place and the width of the place.
fn classify(number: u32, precision: u32) -> (u32, u32, u32) {
    let width = (number | 1).ilog2().saturating_sub(precision);
    ((width << precision) + (number >> width), number & ((1 << width) - 1), width)
}
