//! The jobs of `cargo xtask bench` that no example program covers, written as ordinary users would.

mod codec;
mod index;
mod join;
mod join_count;
mod pagerank;
mod sorts;
mod sums;
mod tables;
mod workloads;

use std::process::ExitCode;

use mr_mapreduce::JobFn;
use mr_mapreduce::pipeline::PipelineFn;
use mr_mapreduce::prelude::*;

use crate::workloads::{distinct, pairs, pricing, revenue, shipping, stations};

fn main() -> ExitCode {
    let programs = ProgramDriver::new()
        .add("closures", "Counts words with closures", driver(index::count_words))
        .add("comparator", "Sorts lines by key, shortest first", driver(sorts::shortest_first))
        .add("composite", "Sums amounts by user and day", driver(sums::by_user_and_day))
        .add("compress", "Compresses files side by side, with no job", codec::compress)
        .add("csv", "Sums amounts by user, from CSV", driver(sums::from_csv))
        .add("decompress", "Decompresses files side by side, with no job", codec::decompress)
        .add("filter", "Keeps the lines with large amounts", driver(sums::large_amounts))
        .add("index", "Lists the documents that hold each word", driver(index::invert))
        .add("join", "Adds each user's name to their events", driver(join::job))
        .add("join-count", "Counts events by their user's initials", pipeline_driver(join_count::join_count))
        .add("json", "Sums amounts by user, from JSON Lines", driver(sums::from_json))
        .add("lengths", "Counts each key's values and their bytes", driver(sums::value_lengths))
        .add("naive", "Sums column 3 by column 1, all in strings", driver(sums::naive))
        .add("own-reducer", "Counts words with an ordinary reducer", driver(index::count_with_own_reducer))
        .add("pagerank", "Runs three rounds of PageRank", pipeline_driver(pagerank::pagerank))
        .add("secondarysort", "Lists each user's days in order", driver(sorts::days_by_user))
        .add("sort", "Sorts lines by key", driver(sorts::lines))
        .add(
            "sort-by-key",
            "Sorts lines by a derived key, shortest first",
            driver(sorts::shortest_first_by_key),
        )
        .add("sort-sequence", "Sorts SequenceFiles of text", driver(sorts::sequence_files))
        .add("to-sequence", "Copies lines into SequenceFiles", driver(sorts::to_sequence_files));
    let programs = programs
        .add("plain-distinct", "Counts each supplier's parts", driver(distinct::plain))
        .add("typed-distinct", "Counts each supplier's parts", driver(distinct::typed))
        .add("plain-pairs", "Counts word pairs", driver(pairs::plain))
        .add("typed-pairs", "Counts word pairs", driver(pairs::typed))
        .add("plain-pricing", "TPC-H's query 1", driver(pricing::plain))
        .add("typed-pricing", "TPC-H's query 1", driver(pricing::typed))
        .add("plain-revenue", "TPC-H's query 6", driver(revenue::plain))
        .add("typed-revenue", "TPC-H's query 6", driver(revenue::typed))
        .add("plain-shipping", "TPC-H's query 12", shipping::plain)
        .add("typed-shipping", "TPC-H's query 12", shipping::typed)
        .add("plain-stations", "Sums up temperatures", driver(stations::plain))
        .add("typed-stations", "Sums up temperatures", driver(stations::typed));
    let programs = programs
        .add("avro-sum", "Sums amounts by key, from Avro", driver(tables::avro_sum))
        .add("parquet-revenue", "TPC-H's query 6, from Parquet", driver(tables::revenue))
        .add("parquet-sort", "Sorts Parquet rows by key", driver(tables::sort))
        .add("parquet-sum", "Sums amounts by key, from Parquet", driver(tables::parquet_sum))
        .add("to-avro", "Copies amounts into Avro files", driver(tables::to_avro));
    Application::new().run_programs(programs)
}

/// A program that runs `job` on the arguments `IN OUT`.
fn driver(job: impl JobFn<Job> + Copy) -> impl Fn(Configuration, &[String]) -> Result<()> {
    move |conf, args| {
        let (input, output) = paths(args)?;
        run(job, &conf, input, output)
    }
}

/// The same for a pipeline.
fn pipeline_driver(pipeline: impl PipelineFn<()>) -> impl Fn(Configuration, &[String]) -> Result<()> {
    move |mut conf, args| {
        let (input, output) = paths(args)?;
        add_input_path(&mut conf, input);
        set_output_path(&mut conf, output);
        Pipeline::run(pipeline, &conf, true).map(drop)
    }
}

fn paths(args: &[String]) -> Result<(&str, &str)> {
    let [input, output] = args else { bail!(Usage::new("give two paths", "bench_jobs PROGRAM IN OUT")) };
    Ok((input, output))
}

fn run(job: impl JobFn<Job>, conf: &Configuration, input: &str, output: &str) -> Result<()> {
    let mut conf = conf.clone();
    add_input_path(&mut conf, input);
    set_output_path(&mut conf, output);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
