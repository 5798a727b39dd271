//! TPC-H's query 1: eight statistics of nearly every line item, in four groups.

use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

use super::{LINEITEM_COLUMNS, columns};

const LAST_DAY: &str = "1998-09-02";

/// The return flag and the line status.
type Group = (String, String);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Totals {
    quantity: f64,
    price: f64,
    discounted: f64,
    charge: f64,
    discount: f64,
    count: u64,
}

impl Record for Totals {}

impl Totals {
    fn of(quantity: f64, price: f64, discount: f64, tax: f64) -> Self {
        let discounted = price * (1.0 - discount);
        Self { quantity, price, discounted, charge: discounted * (1.0 + tax), discount, count: 1 }
    }

    fn add(&mut self, more: &Self) {
        self.quantity += more.quantity;
        self.price += more.price;
        self.discounted += more.discounted;
        self.charge += more.charge;
        self.discount += more.discount;
        self.count += more.count;
    }
}

fn report(group: &Group, values: &mut Values<Group, Totals>, cx: &mut Context<Group, String>) -> Result<()> {
    let Totals { quantity, price, discounted, charge, discount, count } = values.merge(Totals::add)?;
    let means = [quantity, price, discount].map(|sum| (sum / count as f64).to_string()).join("\t");
    cx.write(group, format!("{quantity}\t{price}\t{discounted}\t{charge}\t{means}\t{count}"))
}

#[derive(Default, Deserialize)]
struct Item {
    l_quantity: f64,
    l_extendedprice: f64,
    l_discount: f64,
    l_tax: f64,
    l_returnflag: String,
    l_linestatus: String,
    l_shipdate: String,
}

pub(crate) fn typed(conf: &Configuration) -> Result<Job> {
    fn map(_: &NullWritable, item: &Item, cx: &mut Context<Group, Totals>) -> Result<()> {
        if item.l_shipdate.as_str() > LAST_DAY {
            return Ok(());
        }
        let totals = Totals::of(item.l_quantity, item.l_extendedprice, item.l_discount, item.l_tax);
        cx.write((item.l_returnflag.as_str(), item.l_linestatus.as_str()), totals)
    }

    let mapped = Job::builder(conf, "pricing summary").input(CsvInputFormat::new()).mapper(map_fn(map));
    mapped.combiner(fold_fn(Totals::add)).reducer(reduce_fn(report)).output(TextOutputFormat).build()
}

pub(crate) fn plain(conf: &Configuration) -> Result<Job> {
    fn map(_: &LongWritable, line: &Text, cx: &mut Context<Group, Totals>) -> Result<()> {
        let Some(item) = columns(line, LINEITEM_COLUMNS)? else { return Ok(()) };
        if item[10] > LAST_DAY {
            return Ok(());
        }
        let totals = Totals::of(item[4].parse()?, item[5].parse()?, item[6].parse()?, item[7].parse()?);
        cx.write((item[8].to_string(), item[9].to_string()), totals)
    }

    let mapped = Job::builder(conf, "pricing summary").input(TextInputFormat).mapper(map_fn(map));
    mapped.combiner(fold_fn(Totals::add)).reducer(reduce_fn(report)).output(TextOutputFormat).build()
}
