//! A case's results and targets as a row of a Markdown table.

use super::case::{Case, FASTEST, Figure};
use super::contest::{BASELINE, Heat, ManyCores, Outcome};
use super::measure::{Cores, Usage};
use super::options::{Options, Scale};

pub(super) struct Table {
    /// Targets are set for the full inputs, so other tables have few columns.
    pub(super) is_small: bool,
    has_baseline: bool,
    cores: Option<Cores>,
}

impl Table {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            is_small: options.scale != Scale::Full,
            has_baseline: options.baseline.is_some(),
            cores: options.cores,
        }
    }

    pub(super) fn header(&self) -> String {
        let mut titles = String::from(match self.is_small {
            true => "Case | Input MB | Time ms | Peers, ms | Against fastest peer",
            false => {
                "Case | Input MB | Time s | CPU s | One thread | Peak MB | Floor s | Others, s | Against fastest peer"
            }
        });
        if self.has_baseline {
            titles += " | Against baseline";
        }
        if let Some(cores) = self.cores {
            titles += &match cores {
                Cores::Real(count) => format!(" | On {count} cores, s"),
                Cores::Projected(count) => format!(" | Projected on {count} cores, s"),
            };
            titles += " | Against fastest peer there | Work and memory against two slots";
        }
        if !self.is_small {
            titles += " | Targets";
        }
        let is_text = |title: &str| ["Case", "Targets"].contains(&title) || title.contains(", ");
        let rule: String =
            titles.split(" | ").map(|title| if is_text(title) { "---|" } else { "--:|" }).collect();
        format!("| {titles} |\n|{rule}")
    }

    pub(super) fn row(&self, case: &Case, outcome: &Outcome) -> String {
        let (heat, megabytes) = (&outcome.two_cores, outcome.input_bytes as f64 / 1e6);
        let against =
            |name, heat| speed_up(name, case, heat).map(|ratio| format!("{ratio:.1}x")).unwrap_or_default();
        let failures = outcome.failures.iter().map(|(name, _)| format!("{name} **failed**"));
        let others = |times: Vec<String>| times.into_iter().chain(failures).collect::<Vec<_>>().join(", ");
        let mut cells = match self.is_small {
            true => vec![
                format!("{megabytes:.1}"),
                milliseconds(heat.ours.wall),
                others(times(heat, |name| case.peers.contains_key(name), milliseconds)),
            ],
            false => vec![
                format!("{megabytes:.0}"),
                seconds(heat.ours.wall),
                seconds(heat.ours.cpu),
                format!("{:.0}%", figure(Figure::OneThreadPercent, heat.ours).0),
                format!("{:.0}", figure(Figure::PeakMegabytes, heat.ours).0),
                seconds(outcome.floor),
                others(times(heat, |_| true, seconds)),
            ],
        };
        cells.push(against(FASTEST, heat));
        if self.has_baseline {
            cells
                .push(speed_up(BASELINE, case, heat).map(|ratio| format!("{ratio:.2}x")).unwrap_or_default());
        }
        if let Some(many @ ManyCores { heat, .. }) = &outcome.many_cores {
            let serial =
                heat.ours.serial.map(|time| format!(" ({} serial)", seconds(time))).unwrap_or_default();
            let mut all = times(heat, |_| true, seconds);
            all.insert(0, format!("ours {}{serial}", seconds(heat.ours.wall)));
            let (work, memory) = growth(many);
            cells.extend([all.join(", "), against(FASTEST, heat), format!("{work:.2}x, {memory:.2}x")]);
        }
        if !self.is_small {
            cells.push([targets(case, heat), many_core_targets(case, outcome)].concat().join("; "));
        }
        format!("| {} | {} |", case.name, cells.join(" | "))
    }

    /// Markdown leaves the missing cells empty.
    pub(super) fn failed_row(case: &Case) -> String {
        format!("| {} | | **failed** |", case.name)
    }
}

/// The times of the other contenders that are `shown`.
fn times(heat: &Heat, shown: impl Fn(&str) -> bool, unit: fn(f64) -> String) -> Vec<String> {
    let finishers = heat.others.iter().filter(|(name, _)| shown(name));
    finishers.map(|(name, usage)| format!("{name} {}", unit(usage.wall))).collect()
}

