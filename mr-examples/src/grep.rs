//! Counts the matches of a regular expression, most frequent first: two jobs in a row.

use mr_mapreduce::prelude::*;

use crate::support::args::number;

const USAGE: &str = "grep IN OUT REGEX [GROUP]";

pub(crate) fn search(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "grep-search")
        .input(TextInputFormat)
        .mapper(RegexMapper::from_conf(conf)?)
        .combiner(Sum)
        .reducer(Sum)
        .output(SequenceFileOutputFormat)
        .build()
}

pub(crate) fn sort(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "grep-sort")
        .input(SequenceFileInputFormat::<Text, Desc<LongWritable>>::new())
        .mapper(Inverse)
        .reducers(1)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let ([input, output, pattern] | [input, output, pattern, _]) = args else {
        bail!(Usage::new("give an input, an output and a regular expression", USAGE));
    };
    set_output_path(&mut conf, output);
    let temp = TempFolder::beside_output(&conf)?;

    let mut first = conf.clone();
    first.set(RegexMapper::PATTERN, pattern);
    if let Some(group) = args.get(3) {
        first.set(RegexMapper::GROUP, number::<usize>(group, "GROUP", USAGE)?);
    }
    add_input_paths(&mut first, input);
    set_output_path(&mut first, temp.join("counts"));
    Job::from_fn(search, &first)?.wait_for_completion(true)?;

    set_input_path(&mut conf, temp.join("counts"));
    Job::from_fn(sort, &conf)?.wait_for_completion(true)?;
    Ok(())
}
