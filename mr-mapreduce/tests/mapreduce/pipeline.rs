//! Pipelines on threads. The examples' tests run them in processes, and kill them.

use std::collections::BTreeMap;

use mr_mapreduce::prelude::*;
use mr_mapreduce::{State, history::History};

use crate::sandbox::Sandbox;

type Pairs = Vec<(Text, Text)>;

fn pairs(pipeline: &Pipeline, name: &str, reducers: usize) -> Result<Data<Text, Text>> {
    let input = pipeline.read_from(input_paths(pipeline.conf())?[0].join(name), KeyValueTextInputFormat);
    input.then(name, |job| job.mapper(Identity).reducers(reducers))
}

/// Some keys are very common, and some share more bytes than a block's index keeps.
fn random_pairs(random: &mut fastrand::Rng, sandbox: &Sandbox, name: &str) -> Pairs {
    let key = |random: &mut fastrand::Rng| match random.u8(..12) {
        0 => "common".to_owned(),
        1 => format!("{}{}", "x".repeat(1100), random.u8(..4)),
        _ => "7".repeat(random.usize(..3)) + &random.u8(..60).to_string(),
    };
    let rows = if random.u8(..8) == 0 { 0 } else { random.usize(..150) };
    let pairs: Vec<_> = (0..rows).map(|row| (key(random), format!("{name}{row}"))).collect();
    sandbox.write(name, pairs.iter().map(|(key, value)| format!("{key}\t{value}\n")).collect::<String>());
    pairs.iter().map(|(key, value)| (Text::from(key.as_str()), Text::from(value.as_str()))).collect()
}

#[test]
fn joins_agree_with_nested_loops_wherever_blocks_lie() -> Result<()> {
    type Rows<R> = Vec<(Text, (Text, R))>;
    fn both_joins(pipeline: &Pipeline) -> Result<(Rows<Text>, Rows<Option<Text>>)> {
        let side = |name| pairs(pipeline, name, pipeline.conf().require(name)?.parse()?);
        let (left, right) = (side("left")?, side("right")?);
        let inner = left.join(&right)?.then("inner", |job| job.mapper(Identity))?;
        let outer = left.left_join(&right)?.then("outer", |job| job.mapper(Identity))?;
        Ok((inner.collect()?, outer.collect()?))
    }
    for seed in 0..24 {
        let (mut random, mut sandbox) = (fastrand::Rng::with_seed(seed), Sandbox::new());
        let [left, right] = ["left", "right"].map(|name| {
            sandbox.conf.set(name, random.usize(..4));
            random_pairs(&mut random, &sandbox, name)
        });
        sandbox
            .conf
            .set("mapreduce.input.fileinputformat.split.maxsize", [150, 900, 100_000][seed as usize % 3]);
        sandbox.conf.set("mr.memory", ["16k", "64m"][seed as usize % 2]);
        let (mut inner, mut outer) = Pipeline::run(both_joins, &sandbox.conf, false)?.value;

        let (mut expected_inner, mut expected_outer) = (Vec::new(), Vec::new());
        for (key, value) in &left {
            let matches: Vec<_> =
                right.iter().filter(|other| other.0 == *key).map(|other| &other.1).collect();
            expected_inner.extend(matches.iter().map(|&other| (key.clone(), (value.clone(), other.clone()))));
            let or_none =
                matches.iter().map(|&other| Some(other.clone())).chain(matches.is_empty().then_some(None));
            expected_outer.extend(or_none.map(|other| (key.clone(), (value.clone(), other))));
        }
        inner.sort();
        outer.sort();
        expected_inner.sort();
        expected_outer.sort();
        assert!(inner == expected_inner && outer == expected_outer, "seed {seed}");
        assert_eq!(sandbox.litter(), [""; 0]);
    }
    Ok(())
}

/// Each round adds the first value of a key to its total, and the keys leave their reducer out of order.
fn three_rounds(pipeline: &Pipeline) -> Result<()> {
    let steps = pipeline.read(TextInputFormat).then("steps", |job| {
        job.map::<u32, f64>(|_, line, cx| {
            cx.write(line.to_str()?.parse::<u32>()? % 5000, 0.1 * line.len() as f64)
        })
        .combiner(Sum)
        .reduce::<u32, f64>(|key, steps, cx| cx.write(key * 7919 % 5000, steps.sum::<f64>()))
    })?;
    let mut totals = steps.then("start", |job| job.mapper(Identity))?;
    for _ in 0..3 {
        totals = steps.join(&totals)?.then("round", |job| {
            job.map::<u32, f64>(|key, (step, total), cx| cx.write(key / 2, step + total)).reducer(Sum)
        })?;
    }
    totals.write(TextOutputFormat)
}

