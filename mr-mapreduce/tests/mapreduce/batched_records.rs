//! Records pass the map side in batches and are built in place, and neither may show.

use std::collections::BTreeMap;

use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sandbox::Sandbox;

#[test]
fn an_error_or_a_panic_names_its_own_line() {
    for (bad, panics) in [(0, false), (1, true), (7, false), (16, true), (17, false), (39, true)] {
        let mut sandbox = Sandbox::new();
        sandbox.write("data", (0..40).map(|n| format!("{n:03}\t\n")).collect::<String>());
        sandbox.conf.set("mapreduce.map.maxattempts", 1);
        let fails = map_fn(move |key: &Text, _: &Text, _: &mut Context<Text, Text>| {
            let is_bad = key.to_str()?.parse() == Ok(bad);
            assert!(!(is_bad && panics));
            ensure!(!is_bad);
            Ok(())
        });
        let stages = Job::builder(&sandbox.conf, "fails").input(KeyValueTextInputFormat).mapper(fails);
        let error = stages.output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap_err();
        let error = format!("{error:#}");
        assert!(error.contains(&format!("in the line at byte {}:", bad * 5)), "{error}");
    }
}

/// Cannot be written while its last field is `None`, which shows only after the others have been.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Picky {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    last: Option<bool>,
}

impl Record for Picky {}

#[test]
fn built_keys_of_any_length_keep_their_values_in_order_and_a_refused_one_leaves_no_trace() {
    // Zeros take two bytes each in a sort key, so some keys outgrow the header that their size foretold.
    let text = |n: u64| ["a", "\0"][n as usize % 2].repeat(n as usize * 7 % 300);
    let digest = |total: &mut (u64, u64), next: &(u64, u64)| {
        *total = (total.0.wrapping_mul(next.1).wrapping_add(next.0), total.1.wrapping_mul(next.1));
    };
    let mut expected = BTreeMap::new();
    for n in (0..2000).filter(|n| n % 7 != 0) {
        digest(expected.entry(text(n)).or_insert((0, 1)), &(n, 31));
    }
    let expected: String =
        expected.iter().map(|(text, (a, b))| format!("{text}\ttrue\t{a}\t{b}\n")).collect();

    for combiner in ["none", "fold", "reduce"] {
        let sandbox = Sandbox::new();
        sandbox.write("data", "\n".repeat(2000));
        let emit = map_fn(move |offset: &LongWritable, _: &Text, cx: &mut Context<Picky, (u64, u64)>| {
            let n = offset.0 as u64;
            let key = Picky { text: text(n), last: (!n.is_multiple_of(7)).then_some(true) };
            assert_eq!(cx.write(&key, (n, 31)).is_ok(), key.last.is_some());
            Ok(())
        });
        let reduce =
            reduce_fn(move |key: &Picky, values: &mut Values<Picky, _>, cx: &mut Context<Picky, _>| {
                cx.write(key, values.merge(digest)?)
            });
        let stages = Job::builder(&sandbox.conf, "picky").input(TextInputFormat).mapper(emit);
        let stages = match combiner {
            "fold" => stages.combiner(fold_fn(digest)),
            "reduce" => stages.combiner(reduce.clone()),
            _ => stages,
        };
        stages.reducer(reduce).output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
        assert!(sandbox.parts() == [expected.as_bytes()], "{combiner}");
    }
}

#[test]
fn a_combiner_gets_each_keys_values_in_order_whether_they_were_counted_or_logged() {
    // Key 0 only ever has the first value. The others have it for a while, and their values fill many blocks.
    let value = |n: u64| {
        if n % 5 * n < 30_000 || n.is_multiple_of(3) { "1".into() } else { "2".repeat(n as usize % 20) }
    };
    let sandbox = Sandbox::new();
    sandbox.write("data", "\n".repeat(60_000));
    let emit = map_fn(move |offset: &LongWritable, _: &Text, cx: &mut Context<u64, Text>| {
        cx.write(offset.0 as u64 % 5, value(offset.0 as u64))
    });
    let join = reduce_fn(|key: &u64, values: &mut Values<u64, Text>, cx: &mut Context<u64, Text>| {
        cx.write(key, values.map(|value| value.0).collect::<Vec<_>>().join(&b','))
    });
    let stages = Job::builder(&sandbox.conf, "join").input(TextInputFormat).mapper(emit).combiner(join);
    stages.output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    let line = |key| format!("{key}\t{}\n", Vec::from_iter((key..60_000).step_by(5).map(value)).join(","));
    assert!(sandbox.parts() == [String::from_iter((0..5).map(line)).into_bytes()]);
}
