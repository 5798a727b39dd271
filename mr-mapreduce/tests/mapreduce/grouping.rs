//! Which records share a reducer, and a `reduce` call.

use mr_mapreduce::prelude::*;
use mr_mapreduce::testing::Driver;

use crate::sandbox::Sandbox;

#[test]
fn a_grouping_comparator_can_part_keys_that_sort_as_equal() {
    let stages = || Job::builder(&Configuration::new(), "ties").input(TextInputFormat).mapper(TokenCounter);
    let by_length = [
        stages().sort_by_key(|word: &Text| LongWritable(word.len() as i64)),
        stages().sort_by(|a: &Text, b: &Text| a.len().cmp(&b.len())),
    ];
    for stages in by_length {
        let job = stages.group_by(Text::cmp).reducer(Sum).output(TextOutputFormat).build().unwrap();
        let driver = Driver::<_, _, Text, LongWritable>::job(job).unwrap();
        assert_eq!(driver.lines("to to be not").run().unwrap().text(), "to\t2\nbe\t1\nnot\t1\n");
    }
}

#[test]
fn each_map_has_a_fresh_partitioner_whatever_the_batches() {
    for slots in [1, 4] {
        let mut sandbox = Sandbox::new();
        sandbox.conf.set("mr.slots", slots);
        ["a", "b", "c"].iter().for_each(|name| sandbox.write(name, format!("{name}1 {name}2 {name}3\n")));
        let mut dealt = 0;
        let in_turn = move |_: &Text, _: &LongWritable, partitions: usize| {
            dealt += 1;
            dealt % partitions
        };
        let stages = Job::builder(&sandbox.conf, "deal").input(TextInputFormat).mapper(TokenCounter);
        let job = stages.partitioner(in_turn).combiner(Sum).reducers(2).output(TextOutputFormat).build();
        let counters = job.unwrap().wait_for_completion(false).unwrap().counters;
        assert_eq!(sandbox.parts()[0], b"a2\t1\nb2\t1\nc2\t1\n", "{slots} slots");
        assert_eq!(counters.value(TaskCounter::MapOutputRecords), 9);
    }
}

#[test]
fn a_combiner_that_grows_its_input_loses_nothing_in_later_passes() {
    let mut sandbox = Sandbox::new();
    for (key, value) in [("mr.slots", "1"), ("mr.memory", "1m"), ("mr.combine.passes", "2")] {
        sandbox.conf.set(key, value);
    }
    sandbox.write(
        "a",
        (0..20_000).map(|n| format!("{:width$}\tx\n", n % 100, width = n % 2 * 20)).collect::<String>(),
    );
    let pad = reduce_fn(|key: &Text, values: &mut Values<Text, Text>, cx: &mut Context<Text, Text>| {
        while values.next()?.is_some() {
            cx.write(key, "xxxxxxxxxxxxxxxxxxxx")?;
        }
        Ok(())
    });
    let stages = Job::builder(&sandbox.conf, "pad").input(KeyValueTextInputFormat).mapper(Identity);
    let report =
        stages.combiner(pad).output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!(report.counters.value(TaskCounter::ReduceInputRecords), 20_000);
}

/// Values that equal the collector's first are counted, not stored, and a large group spans blocks.
#[test]
fn a_combiner_gets_usual_and_other_values_in_input_order() {
    let later = |n: usize| if n < 30_000 || n % 7 < 5 { "1".into() } else { "x".repeat(n % 19) };
    for first in ["1", "", "too long to be counted"] {
        let value = |n| if n == 0 { first.into() } else { later(n) };
        let keys = ["", "a", "a key that is too long for a slot"];
        let mut records = Vec::from_iter((0..45_000).map(|n| format!("{}\t{}\n", keys[n % 3], value(n))));
        let sandbox = Sandbox::new();
        sandbox.write("a", records.concat());
        let stages = Job::builder(&sandbox.conf, "usual").input(KeyValueTextInputFormat).mapper(Identity);
        let job = stages.combiner(Identity).output(TextOutputFormat).build().unwrap();
        job.wait_for_completion(false).unwrap();
        records.sort_by_key(|record| record.find('\t'));
        assert!(sandbox.parts() == [records.concat().into_bytes()], "first value {first:?}");
    }
}

#[test]
fn an_error_that_ends_the_iterator_over_values_fails_the_job() {
    #[derive(Serialize, Deserialize, Default, Clone)]
    struct Small(#[serde(deserialize_with = "small")] i64);
    impl Record for Small {}
    fn small<'de, D: serde::Deserializer<'de>>(from: D) -> Result<i64, D::Error> {
        let number = i64::deserialize(from)?;
        if number < 10 { Ok(number) } else { Err(serde::de::Error::custom("too large")) }
    }
    let run = |lines| {
        let parse = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, Small>| {
            cx.write("all", Small(line.to_str()?.parse()?))
        });
        let add = reduce_fn(|key: &Text, values: &mut Values<Text, Small>, cx: &mut Context<Text, i64>| {
            let (mut count, mut total) = (0, 0);
            for value in values {
                (count, total) = (count + 1, total + value.0);
            }
            assert!(count > 1, "this must not hide why the values ended");
            cx.write(key, total)
        });
        let stages = Job::builder(&Configuration::new(), "add").input(TextInputFormat).mapper(parse);
        let job = stages.reducer(add).output(TextOutputFormat).build()?;
        anyhow::Ok(Driver::<_, _, Text, i64>::job(job)?.lines(lines).run()?.text())
    };
    assert_eq!(run("1\n2\n3").unwrap(), "all\t6\n");
    for lines in ["1\n2\n30\n4", "1\n2\n30", "1\n20"] {
        crate::probe::assert_fails(run(lines), &["too large", "at key \"all\""]);
    }
}

#[test]
fn groups_that_the_default_partitioner_splits_are_an_error() {
    let run = |reducers, group_by: fn(&Text, &Text) -> std::cmp::Ordering| {
        let sandbox = crate::sandbox::Sandbox::new();
        // As in a join, a group's keys come from different tasks.
        sandbox.write("left", "a0\nb0\n");
        sandbox.write("right", "a1\nb1\n");
        let stages = Job::builder(&sandbox.conf, "join").input(KeyValueTextInputFormat).mapper(Identity);
        stages
            .group_by(group_by)
            .reducers(reducers)
            .output(TextOutputFormat)
            .build()?
            .wait_for_completion(false)
    };
    let error = run(2, |a, b| a[0].cmp(&b[0])).unwrap_err().to_string();
    assert!(error.contains("\"a0\" and \"a1\"") && error.contains("use group_by_key"), "{error}");
    run(1, |a, b| a[0].cmp(&b[0])).unwrap();
    run(2, Text::cmp).unwrap();
}
