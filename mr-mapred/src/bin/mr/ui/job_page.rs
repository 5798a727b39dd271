//! The page about one job.

use maud::{Markup, html};
use mr_mapreduce::TaskType;
use mr_mapreduce::history::units::{count, counted, duration};
use mr_mapreduce::history::{AttemptBrief, Attempts, JobRecord, StageReport};

use super::layout::{self, badge, card, meter, moment, table};
use super::text::{exact, message};
use super::{charts, flow};
use crate::monitor::word;

pub(super) fn page(job: &JobRecord) -> Markup {
    let sections = html! {
        (heading(job))
        (findings(job))
        @if !job.stages.is_empty() { (stages(job)) }
        (flow::section(job))
        (charts::timeline(job))
        @if job.status.reduces > 0 { (charts::partitions(job)) }
        (failures(job))
        (attempts(job))
        (counters(job))
        (settings(job))
    };
    layout::page(layout::name(job), !job.status.state.is_complete(), sections)
}

fn heading(job: &JobRecord) -> Markup {
    let status = &job.status;
    html! {
        header #job {
            div {
                h1 { bdi { (message(layout::name(job))) } (badge(job)) }
                p.about {
                    span.id { (status.id) } " · " (moment(status.submitted)) " · " strong { (duration(job.micros())) }
                    " · " (word(status.priority).to_lowercase().replace('_', " ")) " priority"
                }
            }
            div.progress {
                span { (counted(status.maps, "map")) } (meter("map", status.map_progress))
                @if status.reduces > 0 {
                    span { (counted(status.reduces, "reducer")) } (meter("reduce", status.reduce_progress))
                }
            }
            @if let Some(error) = &status.error { pre.error { (message(error)) } }
        }
    }
}

fn findings(job: &JobRecord) -> Markup {
    html! {
        section #findings aria-label="What slows this job" {
            @for finding in job.findings() {
                div id=(finding.title.replace(' ', "-")) {
                    h3 { a href={ "#" (finding.section) } { (finding.title) } }
                    p { (finding.fact) }
                    p.about { (finding.advice) }
                }
            }
        }
    }
}

fn failures(job: &JobRecord) -> Markup {
    let shown: Vec<_> = job.reduces.failures.iter().chain(&job.maps.failures).collect();
    let about = "A failed attempt's output and counters are thrown away, and its task starts again.";
    let body = html! {
        @for attempt in &shown {
            div.failure id={ "failed-" (attempt.id) } {
                p { span.id { (attempt.id) } " on slot " (attempt.slot) ", after " (duration(attempt.micros)) }
                pre.error { (message(&attempt.message)) }
            }
        }
        (omitted(job.maps.failed.saturating_add(job.reduces.failed).saturating_sub(shown.len()), "earlier failure"))
    };
    html! { @if !shown.is_empty() { (card("failures", "Failed attempts", about, body)) } }
}

fn stages(job: &JobRecord) -> Markup {
    let row = |stage: &StageReport| {
        let state = if job.lost && !stage.state.is_complete() { "lost".into() } else { word(stage.state) };
        let cells = [
            html! { bdi { (stage.name) } },
            html! { (state.to_lowercase()) },
            html! { (count(stage.rounds)) },
            html! { (count(stage.records)) },
            html! { (duration(stage.micros)) },
        ];
        (None, cells)
    };
    let rows = table(["Stage", "State", "Rounds", "Records read", "Time"], job.stages.iter().map(row));
    card("stages", "Stages", "This job is a pipeline. The sections below add up all of its stages.", rows)
}

fn attempts(job: &JobRecord) -> Markup {
    let row = |attempt: &AttemptBrief, all: &Attempts, running: bool| {
        let phase = if attempt.id.task_type() == TaskType::Map { "map" } else { "reduce" };
        let cells = [
            html! { span.id { (attempt.id) } },
            meter(phase, attempt.progress),
            html! { (count(attempt.tasks)) },
            html! { (count(attempt.records)) },
            html! { (duration(attempt.micros)) @if running { " so far" } },
            html! { @if !all.slowest.is_empty() { (duration(all.median_micros)) } },
            message(&attempt.message),
        ];
        (Some(attempt.id.to_string()), cells)
    };
    let rows = [&job.reduces, &job.maps].into_iter().flat_map(|all| {
        let running = all.running.iter().map(move |attempt| row(attempt, all, true));
        running.chain(all.slowest.iter().map(move |attempt| row(attempt, all, false)))
    });
    let columns = ["Attempt", "Progress", "Tasks", "Records read", "Time", "Median time", "Status"];
    let about = "An attempt is one try at a reduce task, or at a run of consecutive map tasks.";
    let title = if layout::on_yarn(job) { "Slowest attempts" } else { "Running and slowest attempts" };
    card("attempts", title, about, table(columns, rows))
}

fn counters(job: &JobRecord) -> Markup {
    let body = html! {
        div.groups {
            @for group in &job.counters {
                table {
                    caption title=(group.name()) { (message(group.display_name())) }
                    @for counter in &group {
                        tr { td title=(counter.name()) { (message(counter.display_name())) } td { (count(counter.value())) } }
                    }
                }
            }
        }
        (omitted(job.counters_omitted, "counter"))
    };
    card("counters", "Counters", "Totals of the attempts that have succeeded or are still running.", body)
}

fn settings(job: &JobRecord) -> Markup {
    let rows = job.settings.iter().map(|setting| {
        let [key, value] = [&setting.key, &setting.value].map(|text| html! { span.id { (exact(text)) } });
        (None, [key, value, html! { (setting.source) }])
    });
    let body = html! { (table(["Key", "Value", "Set by"], rows)) (omitted(job.settings_omitted, "setting")) };
    card(
        "settings",
        "Settings",
        "As written, with secrets redacted. Any other setting has its default.",
        body,
    )
}

fn omitted(number: usize, noun: &str) -> Markup {
    html! { @if number > 0 { p.about { "Not kept in the record: " (counted(number, noun)) "." } } }
}
