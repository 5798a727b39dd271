//! Counts the matches of a regular expression, most frequent first: a pipeline of two stages.

use mr_mapreduce::prelude::*;

use crate::support::args::number;

const USAGE: &str = "grep IN OUT REGEX [GROUP]";

pub(crate) fn grep(pipeline: &Pipeline) -> Result<()> {
    let matches = RegexMapper::from_conf(pipeline.conf())?;
    pipeline
        .read(TextInputFormat)
        .then("search", |job| job.mapper(matches).combiner(Sum).reducer(Sum))?
        .then("sort", |job| {
            job.map::<Desc<LongWritable>, Text>(|found, count, cx| cx.write(Desc(*count), found)).reducers(1)
        })?
        .write(TextOutputFormat)
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let ([input, output, pattern] | [input, output, pattern, _]) = args else {
        bail!(Usage::new("give an input, an output and a regular expression", USAGE));
    };
    conf.set(RegexMapper::PATTERN, pattern);
    if let Some(group) = args.get(3) {
        conf.set(RegexMapper::GROUP, number::<usize>(group, "GROUP", USAGE)?);
    }
    add_input_paths(&mut conf, input);
    set_output_path(&mut conf, output);
    Pipeline::run(grep, &conf, true).map(drop)
}
