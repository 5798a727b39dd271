//! A reduce task on several cores, and its check of what it received.

use std::collections::HashSet;
use std::path::Path;
use std::thread::ThreadId;

use mr_mapreduce::prelude::*;
use parking_lot::Mutex;

use crate::sandbox::Sandbox;

type Pairs<'a> = Context<'a, Text, Text>;

/// Sorted, but for the hot key `5`, which each file has often.
fn lines() -> Vec<String> {
    (0..30_000).map(|n| format!("{}\t{n}\n", if n % 3 == 0 { 5 } else { 100_000 + n })).collect()
}

fn run(slots: usize, reducer: impl Reducer<Text, Text, KeyOut = Text, ValueOut = Text>) -> Result<Sandbox> {
    let mut sandbox = Sandbox::new();
    lines()
        .chunks(10_000)
        .enumerate()
        .for_each(|(number, lines)| sandbox.write(&number.to_string(), lines.concat()));
    sandbox.conf.set("mr.slots", slots);
    sandbox.conf.set("mr.memory", "16m");
    let stages = Job::builder(&sandbox.conf, "ranges").input(KeyValueTextInputFormat).mapper(Identity);
    stages.reducer(reducer).output(TextOutputFormat).build()?.wait_for_completion(false)?;
    Ok(sandbox)
}

fn copy(key: &Text, values: &mut Values<Text, Text>, cx: &mut Pairs) -> Result<()> {
    values.try_for_each(|value| cx.write(key, value))
}

#[test]
fn a_reducer_without_state_runs_on_several_threads_and_writes_the_same_file() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
    let watched = reduce_fn(|key: &Text, values: &mut Values<Text, Text>, cx: &mut Pairs| {
        THREADS.lock().push(std::thread::current().id());
        // Until a second thread has taken a range.
        if key.ends_with(b"01") {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        copy(key, values, cx)
    });
    let mut sorted = lines();
    sorted.sort_by_key(|line| line.starts_with('5'));
    assert!(run(4, watched).unwrap().parts() == [sorted.concat().into_bytes()]);
    assert!(HashSet::<_>::from_iter(THREADS.lock().drain(..)).len() > 1);
}

#[test]
fn a_reducer_with_state_sees_every_key_in_order() {
    let mut rank = 0;
    let ranks = reduce_fn(move |key: &Text, _: &mut Values<Text, Text>, cx: &mut Pairs| {
        rank += 1;
        cx.write(key, rank.to_string())
    });
    let on_four = run(4, ranks.clone()).unwrap().parts();
    assert!(on_four[0].ends_with(b"\n129999\t20000\n5\t20001\n"));
    assert!(on_four == run(1, ranks).unwrap().parts());
}

#[test]
fn the_first_bad_key_of_any_range_is_named() {
    let picky = reduce_fn(|key: &Text, _: &mut Values<Text, Text>, _: &mut Pairs| {
        ensure!(key.len() < 3 || key[2] < b'7', permanent("too large"));
        Ok(())
    });
    let error = run(4, picky).err().unwrap().to_string();
    assert!(error.ends_with("at key \"107000\": too large"), "{error}");
}

#[test]
fn a_function_that_writes_extra_outputs_still_writes_them_whole() {
    let aside = reduce_fn(|key: &Text, _: &mut Values<Text, Text>, cx: &mut Pairs| {
        MultipleOutputs::<Text, NullWritable>::new("keys", TextOutputFormat)?.write(cx, key, ())
    });
    let keys = std::fs::read_to_string(run(4, aside).unwrap().path("out/keys-r-00000")).unwrap();
    assert_eq!(keys.lines().count(), 20_001);
}

/// Makes the first spilled record's value swallow the second record.
fn damage_spills(folder: &Path) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            damage_spills(&path);
        } else if path.extension().is_some_and(|extension| extension == "spill") {
            assert_eq!(std::fs::read(&path).unwrap(), b"\x06\0\0\0\x02\0a\x02\0b");
            std::fs::write(&path, b"\x06\0\0\0\x02\x03a\x02\0b").unwrap();
        }
    }
}

#[test]
fn a_reducer_that_gets_fewer_records_than_were_sent_fails_the_job() {
    let mut sandbox = Sandbox::new();
    sandbox.write("1", "a\nb\n");
    sandbox.write("2", "c\n");
    sandbox.conf.set("mr.slots", 1);
    sandbox.conf.set("mapreduce.task.io.sort.mb", 1);
    let scratch = sandbox.path("scratch");
    let mapper = map_fn(move |key: &Text, value: &Text, cx: &mut Pairs| {
        if cx.partition() == 1 {
            damage_spills(&scratch);
        }
        cx.write(key, value)
    });
    let stages = Job::builder(&sandbox.conf, "lossy").input(KeyValueTextInputFormat).mapper(mapper);
    let error = stages.output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap_err();
    assert!(error.to_string().ends_with("the reducer got 2 records, but the maps sent 3"), "{error}");
    assert_eq!(sandbox.litter(), [""; 0]);
}
