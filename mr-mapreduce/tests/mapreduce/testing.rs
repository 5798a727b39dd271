//! The test driver and the combiner check.

use std::io::Write;

use mr_mapreduce::prelude::*;
use mr_mapreduce::testing::{Driver, lines};

use crate::probe::read;
use crate::sandbox::Sandbox;

type Numbers = Driver<Text, DoubleWritable, Text, DoubleWritable>;

fn with_stages(
    combiner: impl Reducer<Text, DoubleWritable, KeyOut = Text, ValueOut = DoubleWritable>,
    reducer: impl Reducer<Text, DoubleWritable, KeyOut = Text, ValueOut = DoubleWritable>,
) -> Numbers {
    let input = Job::builder(&Configuration::new(), "numbers").input(SequenceFileInputFormat::new());
    let job = input.mapper(Identity).combiner(combiner).reducer(reducer).output(TextOutputFormat);
    Driver::job(job.build().unwrap()).unwrap()
}

fn by_list(
    compute: fn(&[f64]) -> Option<f64>,
) -> impl Reducer<Text, DoubleWritable, KeyOut = Text, ValueOut = DoubleWritable> {
    reduce_fn(
        move |key: &Text,
              values: &mut Values<Text, DoubleWritable>,
              cx: &mut Context<Text, DoubleWritable>| {
            let values: Vec<_> = values.to_vec()?.iter().map(|value| value.0).collect();
            compute(&values).map_or(Ok(()), |result| cx.write(key, result))
        },
    )
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let error = format!("{:#}", result.err().expect("an error"));
    assert!(error.contains(expected), "{error}");
}

#[test]
fn a_job_keeps_its_partitioner_and_order_but_needs_no_files_or_cluster() -> Result<()> {
    let mut conf = Configuration::new();
    conf.set("mapreduce.framework.name", "yarn");
    conf.set("mr.task.isolation", "process");
    let job = Job::builder(&conf, "words")
        .input(TextInputFormat)
        .mapper(TokenCounter)
        .partitioner(|word: &Text, _: &LongWritable, _| word.len())
        .sort_by(|a, b| b.cmp(a))
        .reducers(3)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()?;
    let output = Driver::<_, _, Text, LongWritable>::job(job.clone())?.lines("a bb").lines("c a").run()?;
    assert_eq!(output.text(), "c\t1\na\t2\nbb\t1\n");
    assert_eq!(output.parts().iter().map(|part| part.len()).collect::<Vec<_>>(), [0, 2, 1]);
    assert_eq!(output.counters().value(TaskCounter::MapOutputRecords), 4);

    assert_fails(Driver::<Text, Text, Text, LongWritable>::job(job.clone())?.run(), "the job reads (");
    let wrong_output = Driver::<_, _, Text, Text>::job(job)?.lines("a");
    assert_fails(wrong_output.run(), "LongWritable) records, but (");
    assert_fails(wrong_output.check_combiner(), "runs no combiner");
    Ok(())
}

#[test]
fn a_mapper_sees_settings_and_file_names_and_can_write_files() -> Result<()> {
    let mapper = map_fn(|offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
        let mut file = cx.create_output(line.to_str()?)?;
        file.write_all(cx.conf().require("greeting")?.as_bytes())?;
        file.finish()?;
        cx.write(cx.input_file()?.to_string(), offset)
    });
    let driver = Driver::mapper(mapper).file("b.txt", lines("x\r\ny")).file("a.txt", lines("z"));
    assert_fails(driver.run(), "greeting");
    let output = driver.set("greeting", "hello").run()?;
    assert_eq!(output.text(), "b.txt\t0\nb.txt\t3\na.txt\t0\n");
    assert_eq!(std::fs::read_to_string(output.folder().join("y"))?, "hello");
    Ok(())
}

#[test]
fn lines_are_those_of_a_text_file() {
    let (sandbox, text) = (Sandbox::new(), "\u{feff}a\r\nb\rc\n\nd\r");
    sandbox.write("text", text);
    assert_eq!(lines(text).collect::<Vec<_>>(), read(&sandbox.conf, TextInputFormat).unwrap().concat());
}

#[test]
fn an_averaging_combiner_is_caught() {
    let mean = by_list(|values| Some(values.iter().sum::<f64>() / values.len() as f64));
    let driver = || with_stages(mean.clone(), mean.clone());
    assert_fails(
        driver().input([("b", 1.0), ("b", 2.0), ("b", 6.0), ("a", 5.0)]).check_combiner(),
        r#"key "b" is "3.0" without the combiner, but "2.5" with mr.combine.passes=1 and new splits at records [1]"#,
    );
    // Every even cut of these leaves pieces of equal weight.
    assert_fails(driver().input((0..210).map(|n| ("a", f64::from(n)))).check_combiner(), "key \"a\"");
    assert_fails(driver().check_combiner(), "needs input");
}

#[test]
fn combiners_that_must_run_at_most_once_or_lose_keys_are_caught() {
    let input = [("a", 0.0), ("b", 3.0)];
    let count = by_list(|values| Some(values.len() as f64));
    assert_fails(with_stages(count.clone(), count).input([("a", 1.0); 2]).check_combiner(), "passes=1");
    let negate = by_list(|values| Some(-values.iter().sum::<f64>()));
    assert_fails(with_stages(negate, Sum).input(input).check_combiner(), "key \"b\"");
    let halve = by_list(|values| Some(values[0] / 2.0));
    let is_large = by_list(|values| Some(f64::from(values[0] > 1.0)));
    assert_fails(with_stages(halve, is_large).input(input).check_combiner(), "passes=3");
    let positive = by_list(|values| Some(values.iter().sum()).filter(|&sum| sum > 0.0));
    assert_fails(with_stages(positive, Sum).input(input).check_combiner(), "but missing");
}

#[test]
fn exact_combiners_pass_and_rounding_is_allowed_for() -> Result<()> {
    let input = || (1..200).map(|n| (["a", "b", "c"][n % 3], 1.0 / n as f64));
    with_stages(Max, Max).input(input()).tolerance(0.0).check_combiner()?;
    with_stages(Sum, Sum).input([("a", 1.0)]).check_combiner()?;
    let sums = with_stages(Sum, Sum).input(input());
    sums.check_combiner()?;
    assert_fails(sums.tolerance(0.0).check_combiner(), "without the combiner");
    Ok(())
}
