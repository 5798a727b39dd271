//! What `aggregatewordcount` and `aggregatewordhist` share: all but the mapper.

use mr_mapreduce::JobFn;
use mr_mapreduce::aggregate::{ValueAggregatorCombiner, ValueAggregatorReducer};
use mr_mapreduce::prelude::*;

use super::args::number;

const READS_TEXT: &str = "aggregate.reads.text";

/// A job that aggregates the records that `describe` emits for each line or value.
pub(crate) fn aggregate_job(
    conf: &Configuration,
    describe: impl Fn(&Text, &mut Context<Text, Text>) -> Result<()> + Clone + Send + 'static,
) -> Result<Job> {
    let builder = Job::builder(conf, "ValueAggregatorJob");
    let stages = match conf.get_bool(READS_TEXT, false)? {
        true => builder.input(TextInputFormat).mapper(map_fn(move |_, line, cx| describe(line, cx))),
        false => builder
            .input(SequenceFileAsTextInputFormat)
            .mapper(map_fn(move |_, value, cx| describe(value, cx))),
    };
    stages
        .combiner(ValueAggregatorCombiner::new(conf)?)
        .reducer(ValueAggregatorReducer::new(conf)?)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run_aggregate_job(
    job: impl JobFn<Job>,
    mut conf: Configuration,
    args: &[String],
    program: &str,
) -> Result<()> {
    let usage = format!("{program} IN OUT [REDUCES [textinputformat|seq [SETTINGS_FILE [JOB_NAME]]]]");
    let [input, output, options @ ..] = args else { bail!(Usage::new("give an input and an output", usage)) };
    for (place, option) in options.iter().enumerate() {
        match (place, option.to_lowercase().as_str()) {
            (0, _) => conf.set("mapreduce.job.reduces", number::<u32>(option, "REDUCES", &usage)?),
            (1, format @ ("textinputformat" | "seq")) => conf.set(READS_TEXT, format != "seq"),
            (2, _) => conf.add_resource(option)?,
            (3, _) => conf.set("mapreduce.job.name", format!("ValueAggregatorJob: {option}")),
            _ => bail!(Usage::new(format!("did not expect {option:?}"), usage)),
        }
    }
    add_input_paths(&mut conf, input);
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
