//! Sorts 100-byte records into part files that are in order when put end to end.
//!
//! The driver samples the keys and gives the tasks, in a setting, the keys at which partitions start.

use std::num::NonZero;

use mr_mapreduce::io::fs::FileStatus;
use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;
use crate::support::tera::{KEY_LEN, RECORD_LEN, TeraInputFormat, TeraOutputFormat};

const CUTS: &str = "terasort.cuts";

/// A key as a number with the same order.
#[inline(always)]
fn rank(key: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    bytes[16 - KEY_LEN..].copy_from_slice(&key[..KEY_LEN]);
    u128::from_be_bytes(bytes)
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let cuts = conf.get_strings(CUTS)?.iter().map(|cut| cut.parse()).collect::<Result<Vec<u128>, _>>()?;
    Job::builder(conf, "TeraSort")
        .input(TeraInputFormat { whole_files: false })
        .mapper(Identity)
        .partitioner(move |key: &Text, _: &Text, _: usize| {
            let rank = rank(key);
            cuts.partition_point(|&cut| cut <= rank)
        })
        .output(TeraOutputFormat)
        .build()
}

/// The ranks of `keys` keys in all, from the start of a few evenly spaced splits.
struct Sample {
    places: usize,
    keys: usize,
}

impl FileInputFormat for Sample {
    type Key = u128;
    type Value = ();

    fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
        let splits = TeraInputFormat { whole_files: false }.cut(files, job)?;
        let places = self.places.min(splits.len()).max(1);
        let bytes = (self.keys / places).max(1).saturating_mul(RECORD_LEN) as u64;
        let chosen = splits.iter().step_by((splits.len() / places).max(1)).take(places);
        Ok(chosen.map(|split| FileSplit { length: split.length.min(bytes), ..split.clone() }).collect())
    }

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<u128, ()>>> {
        Ok(Box::new(Ranks(FixedLengthRecordReader::open(split, task, RECORD_LEN)?)))
    }
}

struct Ranks(FixedLengthRecordReader);

impl RecordReader<u128, ()> for Ranks {
    fn next(&mut self, key: &mut u128, _: &mut ()) -> Result<bool> {
        Ok(self.0.next_record()?.map(|(_, record)| *key = rank(record)).is_some())
    }
}

fn sample(conf: &Configuration) -> Result<Vec<u128>> {
    let setting = |key, default| conf.get_parsed(key).map(|set| set.map_or(default, NonZero::<usize>::get));
    let places = setting("mapreduce.terasort.num.partitions", 10)?;
    let keys = setting("mapreduce.terasort.partitions.sample", 100_000)?;
    InputSampler::Split { samples: keys, max_splits: places }.sample(conf, &Sample { places, keys })
}

/// The first key of each partition after the first.
fn cuts(conf: &Configuration, partitions: usize) -> Result<Vec<u128>> {
    if conf.get_bool("mapreduce.terasort.simplepartitioner", false)? {
        let step = (1_u128 << 24).div_ceil(partitions as u128);
        return Ok((1..partitions as u128)
            .map(|partition| (partition * step) << (8 * (KEY_LEN - 3)))
            .collect());
    }
    let mut keys = sample(conf)?;
    // Single precision, as Hadoop has it, so that the part files are the same.
    let step = keys.len() as f32 / partitions as f32;
    let places = (1..partitions).map(|partition| (step * partition as f32).round() as usize);
    let places: Vec<_> = places.filter(|&place| place < keys.len()).collect();
    put_in_place(&mut keys, 0, &places);
    Ok(places.iter().map(|&place| keys[place]).collect())
}

/// Leaves at each of `places` the key that sorting would put there. `keys` start at place `first`.
fn put_in_place(keys: &mut [u128], first: usize, places: &[usize]) {
    let Some(&middle) = places.get(places.len() / 2) else { return };
    let (below, _, above) = keys.select_nth_unstable(middle - first);
    put_in_place(below, first, &places[..places.partition_point(|&place| place < middle)]);
    put_in_place(above, middle + 1, &places[places.partition_point(|&place| place <= middle)..]);
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "terasort")?;
    let partitions = Job::from_fn(job, &conf)?.reducers()?;
    ensure!(partitions > 0, conf.invalid("mapreduce.job.reduces", "1 or more: only reducers sort"));
    if partitions > 1 {
        let cuts: Vec<_> = cuts(&conf, partitions)?.iter().map(u128::to_string).collect();
        conf.set(CUTS, cuts.join(","));
    }
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
