//! Writes SequenceFiles of random bytes, as input for `sort`. By default that is 10 GiB.

use fastrand::Rng;
use mr_mapreduce::prelude::*;

use crate::support::random_records::{RandomRecords, maps, sizes};

const PREFIX: &str = "mapreduce.randomwriter";

fn fill(bytes: &mut BytesWritable, length: usize, random: &mut Rng) {
    bytes.as_mut_vec().resize(length, 0);
    random.fill(bytes.as_mut_vec());
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let (input, bytes) = maps(conf, PREFIX)?;
    let key_sizes = sizes(conf, PREFIX, "key", [10, 1000])?;
    let value_sizes = sizes(conf, PREFIX, "value", [0, 20_000])?;
    Job::builder(conf, "random-writer")
        .input(input)
        .mapper(RandomRecords { bytes, key_sizes, value_sizes, fill })
        .map_only(SequenceFileOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [output] = args else { bail!(Usage::new("give one output", "randomwriter OUT")) };
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
