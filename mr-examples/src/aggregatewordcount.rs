//! Counts words with the `aggregate` library: the mapper's key says what to do with the values.

use mr_mapreduce::aggregate::Aggregator;
use mr_mapreduce::prelude::*;

use crate::support::aggregate_job::{aggregate_job, run_aggregate_job};

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    aggregate_job(conf, |line, cx| {
        line.words().try_for_each(|word| cx.write(Aggregator::LongValueSum.key(word), "1"))
    })
}

pub(crate) fn run(conf: Configuration, args: &[String]) -> Result<()> {
    run_aggregate_job(job, conf, args, "aggregatewordcount")
}
