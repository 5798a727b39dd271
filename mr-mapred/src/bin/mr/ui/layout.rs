//! The frame and the pieces that all pages have. `maud` escapes every text spliced in.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{DOCTYPE, Markup, html};
use mr_mapreduce::history::JobRecord;

use crate::monitor::{percent, word};

/// While `live`, `live.js` keeps the sections of `main` up to date.
pub(super) fn page(title: &str, live: bool, sections: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · mr" }
                link rel="stylesheet" href="style.css";
                link rel="icon" href="icon.svg";
                script src="live.js" defer {}
            }
            body {
                nav {
                    a.brand href="./" { img src="icon.svg" alt=""; "MapReduce" }
                    a href="./" { "All jobs" }
                }
                p #offline role="alert" hidden { "Not updating: is mr ui still running?" }
                main data-live[live] { (sections) }
            }
        }
    }
}

pub(super) fn notice(title: &str, text: &str) -> Markup {
    page(title, false, card("notice", title, text, html! {}))
}

pub(super) fn card(id: &str, title: &str, about: &str, body: Markup) -> Markup {
    html! { section.card id=(id) { h2 { (title) } p.about { (about) } (body) } }
}

/// A row's cells, and an id by which `live.js` knows it again wherever it moves.
pub(super) type Row<const N: usize> = (Option<String>, [Markup; N]);

/// In a narrow window each row becomes a block, and each cell shows its column's name.
pub(super) fn table<const N: usize>(columns: [&str; N], rows: impl IntoIterator<Item = Row<N>>) -> Markup {
    html! {
        div.scroll { table {
            thead { tr { @for column in columns { th { (column) } } } }
            tbody {
                @for (id, cells) in rows {
                    tr id=[id] { @for (column, cell) in columns.iter().zip(cells) { td data-column=(column) { (cell) } } }
                }
            }
        } }
    }
}

/// A time since 1970, on this machine's clock.
pub(super) fn moment(micros: u64) -> String {
    let time = Timestamp::from_microsecond(micros as i64).unwrap_or_default();
    time.to_zoned(TimeZone::system()).strftime("%b %-d, %H:%M:%S").to_string()
}

pub(super) fn name(job: &JobRecord) -> &str {
    if job.status.name.trim().is_empty() { "Unnamed job" } else { &job.status.name }
}

pub(super) fn on_yarn(job: &JobRecord) -> bool {
    job.cluster.is_none()
}

pub(super) fn badge(job: &JobRecord) -> Markup {
    let state = if job.lost { "lost".into() } else { word(job.status.state).to_lowercase() };
    html! { span class={ "badge " (state) } { @if state == "prep" { "waiting" } @else { (state) } } }
}

/// `phase` gives the colour.
pub(super) fn meter(phase: &str, fraction: f32) -> Markup {
    html! {
        span.meter { progress class=(phase) value=(fraction) aria-label=(phase) {} span { (percent(fraction.into())) } }
    }
}
