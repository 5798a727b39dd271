//! `cargo xtask cluster test`: our release binaries on real YARN and HDFS.

mod faults;
mod jobs;
mod lab;
mod speed;

use std::time::Instant;

use anyhow::{Result, bail, ensure};

use self::lab::Lab;
use super::Cluster;
use crate::build;

/// A name, whether the short form has it, and the check.
type Check = (&'static str, bool, fn(&Lab) -> Result<()>);

const CHECKS: &[Check] = &[
    ("wordcount", true, jobs::word_count),
    ("terasort", true, jobs::terasort),
    ("secondarysort", true, jobs::secondary_sort),
    ("old-api", true, jobs::old_api),
    ("streaming", false, jobs::streaming),
    ("custom-parts", false, jobs::custom_parts),
    ("map-only", false, jobs::map_only),
    ("no-input", false, jobs::no_input),
    ("large-record", false, jobs::large_record),
    ("task-killed", true, faults::task_killed),
    ("node-killed", false, |lab| faults::node_killed(lab, false)),
    ("master-killed", false, |lab| faults::node_killed(lab, true)),
    ("bad-record", true, faults::bad_record),
    ("script-fails", false, faults::script_fails),
    ("cannot-start", false, faults::cannot_start),
    ("job-killed", false, faults::job_killed),
    ("client-killed", false, faults::client_killed),
    ("speed", false, speed::compare),
];

/// Uses the cluster that is running, or else starts one and takes it down again.
pub(super) fn run(args: &[&str]) -> Result<()> {
    let short = args.contains(&"--short");
    let names = args.iter().filter(|&&arg| arg != "--short");
    let names: Vec<_> = names.map(|&arg| if arg == "--speed" { "speed" } else { arg }).collect();
    if let Some(unknown) = names.iter().find(|&&name| CHECKS.iter().all(|check| check.0 != name)) {
        let known: Vec<_> = CHECKS.iter().map(|check| check.0).collect();
        bail!("unknown check '{unknown}': give --short, --speed or any of {}", known.join(" "));
    }
    let is_chosen = |&&(name, is_short, _): &&Check| match names.is_empty() {
        true => is_short || !short,
        false => names.contains(&name),
    };
    let programs = build::release()?;
    let was_running = Cluster::running().is_ok();
    let cluster = Cluster::up()?;
    let mut failed = Vec::new();
    for &(name, _, check) in CHECKS.iter().filter(is_chosen) {
        let start = Instant::now();
        let outcome = Lab::new(&cluster, &programs, name, short).and_then(|lab| check(&lab));
        let verdict = outcome.as_ref().map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
        eprintln!("{name:<15}{:>6.1} s  {verdict}", start.elapsed().as_secs_f64());
        failed.extend(outcome.is_err().then_some(name));
    }
    if !was_running {
        cluster.down()?;
    }
    ensure!(failed.is_empty(), "failed checks: {}", failed.join(" "));
    Ok(())
}
