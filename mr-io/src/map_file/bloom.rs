//! The `bloom` file: a Bloom filter that adds a row of bits whenever the last is full.
//!
//! ```text
//! file  = shape  int:keys-per-row  int:keys-in-last-row  int:rows  (shape bits)*
//! shape = int:-1  int:hashes-per-key  byte:hash-function  int:bits-per-row
//! ```
//!
//! Bits are numbered from the low end of each byte.

use std::io::{self, Write};

use byteorder::{BigEndian, ReadBytesExt, WriteBytesExt};

use super::BloomHash;

const VERSION: i32 = -1;
const HASHES_PER_KEY: i32 = 5;
/// Bounds the work that a damaged file can ask of each lookup.
const MAX_HASHES_PER_KEY: i32 = 1024;

/// The settings of a BloomMapFile's filter. The defaults are Hadoop's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bloom {
    /// How many keys one row of the filter takes (`io.mapfile.bloom.size`).
    pub keys_per_row: u32,
    /// The share of absent keys that a full row lets through (`io.mapfile.bloom.error.rate`).
    pub error_rate: f32,
    /// The hash function (`hadoop.util.hash.type`).
    pub hash: BloomHash,
}

impl Default for Bloom {
    fn default() -> Self {
        Self { keys_per_row: 1 << 20, error_rate: 0.005, hash: BloomHash::Murmur }
    }
}

pub(super) struct Filter {
    shape: Shape,
    keys_per_row: u32,
    keys_in_last_row: u32,
    /// Never empty.
    rows: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Shape {
    hashes: i32,
    hash: BloomHash,
    bits: i32,
}

impl Filter {
    pub(super) fn new(Bloom { keys_per_row, error_rate, hash }: Bloom) -> io::Result<Self> {
        let hashes = f64::from(HASHES_PER_KEY);
        let clear_share = 1.0 - f64::from(error_rate).powf(1.0 / hashes);
        let bits = (-hashes * f64::from(keys_per_row) / clear_share.ln()).ceil();
        if !(1.0..=f64::from(i32::MAX)).contains(&bits) {
            let message =
                format!("no Bloom filter has {keys_per_row} keys a row and an error rate of {error_rate}");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let shape = Shape { hashes: HASHES_PER_KEY, hash, bits: bits as i32 };
        Ok(Self { shape, keys_per_row, keys_in_last_row: 0, rows: vec![vec![0; shape.row_len()]] })
    }

    pub(super) fn add(&mut self, key: &[u8]) {
        if self.keys_in_last_row == self.keys_per_row {
            self.rows.push(vec![0; self.shape.row_len()]);
            self.keys_in_last_row = 0;
        }
        self.keys_in_last_row += 1;
        let last = self.rows.len() - 1;
        for (byte, mask) in self.shape.bits_of(key) {
            self.rows[last][byte] |= mask;
        }
    }

    pub(super) fn may_contain(&self, key: &[u8]) -> bool {
        self.rows.iter().any(|row| self.shape.bits_of(key).all(|(byte, mask)| row[byte] & mask != 0))
    }

    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.shape.write(out)?;
        for number in [self.keys_per_row, self.keys_in_last_row, self.rows.len() as u32] {
            out.write_u32::<BigEndian>(number)?;
        }
        self.rows.iter().try_for_each(|row| self.shape.write(out).and_then(|()| out.write_all(row)))
    }

    /// Reads a whole file. On failure `input` starts near the damage.
    pub(super) fn read(input: &mut &[u8]) -> Option<Self> {
        let shape = Shape::read(input)?;
        let mut number = || input.read_u32::<BigEndian>().ok();
        let (keys_per_row, keys_in_last_row, count) = (number()?, number()?, number()?);
        let mut rows = Vec::new();
        for _ in 0..count {
            Shape::read(input).filter(|row| *row == shape)?;
            rows.push(input.split_off(..shape.row_len())?.to_vec());
        }
        (count > 0 && input.is_empty()).then_some(Self { shape, keys_per_row, keys_in_last_row, rows })
    }
}

impl Shape {
    fn row_len(self) -> usize {
        (self.bits as usize).div_ceil(8)
    }

    /// The byte and mask of each bit that stands for `key`. Each hash seeds the next.
    fn bits_of(self, key: &[u8]) -> impl Iterator<Item = (usize, u8)> {
        (0..self.hashes).scan(0, move |seed, _| {
            *seed = self.hash.hash(key, *seed);
            let bit = (*seed % self.bits).unsigned_abs() as usize;
            Some((bit / 8, 1 << (bit % 8)))
        })
    }

    fn write(self, out: &mut impl Write) -> io::Result<()> {
        out.write_i32::<BigEndian>(VERSION)?;
        out.write_i32::<BigEndian>(self.hashes)?;
        out.write_u8(self.hash as u8)?;
        out.write_i32::<BigEndian>(self.bits)
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let version = input.read_i32::<BigEndian>().ok()?;
        let hashes = input.read_i32::<BigEndian>().ok()?;
        let hash = *[BloomHash::Jenkins, BloomHash::Murmur].get(usize::from(input.read_u8().ok()?))?;
        let bits = input.read_i32::<BigEndian>().ok()?;
        let sound = version == VERSION && (1..=MAX_HASHES_PER_KEY).contains(&hashes) && bits > 0;
        sound.then_some(Self { hashes, hash, bits })
    }
}
