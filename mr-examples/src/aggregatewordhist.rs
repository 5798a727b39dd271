//! Describes how often words occur, with the `aggregate` library's histogram.

use mr_mapreduce::aggregate::Aggregator;
use mr_mapreduce::prelude::*;

use crate::support::aggregate_job::{aggregate_job, run_aggregate_job};

/// Splits as Java's `String.split` does: at every space or tab, keeping empty words except at the end.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_separator = |byte: &u8| matches!(byte, b' ' | b'\t');
    let end = line.iter().rposition(|byte| !is_separator(byte)).map_or(0, |last| last + 1);
    line[..end].split(is_separator).filter(move |_| end > 0 || line.is_empty())
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    aggregate_job(conf, |line, cx| {
        words(line).try_for_each(|word| cx.write(Aggregator::ValueHistogram.key("WORD_HISTOGRAM"), word))
    })
}

pub(crate) fn run(conf: Configuration, args: &[String]) -> Result<()> {
    run_aggregate_job(job, conf, args, "aggregatewordhist")
}
