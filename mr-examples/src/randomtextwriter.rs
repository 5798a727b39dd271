//! Writes random sentences of made-up words, as input for `sort` or `wordcount`. By default that is 10 GiB.

use std::sync::LazyLock;

use fastrand::Rng;
use mr_mapreduce::prelude::*;

use crate::support::named_formats::{named_output, take_job_flags};
use crate::support::random_records::{RandomRecords, maps, sizes};

const USAGE: &str = "randomtextwriter [-outFormat CLASS] OUT";
const PREFIX: &str = "mapreduce.randomtextwriter";

/// 1,000 words of 3 to 6 syllables, each with its space. The first three syllables spell its number.
static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let syllables = ["ba", "de", "fi", "go", "ku", "lan", "mer", "nis", "por", "tul"];
    let word = |number: usize| {
        let digits = [number, number / 10, number / 100].into_iter().cycle().take(3 + number % 4);
        digits.map(|digit| syllables[digit % 10]).chain([" "]).collect()
    };
    (0..1000).map(word).collect()
});

fn fill(sentence: &mut Text, length: usize, random: &mut Rng) {
    let words = WORDS.as_slice();
    sentence.clear();
    (0..length).for_each(|_| sentence.append(&words[random.usize(..words.len())]));
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let (input, bytes) = maps(conf, PREFIX)?;
    let key_sizes = sizes(conf, PREFIX, "wordskey", [5, 10])?;
    let value_sizes = sizes(conf, PREFIX, "wordsvalue", [10, 100])?;
    Job::builder(conf, "random-text-writer")
        .input(input)
        .mapper(RandomRecords { bytes, key_sizes, value_sizes, fill })
        .map_only(named_output(conf)?)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let mut args = args.to_vec();
    take_job_flags(&mut conf, &mut args, USAGE)?;
    let [output] = &args[..] else { bail!(Usage::new("give one output", USAGE)) };
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
