//! Estimates π from the share of points in a square that lie inside its circle. Counters carry the result.
//!
//! The points are Halton's sequence in bases 2 and 3, so every run gives the same estimate.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

use crate::support::args::number;
use crate::support::numbers::Numbers;

const USAGE: &str = "pi MAPS SAMPLES_PER_MAP";
const MAX_POINTS: u64 = 10_u64.pow(17);
const INSIDE: (&str, &str) = ("Points", "Inside");
/// Base 3 is mirrored a table lookup at a time, for this many numbers.
const TABLE_LEN: u64 = 3_u64.pow(7);

/// The fraction whose digits in base 3 are those of `number`, mirrored about the point.
fn mirror_base_3(number: u64) -> f64 {
    if number == 0 { 0.0 } else { ((number % 3) as f64 + mirror_base_3(number / 3)) / 3.0 }
}

#[derive(Clone)]
struct CountInside {
    samples: u64,
}

impl Mapper<u64, NullWritable> for CountInside {
    type KeyOut = NullWritable;
    type ValueOut = NullWritable;

    fn map(
        &mut self,
        &map: &u64,
        _: &NullWritable,
        cx: &mut Context<NullWritable, NullWritable>,
    ) -> Result<()> {
        let low_digits: Vec<_> = (0..TABLE_LEN).map(mirror_base_3).collect();
        let (first, last) = (map * self.samples + 1, (map + 1) * self.samples);
        for high in first / TABLE_LEN..=last / TABLE_LEN {
            let (start, high_digits) = (high * TABLE_LEN, mirror_base_3(high) / TABLE_LEN as f64);
            let is_inside = |&point: &u64| {
                let x = point.reverse_bits() as f64 / 2_f64.powi(64) - 0.5;
                let y = low_digits[(point - start) as usize] + high_digits - 0.5;
                x * x + y * y <= 0.25
            };
            let points = first.max(start)..(last + 1).min(start + TABLE_LEN);
            cx.increment(INSIDE, points.filter(is_inside).count() as i64);
            if high % 1024 == 0 {
                cx.progress()?;
            }
        }
        Ok(())
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let (maps, samples) = (conf.extract("pi.maps")?, conf.extract("pi.samples")?);
    Job::builder(conf, "QuasiMonteCarlo")
        .input(Numbers { count: maps, maps })
        .mapper(CountInside { samples })
        .map_only(NullOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [maps, samples] = args else { bail!(Usage::new("give two numbers", USAGE)) };
    let (maps, samples): (u64, u64) =
        (number(maps, "MAPS", USAGE)?, number(samples, "SAMPLES_PER_MAP", USAGE)?);
    let points = maps.saturating_mul(samples);
    ensure!((1..=MAX_POINTS).contains(&points), Usage::new("give 1 to 10^17 samples in all", USAGE));
    conf.set("pi.maps", maps);
    conf.set("pi.samples", samples);
    writeln!(stdout(), "Number of Maps  = {maps}\nSamples per Map = {samples}")?;

    let inside = Job::from_fn(job, &conf)?.wait_for_completion(true)?.counters.value(INSIDE) as u128;
    let one = 10_u128.pow(20);
    let estimate = (4 * one * inside + u128::from(points) / 2) / u128::from(points);
    Ok(writeln!(stdout(), "Estimated value of Pi is {}.{:020}", estimate / one, estimate % one)?)
}
