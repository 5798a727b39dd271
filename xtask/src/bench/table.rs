//! A case's results and targets as a row of a Markdown table.

use anyhow::{Result, ensure};

use super::case::{Case, Figure};
use super::contest::Outcome;
use super::measure::Usage;

pub(super) const HEADER: &str = "\
| Case | Input MB | Time s | CPU s | One thread | Peak MB | Floor s | Others, s | Against fastest peer | Targets |
|---|--:|--:|--:|--:|--:|--:|---|--:|---|";

/// In a target, the name of whichever peer took the least time.
const FASTEST: &str = "fastest";

/// Targets are set for the large inputs, so a `small` row has none.
pub(super) fn row(case: &Case, outcome: &Outcome, small: bool) -> Result<String> {
    let ours = outcome.ours;
    let finishers = outcome.others.iter().map(|(name, usage)| format!("{name} {}", seconds(usage.wall)));
    let failures = outcome.failures.iter().map(|(name, _)| format!("{name} **failed**"));
    let targets = targets(case, outcome)?;
    let cells = [
        case.name.clone(),
        format!("{:.0}", outcome.input_bytes as f64 / 1e6),
        seconds(ours.wall),
        seconds(ours.cpu),
        format!("{:.0}%", figure(Figure::OneThreadPercent, ours).0),
        format!("{:.0}", figure(Figure::PeakMegabytes, ours).0),
        seconds(outcome.floor),
        finishers.chain(failures).collect::<Vec<_>>().join(", "),
        time_of(FASTEST, case, outcome).map(|time| format!("{:.1}x", time / ours.wall)).unwrap_or_default(),
        if small { String::new() } else { targets.join("; ") },
    ];
    Ok(format!("| {} |", cells.join(" | ")))
}

pub(super) fn failed_row(case: &Case) -> String {
    format!("| {} | | **failed** | | | | | | | |", case.name)
}

/// Each target with its verdict, except those whose contender did not run.
fn targets(case: &Case, outcome: &Outcome) -> Result<Vec<String>> {
    for name in case.faster.keys().chain(case.within.keys()) {
        let known = [&case.peers, &case.variants, &case.parts].iter().any(|group| group.contains_key(name));
        ensure!(known || name == FASTEST, "a target names '{name}', which is not a contender");
    }
    let verdict = |met| if met { "met" } else { "**missed**" };
    let speed_up = |name: &str| Some(time_of(name, case, outcome)? / outcome.ours.wall);
    let faster = case.faster.iter().filter_map(|(name, &least)| {
        let ratio = speed_up(name)?;
        Some(format!("{least}x {name}: {} ({ratio:.2}x)", verdict(ratio >= least)))
    });
    let within = case.within.iter().filter_map(|(name, &most)| {
        let ratio = speed_up(name)?.recip();
        Some(format!("within {most}x of {name}: {} ({ratio:.2}x)", verdict(ratio <= most)))
    });
    let under = case.under.iter().map(|(&which, &limit)| {
        let (value, unit) = figure(which, outcome.ours);
        format!("under {limit}{unit}: {} ({value:.1})", verdict(value < limit))
    });
    Ok(faster.chain(within).chain(under).collect())
}

fn time_of(name: &str, case: &Case, outcome: &Outcome) -> Option<f64> {
    let counts = |other: &str| if name == FASTEST { case.peers.contains_key(other) } else { other == name };
    outcome.others.iter().filter(|(other, _)| counts(other)).map(|(_, usage)| usage.wall).reduce(f64::min)
}

/// A figure's value and unit.
fn figure(which: Figure, usage: Usage) -> (f64, &'static str) {
    match which {
        Figure::Milliseconds => (usage.wall * 1e3, " ms"),
        Figure::PeakMegabytes => (usage.peak / f64::from(1 << 20), " MB"),
        // With one or two threads busy at every moment, CPU time is wall time times (2 - this share).
        Figure::OneThreadPercent => {
            ((2.0 - usage.cpu / usage.wall).clamp(0.0, 1.0) * 100.0, "% on one thread")
        }
        Figure::OwnCpuPercent => (usage.own_cpu / usage.cpu * 100.0, "% of the CPU time"),
    }
}

fn seconds(time: f64) -> String {
    format!("{time:.*}", if time < 0.1 { 3 } else { 2 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn judges_each_target_against_its_own_contender() {
        let case = "name = 'job'\nabout = ''\ninput = ''\nours = ''\n\
            peers = { a = '', b = '', absent = '' }\nparts.codec = ''\n\
            faster = { fastest = 3, b = 4, absent = 10 }\nwithin.codec = 1.2\nunder.peak-megabytes = 192";
        let taking = |wall| Usage { wall, cpu: 3.0, own_cpu: 3.0, peak: f64::from(100 << 20) };
        let others = [("codec", 1.0), ("a", 5.0), ("b", 8.0)].map(|(name, wall)| (name.into(), taking(wall)));
        let outcome = Outcome {
            input_bytes: 5_000_000,
            floor: 0.05,
            ours: taking(2.0),
            others: others.into(),
            failures: vec![],
        };
        assert_eq!(
            row(&toml::from_str(case).unwrap(), &outcome, false).unwrap(),
            "| job | 5 | 2.00 | 3.00 | 50% | 100 | 0.050 | codec 1.00, a 5.00, b 8.00 | 2.5x | 4x b: met (4.00x); \
             3x fastest: **missed** (2.50x); within 1.2x of codec: **missed** (2.00x); under 192 MB: met (100.0) |"
        );
    }
}
