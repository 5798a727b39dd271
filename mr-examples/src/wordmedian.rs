//! Prints the median length of words, from a histogram that the job makes.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;
use crate::support::word_lengths::{read_totals, word_lengths};

fn measure(_offset: &LongWritable, line: &Text, cx: &mut Context<IntWritable, LongWritable>) -> Result<()> {
    word_lengths(line).try_for_each(|length| cx.write(i32::try_from(length)?, 1))
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "word median").input(TextInputFormat).mapper(map_fn(measure));
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "wordmedian")?;
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    let histogram = read_totals::<i32>(&conf)?;
    let (words, mut seen) = (histogram.values().sum::<i64>(), 0);
    // Of two middle words, Hadoop takes the shorter.
    for (length, count) in histogram {
        seen += count;
        if 2 * seen >= words {
            return Ok(writeln!(stdout(), "The median is: {length}")?);
        }
    }
    eprintln!("warning: the input has no words, and so no median");
    Ok(())
}
