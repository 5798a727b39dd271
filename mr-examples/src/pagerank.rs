//! Ranks the pages of a graph given as `from to` lines: one job, repeated until a counter says to stop.
//!
//! Between rounds each page is a record in a SequenceFile. Ranks average 1 until the last job scales them.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

const DAMPING: f64 = 0.85;
/// What each page gets in a round from the pages that have no links.
const SPREAD: &str = "pagerank.spread";
const PAGES: &str = "pagerank.pages";
/// Counters are whole numbers, so rank is counted in units this small.
const RANK_UNIT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ranking {
    Unsettled,
    RankWithoutLinks,
}

impl CounterEnum for Ranking {}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Page {
    rank: f64,
    links: Vec<Text>,
}

impl Record for Page {}

/// What a round sends to a page: its own record, or some of the rank of a page that links to it.
#[derive(Clone, Serialize, Deserialize)]
enum Message {
    Itself(Page),
    Share(f64),
}

impl Default for Message {
    fn default() -> Self {
        Self::Share(0.0)
    }
}

impl Record for Message {}

fn write_page(name: &Text, page: &Page, cx: &mut Context<Text, Page>) -> Result<()> {
    if page.links.is_empty() {
        cx.increment(Ranking::RankWithoutLinks, (page.rank / RANK_UNIT).round() as i64);
    }
    cx.write(name, page)
}

fn parse_link(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
    let mut words = line.words();
    match (words.next(), words.next(), words.next()) {
        (None | Some([b'#', ..]), ..) => Ok(()),
        // The empty link makes a record for a page that is only ever linked to.
        (Some(from), Some(to), None) => cx.write(from, to).and_then(|()| cx.write(to, "")),
        _ => Err(permanent(format!("not two pages with a space or tab between them: {}", excerpt(line)))),
    }
}

fn gather_links(name: &Text, targets: &mut Values<Text, Text>, cx: &mut Context<Text, Page>) -> Result<()> {
    let mut links = Vec::new();
    while let Some(target) = targets.next()? {
        links.extend((!target.is_empty()).then(|| target.clone()));
    }
    write_page(name, &Page { rank: 1.0, links }, cx)
}

pub(crate) fn load(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "pagerank: load").input(TextInputFormat).mapper(map_fn(parse_link));
    stages.reducer(reduce_fn(gather_links)).output(SequenceFileOutputFormat).build()
}

fn share_rank(name: &Text, page: &Page, cx: &mut Context<Text, Message>) -> Result<()> {
    let share = Message::Share(page.rank / page.links.len() as f64);
    page.links.iter().try_for_each(|target| cx.write(target, &share))?;
    cx.write(name, Message::Itself(page.clone()))
}

pub(crate) fn round(conf: &Configuration) -> Result<Job> {
    let (spread, tolerance) = (conf.get_double(SPREAD, 0.0)?, conf.get_double("pagerank.tolerance", 1e-6)?);
    ensure!(tolerance > 0.0, conf.invalid("pagerank.tolerance", "a number above 0"));
    let mut page = Page::default();
    let add_shares =
        reduce_fn(move |name: &Text, messages: &mut Values<Text, Message>, cx: &mut Context<Text, Page>| {
            let mut received = spread;
            while let Some(message) = messages.next()? {
                match message {
                    Message::Itself(Page { rank, links }) => {
                        page.rank = *rank;
                        page.links.clone_from(links);
                    }
                    Message::Share(share) => received += share,
                }
            }
            let rank = 1.0 - DAMPING + DAMPING * received;
            cx.increment(Ranking::Unsettled, ((rank - page.rank).abs() > tolerance * rank).into());
            page.rank = rank;
            write_page(name, &page, cx)
        });
    let stages = Job::builder(conf, "pagerank: round")
        .input(SequenceFileInputFormat::new())
        .mapper(map_fn(share_rank));
    stages.reducer(add_shares).output(SequenceFileOutputFormat).build()
}

pub(crate) fn publish(conf: &Configuration) -> Result<Job> {
    let pages = conf.get_double(PAGES, 1.0)?;
    let by_rank =
        map_fn(move |name: &Text, page: &Page, cx: &mut Context<(Desc<f64>, Text), NullWritable>| {
            cx.write((Desc(page.rank / pages), name.clone()), ())
        });
    let stages = Job::builder(conf, "pagerank: sort").input(SequenceFileInputFormat::new()).mapper(by_rank);
    stages.reducers(1).output(TextOutputFormat).build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "pagerank")?;
    let most_rounds = conf.get_parsed("pagerank.max.rounds")?.unwrap_or(200);
    let (fs, temp) = (file_systems(&conf)?, TempFolder::beside_output(&conf)?);
    let ranks_after = |rounds: u32| temp.join(&format!("ranks-{rounds}"));

    let mut step = conf.clone();
    set_output_path(&mut step, ranks_after(0));
    let mut counters = Job::from_fn(load, &step)?.wait_for_completion(true)?.counters;
    let pages = counters.value(TaskCounter::ReduceOutputRecords);
    let (mut rounds, mut unsettled) = (0, pages);
    while unsettled > 0 {
        ensure!(rounds < most_rounds, "{unsettled} ranks still change after pagerank.max.rounds = {rounds}");
        step.set(SPREAD, counters.value(Ranking::RankWithoutLinks) as f64 * RANK_UNIT / pages as f64);
        set_input_path(&mut step, ranks_after(rounds));
        set_output_path(&mut step, ranks_after(rounds + 1));
        counters = Job::from_fn(round, &step)?.wait_for_completion(false)?.counters;
        fs.delete(&ranks_after(rounds), true)?;
        (rounds, unsettled) = (rounds + 1, counters.value(Ranking::Unsettled));
        eprintln!("round {rounds}: {unsettled} of {pages} ranks changed");
    }

    conf.set(PAGES, pages);
    set_input_path(&mut conf, ranks_after(rounds));
    Job::from_fn(publish, &conf)?.wait_for_completion(true)?;
    Ok(writeln!(stdout(), "Converged after {rounds} rounds")?)
}
