//! The two hash functions of Hadoop's Bloom filters.

use byteorder::{ByteOrder, LittleEndian};

/// A hash function for a Bloom filter. The numbers are those stored in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BloomHash {
    /// Bob Jenkins's lookup3.
    Jenkins = 0,
    /// MurmurHash2, with Hadoop's own treatment of the last bytes.
    #[default]
    Murmur = 1,
}

impl BloomHash {
    /// The value that Hadoop computes for `bytes`.
    pub fn hash(self, bytes: &[u8], seed: i32) -> i32 {
        let hash = match self {
            Self::Jenkins => jenkins(bytes, seed as u32),
            Self::Murmur => murmur(bytes, seed as u32),
        };
        hash as i32
    }
}

fn murmur(bytes: &[u8], seed: u32) -> u32 {
    let scramble = |x: u32| x.wrapping_mul(0x5bd1_e995);
    let (words, tail) = bytes.as_chunks::<4>();
    let mut hash = words.iter().fold(seed ^ bytes.len() as u32, |hash, word| {
        let word = scramble(u32::from_le_bytes(*word));
        scramble(hash) ^ scramble(word ^ word >> 24)
    });
    if !tail.is_empty() {
        // Unlike the published function, these bytes are signed and big-endian.
        hash = scramble(hash ^ tail.iter().fold(0, |sum, &byte| sum << 8 ^ byte as i8 as u32));
    }
    hash = scramble(hash ^ hash >> 13);
    hash ^ hash >> 15
}

fn jenkins(bytes: &[u8], seed: u32) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32).wrapping_add(seed); 3];
    let mut chunks = bytes.chunks(12).peekable();
    while let Some(chunk) = chunks.next() {
        let mut padded = [0; 12];
        padded[..chunk.len()].copy_from_slice(chunk);
        for (lane, word) in state.iter_mut().zip(padded.chunks(4)) {
            *lane = lane.wrapping_add(LittleEndian::read_u32(word));
        }
        // Each round changes one lane and then passes the roles on. Six rounds bring them back.
        let [mut a, mut b, mut c] = state;
        if chunks.peek().is_none() {
            for turn in [14, 11, 25, 16, 4, 14, 24] {
                (a, b, c) = (b, (c ^ b).wrapping_sub(b.rotate_left(turn)), a);
            }
            return b;
        }
        for turn in [4, 6, 8, 16, 19, 4] {
            (a, b, c) = (b, c.wrapping_add(b), a.wrapping_sub(c) ^ c.rotate_left(turn));
        }
        state = [a, b, c];
    }
    state[2]
}
