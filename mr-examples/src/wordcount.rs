//! Counts words: the smallest job that has a mapper, a combiner and a reducer.

use mr_mapreduce::prelude::*;

#[derive(Clone)]
pub(crate) struct Tokenize;

impl Mapper<LongWritable, Text> for Tokenize {
    type KeyOut = Text;
    type ValueOut = LongWritable;

    fn map(
        &mut self,
        _offset: &LongWritable,
        line: &Text,
        cx: &mut Context<Text, LongWritable>,
    ) -> Result<()> {
        line.words().try_for_each(|word| cx.write(word, 1))
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "word count")
        .input(TextInputFormat)
        .mapper(Tokenize)
        .combiner(Sum)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let Some((output, inputs @ [_, ..])) = args.split_last() else {
        bail!(Usage::new("give at least one input and an output", "wordcount IN... OUT"));
    };
    inputs.iter().for_each(|input| add_input_path(&mut conf, input));
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
