//! TPC-H's query 6: one sum over the 2% of line items that pass three filters.

use mr_mapreduce::prelude::*;
use serde::Deserialize;

use super::{LINEITEM_COLUMNS, columns};

fn counts(shipped: &str, discount: f64, quantity: f64) -> bool {
    ("1994-01-01".."1995-01-01").contains(&shipped) && (0.05..=0.07).contains(&discount) && quantity < 24.0
}

#[derive(Default, Deserialize)]
struct Item {
    l_quantity: f64,
    l_extendedprice: f64,
    l_discount: f64,
    l_shipdate: String,
}

pub(crate) fn typed(conf: &Configuration) -> Result<Job> {
    fn map(_: &NullWritable, item: &Item, cx: &mut Context<Text, f64>) -> Result<()> {
        if counts(&item.l_shipdate, item.l_discount, item.l_quantity) {
            cx.write("revenue", item.l_extendedprice * item.l_discount)?;
        }
        Ok(())
    }

    let mapped = Job::builder(conf, "revenue").input(CsvInputFormat::new()).mapper(map_fn(map));
    mapped.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

pub(crate) fn plain(conf: &Configuration) -> Result<Job> {
    fn map(_: &LongWritable, line: &Text, cx: &mut Context<Text, f64>) -> Result<()> {
        let Some(item) = columns(line, LINEITEM_COLUMNS)? else { return Ok(()) };
        let discount = item[6].parse()?;
        if counts(item[10], discount, item[4].parse()?) {
            cx.write("revenue", item[5].parse::<f64>()? * discount)?;
        }
        Ok(())
    }

    let mapped = Job::builder(conf, "revenue").input(TextInputFormat).mapper(map_fn(map));
    mapped.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}
