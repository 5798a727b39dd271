//! Jobs on Parquet and Avro.

use mr_mapreduce::prelude::*;

#[derive(Deserialize, Default)]
struct Item {
    price: f64,
    discount: f64,
}

/// TPC-H's query 6.
pub(crate) fn revenue(conf: &Configuration) -> Result<Job> {
    let items = ParquetInputFormat::new()
        .filter(Condition::ge("shipdate", "1994-01-01"))
        .filter(Condition::lt("shipdate", "1995-01-01"))
        .filter(Condition::ge("discount", 0.05))
        .filter(Condition::le("discount", 0.07))
        .filter(Condition::lt("quantity", 24));
    let discounts = map_fn(|_: &NullWritable, item: &Item, cx: &mut Context<NullWritable, f64>| {
        cx.write(NullWritable, item.price * item.discount)
    });
    let stages = Job::builder(conf, "revenue").input(items).mapper(discounts);
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

#[derive(Deserialize, Default)]
struct Amount {
    key: Text,
    amount: f64,
}

pub(crate) fn parquet_sum(conf: &Configuration) -> Result<Job> {
    sum(conf, ParquetInputFormat::new())
}

pub(crate) fn avro_sum(conf: &Configuration) -> Result<Job> {
    sum(conf, AvroInputFormat::new())
}

fn sum(conf: &Configuration, input: impl InputFormat<Key = NullWritable, Value = Amount>) -> Result<Job> {
    let by_key =
        map_fn(|_: &NullWritable, row: &Amount, cx: &mut Context<Text, f64>| cx.write(&row.key, row.amount));
    Job::builder(conf, "sum")
        .input(input)
        .mapper(by_key)
        .combiner(Sum)
        .reducer(Sum)
        .output(TextOutputFormat)
        .build()
}

#[derive(Serialize, Deserialize, Default, Clone)]
struct Pair {
    key: Text,
    value: Text,
}

impl Record for Pair {}

pub(crate) fn sort(conf: &Configuration) -> Result<Job> {
    let apart = map_fn(|_: &NullWritable, pair: &Pair, cx: &mut Context<Text, Text>| {
        cx.write(&pair.key, &pair.value)
    });
    let mut pair = Pair::default();
    let together = reduce_fn(
        move |key: &Text, values: &mut Values<Text, Text>, cx: &mut Context<NullWritable, Pair>| {
            while let Some(value) = values.next()? {
                pair.key.set(key);
                pair.value.set(value);
                cx.write(NullWritable, &pair)?;
            }
            Ok(())
        },
    );
    let stages = Job::builder(conf, "sort").input(ParquetInputFormat::new()).mapper(apart);
    stages.reducer(together).output(ParquetOutputFormat).build()
}

#[derive(Serialize, Deserialize, Default, Clone)]
struct Sale {
    key: String,
    item: String,
    amount: f64,
}

impl Record for Sale {}

pub(crate) fn to_avro(conf: &Configuration) -> Result<Job> {
    let sales = CsvInputFormat::<Sale>::new().separator(b'\t').without_header();
    Job::builder(conf, "to Avro").input(sales).mapper(Identity).map_only(AvroOutputFormat).build()
}
