//! Three rounds of PageRank over lines of a page and its links.
//!
//! Ranks are integers, so that every system gets the same ones whatever order it adds in.

use mr_mapreduce::io::java::parse_int;
use mr_mapreduce::prelude::*;

const FIRST_RANK: i64 = 1_000_000;

type Ranks<'a> = Context<'a, i32, i64>;

#[inline]
fn page_number(text: &[u8]) -> Result<i32> {
    parse_int(text).context("a page is not a number")
}

/// The share of nothing keeps a page that no other links to.
#[inline]
fn spread(page: i32, links: &[i32], rank: i64, cx: &mut Ranks) -> Result<()> {
    let share = rank / links.len().max(1) as i64;
    links.iter().try_for_each(|&link| cx.write(link, share))?;
    cx.write(page, 0)
}

fn gather(page: &i32, shares: &mut Values<i32, i64>, cx: &mut Ranks) -> Result<()> {
    cx.write(page, (15 * FIRST_RANK + 85 * shares.sum::<i64>()) / 100)
}

pub(crate) fn pagerank(pipeline: &Pipeline) -> Result<()> {
    let mut parsed = Vec::new();
    let links = pipeline.read(KeyValueTextInputFormat).then("links", |job| {
        job.map::<i32, Vec<i32>>(move |page, links, cx| {
            parsed.clear();
            for link in links.fields(b',') {
                parsed.push(page_number(link)?);
            }
            cx.write(page_number(page)?, &parsed)
        })
    })?;
    let mut ranks = links.then("round", |job| {
        job.map(|page, links, cx| spread(*page, links, FIRST_RANK, cx)).combiner(Sum).reduce(gather)
    })?;
    for _ in 1..3 {
        ranks = links.join(&ranks)?.then("round", |job| {
            job.map(|page, (links, rank), cx| spread(*page, links, *rank, cx)).combiner(Sum).reduce(gather)
        })?;
    }
    ranks.write(TextOutputFormat)
}
