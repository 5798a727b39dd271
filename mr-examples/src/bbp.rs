//! Computes hexadecimal digits of π, each block by itself, with the Bailey–Borwein–Plouffe formula.
//!
//! The shuffle puts the blocks in order, and an output format of its own turns them into two files.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;
use serde::Deserialize;

use crate::support::args::number;
use crate::support::numbers::Numbers;

const USAGE: &str = "bbp START_DIGIT DIGITS MAPS OUT";
/// Keeps every denominator below 2^32.
const LAST_DIGIT: u64 = 100_000_004;
const BLOCK_DIGITS: u64 = 8;
const FRACTION_BITS: u64 = 96;

#[derive(Clone, Copy, Deserialize)]
struct Digits {
    start: u64,
    size: u64,
    parts: u64,
}

impl Digits {
    fn file_name(self) -> String {
        format!("pi_{}_{}.hex", self.start, self.size)
    }
}

fn power_of_two(exponent: u64, modulus: u64) -> u64 {
    let bits = (0..u64::BITS - exponent.leading_zeros()).rev().map(|bit| exponent >> bit & 1);
    bits.fold(1, |power, bit| ((power * power) << bit) % modulus)
}

/// The 8 digits after the first `skipped`: the fraction of 16^skipped × π, summed in fixed point.
fn block(skipped: u64, task: &Task) -> Result<u32> {
    let mut sum = 0_u128;
    for k in 0..skipped + FRACTION_BITS / 4 {
        let term = |offset: u64| {
            let denominator = 8 * k + offset;
            let numerator = match skipped.checked_sub(k) {
                Some(power) => u128::from(power_of_two(4 * power, denominator)) << FRACTION_BITS,
                None => 1 << (FRACTION_BITS - 4 * (k - skipped)),
            };
            numerator / u128::from(denominator)
        };
        sum = sum.wrapping_add(4 * term(1)).wrapping_sub(2 * term(4) + term(5) + term(6));
        if k % (1 << 16) == 0 {
            task.progress()?;
        }
    }
    Ok((sum >> (FRACTION_BITS - 32)) as u32)
}

impl OutputFormat<u64, u32> for Digits {
    fn named_writer(&self, task: &Task, _: &std::path::Path) -> Result<Box<dyn RecordWriter<u64, u32>>> {
        Ok(Box::new(DigitWriter { digits: *self, task: task.clone(), bytes: Vec::new() }))
    }
}

struct DigitWriter {
    digits: Digits,
    task: Task,
    bytes: Vec<u8>,
}

impl RecordWriter<u64, u32> for DigitWriter {
    fn write(&mut self, _index: &u64, block: &u32) -> Result<()> {
        self.bytes.extend(block.to_be_bytes());
        Ok(())
    }

    fn close(self: Box<Self>) -> Result<()> {
        let Self { digits, task, bytes } = *self;
        let bytes = &bytes[..digits.size as usize / 2];
        let create = |name: &str, contents: &[u8]| {
            let mut file = task.create_output(name)?;
            file.write_all(contents)?;
            Ok(file.finish()?)
        };
        if digits.start == 1 {
            let hex: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
            let text = table("0x3.", &hex, "hexadecimal") + &table("3.", &decimal(bytes, &task)?, "decimal");
            create("pi.txt", text.as_bytes())?;
        }
        create(&digits.file_name(), bytes)
    }
}

/// Two decimal digits for each byte of a binary fraction.
fn decimal(fraction: &[u8], task: &Task) -> Result<String> {
    let (mut rest, mut digits) = (fraction.to_vec(), String::new());
    for _ in fraction {
        let whole = rest.iter_mut().rfold(0, |carry, byte| {
            let [carry, low] = (u16::from(*byte) * 100 + carry).to_be_bytes();
            *byte = low;
            carry.into()
        });
        digits += &format!("{whole:02}");
        task.progress()?;
    }
    Ok(digits)
}

/// Lines of five groups of ten digits.
fn table(whole: &str, digits: &str, base: &str) -> String {
    let mut text = format!("\nPi = {whole}");
    let new_line = format!("\n{}", " ".repeat(text.len() - 1));
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && place % 10 == 0 {
            text += if place % 50 == 0 { &new_line } else { " " };
        }
        text.push(digit);
    }
    text + &format!("\nTotal number of {base} digits is {}.\n", digits.len())
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let digits: Digits = conf.extract("bbp")?;
    let blocks = digits.size.div_ceil(BLOCK_DIGITS);
    let compute = map_fn(move |&turn: &u64, _: &NullWritable, cx: &mut Context<u64, u32>| {
        // Later blocks cost more, so taking them from both ends in turn gives the maps equal work.
        let index = if turn % 2 == 0 { turn / 2 } else { blocks - 1 - turn / 2 };
        cx.write(index, block(digits.start - 1 + index * BLOCK_DIGITS, cx.task())?)
    });
    Job::builder(conf, "BaileyBorweinPlouffe")
        .input(Numbers { count: blocks, maps: digits.parts })
        .mapper(compute)
        .reducers(1)
        .output(digits)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [start, size, parts, output] = args else {
        bail!(Usage::new("give three numbers and an output", USAGE))
    };
    let (start, size) = (number::<u64>(start, "START_DIGIT", USAGE)?, number::<u64>(size, "DIGITS", USAGE)?);
    ensure!(size > 0 && size % 4 == 0, Usage::new("DIGITS must be a positive multiple of 4", USAGE));
    let in_range = start > 0 && size.saturating_add(start - 1) <= LAST_DIGIT;
    ensure!(in_range, Usage::new(format!("the digits must be among 1 to {LAST_DIGIT}"), USAGE));
    let digits = Digits { start, size, parts: number(parts, "MAPS", USAGE)? };
    conf.set("bbp.start", start);
    conf.set("bbp.size", size);
    conf.set("bbp.parts", digits.parts);
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    let file = file_systems(&conf)?.qualify(&Path::new(output).join(digits.file_name()))?;
    Ok(writeln!(stdout(), "Output file: {file}")?)
}