#[test]
fn a_loop_sorts_its_constant_side_once_and_writes_the_same_in_any_budget() -> Result<()> {
    let mut outputs = Vec::new();
    for (memory, slots) in [("1g", 1), ("16k", 3)] {
        let mut sandbox = Sandbox::new();
        sandbox.write("numbers", (0..30_000).map(|number| format!("{number}\n")).collect::<String>());
        sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 4000);
        sandbox.conf.set("mapreduce.job.reduces", 3);
        sandbox.conf.set("mr.memory", memory);
        sandbox.conf.set("mr.slots", slots);
        let done = Pipeline::run(three_rounds, &sandbox.conf, false)?;
        let stages: Vec<_> = done.stages.iter().map(|stage| (stage.name.as_str(), stage.rounds)).collect();
        assert_eq!(stages, [("steps", 1), ("start", 1), ("sort steps", 1), ("round", 3)]);
        let output_bytes = sandbox.parts().concat().len() as i64;
        let written = done.report.counters.value(mr_mapreduce::FileSystemCounter::BytesWritten.of("file"));
        assert_eq!(written > output_bytes, memory == "16k", "{written} bytes were written in {memory}");
        assert_eq!(sandbox.litter(), ["out"]);
        outputs.push(sandbox.parts());
    }
    assert!(outputs[0] == outputs[1] && outputs[0].len() == 3);
    Ok(())
}

#[test]
fn distinct_top_and_table() -> Result<()> {
    let sandbox = Sandbox::new();
    let long = "a key of more than sixteen bytes";
    sandbox.write("pairs", format!("b\t22\na\t1\nb\t22\nc\t33\nb\t4444\n{long}\t55\n"));
    let text =
        |records: Pairs| records.iter().map(|(key, value)| format!("{key}={value} ")).collect::<String>();
    let stock = |pipeline: &Pipeline| {
        let pairs = pairs(pipeline, "pairs", 0)?;
        let longest = |count| pairs.top(count, |_, value| value.len())?.collect();
        let firsts = pairs.then("first", |job| job.mapper(Identity).reducer(fold_fn(|_, _| {})))?;
        let twice = pairs.table().unwrap_err();
        Ok(([pairs.distinct()?.collect()?, longest(4)?, longest(0)?], firsts.table()?, format!("{twice:#}")))
    };
    let (results, table, twice) = Pipeline::run(stock, &sandbox.conf, false)?.value;
    assert_eq!(
        results.map(text),
        [&format!("a=1 {long}=55 b=22 b=4444 c=33 "), "b=4444 b=22 b=22 c=33 ", ""]
    );
    for (key, value) in [("b", Some("22")), (long, Some("55")), ("b\0", None), ("", None)] {
        assert_eq!(table.get(&key.into())?, value.map(Text::from).as_ref(), "{key:?}");
    }
    assert!(twice.contains("\"b\" has several"), "{twice}");
    Ok(())
}

#[test]
fn lookup_drops_what_the_table_lacks_and_knows_each_records_place() -> Result<()> {
    fn name_numbers(pipeline: &Pipeline) -> Result<Pairs> {
        let names = pairs(pipeline, "names", 1)?.table()?;
        let numbers = pipeline.read_from(input_paths(pipeline.conf())?[0].join("numbers"), TextInputFormat);
        let named = numbers.lookup(&names, |_, line| line)?.then("name", |job| {
            job.map::<Text, Text>(|_, (number, name), cx| {
                ensure!(!name.is_empty(), permanent("no name"));
                cx.write(number, name)
            })
            .reducers(0)
        })?;
        named.collect()
    }
    let sandbox = Sandbox::new();
    sandbox.write("numbers", (100..200).map(|number| format!("{number}\n")).collect::<String>());
    sandbox.write("names", "199\tlast\n103\ta\n105\tb\n7\tnone\n");
    let expected = [("103", "a"), ("105", "b"), ("199", "last")].map(|(key, name)| (key.into(), name.into()));
    assert_eq!(Pipeline::run(name_numbers, &sandbox.conf, false)?.value, expected);
    sandbox.write("names", "153\ta\n155\t\n");
    let error = format!("{:#}", Pipeline::run(name_numbers, &sandbox.conf, false).unwrap_err());
    assert!(error.contains("byte 220") && error.contains("no name"), "{error}");
    Ok(())
}

