//! Totals over lines of a user, a day and an amount.

use mr_mapreduce::io::java::parse_double;
use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

/// `calculatesum` as a Java programmer first ports it: strings everywhere, and the reducer as combiner.
pub(crate) fn naive(conf: &Configuration) -> Result<Job> {
    fn map(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
        let columns: Vec<String> = line.to_string().split('\t').map(String::from).collect();
        ensure!(columns.len() >= 3, "a line has fewer than 3 columns");
        cx.write(Text::from(columns[0].clone()), Text::from(columns[2].clone()))
    }

    fn reduce(key: &Text, values: &mut Values<Text, Text>, cx: &mut Context<Text, Text>) -> Result<()> {
        let mut sum = 0.0;
        while let Some(value) = values.next()? {
            sum += value.to_string().trim_end_matches("\tnull").parse::<f64>()?;
        }
        cx.write(key, Text::from(format!("{sum:?}\tnull")))
    }

    Job::builder(conf, "naive")
        .input(TextInputFormat)
        .mapper(map_fn(map))
        .combiner(reduce_fn(reduce))
        .reducer(reduce_fn(reduce))
        .output(TextOutputFormat)
        .build()
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct UserDay {
    user: String,
    day: u32,
}

impl Record for UserDay {}

pub(crate) fn by_user_and_day(conf: &Configuration) -> Result<Job> {
    let parse = |_: &LongWritable, line: &Text, cx: &mut Context<UserDay, DoubleWritable>| {
        let mut columns = line.to_str()?.split('\t');
        let mut column = || columns.next().context("a line has fewer than 3 columns");
        let key = UserDay { user: column()?.to_owned(), day: column()?.parse()? };
        cx.write(key, column()?.parse::<f64>()?)
    };
    Job::builder(conf, "composite key")
        .input(TextInputFormat)
        .mapper(map_fn(parse))
        .combiner(Sum)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()
}

/// Has no combiner, so that every value of a hot key reaches one reducer.
pub(crate) fn value_lengths(conf: &Configuration) -> Result<Job> {
    let measure = |key: &Text, values: &mut Values<Text, Text>, cx: &mut Context<Text, (usize, usize)>| {
        let (mut count, mut bytes) = (0, 0);
        while let Some(value) = values.next()? {
            count += 1;
            bytes += value.len();
        }
        cx.write(key, (count, bytes))
    };
    Job::builder(conf, "lengths")
        .input(KeyValueTextInputFormat)
        .mapper(Identity)
        .reducer(reduce_fn(measure))
        .output(TextOutputFormat)
        .build()
}

/// A job without a shuffle: the lines whose amount is at least 50.
pub(crate) fn large_amounts(conf: &Configuration) -> Result<Job> {
    let keep = |_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| {
        let amount = line.fields(b'\t').nth(2).and_then(parse_double).context("a line has no amount")?;
        if amount >= 50.0 { cx.write(line, ()) } else { Ok(()) }
    };
    Job::builder(conf, "filter")
        .input(TextInputFormat)
        .mapper(map_fn(keep))
        .map_only(TextOutputFormat)
        .build()
}

#[derive(Default, Deserialize)]
struct Event {
    user: String,
    amount: f64,
}

pub(crate) fn from_csv(conf: &Configuration) -> Result<Job> {
    by_user(conf, CsvInputFormat::new())
}

pub(crate) fn from_json(conf: &Configuration) -> Result<Job> {
    by_user(conf, JsonLinesInputFormat::new())
}

fn by_user(conf: &Configuration, format: impl InputFormat<Key = NullWritable, Value = Event>) -> Result<Job> {
    let amount = |_: &NullWritable, event: &Event, cx: &mut Context<Text, DoubleWritable>| {
        cx.write(&event.user, event.amount)
    };
    let mapped = Job::builder(conf, "sum by user").input(format).mapper(map_fn(amount));
    mapped.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}
