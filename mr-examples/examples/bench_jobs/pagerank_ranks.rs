//! The same PageRank, shuffling only numbers: each round reads the links again, with the last ranks as side data.

use std::sync::Arc;

use mr_mapreduce::prelude::*;

use crate::pagerank::{FIRST_RANK, next_rank, page_number};

const LAST_ROUND: &str = "pagerank.last.round";
const IS_FINAL: &str = "pagerank.final";

type Ranks<'a> = Context<'a, IntWritable, LongWritable>;

/// Indexed by page number.
fn last_ranks(conf: &Configuration) -> Result<Vec<i64>> {
    let (mut ranks, mut input) = (Vec::new(), Configuration::new());
    let Some(folder) = conf.get(LAST_ROUND)? else { return Ok(ranks) };
    add_input_path(&mut input, folder);
    read_input(&input, &SequenceFileInputFormat::new(), |page: &IntWritable, rank: &LongWritable| {
        let page = usize::try_from(page.0)?;
        ranks.resize(ranks.len().max(page + 1), FIRST_RANK);
        ranks[page] = rank.0;
        Ok(())
    })?;
    Ok(ranks)
}

fn round(conf: &Configuration) -> Result<Job> {
    let ranks = Arc::new(last_ranks(conf)?);
    let spread = move |page: &Text, links: &Text, cx: &mut Ranks| {
        let page = page_number(page)?;
        let share = ranks.get(page as usize).unwrap_or(&FIRST_RANK) / links.fields(b',').count() as i64;
        links.fields(b',').try_for_each(|link| cx.write(page_number(link)?, share))?;
        cx.write(page, 0)
    };
    let gather = |page: &IntWritable, shares: &mut Values<IntWritable, LongWritable>, cx: &mut Ranks| {
        cx.write(page, next_rank(shares.merge(|total, share| total.0 += share.0)?.0))
    };
    let mapped = Job::builder(conf, "round").input(KeyValueTextInputFormat).mapper(map_fn(spread));
    let stages = mapped.combiner(Sum).reducer(reduce_fn(gather));
    match conf.get_bool(IS_FINAL, false)? {
        true => stages.output(TextOutputFormat).build(),
        false => stages.output(SequenceFileOutputFormat).build(),
    }
}

/// Leaves the earlier rounds beside the output, as `OUT-1` and `OUT-2`.
pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let (input, output) = crate::paths(args)?;
    for folder in [1, 2].map(|round| format!("{output}-{round}")) {
        crate::run(round, &conf, input, &folder)?;
        conf.set(LAST_ROUND, folder);
    }
    conf.set(IS_FINAL, true);
    crate::run(round, &conf, input, output)
}
