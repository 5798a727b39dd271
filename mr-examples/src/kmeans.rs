//! Finds the centres of K clusters among the points of a CSV file: each round's result is the next one's side data.

use mr_mapreduce::prelude::*;

use crate::support::args::{number, set_paths};

const CLUSTERS: &str = "kmeans.clusters";
const USAGE: &str = "kmeans IN OUT K";

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Point {
    x: f64,
    y: f64,
}

impl Record for Point {}

/// The sums of some points' coordinates, and how many they are.
type Total = (Point, u64);

fn add((sum, count): &mut Total, (point, more): &Total) {
    (sum.x, sum.y, *count) = (sum.x + point.x, sum.y + point.y, *count + more);
}

fn nearest(centres: &[Point], point: &Point) -> Point {
    let distance = |centre: &&Point| (centre.x - point.x).hypot(centre.y - point.y);
    centres.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).copied().unwrap_or_default()
}

fn keys<V>(records: Vec<(Point, V)>) -> Vec<Point> {
    records.into_iter().map(|(point, _)| point).collect()
}

pub(crate) fn kmeans(pipeline: &Pipeline) -> Result<()> {
    let clusters = pipeline.conf().require(CLUSTERS)?.parse()?;
    let most_rounds = pipeline.conf().get_parsed("kmeans.max.rounds")?.unwrap_or(300_u32);
    let points = pipeline.read(CsvInputFormat::<Point>::new()).then("points", |job| {
        job.map::<Point, NullWritable>(|_, point, cx| {
            ensure!(
                point.x.is_finite() && point.y.is_finite(),
                permanent("a coordinate is not a finite number")
            );
            cx.write(point, ())
        })
        .reducers(0)
    })?;
    // The hash picks the first centres as if at random, and the same ones every time.
    let scrambled = |point: &Point, _: &_| point.hash_code().wrapping_mul(0x5bd1_e995);
    let mut centres = keys(points.distinct()?.top(clusters, scrambled)?.collect()?);
    for _ in 0..most_rounds {
        let before = centres.clone();
        let means = points.then("round", |job| {
            job.map::<Point, Total>(move |point, _, cx| cx.write(nearest(&before, point), (*point, 1)))
                .combiner(fold_fn(add))
                .reduce::<Point, u64>(|_, totals, cx| {
                    let (sum, count) = totals.merge(add)?;
                    cx.write(Point { x: sum.x / count as f64, y: sum.y / count as f64 }, count)
                })
                .reducers(1)
        })?;
        let moved = keys(means.collect()?);
        if std::mem::replace(&mut centres, moved) == centres {
            return means.write(TextOutputFormat);
        }
    }
    bail!("the centres still move after kmeans.max.rounds = {most_rounds}")
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [_, _, clusters] = args else { bail!(Usage::new("give an input, an output and a number", USAGE)) };
    set_paths(&mut conf, &args[..2], "kmeans")?;
    conf.set(CLUSTERS, number::<std::num::NonZeroUsize>(clusters, "K", USAGE)?);
    Pipeline::run(kmeans, &conf, true).map(drop)
}
