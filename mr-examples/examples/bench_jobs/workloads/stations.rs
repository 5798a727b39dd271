//! The One Billion Row Challenge's task: each station's lowest, mean and highest temperature. It has no header.

use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
struct Summary {
    lowest: f64,
    highest: f64,
    sum: f64,
    count: u64,
}

impl Record for Summary {}

impl Summary {
    fn of(degrees: f64) -> Self {
        Self { lowest: degrees, highest: degrees, sum: degrees, count: 1 }
    }

    fn add(&mut self, more: &Self) {
        self.lowest = self.lowest.min(more.lowest);
        self.highest = self.highest.max(more.highest);
        self.sum += more.sum;
        self.count += more.count;
    }
}

fn report(
    station: &Text,
    values: &mut Values<Text, Summary>,
    cx: &mut Context<Text, (f64, f64, f64)>,
) -> Result<()> {
    let all = values.merge(Summary::add)?;
    cx.write(station, (all.lowest, all.sum / all.count as f64, all.highest))
}

#[derive(Default, Deserialize)]
struct Reading {
    station: String,
    degrees: f64,
}

pub(crate) fn typed(conf: &Configuration) -> Result<Job> {
    fn map(_: &NullWritable, reading: &Reading, cx: &mut Context<Text, Summary>) -> Result<()> {
        cx.write(&reading.station, Summary::of(reading.degrees))
    }

    let readings = CsvInputFormat::new().separator(b';').without_header();
    let mapped = Job::builder(conf, "stations").input(readings).mapper(map_fn(map));
    mapped.combiner(fold_fn(Summary::add)).reducer(reduce_fn(report)).output(TextOutputFormat).build()
}

pub(crate) fn plain(conf: &Configuration) -> Result<Job> {
    fn map(_: &LongWritable, line: &Text, cx: &mut Context<Text, Summary>) -> Result<()> {
        let (station, degrees) = line.to_str()?.split_once(';').context("a line has no semicolon")?;
        cx.write(station, Summary::of(degrees.parse()?))
    }

    let mapped = Job::builder(conf, "stations").input(TextInputFormat).mapper(map_fn(map));
    mapped.combiner(fold_fn(Summary::add)).reducer(reduce_fn(report)).output(TextOutputFormat).build()
}
