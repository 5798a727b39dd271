//! A case's results and targets as a row of a Markdown table.

use super::case::{Case, FASTEST, Figure};
use super::contest::Outcome;
use super::measure::Usage;

/// Which inputs a table is about. Targets are set for the large ones.
#[derive(Clone, Copy)]
pub(super) enum Table {
    Large,
    Small,
}

impl Table {
    pub(super) fn header(self) -> &'static str {
        match self {
            Self::Large => {
                "| Case | Input MB | Time s | CPU s | One thread | Peak MB | Floor s | Others, s \
                 | Against fastest peer | Targets |\n|---|--:|--:|--:|--:|--:|--:|---|--:|---|"
            }
            Self::Small => {
                "| Case | Input MB | Time ms | Peers, ms | Against fastest peer |\n|---|--:|--:|---|--:|"
            }
        }
    }

    pub(super) fn row(self, case: &Case, outcome: &Outcome) -> String {
        let (ours, megabytes) = (outcome.ours, outcome.input_bytes as f64 / 1e6);
        let ratio = time_of(FASTEST, case, outcome).map(|time| format!("{:.1}x", time / ours.wall));
        let cells: &[String] = match self {
            Self::Large => &[
                format!("{megabytes:.0}"),
                seconds(ours.wall),
                seconds(ours.cpu),
                format!("{:.0}%", figure(Figure::OneThreadPercent, ours).0),
                format!("{:.0}", figure(Figure::PeakMegabytes, ours).0),
                seconds(outcome.floor),
                others(outcome, |_| true, seconds),
                ratio.unwrap_or_default(),
                targets(case, outcome).join("; "),
            ],
            Self::Small => &[
                format!("{megabytes:.1}"),
                milliseconds(ours.wall),
                others(outcome, |name| case.peers.contains_key(name), milliseconds),
                ratio.unwrap_or_default(),
            ],
        };
        format!("| {} | {} |", case.name, cells.join(" | "))
    }

    /// Markdown leaves the missing cells empty.
    pub(super) fn failed_row(case: &Case) -> String {
        format!("| {} | | **failed** |", case.name)
    }
}

/// The times of the contenders that are `shown`, and every failure.
fn others(outcome: &Outcome, shown: impl Fn(&str) -> bool, unit: fn(f64) -> String) -> String {
    let finishers = outcome.others.iter().filter(|(name, _)| shown(name));
    let times = finishers.map(|(name, usage)| format!("{name} {}", unit(usage.wall)));
    let failures = outcome.failures.iter().map(|(name, _)| format!("{name} **failed**"));
    times.chain(failures).collect::<Vec<_>>().join(", ")
}

/// Each target with its verdict. One whose contender has no time says so, lest the row look complete.
fn targets(case: &Case, outcome: &Outcome) -> Vec<String> {
    let verdict = |met| if met { "met" } else { "**missed**" };
    let speed_up = |name: &str| Some(time_of(name, case, outcome)? / outcome.ours.wall);
    let judge = |ratio: Option<f64>, is_met: &dyn Fn(f64) -> bool| {
        ratio.map_or("not timed".into(), |ratio| format!("{} ({ratio:.2}x)", verdict(is_met(ratio))))
    };
    let faster = case
        .faster
        .iter()
        .map(|(name, &least)| format!("{least}x {name}: {}", judge(speed_up(name), &|ratio| ratio >= least)));
    let within = case.within.iter().map(|(name, &most)| {
        format!("within {most}x of {name}: {}", judge(speed_up(name).map(f64::recip), &|ratio| ratio <= most))
    });
    let under = case.under.iter().map(|(&which, &limit)| {
        let (value, unit) = figure(which, outcome.ours);
        format!("under {limit}{unit}: {} ({value:.1})", verdict(value < limit))
    });
    faster.chain(within).chain(under).collect()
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

fn milliseconds(time: f64) -> String {
    format!("{:.*}", usize::from(time < 0.01), time * 1e3)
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
        let case = toml::from_str(case).unwrap();
        assert_eq!(
            Table::Large.row(&case, &outcome),
            "| job | 5 | 2.00 | 3.00 | 50% | 100 | 0.050 | codec 1.00, a 5.00, b 8.00 | 2.5x \
             | 10x absent: not timed; 4x b: met (4.00x); 3x fastest: **missed** (2.50x); \
             within 1.2x of codec: **missed** (2.00x); under 192 MB: met (100.0) |"
        );
        assert_eq!(Table::Small.row(&case, &outcome), "| job | 5.0 | 2000 | a 5000, b 8000 | 2.5x |");
    }
}
