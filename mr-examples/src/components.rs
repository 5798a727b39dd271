//! Labels each node of a graph, given as `node node` lines, with the least name in its connected component.

use mr_mapreduce::prelude::*;

const CHANGED: (&str, &str) = ("Components", "Labels changed");

fn both_ways(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
    match line.words().collect::<Vec<_>>()[..] {
        [] | [[b'#', ..], ..] => Ok(()),
        [a, b] => cx.write(a, b).and_then(|()| cx.write(b, a)),
        _ => Err(permanent(format!("not two nodes with a space or tab between them: {}", excerpt(line)))),
    }
}

pub(crate) fn components(pipeline: &Pipeline) -> Result<()> {
    let edges = pipeline.read(TextInputFormat).then("edges", |job| job.map(both_ways))?;
    let mut labels = edges.then("start", |job| job.map(|node, _, cx| cx.write(node, node)).reducer(Min))?;
    loop {
        let offers = edges.join(&labels)?.then("offer", |job| {
            job.map::<Text, Text>(|_, (neighbour, label), cx| cx.write(neighbour, label))
                .combiner(Min)
                .reducer(Min)
        })?;
        labels = labels.join(&offers)?.then("accept", |job| {
            job.map::<Text, Text>(|node, (label, offer), cx| {
                cx.increment(CHANGED, (offer < label).into());
                cx.write(node, offer.min(label))
            })
        })?;
        if labels.counter(CHANGED)? == 0 {
            return labels.write(TextOutputFormat);
        }
    }
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    crate::support::args::set_paths(&mut conf, args, "components")?;
    Pipeline::run(components, &conf, true).map(drop)
}
