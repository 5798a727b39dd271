//! Counts words with many files to a map, which spares a cluster a task for each small file.

use mr_mapreduce::prelude::*;

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "MultiFileWordCount")
        .input(CombineFileInputFormat(TextInputFormat))
        .mapper(TokenCounter)
        .combiner(Sum)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [inputs, output] = args else {
        bail!(Usage::new("give an input and an output", "multifilewc IN OUT"))
    };
    add_input_paths(&mut conf, inputs);
    set_output_path(&mut conf, output);
    // With no limit, one map would read everything.
    conf.set_if_unset("mapreduce.input.fileinputformat.split.maxsize", "32m");
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
