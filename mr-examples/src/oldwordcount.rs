//! Counts words with the old `mapred` API and the types of Hadoop's first word count.

use mr_mapred::prelude::*;

use crate::support::args::{number, take_flag};

const USAGE: &str = "oldwordcount [-m MAPS] [-r REDUCES] IN OUT";

#[derive(Clone)]
struct Tokenize;

impl Mapper<LongWritable, Text> for Tokenize {
    type KeyOut = UTF8;
    type ValueOut = IntWritable;

    fn map(
        &mut self,
        _offset: &LongWritable,
        line: &Text,
        output: &mut OutputCollector<UTF8, IntWritable>,
        _reporter: &mut Reporter,
    ) -> Result<()> {
        line.words().try_for_each(|word| output.collect(word, 1))
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<JobConf> {
    let mut job = JobConf::new(conf);
    job.set_if_unset("mapred.job.name", "wordcount");
    job.input_format(TextInputFormat)
        .mapper(Tokenize)
        .combiner(Sum)
        .reducer(Sum)
        .output_format(TextOutputFormat)
}

pub(crate) fn run(conf: Configuration, args: &[String]) -> Result<()> {
    let mut job = JobConf::from_fn(job, &conf)?;
    let mut args = args.to_vec();
    while let Some([maps]) = take_flag(&mut args, "-m", USAGE)? {
        job.set_num_map_tasks(number(&maps, "-m", USAGE)?);
    }
    while let Some([reduces]) = take_flag(&mut args, "-r", USAGE)? {
        job.set_num_reduce_tasks(number(&reduces, "-r", USAGE)?);
    }
    let [input, output] = &args[..] else {
        bail!(Usage::new(format!("give an input and an output: 2 paths, not {}", args.len()), USAGE));
    };
    add_input_paths(&mut job, input);
    set_output_path(&mut job, output);
    JobClient::run_job(&job)?;
    Ok(())
}
