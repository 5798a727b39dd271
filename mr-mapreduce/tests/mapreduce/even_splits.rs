//! Which jobs get even splits in place of Hadoop's, and that their output stays the same.

use mr_mapreduce::JobCounter;
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

type Counts<'a> = Context<'a, Text, LongWritable>;

/// The number of maps and the output of a job on a little over 4 MiB, with two slots.
fn run(settings: &[(&str, &str)], job: impl Fn(&Configuration) -> Result<Job>) -> (i64, Vec<Vec<u8>>) {
    let mut sandbox = Sandbox::new();
    let lines = (0..4300).map(|n| format!("{}\t{}\n", n % 7, "x".repeat(1000)));
    sandbox.write("data", lines.collect::<String>());
    sandbox.conf.set("mr.slots", 2);
    settings.iter().for_each(|(key, value)| sandbox.conf.set(key, value));
    let report = job(&sandbox.conf).unwrap().wait_for_completion(false).unwrap();
    (report.counters.value(JobCounter::TotalLaunchedMaps), sandbox.parts())
}

fn input(conf: &Configuration) -> mr_mapreduce::InputStage<KeyValueTextInputFormat> {
    Job::builder(conf, "even").input(KeyValueTextInputFormat)
}

fn stateless(conf: &Configuration) -> Result<Job> {
    input(conf).mapper(TokenCounter).combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

fn split_start(key: &Text, _: &Text, cx: &mut Counts) -> Result<()> {
    let start = cx.split().and_then(Split::file).context("no file")?.start;
    cx.write(key, start as i64)
}

#[test]
fn a_stateless_job_uses_every_slot_unless_a_setting_says_otherwise() {
    let (maps, output) = run(&[], stateless);
    assert_eq!(maps, 4);
    for setting in
        [("mr.splits", "hadoop"), ("mr.slots", "1"), ("mapreduce.input.fileinputformat.split.minsize", "8m")]
    {
        assert_eq!(run(&[setting], stateless), (1, output.clone()), "{setting:?}");
    }
    assert_eq!(run(&[("mapreduce.job.reduces", "0")], stateless).0, 1);
}

#[test]
fn a_mapper_or_partitioner_that_could_tell_keeps_hadoops_splits_unless_asked() {
    let curious = |conf: &_| input(conf).mapper(map_fn(split_start)).reducer(Max);
    assert_eq!(run(&[], |conf| curious(conf).output(TextOutputFormat).build()).0, 1);
    assert_eq!(run(&[], |conf| curious(conf).even_splits().output(TextOutputFormat).build()).0, 4);
    assert_eq!(run(&[("mr.splits", "even")], |conf| curious(conf).output(TextOutputFormat).build()).0, 4);

    let partitioned = |conf: &_| {
        input(conf).mapper(Identity).partitioner(|_: &Text, _: &Text, _| 0).output(TextOutputFormat).build()
    };
    assert_eq!(run(&[], partitioned).0, 1);
}

#[test]
fn a_float_sum_over_one_of_hadoops_splits_is_added_in_hadoops_order() {
    let (maps, output) = run(&[], |conf| {
        let tenths = map_fn(|_: &Text, _: &Text, cx: &mut Context<NullWritable, f64>| cx.write((), 0.1));
        input(conf).mapper(tenths).even_splits().combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
    });
    let in_order: f64 = std::iter::repeat_n(0.1, 4300).sum();
    assert_eq!((maps, output), (1, vec![format!("{in_order}\n").into_bytes()]));
}
