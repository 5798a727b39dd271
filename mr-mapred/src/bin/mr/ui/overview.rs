//! The front page: the cluster's load, and the jobs.

use anyhow::Result;
use maud::{Markup, html};
use mr_mapreduce::ClusterMetrics;
use mr_mapreduce::history::units::{count, duration};
use mr_mapreduce::history::{JobRecord, Listing};

use super::layout::{self, badge, card, meter, moment, table};
use super::text::message;
use crate::cluster::labelled;

pub(super) fn page(listing: &Listing, metrics: Result<ClusterMetrics>) -> Markup {
    let (past, running): (Vec<_>, Vec<_>) =
        listing.jobs.iter().partition(|job| job.status.state.is_complete());
    let load = metrics.map_or_else(|error| html! { pre.error { (format!("{error:#}")) } }, |m| cluster(&m));
    let skipped = html! { @for error in &listing.skipped { pre.error { (format!("{error:#}")) } } };
    let sections = html! {
        (card("cluster", "Cluster", "A slot is room for one task, and a tracker is a machine that has slots.", load))
        (jobs("running", "Running jobs", &running, "None now. A job that you start appears here by itself."))
        (jobs("past", "Past jobs", &past, "None yet. Try: mr-examples wordcount INPUT OUTPUT"))
        @if !listing.skipped.is_empty() { (card("skipped", "Skipped records", "These cannot be read.", skipped)) }
    };
    layout::page("Jobs", true, sections)
}

fn cluster(metrics: &ClusterMetrics) -> Markup {
    const MOST_SLOTS_DRAWN: i32 = 256;
    let (maps, slots) = (metrics.occupied_map_slots, metrics.map_slots);
    let all = labelled(metrics);
    let busy = maps.saturating_add(metrics.occupied_reduce_slots);
    html! {
        div.slots {
            strong { (count(busy)) " of " (count(slots)) " slots busy" }
            @for slot in 0..slots.min(MOST_SLOTS_DRAWN) {
                @let task = if slot < maps { "map" } else if slot < busy { "reduce" } else { "idle" };
                i class=(task) title=(task) {}
            }
        }
        div.metrics {
            @for column in [&all[..4], &all[4..9], &all[9..]] {
                dl { @for &(label, value) in column { div.zero[value == 0] { dt { (label) } dd { (count(value)) } } } }
            }
        }
    }
}

fn jobs(id: &str, title: &str, jobs: &[&JobRecord], if_none: &str) -> Markup {
    if jobs.is_empty() {
        return card(id, title, if_none, html! {});
    }
    let row = |job: &&JobRecord| {
        let status = &job.status;
        let cells = [
            html! { a href=(status.id) { bdi { (message(layout::name(job))) } } small.id { (status.id) } },
            badge(job),
            meter("map", status.map_progress),
            html! { @if status.reduces > 0 { (meter("reduce", status.reduce_progress)) } @else { "none" } },
            html! { (moment(status.submitted)) },
            html! { (duration(job.micros())) },
        ];
        (Some(status.id.to_string()), cells)
    };
    let columns = ["Job", "State", "Map", "Reduce", "Submitted", "Time"];
    card(id, title, "Newest first.", table(columns, jobs.iter().map(row)))
}
