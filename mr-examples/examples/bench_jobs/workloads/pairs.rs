//! Counts the pairs of neighbouring words in the line items' comments.

use mr_mapreduce::prelude::*;
use serde::Deserialize;

use super::{LINEITEM_COLUMNS, columns};

type Pair = (String, String);

#[derive(Default, Deserialize)]
struct Item {
    l_comment: String,
}

pub(crate) fn typed(conf: &Configuration) -> Result<Job> {
    fn map(_: &NullWritable, item: &Item, cx: &mut Context<Pair, u64>) -> Result<()> {
        let words: Vec<&str> = item.l_comment.split_whitespace().collect();
        words.windows(2).try_for_each(|pair| cx.write((pair[0], pair[1]), 1))
    }

    let mapped = Job::builder(conf, "word pairs").input(CsvInputFormat::new()).mapper(map_fn(map));
    mapped.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

pub(crate) fn plain(conf: &Configuration) -> Result<Job> {
    fn map(_: &LongWritable, line: &Text, cx: &mut Context<Pair, u64>) -> Result<()> {
        let Some(item) = columns(line, LINEITEM_COLUMNS)? else { return Ok(()) };
        let words: Vec<&str> = item[15].trim_matches('"').split_whitespace().collect();
        words.windows(2).try_for_each(|pair| cx.write((pair[0].to_string(), pair[1].to_string()), 1))
    }

    let mapped = Job::builder(conf, "word pairs").input(TextInputFormat).mapper(map_fn(map));
    mapped.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}