#[test]
fn a_failure_names_its_stage_and_leaves_no_output() -> Result<()> {
    fn two_outputs(pipeline: &Pipeline) -> Result<()> {
        let pairs = pairs(pipeline, "pairs", 2)?;
        pairs.write(TextOutputFormat)?;
        let numbers = pairs.then("numbers", |job| {
            job.map::<Text, i32>(|key, value, cx| cx.write(key, value.to_str()?.parse::<i32>()?))
        })?;
        if pipeline.conf().contains("ignore") {
            assert!(numbers.count().is_err());
            return Ok(());
        }
        numbers.write_to(format!("{}-numbers", output_path(pipeline.conf())?), TextOutputFormat)
    }
    let mut sandbox = Sandbox::new();
    sandbox.write("pairs", "a\t1\nb\ttwo\n");
    let mut ignoring = sandbox.conf.clone();
    ignoring.set("ignore", true);
    for conf in [&sandbox.conf, &ignoring] {
        let error = format!("{:#}", Pipeline::run(two_outputs, conf, false).unwrap_err());
        assert!(error.contains("invalid digit"), "{error}");
        assert!(error.starts_with("stage \"numbers\""), "{error}");
        assert_eq!(sandbox.litter(), [""; 0]);
    }

    sandbox.write("pairs", "a\t1\nb\t02\n");
    Pipeline::run(two_outputs, &sandbox.conf, false)?;
    assert_eq!(sandbox.parts(), [b"a\t1\n".to_vec(), b"b\t02\n".to_vec()]);
    assert_eq!(std::fs::read_to_string(sandbox.path("out-numbers/part-r-00000"))?, "a\t1\nb\t2\n");
    let exists = Pipeline::run(|_| -> Result<()> { unreachable!() }, &sandbox.conf, false).unwrap_err();
    assert!(exists.to_string().contains("already exists"), "{exists}");

    std::fs::remove_dir_all(sandbox.path("out"))?;
    sandbox.conf.set("mr.task.isolation", "process");
    let unregistered = format!("{:#}", Pipeline::run(two_outputs, &sandbox.conf, false).unwrap_err());
    assert!(unregistered.contains("two_outputs to Application"), "{unregistered}");
    Ok(())
}

#[test]
fn it_is_one_job_that_can_be_killed() -> Result<()> {
    fn endless(pipeline: &Pipeline) -> Result<()> {
        let mut data = pairs(pipeline, "pairs", 1)?;
        for round in 1.. {
            data = data.then("round", |job| job.mapper(Identity))?;
            if round == 5 {
                // The record is first written after a moment.
                while own_jobs(pipeline.conf())?.is_empty() {
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
                History::from_env()?.kill(&own_jobs(pipeline.conf())?[0].status.id)?;
            }
        }
        Ok(())
    }
    fn own_jobs(conf: &Configuration) -> Result<Vec<mr_mapreduce::history::JobRecord>> {
        let (name, mut jobs) = (conf.require("mapreduce.job.name")?, History::from_env()?.list()?.jobs);
        jobs.retain(|job| job.status.name.starts_with(&name));
        Ok(jobs)
    }
    let mut sandbox = Sandbox::new();
    sandbox.write("pairs", "a\t1\n");
    sandbox.conf.set("mapreduce.job.name", sandbox.path("endless").display());
    let error = Pipeline::run(endless, &sandbox.conf, false).unwrap_err();
    assert!(format!("{error:#}").contains("killed"), "{error:#}");
    let [job] = &own_jobs(&sandbox.conf)?[..] else { panic!("not one record") };
    let rounds: BTreeMap<_, _> = job.stages.iter().map(|stage| (stage.name.as_str(), stage.rounds)).collect();
    assert!(job.status.state == State::Killed && rounds["pairs"] == 1 && rounds["round"] >= 4, "{rounds:?}");
    assert_eq!(sandbox.litter(), [""; 0]);
    Ok(())
}
