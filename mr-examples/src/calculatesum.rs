//! Sums column 3 of tab-separated lines by column 1: a `Tool` that takes its paths from `-D` options.

use mr_mapreduce::conf::configurable;
use mr_mapreduce::io::java::{parse_double, print_double};
use mr_mapreduce::prelude::*;

const USAGE: &str = "calculatesum -D input=IN -D output=OUT [-D num_reduce_tasks=N]";

#[derive(Clone)]
struct ParseRow;

impl Mapper<LongWritable, Text> for ParseRow {
    type KeyOut = Text;
    type ValueOut = DoubleWritable;

    fn map(
        &mut self,
        _offset: &LongWritable,
        line: &Text,
        cx: &mut Context<Text, DoubleWritable>,
    ) -> Result<()> {
        let mut columns = line.fields(b'\t');
        match (columns.next(), columns.nth(1).map(parse_double)) {
            (Some(key), Some(Some(amount))) => cx.write(key, amount),
            _ if line.trim_ascii().is_empty() => Ok(()),
            (_, Some(_)) => Err(permanent(format!("column 3 is not a number: {}", excerpt(line)))),
            (_, None) => Err(permanent(format!("fewer than 3 tab-separated columns: {}", excerpt(line)))),
        }
    }
}

#[derive(Clone, Default)]
struct PrintSum {
    columns: Text,
}

impl Reducer<Text, DoubleWritable> for PrintSum {
    type KeyOut = Text;
    type ValueOut = Text;

    /// `columns` is only a buffer, so several cores may share the keys.
    fn keeps_state(&self) -> bool {
        false
    }

    fn reduce(
        &mut self,
        key: &Text,
        amounts: &mut Values<Text, DoubleWritable>,
        cx: &mut Context<Text, Text>,
    ) -> Result<()> {
        let mut sum = 0.0;
        while let Some(amount) = amounts.next()? {
            sum += amount.0;
        }
        self.columns.clear();
        print_double(sum, self.columns.as_mut_vec());
        self.columns.append("\tnull");
        cx.write(key, &self.columns)
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "calculate sum")
        .input(TextInputFormat)
        .mapper(ParseRow)
        .combiner(Sum)
        .reducer(PrintSum::default())
        .output(TextOutputFormat)
        .build()
}

#[derive(Default)]
pub(crate) struct CalculateSum {
    conf: Configuration,
}

configurable!(CalculateSum, conf);

impl Tool for CalculateSum {
    fn run(&mut self, args: &[String]) -> Result<i32> {
        let conf = &mut self.conf;
        let (Some(input), Some(output), []) = (conf.get("input")?, conf.get("output")?, args) else {
            bail!(Usage::new("give the input and the output with -D", USAGE));
        };
        if conf.contains("num_reduce_tasks") {
            let reducers = conf.get_int("num_reduce_tasks", 1)?;
            ensure!(reducers > 0, conf.invalid("num_reduce_tasks", "1 or more"));
            conf.set("mapreduce.job.reduces", reducers);
        }
        add_input_paths(conf, &input);
        set_output_path(conf, output);
        Job::from_fn(job, conf)?.wait_for_completion(true)?;
        Ok(0)
    }
}
