//! Prints the standard deviation of the lengths of words, from three sums.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;
use crate::support::word_lengths::{read_totals, word_lengths};

fn measure(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
    word_lengths(line).try_for_each(|length| {
        cx.write("length", length)?;
        cx.write("square", length * length)?;
        cx.write("count", 1)
    })
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "word stddev").input(TextInputFormat).mapper(map_fn(measure));
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "wordstandarddeviation")?;
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    let totals = read_totals::<String>(&conf)?;
    let [length, square, count] =
        ["length", "square", "count"].map(|key| *totals.get(key).unwrap_or(&0) as f64);
    let mean = length / count;
    let deviation = (square / count - mean * mean).sqrt();
    Ok(writeln!(stdout(), "The standard deviation is: {}", DoubleWritable(deviation))?)
}
