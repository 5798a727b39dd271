//! The records that flow from stage to stage, as a band as thick as they are many.

use maud::{Markup, html};
use mr_mapreduce::history::JobRecord;
use mr_mapreduce::{FileInputFormatCounter, FileOutputFormatCounter, TaskCounter};

use mr_mapreduce::history::units::{bytes, count, counted, ratio};

use super::layout::card;

struct Stage {
    name: &'static str,
    colour: &'static str,
    records_in: u64,
    records_out: u64,
    /// What became of the records that go out.
    verb: &'static str,
    detail: String,
    lesson: &'static str,
}

pub(super) fn section(job: &JobRecord) -> Markup {
    let stages = stages(job);
    let most = stages.iter().map(|stage| stage.records_in.max(stage.records_out)).max().unwrap_or(0);
    let body = html! {
        ol.flow {
            @for stage in &stages {
                li class=(stage.colour) {
                    h3 { (stage.name) }
                    (band(ratio(stage.records_in, most), ratio(stage.records_out, most)))
                    p.figure { strong { (count(stage.records_out)) } " " (stage.verb) }
                    p.detail { (stage.detail) }
                    p.about { (stage.lesson) }
                }
            }
        }
    };
    card("flow", "How the records flow", "The band is as thick as the number of records at that point.", body)
}

fn stages(job: &JobRecord) -> Vec<Stage> {
    use TaskCounter::*;
    let [read, mapped, combine_in, combine_out, groups, reduce_in, reduced] = [
        MapInputRecords,
        MapOutputRecords,
        CombineInputRecords,
        CombineOutputRecords,
        ReduceInputGroups,
        ReduceInputRecords,
        ReduceOutputRecords,
    ]
    .map(|counter| job.total(counter));
    // This holds however many times the combiner saw a record.
    let shuffled = (mapped + combine_out).saturating_sub(combine_in);
    let written = bytes(job.total(FileOutputFormatCounter::BytesWritten));
    let input = bytes(job.total(FileInputFormatCounter::BytesRead));
    let has_reducers = job.status.reduces > 0;
    let read = Stage {
        name: "Read",
        colour: "read",
        records_in: read,
        records_out: read,
        verb: "read",
        detail: format!("{input} from {}", counted(job.status.maps, "split")),
        lesson: "The input is cut into splits. Each map task reads one, record by record.",
    };
    let map = Stage {
        name: "Map",
        colour: "map",
        records_in: read.records_out,
        records_out: mapped,
        verb: "emitted",
        detail: match has_reducers {
            true => format!("{:.2} per record read", ratio(mapped, read.records_out)),
            false => format!("{written} written, with no reducers"),
        },
        lesson: "The mapper turns each record into any number of key and value pairs.",
    };
    let combine = Stage {
        name: "Combine",
        colour: "sort",
        records_in: mapped,
        records_out: shuffled,
        verb: "left",
        detail: format!("{:.1}% of the map output", 100.0 * ratio(shuffled, mapped)),
        lesson: "The combiner folds pairs with equal keys early, so that fewer have to travel.",
    };
    let shuffle = Stage {
        name: "Shuffle",
        colour: "merge",
        records_in: shuffled,
        records_out: reduce_in,
        verb: "delivered",
        detail: format!(
            "{} for {}",
            bytes(job.total(MapOutputMaterializedBytes)),
            counted(job.status.reduces, "reducer")
        ),
        lesson: "Once all maps end, each pair goes to the reducer its key picks, sorted by key.",
    };
    let reduce = Stage {
        name: "Reduce",
        colour: "reduce",
        records_in: reduce_in,
        records_out: reduced,
        verb: "written",
        detail: format!("{written} from {}", counted(groups, "key")),
        lesson: "The reducer gets each key once, with all its values, and writes the result.",
    };
    let later = [(combine_in > 0).then_some(combine), Some(shuffle), Some(reduce)];
    [read, map].into_iter().chain(later.into_iter().flatten().filter(|_| has_reducers)).collect()
}

/// Takes its thickness at each end, from 0 to 1. A few records still show as a thread.
fn band(left: f64, right: f64) -> Markup {
    let [left, right] = [left, right].map(|share| if share > 0.0 { (share * 50.0).max(1.2) } else { 0.0 });
    let outline = format!(
        "M0 -{left:.1}C50 -{left:.1} 50 -{right:.1} 100 -{right:.1}V{right:.1}C50 {right:.1} 50 {left:.1} 0 {left:.1}Z"
    );
    html! {
        svg viewBox="0 -50 100 100" preserveAspectRatio="none" aria-hidden="true" {
            line x2="100" {} path d=(outline) {}
        }
    }
}
