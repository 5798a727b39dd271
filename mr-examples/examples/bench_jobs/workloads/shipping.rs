//! TPC-H's query 12: joins late line items with their orders, and counts the urgent and other ones by ship mode.

use mr_mapreduce::JobFn;
use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

use super::{LINEITEM_COLUMNS, ORDERS_COLUMNS, columns};

const TABLES: &str = "shipping.tables";

#[derive(Clone, Default, Serialize, Deserialize)]
enum Side {
    #[default]
    OtherOrder,
    UrgentOrder,
    Item(String),
}

impl Record for Side {}

/// Urgent and other line items.
type Counts = (u64, u64);

fn order_side(priority: &str) -> Side {
    if priority == "1-URGENT" || priority == "2-HIGH" { Side::UrgentOrder } else { Side::OtherOrder }
}

fn is_late(mode: &str, shipped: &str, due: &str, received: &str) -> bool {
    (mode == "MAIL" || mode == "SHIP")
        && shipped < due
        && due < received
        && ("1994-01-01".."1995-01-01").contains(&received)
}

fn join(_order: &u64, sides: &mut Values<u64, Side>, cx: &mut Context<String, Counts>) -> Result<()> {
    let (mut counts, mut modes) = (None, Vec::new());
    while let Some(side) = sides.next()? {
        match side {
            Side::UrgentOrder => counts = Some((1, 0)),
            Side::OtherOrder => counts = Some((0, 1)),
            Side::Item(mode) => modes.push(mode.clone()),
        }
    }
    let Some(counts) = counts else { return Ok(()) };
    modes.iter().try_for_each(|mode| cx.write(mode, counts))
}

#[derive(Default, Deserialize)]
struct Order {
    o_orderkey: u64,
    o_orderpriority: String,
}

#[derive(Default, Deserialize)]
struct Item {
    l_orderkey: u64,
    l_shipdate: String,
    l_commitdate: String,
    l_receiptdate: String,
    l_shipmode: String,
}

fn join_typed(conf: &Configuration) -> Result<Job> {
    fn order(_: &NullWritable, order: &Order, cx: &mut Context<u64, Side>) -> Result<()> {
        cx.write(order.o_orderkey, order_side(&order.o_orderpriority))
    }

    fn item(_: &NullWritable, item: &Item, cx: &mut Context<u64, Side>) -> Result<()> {
        if is_late(&item.l_shipmode, &item.l_shipdate, &item.l_commitdate, &item.l_receiptdate) {
            cx.write(item.l_orderkey, Side::Item(item.l_shipmode.clone()))?;
        }
        Ok(())
    }

    let inputs = MultipleInputs::new().add(table(conf, "orders")?, CsvInputFormat::new(), map_fn(order));
    let inputs = inputs.add(table(conf, "lineitem")?, CsvInputFormat::new(), map_fn(item));
    Job::builder(conf, "join")
        .inputs(inputs)
        .reducer(reduce_fn(join))
        .output(SequenceFileOutputFormat)
        .build()
}

fn join_plain(conf: &Configuration) -> Result<Job> {
    fn order(_: &LongWritable, line: &Text, cx: &mut Context<u64, Side>) -> Result<()> {
        let Some(order) = columns(line, ORDERS_COLUMNS)? else { return Ok(()) };
        cx.write(order[0].parse::<u64>()?, order_side(order[5]))
    }

    fn item(_: &LongWritable, line: &Text, cx: &mut Context<u64, Side>) -> Result<()> {
        let Some(item) = columns(line, LINEITEM_COLUMNS)? else { return Ok(()) };
        if is_late(item[14], item[10], item[11], item[12]) {
            cx.write(item[0].parse::<u64>()?, Side::Item(item[14].to_string()))?;
        }
        Ok(())
    }

    let inputs = MultipleInputs::new().add(table(conf, "orders")?, TextInputFormat, map_fn(order));
    let inputs = inputs.add(table(conf, "lineitem")?, TextInputFormat, map_fn(item));
    Job::builder(conf, "join")
        .inputs(inputs)
        .reducer(reduce_fn(join))
        .output(SequenceFileOutputFormat)
        .build()
}

fn table(conf: &Configuration, name: &str) -> Result<String> {
    Ok(format!("{}/{name}.csv", conf.get(TABLES)?.context("the tables' folder is not set")?))
}

fn count(conf: &Configuration) -> Result<Job> {
    let add = fold_fn(|total: &mut Counts, more: &Counts| *total = (total.0 + more.0, total.1 + more.1));
    let joined = Job::builder(conf, "count").input(SequenceFileInputFormat::<String, Counts>::new());
    joined.mapper(Identity).combiner(add.clone()).reducer(add).output(TextOutputFormat).build()
}

pub(crate) fn typed(conf: Configuration, args: &[String]) -> Result<()> {
    run(join_typed, conf, args)
}

pub(crate) fn plain(conf: Configuration, args: &[String]) -> Result<()> {
    run(join_plain, conf, args)
}

/// Leaves the joined rows beside the output, as `OUT-joined`.
fn run(join: impl JobFn<Job>, conf: Configuration, args: &[String]) -> Result<()> {
    let (tables, output) = crate::paths(args)?;
    let (mut first, joined) = (conf.clone(), format!("{output}-joined"));
    first.set(TABLES, tables);
    set_output_path(&mut first, &joined);
    Job::from_fn(join, &first)?.wait_for_completion(true)?;
    crate::run(count, &conf, &joined, output)
}
