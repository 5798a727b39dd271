//! Ranks the pages of a graph given as `from to` lines: one stage, repeated until a counter says to stop.
//!
//! The links are read and sorted once, and only ranks are shuffled. They average 1 until the last stage scales them.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

const DAMPING: f64 = 0.85;
/// Counters are whole numbers, so rank is counted in units this small.
const RANK_UNIT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ranking {
    Unsettled,
    RankWithoutLinks,
}

impl CounterEnum for Ranking {}

/// What a round sends to a page.
#[derive(Clone, Serialize, Deserialize)]
enum Message {
    Itself {
        rank: f64,
        has_links: bool,
    },
    /// Some of the rank of a page that links to it.
    Share(f64),
}

impl Default for Message {
    fn default() -> Self {
        Self::Share(0.0)
    }
}

impl Record for Message {}

fn parse_link(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
    let mut words = line.words();
    match (words.next(), words.next(), words.next()) {
        (None | Some([b'#', ..]), ..) => Ok(()),
        // The empty link makes a record for a page that is only ever linked to.
        (Some(from), Some(to), None) => cx.write(from, to).and_then(|()| cx.write(to, "")),
        _ => Err(permanent(format!("not two pages with a space or tab between them: {}", excerpt(line)))),
    }
}

fn write_rank(page: &Text, rank: f64, has_links: bool, cx: &mut Context<Text, f64>) -> Result<()> {
    if !has_links {
        cx.increment(Ranking::RankWithoutLinks, (rank / RANK_UNIT).round() as i64);
    }
    cx.write(page, rank)
}

fn share_rank(page: &Text, (links, rank): &(Vec<Text>, f64), cx: &mut Context<Text, Message>) -> Result<()> {
    let share = Message::Share(rank / links.len() as f64);
    links.iter().try_for_each(|target| cx.write(target, &share))?;
    cx.write(page, Message::Itself { rank: *rank, has_links: !links.is_empty() })
}

/// `spread` is what each page gets from the pages that have no links.
fn add_shares(spread: f64, tolerance: f64) -> impl Reducer<Text, Message, KeyOut = Text, ValueOut = f64> {
    reduce_fn(move |page, messages, cx| {
        let (mut received, mut before) = (spread, (0.0, false));
        while let Some(message) = messages.next()? {
            match *message {
                Message::Itself { rank, has_links } => before = (rank, has_links),
                Message::Share(share) => received += share,
            }
        }
        let rank = 1.0 - DAMPING + DAMPING * received;
        cx.increment(Ranking::Unsettled, ((rank - before.0).abs() > tolerance * rank).into());
        write_rank(page, rank, before.1, cx)
    })
}

/// Returns the number of rounds.
pub(crate) fn pagerank(pipeline: &Pipeline) -> Result<u32> {
    let conf = pipeline.conf();
    let most_rounds = conf.get_parsed("pagerank.max.rounds")?.unwrap_or(200);
    let tolerance = conf.get_double("pagerank.tolerance", 1e-6)?;
    ensure!(tolerance > 0.0, conf.invalid("pagerank.tolerance", "a number above 0"));

    let links = pipeline.read(TextInputFormat).then("links", |job| {
        job.map(parse_link).reduce::<Text, Vec<Text>>(|page, targets, cx| {
            cx.write(page, targets.filter(|target| !target.is_empty()).collect::<Vec<_>>())
        })
    })?;
    let mut ranks =
        links.then("start", |job| job.map(|page, links, cx| write_rank(page, 1.0, !links.is_empty(), cx)))?;
    let pages = links.count()? as f64;
    let (mut rounds, mut unsettled) = (0, pages as i64);
    while unsettled > 0 {
        ensure!(rounds < most_rounds, "{unsettled} ranks still change after pagerank.max.rounds = {rounds}");
        let spread = ranks.counter(Ranking::RankWithoutLinks)? as f64 * RANK_UNIT / pages;
        ranks = links
            .join(&ranks)?
            .then("round", |job| job.map(share_rank).reducer(add_shares(spread, tolerance)))?;
        (rounds, unsettled) = (rounds + 1, ranks.counter(Ranking::Unsettled)?);
    }

    let by_rank = ranks.then("sort", |job| {
        job.map::<(Desc<f64>, Text), NullWritable>(move |page, rank, cx| {
            cx.write((Desc(rank / pages), page.clone()), ())
        })
        .reducers(1)
    })?;
    by_rank.write(TextOutputFormat)?;
    Ok(rounds)
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "pagerank")?;
    let rounds = Pipeline::run(pagerank, &conf, true)?.value;
    Ok(writeln!(stdout(), "Converged after {rounds} rounds")?)
}
