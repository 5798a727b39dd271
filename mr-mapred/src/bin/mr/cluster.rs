//! `mr cluster`: the thirteen cluster metrics.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use mr_conf::Configuration;
use mr_mapreduce::history::{History, Listing};
use mr_mapreduce::{Cluster, ClusterMetrics};

use crate::{monitor, print};

const USAGE: &str = "\
Usage: mr cluster [--json]

Prints the cluster's size and load. On one machine, that is the sum of your running jobs.";

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (conf, args) = monitor::arguments(args)?;
    let json = match &args[..] {
        [] => false,
        [flag] if flag == "--json" || flag == "-json" => true,
        _ => return monitor::usage(&args, USAGE),
    };
    let metrics = metrics(&conf, &monitor::list(&History::from_env()?)?)?;
    match json {
        true => print(serde_json::to_string_pretty(&metrics)?),
        false => print(labelled(&metrics).map(|(label, count)| format!("{label:<24}{count:>6}")).join("\n")),
    }
}

/// A remote cluster knows its own load. This machine's is spread over the processes that run jobs.
pub(crate) fn metrics(conf: &Configuration, listing: &Listing) -> Result<ClusterMetrics> {
    let cluster = Cluster::new(conf)?;
    let own = cluster.cluster_status()?;
    Ok(if cluster.yarn().is_some() { own } else { listing.cluster_status(own) })
}

pub(crate) fn labelled(metrics: &ClusterMetrics) -> [(&'static str, i32); 13] {
    [
        ("Running maps", metrics.running_maps),
        ("Running reduces", metrics.running_reduces),
        ("Occupied map slots", metrics.occupied_map_slots),
        ("Occupied reduce slots", metrics.occupied_reduce_slots),
        ("Reserved map slots", metrics.reserved_map_slots),
        ("Reserved reduce slots", metrics.reserved_reduce_slots),
        ("Map slots", metrics.map_slots),
        ("Reduce slots", metrics.reduce_slots),
        ("Job submissions", metrics.total_job_submissions),
        ("Trackers", metrics.trackers),
        ("Blacklisted trackers", metrics.blacklisted_trackers),
        ("Graylisted trackers", metrics.graylisted_trackers),
        ("Decommissioned trackers", metrics.decommissioned_trackers),
    ]
}