fn targets(case: &Case, heat: &Heat) -> Vec<String> {
    let faster = case.faster.iter().map(|(name, &least)| {
        format!("{least}x {name}: {}", judge(speed_up(name, case, heat), |ratio| ratio >= least))
    });
    let within = case.within.iter().map(|(name, &most)| {
        let ratio = speed_up(name, case, heat).map(f64::recip);
        format!("within {most}x of {name}: {}", judge(ratio, |ratio| ratio <= most))
    });
    let under = case.under.iter().map(|(&which, &limit)| {
        let (value, unit) = figure(which, heat.ours);
        format!("under {limit}{unit}: {} ({value:.1})", verdict(value < limit))
    });
    faster.chain(within).chain(under).collect()
}

fn many_core_targets(case: &Case, outcome: &Outcome) -> Vec<String> {
    let Some(target) = case.many_cores else { return Vec::new() };
    let Some(many) = &outcome.many_cores else { return vec!["many cores: not timed".into()] };
    let (ratio, (work, memory)) = (speed_up(FASTEST, case, &many.heat), growth(many));
    vec![
        format!("{}x on many cores: {}", target.faster, judge(ratio, |ratio| ratio >= target.faster)),
        format!("{}x the work: {}", target.work, verdict(work <= target.work)),
        format!("{}x the memory: {}", target.memory, verdict(memory <= target.memory)),
    ]
}

/// A target whose contender has no time says so, lest the row look complete.
fn judge(ratio: Option<f64>, is_met: impl Fn(f64) -> bool) -> String {
    ratio.map_or("not timed".into(), |ratio| format!("{} ({ratio:.2}x)", verdict(is_met(ratio))))
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}

/// The named contender's time divided by ours.
fn speed_up(name: &str, case: &Case, heat: &Heat) -> Option<f64> {
    let counts = |other: &str| if name == FASTEST { case.peers.contains_key(other) } else { other == name };
    let times = heat.others.iter().filter(|(other, _)| counts(other)).map(|(_, usage)| usage.wall);
    Some(times.reduce(f64::min)? / heat.ours.wall)
}

/// Our CPU time and peak memory, each divided by that on two slots.
fn growth(many: &ManyCores) -> (f64, f64) {
    (many.heat.ours.cpu / many.two_slots.cpu, many.heat.ours.peak / many.two_slots.peak)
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
        let outcome = Outcome {
            input_bytes: 5_000_000,
            floor: 0.05,
            two_cores: heat(2.0, &[("codec", 1.0), ("a", 5.0), ("b", 8.0)]),
            ..Outcome::default()
        };
        let case = toml::from_str(case).unwrap();
        let row = |is_small| Table { is_small, has_baseline: false, cores: None }.row(&case, &outcome);
        assert_eq!(
            row(false),
            "| job | 5 | 2.00 | 3.00 | 50% | 100 | 0.050 | codec 1.00, a 5.00, b 8.00 | 2.5x \
             | 10x absent: not timed; 4x b: met (4.00x); 3x fastest: **missed** (2.50x); \
             within 1.2x of codec: **missed** (2.00x); under 192 MB: met (100.0) |"
        );
        assert_eq!(row(true), "| job | 5.0 | 2000 | a 5000, b 8000 | 2.5x |");
    }

    #[test]
    fn the_baseline_is_no_peer_on_any_number_of_cores() {
        let case = "name = 'job'\nabout = ''\ninput = ''\nours = ''\npeers.a = ''\n\
            many_cores = { faster = 3, work = 1.2, memory = 1.5 }";
        let two_slots = Usage { cpu: 2.0, ..taking(2.0) };
        let outcome = Outcome {
            two_cores: heat(2.0, &[("a", 8.0), (BASELINE, 3.0)]),
            many_cores: Some(ManyCores { heat: heat(0.5, &[("a", 2.0), (BASELINE, 1.0)]), two_slots }),
            ..Outcome::default()
        };
        let table = Table { is_small: false, has_baseline: true, cores: Some(Cores::Real(16)) };
        let row = table.row(&toml::from_str(case).unwrap(), &outcome);
        let ending = "| 4.0x | 1.50x | ours 0.50, a 2.00, baseline 1.00 | 4.0x | 1.50x, 1.00x \
            | 3x on many cores: met (4.00x); 1.2x the work: **missed**; 1.5x the memory: met |";
        assert!(row.ends_with(ending), "{row}");
        assert_eq!(table.header().matches('|').count(), 2 * row.matches('|').count());
    }

    fn taking(wall: f64) -> Usage {
        Usage { wall, cpu: 3.0, peak: f64::from(100 << 20), ..Usage::default() }
    }

    fn heat(ours: f64, others: &[(&str, f64)]) -> Heat {
        Heat {
            ours: taking(ours),
            others: others.iter().map(|&(name, wall)| (name.into(), taking(wall))).collect(),
        }
    }
}
