//! Writes the sort benchmark's records: a map-only job with no input files.
//!
//! ```text
//! 10 random bytes | 00 11 | row, 32 hex digits | 88 99 aa bb | 12 random hex digits, each 4 times | cc dd ee ff
//! ```

use mr_mapreduce::prelude::*;

use crate::support::args::number;
use crate::support::numbers::Numbers;
use crate::support::tera::{KEY_LEN, RECORD_LEN, TeraOutputFormat};

const USAGE: &str = "teragen ROWS[k|m|b|t] OUT";
const ROWS: &str = "mapreduce.terasort.num-rows";
const CHECKSUM: (&str, &str) = ("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM");

/// The benchmark's generator is `x * MULTIPLIER + INCREMENT` in 128 bits, starting from zero.
const MULTIPLIER: u128 = 0x2360ed051fc65da44385df649fccf645;
const INCREMENT: u128 = 0x4a696d47726179524950202020202001;

/// The generator's state after `steps` steps, found by composing its step with itself.
fn state_after(steps: u64) -> u128 {
    let (mut state, mut multiplier, mut increment) = (0_u128, MULTIPLIER, INCREMENT);
    for bit in 0..u64::BITS {
        if steps >> bit & 1 == 1 {
            state = state.wrapping_mul(multiplier).wrapping_add(increment);
        }
        increment = increment.wrapping_mul(multiplier.wrapping_add(1));
        multiplier = multiplier.wrapping_mul(multiplier);
    }
    state
}

fn record(row: u64, random: u128) -> [u8; RECORD_LEN] {
    let digit = |number: u64, place: usize| b"0123456789ABCDEF"[(number >> (4 * place) & 15) as usize];
    let mut record = [b'0'; RECORD_LEN];
    record[..KEY_LEN].copy_from_slice(&random.to_be_bytes()[..KEY_LEN]);
    record[10..12].copy_from_slice(&[0x00, 0x11]);
    for place in 0..16 {
        record[43 - place] = digit(row, place);
    }
    record[44..48].copy_from_slice(&[0x88, 0x99, 0xaa, 0xbb]);
    for (place, four) in record[48..96].rchunks_exact_mut(4).enumerate() {
        four.fill(digit(random as u64, place));
    }
    record[96..].copy_from_slice(&[0xcc, 0xdd, 0xee, 0xff]);
    record
}

#[derive(Clone, Default)]
struct Generate {
    state: Option<u128>,
    checksum: i64,
}

impl Mapper<u64, NullWritable> for Generate {
    type KeyOut = Text;
    type ValueOut = Text;

    fn map(&mut self, &row: &u64, _: &NullWritable, cx: &mut Context<Text, Text>) -> Result<()> {
        let state = self.state.get_or_insert_with(|| state_after(row));
        *state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let record = record(row, *state);
        self.checksum = self.checksum.wrapping_add(crc32fast::hash(&record).into());
        cx.write(&record[..KEY_LEN], &record[KEY_LEN..])
    }

    fn cleanup(&mut self, cx: &mut Context<Text, Text>) -> Result<()> {
        cx.increment(CHECKSUM, self.checksum);
        Ok(())
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let count = conf.get_parsed(ROWS)?.unwrap_or(0);
    let maps = conf.get_parsed("mapreduce.job.maps")?.unwrap_or(2);
    Job::builder(conf, "TeraGen")
        .input(Numbers { count, maps })
        .mapper(Generate::default())
        .map_only(TeraOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [rows, output] = args else { bail!(Usage::new("give a number of rows and an output", USAGE)) };
    let units = [('k', 3), ('m', 6), ('b', 9), ('t', 12)];
    let spelt_out = units.iter().find_map(|&(unit, zeros)| {
        rows.strip_suffix(unit)
            .filter(|digits| !digits.is_empty())
            .map(|digits| digits.to_owned() + &"0".repeat(zeros))
    });
    conf.set(ROWS, number::<u64>(spelt_out.as_ref().unwrap_or(rows), "ROWS", USAGE)?);
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
