//! Seeded generators of input rows.

use std::fs::File;
use std::io::{self, BufWriter, Write};

type Out = BufWriter<File>;

/// Writes the row with an index, out of a count.
pub(super) type Row = fn(&mut Random, u64, u64, &mut Out) -> io::Result<()>;

/// SplitMix64.
pub(super) struct Random(u64);

impl Random {
    pub(super) fn new(seed: u64) -> Self {
        Self(seed)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    fn fill_with_letters(&mut self, text: &mut [u8]) {
        const LETTERS: &[u8; 64] = b"+-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        for chunk in text.chunks_mut(10) {
            let bits = self.next();
            for (at, letter) in chunk.iter_mut().enumerate() {
                *letter = LETTERS[(bits >> (6 * at)) as usize % 64];
            }
        }
    }

    /// Quarters below 100. Their sums are exact in any order, and print alike everywhere below ten million.
    fn amount(&mut self) -> String {
        format!("{}.{:02}", self.below(100), self.below(4) * 25)
    }
}

/// A line of 100 bytes, whose first ten are the key.
pub(super) fn tera(random: &mut Random, _: u64, _: u64, out: &mut Out) -> io::Result<()> {
    let mut line = [b'\n'; 100];
    random.fill_with_letters(&mut line[..99]);
    out.write_all(&line)
}

pub(super) fn amount_for_few_keys(random: &mut Random, _: u64, _: u64, out: &mut Out) -> io::Result<()> {
    keyed_amount(random.below(1000), random, out)
}

/// Every one of `count / 5` keys occurs five times on average.
pub(super) fn amount_for_many_keys(random: &mut Random, _: u64, count: u64, out: &mut Out) -> io::Result<()> {
    keyed_amount(random.below(count / 5), random, out)
}

fn keyed_amount(key: u64, random: &mut Random, out: &mut Out) -> io::Result<()> {
    writeln!(out, "key{key}\titem{}\t{}", random.below(10_000), random.amount())
}

/// No key repeats: the multiplier is prime, so it only shuffles the indexes.
pub(super) fn amount_for_distinct_key(
    random: &mut Random,
    index: u64,
    count: u64,
    out: &mut Out,
) -> io::Result<()> {
    keyed_amount(index * 2_654_435_761 % count, random, out)
}

/// Keys that share their first 47 bytes.
pub(super) fn amount_for_url(random: &mut Random, _: u64, count: u64, out: &mut Out) -> io::Result<()> {
    let page = random.below(count / 5);
    let url = format_args!("https://www.example.com/catalogue/products/all/{}/page-{page}.html", page % 97);
    writeln!(out, "{url}\titem{}\t{}", random.below(10_000), random.amount())
}

/// A user, one of 28 days, and an amount. Each user has 60 events on average.
pub(super) fn event(random: &mut Random, _: u64, count: u64, out: &mut Out) -> io::Result<()> {
    writeln!(out, "user{}\t{}\t{}", random.below(count / 60), 20_260_201 + random.below(28), random.amount())
}

pub(super) fn user(random: &mut Random, index: u64, _: u64, out: &mut Out) -> io::Result<()> {
    write!(out, "user{index}\t")?;
    letters(random, 12, b'\n', out)
}

/// A line of 100 bytes, with a key of 6 to 20.
pub(super) fn pair(random: &mut Random, _: u64, _: u64, out: &mut Out) -> io::Result<()> {
    let key_length = 6 + random.below(15) as usize;
    letters(random, key_length, b'\t', out)?;
    letters(random, 98 - key_length, b'\n', out)
}

/// Nine rows in ten have the same key.
pub(super) fn pair_with_hot_key(random: &mut Random, _: u64, count: u64, out: &mut Out) -> io::Result<()> {
    write!(out, "key{}\t", if random.below(10) == 0 { random.below(count / 50) } else { 0 })?;
    let length = 10 + random.below(40) as usize;
    letters(random, length, b'\n', out)
}

pub(super) fn pair_with_megabyte(random: &mut Random, _: u64, _: u64, out: &mut Out) -> io::Result<()> {
    letters(random, 10, b'\t', out)?;
    letters(random, 1_000_000, b'\n', out)
}

/// A page and 1 to 15 links, of which low pages get the most. All numbers have seven digits.
pub(super) fn page(random: &mut Random, index: u64, count: u64, out: &mut Out) -> io::Result<()> {
    const FIRST: u64 = 1_000_000;
    write!(out, "{}", FIRST + index)?;
    for link in 0..=random.below(15) {
        let limit = 1 + random.below(count);
        write!(out, "{}{}", if link == 0 { '\t' } else { ',' }, FIRST + random.below(limit))?;
    }
    writeln!(out)
}

/// One of 413 stations, with a name of 3 to 16 letters, and a temperature near that station's mean.
pub(super) fn reading(random: &mut Random, _: u64, _: u64, out: &mut Out) -> io::Result<()> {
    let mut station = Random::new(random.below(413));
    let name: Vec<u8> = (0..3 + station.below(14)).map(|_| b'a' + station.below(26) as u8).collect();
    let tenths = (station.below(300) + random.below(250) + random.below(250)) as f64 - 250.0;
    out.write_all(&name)?;
    writeln!(out, ";{:.1}", tenths / 10.0)
}

fn letters(random: &mut Random, length: usize, end: u8, out: &mut Out) -> io::Result<()> {
    let mut text = vec![end; length + 1];
    random.fill_with_letters(&mut text[..length]);
    out.write_all(&text)
}
