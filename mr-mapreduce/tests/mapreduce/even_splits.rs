//! Which jobs get even splits in place of Hadoop's, and that their output stays the same.

use mr_mapreduce::JobCounter;
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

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

fn word_count(conf: &Configuration) -> Result<Job> {
    input(conf).mapper(TokenCounter).combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

#[test]
fn a_job_with_reducers_gets_the_same_small_splits_on_any_machine_unless_it_sets_its_own() {
    let (maps, output) = run(&[], word_count);
    assert_eq!(maps, 5);
    assert_eq!(run(&[("mr.slots", "1")], word_count), (5, output.clone()));
    for setting in [
        ("mr.splits", "hadoop"),
        ("mapreduce.job.maps", "1"),
        ("mapreduce.input.fileinputformat.split.minsize", "8m"),
    ] {
        assert_eq!(run(&[setting], word_count), (1, output.clone()), "{setting:?}");
    }
}

#[test]
fn a_job_without_reducers_keeps_hadoops_splits_unless_asked() {
    let copy = |conf: &_| input(conf).mapper(Identity);
    assert_eq!(run(&[], |conf| copy(conf).map_only(TextOutputFormat).build()).0, 1);
    assert_eq!(run(&[], |conf| copy(conf).even_splits().map_only(TextOutputFormat).build()).0, 5);
}

#[test]
fn a_float_sum_over_hadoops_splits_is_added_in_hadoops_order() {
    let (maps, output) = run(&[("mr.splits", "hadoop")], |conf| {
        let tenths = map_fn(|_: &Text, _: &Text, cx: &mut Context<NullWritable, f64>| cx.write((), 0.1));
        input(conf).mapper(tenths).combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
    });
    let in_order: f64 = std::iter::repeat_n(0.1, 4300).sum();
    assert_eq!((maps, output), (1, vec![format!("{in_order}\n").into_bytes()]));
}
