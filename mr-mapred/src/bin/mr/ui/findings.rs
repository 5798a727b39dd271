//! The usual reasons for a slow job, looked for in its record.

use maud::{Markup, html};
use mr_mapreduce::history::JobRecord;
use mr_mapreduce::{Phase, TaskCounter};

use super::flow::total;
use super::layout::on_yarn;
use super::units::{bytes, count, counted, duration, ratio};

/// Less than these is not worth anyone's attention.
const NOTABLE_BYTES: u64 = 64_000;
const NOTABLE_RECORDS: u64 = 100_000;
const NOTABLE_MICROS: u64 = 1_000_000;

struct Finding {
    title: &'static str,
    /// The id of the section that shows the evidence.
    section: &'static str,
    fact: String,
    advice: &'static str,
}

pub(super) fn section(job: &JobRecord) -> Markup {
    let findings = [retries(job), skew(job), spills(job), straggler(job), uncombined(job), idle_slots(job)];
    html! {
        section #findings aria-label="What slows this job" {
            @for Finding { title, section, fact, advice } in findings.into_iter().flatten() {
                div { h3 { a href={ "#" (section) } { (title) } } p { (fact) } p.about { (advice) } }
            }
        }
    }
}

/// Whether a reducer with `size` bytes has far more than its share.
pub(super) fn is_skewed(job: &JobRecord, size: u64) -> bool {
    let fair_shares = ratio(size, job.partitions.total_bytes) * job.status.reduces as f64;
    size >= NOTABLE_BYTES && size / 2 >= job.partitions.median_bytes && fair_shares >= 1.5
}

fn retries(job: &JobRecord) -> Option<Finding> {
    let failed = job.maps.failed.saturating_add(job.reduces.failed);
    let lost = duration(job.maps.failed_micros.saturating_add(job.reduces.failed_micros));
    (failed > 0).then(|| Finding {
        title: "Failures",
        section: "failures",
        fact: format!("{} failed, wasting {lost} of slot time.", counted(failed, "attempt")),
        advice: "A retry repeats all of the attempt's work.",
    })
}

fn skew(job: &JobRecord) -> Option<Finding> {
    let &(reducer, size) = job.partitions.largest.iter().max_by_key(|(_, size)| size)?;
    let (share, median) =
        (100.0 * ratio(size, job.partitions.total_bytes), bytes(job.partitions.median_bytes));
    is_skewed(job, size).then(|| Finding {
        title: "Skew",
        section: "partitions",
        fact: format!("Reducer {reducer} gets {}, {share:.0}% of all. The median is {median}.", bytes(size)),
        advice: "Look for a very common key: combine it, or split it in several.",
    })
}

fn spills(job: &JobRecord) -> Option<Finding> {
    // On YARN a reducer stores all of its input, however much memory it has.
    let unavoidable = if on_yarn(job) { total(job, TaskCounter::ReduceInputRecords) } else { 0 };
    let spilled = total(job, TaskCounter::SpilledRecords).saturating_sub(unavoidable);
    let on_disk =
        job.timeline.totals.iter().filter(|(phase, _)| matches!(phase, Phase::Spill | Phase::Merge));
    let micros = on_disk.map(|(_, micros)| *micros).fold(0, u64::saturating_add);
    (spilled >= NOTABLE_RECORDS).then(|| Finding {
        title: "Spills",
        section: "timeline",
        fact: format!("{} records went to disk, costing {} of slot time.", count(spilled), duration(micros)),
        advice: "Raise mr.memory. Process isolation and mapreduce.task.io.sort.mb always spill.",
    })
}

fn straggler(job: &JobRecord) -> Option<Finding> {
    let slowest =
        [&job.maps, &job.reduces].into_iter().filter(|all| !all.slowest.is_empty()).flat_map(|all| {
            let attempts = all.running.iter().chain(&all.slowest);
            attempts
                .filter(|attempt| attempt.micros / 3 >= all.median_micros)
                .map(|attempt| (attempt, all.median_micros))
        });
    let (attempt, median) = slowest.max_by_key(|(attempt, _)| attempt.micros)?;
    let task = format!("{}_{:06}", attempt.id.task_type().letter(), attempt.id.task().index());
    (attempt.micros >= NOTABLE_MICROS.max(job.micros() / 4)).then(|| Finding {
        title: "Straggler",
        section: "attempts",
        fact: format!(
            "Task {task} has taken {}. The median is {}.",
            duration(attempt.micros),
            duration(median)
        ),
        advice: "It has more records than the others, or costlier ones.",
    })
}

fn uncombined(job: &JobRecord) -> Option<Finding> {
    use TaskCounter::*;
    let [combined, records, keys] =
        [CombineInputRecords, ReduceInputRecords, ReduceInputGroups].map(|c| total(job, c));
    (combined == 0 && records >= NOTABLE_RECORDS && ratio(records, keys) >= 10.0).then(|| Finding {
        title: "No combiner",
        section: "flow",
        fact: format!("A key has {} values on average.", count(records / keys)),
        advice: "If the reducer sums or counts, a combiner shrinks the shuffle.",
    })
}

fn idle_slots(job: &JobRecord) -> Option<Finding> {
    let slots = u64::try_from(job.cluster.as_ref()?.metrics.map_slots).ok()?;
    let busy = job.timeline.totals.iter().map(|(_, micros)| *micros).fold(0, u64::saturating_add);
    let used = ratio(busy, job.micros().saturating_mul(slots));
    (job.micros() >= NOTABLE_MICROS && used < 0.5).then(|| Finding {
        title: "Idle slots",
        section: "timeline",
        fact: format!("This job kept {} {:.0}% busy.", counted(slots, "slot"), 100.0 * used),
        advice: "It has too few tasks or uneven ones, or it waited for another job.",
    })
}
