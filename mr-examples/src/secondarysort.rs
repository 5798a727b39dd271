//! Groups pairs of integers by the first, with each group's values sorted: a secondary sort.
//!
//! The key holds both numbers, so the shuffle sorts by both. Partitioning and grouping see only the first.

use mr_mapreduce::io::AnyWritable;
use mr_mapreduce::io::java::parse_int;
use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

const RULE: &str = "------------------------------------------------";

type Pair = (i32, i32);

fn parse(_offset: &LongWritable, line: &Text, cx: &mut Context<Pair, IntWritable>) -> Result<()> {
    let number =
        |word| parse_int(word).ok_or_else(|| permanent(format!("not a 32-bit integer: {}", excerpt(word))));
    let mut numbers = line.words().map(number);
    let Some(first) = numbers.next().transpose()? else { return Ok(()) };
    let second = numbers.next().unwrap_or(Ok(0))?;
    cx.write((first, second), second)
}

/// A null value leaves the rule without a tab after it.
fn list(
    key: &Pair,
    seconds: &mut Values<Pair, IntWritable>,
    cx: &mut Context<Text, AnyWritable>,
) -> Result<()> {
    cx.write(RULE, AnyWritable::from(NullWritable))?;
    let first = Text::from(key.0.to_string());
    while let Some(second) = seconds.next()? {
        cx.write(&first, AnyWritable::from(*second))?;
    }
    Ok(())
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "secondary sort")
        .input(TextInputFormat)
        .mapper(map_fn(parse))
        .partitioner(|key: &Pair, _: &IntWritable, partitions: usize| {
            key.0.wrapping_mul(127).unsigned_abs() as usize % partitions
        })
        .group_by(|a, b| a.0.cmp(&b.0))
        .reducer(reduce_fn(list))
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "secondarysort")?;
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
