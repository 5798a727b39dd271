//! `cargo xtask cluster test`: our release binaries on real YARN and HDFS.

mod faults;
mod hdfs;
mod jobs;
mod lab;
mod outages;
mod secure;
mod speed;

use std::path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};

use self::lab::Lab;
use super::{Cluster, Shape};
use crate::build;

/// A name, the clusters that it suits, and the check.
type Check = (&'static str, fn(&Shape) -> bool, fn(&Lab) -> Result<()>);

const ANY: fn(&Shape) -> bool = |_| true;
const SECURE: fn(&Shape) -> bool = |shape| shape.secure;
const THREE_HOSTS: fn(&Shape) -> bool = |shape| shape.hosts >= 3;

/// What `--short` runs, of those that suit the cluster.
const SHORT: [&str; 5] = ["open-file", "no-ticket", "wordcount", "task-killed", "bad-record"];

const CHECKS: &[Check] = &[
    ("open-file", ANY, hdfs::open_file),
    ("site-spellings", ANY, hdfs::site_spellings),
    ("links", ANY, hdfs::links),
    ("erasure-coded", THREE_HOSTS, hdfs::erasure_coded),
    ("dead-datanode", THREE_HOSTS, hdfs::dead_data_node),
    ("no-ticket", SECURE, secure::no_ticket),
    ("tokens", SECURE, secure::tokens),
    ("wordcount", ANY, jobs::word_count),
    ("terasort", ANY, jobs::terasort),
    ("secondarysort", ANY, jobs::secondary_sort),
    ("old-api", ANY, jobs::old_api),
    ("streaming", ANY, jobs::streaming),
    ("pipeline", ANY, jobs::pipeline),
    ("site-settings", ANY, jobs::site_settings),
    ("custom-parts", ANY, jobs::custom_parts),
    ("map-only", ANY, jobs::map_only),
    ("no-input", ANY, jobs::no_input),
    ("large-record", ANY, jobs::large_record),
    ("task-killed", ANY, faults::task_killed),
    ("node-killed", ANY, |lab| faults::node_killed(lab, false)),
    ("master-killed", ANY, |lab| faults::node_killed(lab, true)),
    ("bad-record", ANY, faults::bad_record),
    ("script-fails", ANY, faults::script_fails),
    ("cannot-start", ANY, faults::cannot_start),
    ("job-killed", ANY, faults::job_killed),
    ("client-killed", ANY, faults::client_killed),
    ("status-page", ANY, faults::status_page),
    ("locality", THREE_HOSTS, jobs::locality),
    ("host-dies-in-maps", THREE_HOSTS, outages::host_dies_in_maps),
    ("host-dies-in-output", THREE_HOSTS, outages::host_dies_in_output),
    ("host-cut-off", THREE_HOSTS, outages::host_cut_off),
    ("masters-replaced", ANY, outages::masters_replaced),
    ("speed", |shape| *shape == Shape::default(), speed::compare),
];

/// Uses the cluster that is running, or else starts one and takes it down again.
pub(super) fn run(shape: Option<Shape>, args: &[&str]) -> Result<()> {
    let (mut short, mut programs, mut names, mut words) = (false, None, Vec::new(), args.iter());
    while let Some(&word) = words.next() {
        match word {
            "--short" => short = true,
            "--speed" => names.push("speed"),
            "--programs" => {
                programs = Some(path::absolute(words.next().context("--programs needs a folder")?)?)
            }
            name => names.push(name),
        }
    }
    if let Some(unknown) = names.iter().find(|&&name| CHECKS.iter().all(|check| check.0 != name)) {
        let known: Vec<_> = CHECKS.iter().map(|check| check.0).collect();
        bail!("unknown check '{unknown}': give --short, --speed or any of {}", known.join(" "));
    }
    let programs = programs.map_or_else(build::release, Ok)?;
    let was_running = Cluster::running().is_ok();
    let cluster = Cluster::up(shape)?;
    let is_chosen = |&&(name, suits, _): &&Check| match names.is_empty() {
        true => suits(&cluster.shape) && (!short || SHORT.contains(&name)),
        false => names.contains(&name),
    };
    let mut failed = Vec::new();
    for &(name, suits, check) in CHECKS.iter().filter(is_chosen) {
        let start = Instant::now();
        let outcome = match suits(&cluster.shape) {
            true => Lab::new(&cluster, &programs, name, short).and_then(|lab| check(&lab)),
            false => Err(anyhow!("it needs another kind of cluster")),
        };
        // The check may have ended before it put back what it broke.
        if outcome.is_err() {
            cluster.start()?;
        }
        let verdict = outcome.as_ref().map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
        eprintln!("{name:<20}{:>6.1} s  {verdict}", start.elapsed().as_secs_f64());
        failed.extend(outcome.is_err().then_some(name));
    }
    if !was_running {
        cluster.down()?;
    }
    ensure!(failed.is_empty(), "failed checks: {}", failed.join(" "));
    Ok(())
}
