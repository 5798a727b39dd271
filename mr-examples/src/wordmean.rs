//! Prints the mean length of words. Means cannot be combined, so the job adds up lengths and counts.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;
use crate::support::word_lengths::{read_totals, word_lengths};

fn measure(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
    word_lengths(line).try_for_each(|length| {
        cx.write("length", length)?;
        cx.write("count", 1)
    })
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "word mean").input(TextInputFormat).mapper(map_fn(measure));
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "wordmean")?;
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    let totals = read_totals::<String>(&conf)?;
    let [length, count] = ["length", "count"].map(|key| *totals.get(key).unwrap_or(&0) as f64);
    Ok(writeln!(stdout(), "The mean is: {}", DoubleWritable(length / count))?)
}
