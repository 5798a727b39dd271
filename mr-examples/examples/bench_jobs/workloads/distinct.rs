//! A distinct count: how many different parts each supplier has sold.

use std::collections::HashSet;

use mr_mapreduce::prelude::*;
use serde::Deserialize;

use super::{LINEITEM_COLUMNS, columns};

fn count(supplier: &u32, parts: &mut Values<u32, u32>, cx: &mut Context<u32, usize>) -> Result<()> {
    let mut seen = HashSet::new();
    while let Some(part) = parts.next()? {
        seen.insert(*part);
    }
    cx.write(supplier, seen.len())
}

#[derive(Default, Deserialize)]
struct Item {
    l_partkey: u32,
    l_suppkey: u32,
}

pub(crate) fn typed(conf: &Configuration) -> Result<Job> {
    fn map(_: &NullWritable, item: &Item, cx: &mut Context<u32, u32>) -> Result<()> {
        cx.write(item.l_suppkey, item.l_partkey)
    }

    let mapped = Job::builder(conf, "distinct parts").input(CsvInputFormat::new()).mapper(map_fn(map));
    mapped.reducer(reduce_fn(count)).output(TextOutputFormat).build()
}

pub(crate) fn plain(conf: &Configuration) -> Result<Job> {
    fn map(_: &LongWritable, line: &Text, cx: &mut Context<u32, u32>) -> Result<()> {
        let Some(item) = columns(line, LINEITEM_COLUMNS)? else { return Ok(()) };
        cx.write(item[2].parse::<u32>()?, item[1].parse::<u32>()?)
    }

    let mapped = Job::builder(conf, "distinct parts").input(TextInputFormat).mapper(map_fn(map));
    mapped.reducer(reduce_fn(count)).output(TextOutputFormat).build()
}
