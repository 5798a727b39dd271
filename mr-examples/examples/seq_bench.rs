//! Writes or reads a SequenceFile of generated text, for comparison with `xtask/java/SeqBench.java`.
//!
//! Both print the same record count and checksum, and their elapsed time on standard error.

use std::error::Error;
use std::fs::File;
use std::io;
use std::process::ExitCode;
use std::time::Instant;

use mr_mapreduce::io::Text;
use mr_mapreduce::io::codec::Codec;
use mr_mapreduce::io::sequence_file::{Compression, Reader, Writer};

const USAGE: &str = "usage: seq_bench write FILE RECORDS none|record|block CODEC\n       seq_bench read FILE";

const WORD_LEN: usize = 8;
const WORDS: usize = 256;
const VALUE_WORDS: usize = 13;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let start = Instant::now();
    match run(&args.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(Tally { records, checksum }) => {
            eprintln!("seconds={:.3}", start.elapsed().as_secs_f64());
            println!("records={records} checksum={checksum:016x}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &[&str]) -> Result<Tally, Box<dyn Error>> {
    match *args {
        ["read", path] => Ok(read(path)?),
        ["write", path, records, mode, codec] => {
            let compression = match mode {
                "none" => Compression::None,
                "record" => Compression::Record(Codec::from_name(codec)?),
                "block" => Compression::Block(Codec::from_name(codec)?),
                _ => return Err(USAGE.into()),
            };
            Ok(write(path, records.parse()?, compression)?)
        }
        _ => Err(USAGE.into()),
    }
}

fn write(path: &str, records: u64, compression: Compression) -> io::Result<Tally> {
    let mut state = 1_u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize
    };
    let letters: Vec<u8> = (1..=WORDS * WORD_LEN)
        .map(|n| if n % WORD_LEN == 0 { b' ' } else { b'a' + (random() % 26) as u8 })
        .collect();
    let words = letters.as_chunks::<WORD_LEN>().0;

    let builder = Writer::builder::<Text, Text>().compression(compression);
    let mut writer = builder.build(File::create(path)?, path)?;
    let (mut key, mut value, mut tally) = (Text::default(), Text::default(), Tally::default());
    for _ in 0..records {
        let line: [[u8; WORD_LEN]; 2 + VALUE_WORDS] = std::array::from_fn(|_| words[random() % WORDS]);
        key.set(line[..2].as_flattened());
        value.set(line[2..].as_flattened());
        writer.append(&key, &value)?;
        tally.add(&key, &value);
    }
    writer.finish()?;
    Ok(tally)
}

fn read(path: &str) -> io::Result<Tally> {
    let mut reader = Reader::open(path)?;
    let (mut key, mut value, mut tally) = (Text::default(), Text::default(), Tally::default());
    while reader.next(&mut key, &mut value)? {
        tally.add(&key, &value);
    }
    Ok(tally)
}

#[derive(Default)]
struct Tally {
    records: u64,
    checksum: u64,
}

impl Tally {
    /// Covers every whole word, and so every byte of generated text.
    fn add(&mut self, key: &Text, value: &Text) {
        self.records += 1;
        for text in [key, value] {
            let words =
                text.as_bytes().as_chunks::<WORD_LEN>().0.iter().map(|word| u64::from_le_bytes(*word));
            self.checksum = words.fold(self.checksum.wrapping_mul(31), u64::wrapping_add);
        }
    }
}
