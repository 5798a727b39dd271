//! The frame and the pieces that all pages have. `maud` escapes every text spliced in.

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
                    span #offline role="status" hidden { "Not updating: is mr ui still running?" }
                }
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

/// A table that scrolls sideways when the window is too narrow for it.
pub(super) fn table(columns: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll { table { thead { tr { @for column in columns { th { (column) } } } } tbody { (rows) } } }
    }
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
