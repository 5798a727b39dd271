//! Three rounds of PageRank over lines of a page and its links, joined by SequenceFiles.
//!
//! Ranks are integers, so that every system gets the same ones whatever order it adds in.

use mr_mapreduce::io::java::parse_int;
use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

pub(crate) const FIRST_RANK: i64 = 1_000_000;

pub(crate) fn next_rank(received: i64) -> i64 {
    (15 * FIRST_RANK + 85 * received) / 100
}

#[inline]
pub(crate) fn page_number(text: &[u8]) -> Result<i32> {
    parse_int(text).context("a page is not a number")
}

/// A page's state, or with no links a share of rank that is sent to it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Page {
    rank: i64,
    links: Vec<i32>,
}

impl Record for Page {}

type Pages<'a> = Context<'a, IntWritable, Page>;

fn parse(id: &Text, links: &Text, cx: &mut Pages) -> Result<()> {
    let links = links.fields(b',').map(page_number).collect::<Result<_>>()?;
    spread(&IntWritable(page_number(id)?), &Page { rank: FIRST_RANK, links }, cx)
}

fn spread(id: &IntWritable, page: &Page, cx: &mut Pages) -> Result<()> {
    let share = Page { rank: page.rank / page.links.len().max(1) as i64, links: Vec::new() };
    page.links.iter().try_for_each(|&link| cx.write(link, &share))?;
    cx.write(id, page)
}

fn gather(messages: &mut Values<IntWritable, Page>) -> Result<Page> {
    let (mut received, mut links) = (0, Vec::new());
    while let Some(message) = messages.next()? {
        if message.links.is_empty() {
            received += message.rank;
        }
        links.extend_from_slice(&message.links);
    }
    Ok(Page { rank: next_rank(received), links })
}

fn keep_page(id: &IntWritable, messages: &mut Values<IntWritable, Page>, cx: &mut Pages) -> Result<()> {
    cx.write(id, gather(messages)?)
}

fn keep_rank(
    id: &IntWritable,
    messages: &mut Values<IntWritable, Page>,
    cx: &mut Context<IntWritable, LongWritable>,
) -> Result<()> {
    cx.write(id, gather(messages)?.rank)
}

fn first_round(conf: &Configuration) -> Result<Job> {
    let mapped = Job::builder(conf, "first round").input(KeyValueTextInputFormat).mapper(map_fn(parse));
    mapped.reducer(reduce_fn(keep_page)).output(SequenceFileOutputFormat).build()
}

fn middle_round(conf: &Configuration) -> Result<Job> {
    let mapped =
        Job::builder(conf, "middle round").input(SequenceFileInputFormat::new()).mapper(map_fn(spread));
    mapped.reducer(reduce_fn(keep_page)).output(SequenceFileOutputFormat).build()
}

fn last_round(conf: &Configuration) -> Result<Job> {
    let mapped =
        Job::builder(conf, "last round").input(SequenceFileInputFormat::new()).mapper(map_fn(spread));
    mapped.reducer(reduce_fn(keep_rank)).output(TextOutputFormat).build()
}

/// Leaves the earlier rounds beside the output, as `OUT-1` and `OUT-2`.
pub(crate) fn run(conf: Configuration, args: &[String]) -> Result<()> {
    let (input, output) = crate::paths(args)?;
    let [first, second] = [1, 2].map(|round| format!("{output}-{round}"));
    crate::run(first_round, &conf, input, &first)?;
    crate::run(middle_round, &conf, &first, &second)?;
    crate::run(last_round, &conf, &second, output)
}
