//! The timeline and the bytes per reducer. Shapes are placed in percent, so they fit any width with no script.

use maud::{Markup, html};
use mr_mapreduce::Phase;
use mr_mapreduce::history::units::{bytes, count, duration, ratio};
use mr_mapreduce::history::{JobRecord, Span};

use super::layout::{card, on_yarn, table};
use crate::monitor::word;

pub(super) fn timeline(job: &JobRecord) -> Markup {
    let (timeline, whole) = (&job.timeline, job.micros());
    let is_wasted = timeline.lanes.iter().flat_map(|lane| &lane.1).any(|span| span.wasted);
    let spans = timeline.lanes.iter().flat_map(|(slot, spans)| spans.iter().map(move |span| (slot, span)));
    let rows = spans.map(|(slot, span)| {
        let doing = format!("{}{}", describe(span.phase).0, if span.wasted { ", thrown away" } else { "" });
        let (from, micros) = (duration(span.from), duration(span.to.saturating_sub(span.from)));
        let attempt = span.attempt.clone().unwrap_or("many".into());
        (None, [doing, slot.to_string(), attempt, from, micros].map(|cell| html! { (cell) }))
    });
    let body = html! {
        div.lanes {
            @for (slot, spans) in &timeline.lanes {
                span { "Slot " (slot) }
                svg role="img" aria-label={ "What slot " (slot) " did" } { @for span in spans { (bar(span, whole)) } }
            }
            span {}
            div.axis { span { "0" } @for quarter in 1..=4 { span { (duration(whole / 4 * quarter)) } } }
        }
        ul.legend {
            @for &(phase, micros) in &timeline.totals {
                @let (name, meaning) = describe(phase);
                li.zero[micros == 0] {
                    i class=(word(phase)) {} (name) " " strong { @if micros > 0 { (duration(micros)) } @else { "none" } }
                    small { (meaning) }
                }
            }
            @if is_wasted { li { i.wasted {} "Thrown away" small { "the attempt failed or was killed" } } }
        }
        @if timeline.slots > timeline.lanes.len() {
            p.about { "These are the first " (timeline.lanes.len()) " of " (count(timeline.slots)) " slots." }
        }
        (figures(table(["Doing", "Slot", "Attempt", "From", "For"], rows)))
    };
    let about = match on_yarn(job) {
        true => "An attempt on YARN appears when it fails or the job succeeds. Gaps are Hadoop's own work.",
        false => {
            "Each row is a slot, which runs one attempt at a time. After the last attempt, the output is committed."
        }
    };
    card("timeline", "Timeline", about, body)
}

fn describe(phase: Phase) -> (&'static str, &'static str) {
    match phase {
        Phase::Setup => ("Set up", "in the mapper's or reducer's setup"),
        Phase::Map => ("Read and map", "running the mapper"),
        Phase::Sort => ("Sort", "ordering and combining its output"),
        Phase::Spill => ("Spill", "writing sorted runs to disk"),
        Phase::Merge => ("Merge", "joining runs into fewer runs"),
        Phase::Reduce => ("Reduce", "running the reducer"),
        _ => ("Other", "in another phase"),
    }
}

fn bar(span: &Span, whole: u64) -> Markup {
    let micros = span.to.saturating_sub(span.from);
    let attempt = span.attempt.as_deref().unwrap_or("Many short steps, mostly");
    html! {
        rect class=(if span.wasted { "wasted".into() } else { word(span.phase) })
            x=(share(ratio(span.from, whole))) width=(share(ratio(micros, whole))) height="100%" {
            title { (attempt) ": " (describe(span.phase).0) ", " (duration(micros)) }
        }
    }
}

pub(super) fn partitions(job: &JobRecord) -> Markup {
    const MOST_LABELS: usize = 16;
    let (title, partitions) = ("Bytes per reducer", &job.partitions);
    let Some(&(biggest, most)) = partitions.largest.iter().max_by_key(|(_, bytes)| bytes) else {
        let when = match (job.status.state.is_complete(), on_yarn(job)) {
            (true, _) => "Not known for this job.",
            (false, true) => "Known once the job has succeeded.",
            (false, false) => "Known once all the maps have ended.",
        };
        return card("partitions", title, when, html! {});
    };
    let step = 1.0 / partitions.largest.len() as f64;
    let median = share(1.0 - ratio(partitions.median_bytes, most));
    let rows = partitions.largest.iter().map(|&(reducer, size)| {
        let share = format!("{:.1}%", 100.0 * ratio(size, partitions.total_bytes));
        (None, [format!("Reducer {reducer}"), bytes(size), share].map(|cell| html! { (cell) }))
    });
    let body = html! {
        svg.columns role="img" aria-label=(title) {
            @for (place, &(reducer, size)) in partitions.largest.iter().enumerate() {
                @let (left, height) = (place as f64 * step, ratio(size, most));
                rect class=(if job.is_skewed(size) { "hot" } else { "reduce" }) x=(share(left + step * 0.1))
                    y=(share(1.0 - height)) width=(share(step * 0.8)) height=(share(height)) {
                    title { "Reducer " (reducer) ": " (bytes(size)) }
                }
                @if place.is_multiple_of(partitions.largest.len().div_ceil(MOST_LABELS)) {
                    text x=(share(left + step / 2.0)) y="100%" dy="16" { (place.saturating_mul(partitions.group)) }
                }
            }
            line x2="100%" y1=(median) y2=(median) {}
        }
        p.detail {
            "Largest: reducer " (biggest) " with " strong { (bytes(most)) } ". Median (dashed): "
            strong { (bytes(partitions.median_bytes)) } ". In all: " strong { (bytes(partitions.total_bytes)) } "."
            @if partitions.group > 1 { " Each bar is the largest of " (partitions.group) " reducers." }
        }
        (figures(table(["Reducer", "Bytes", "Share"], rows)))
    };
    card("partitions", title, "The job ends with its last reducer, so the bars should be level.", body)
}

/// What hovering over a chart tells, for a keyboard, a finger or a screen reader.
fn figures(table: Markup) -> Markup {
    html! { details { summary { "Figures" } (table) } }
}

fn share(fraction: f64) -> String {
    format!("{:.3}%", fraction * 100.0)
}
