//! The usual reasons for a slow job, looked for in its record.

use super::JobRecord;
use super::units::{bytes, count, counted, duration, ratio};
use crate::base::{CounterName, Phase, TaskCounter};

/// Less than these is not worth anyone's attention.
const NOTABLE_BYTES: u64 = 64_000;
const NOTABLE_RECORDS: u64 = 100_000;
const NOTABLE_MICROS: u64 = 1_000_000;

/// Something that slows a job. It displays as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, such as `Skew`.
    pub title: &'static str,
    /// The section of the status page that shows the evidence.
    pub section: &'static str,
    /// What was seen.
    pub fact: String,
    /// What may help.
    pub advice: &'static str,
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} {}", self.title, self.fact, self.advice)
    }
}

impl JobRecord {
    /// What slows the job, as far as its record shows.
    pub fn findings(&self) -> Vec<Finding> {
        self.find(&[retries, skew, spills, straggler, uncombined, idle_slots])
    }

    /// The findings that come of the job's data and code, and not of one run's luck.
    pub(super) fn lasting_findings(&self) -> Vec<Finding> {
        self.find(&[skew, spills, uncombined])
    }

    fn find(&self, checks: &[fn(&Self) -> Option<Finding>]) -> Vec<Finding> {
        checks.iter().filter_map(|check| check(self)).collect()
    }

    /// Whether a reducer with `size` bytes has far more than its share.
    pub fn is_skewed(&self, size: u64) -> bool {
        let fair_shares = ratio(size, self.partitions.total_bytes) * self.status.reduces as f64;
        size >= NOTABLE_BYTES && size / 2 >= self.partitions.median_bytes && fair_shares >= 1.5
    }

    /// The largest reducer and its bytes, if it is skewed.
    pub(super) fn skewed_reducer(&self) -> Option<(usize, u64)> {
        let largest = self.partitions.largest.iter().copied().max_by_key(|(_, size)| *size);
        largest.filter(|(_, size)| self.is_skewed(*size))
    }

    /// The value of a counter that cannot sensibly be negative.
    pub fn total(&self, counter: impl CounterName) -> u64 {
        self.counters.value(counter).try_into().unwrap_or(0)
    }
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
    let (reducer, size) = job.skewed_reducer()?;
    let (share, median) =
        (100.0 * ratio(size, job.partitions.total_bytes), bytes(job.partitions.median_bytes));
    let hottest = job.partitions.hottest_key.as_ref();
    let key = hottest.map(|(key, size)| format!(" Its hottest key, {key}, has {}.", counted(size, "value")));
    Some(Finding {
        title: "Skew",
        section: "partitions",
        fact: format!("Reducer {reducer} gets {}, {share:.0}% of all. The median is {median}.", bytes(size))
            + &key.unwrap_or_default(),
        advice: "Combine a very common key, or split it in several.",
    })
}

fn spills(job: &JobRecord) -> Option<Finding> {
    // On YARN a reducer stores all of its input, however much memory it has.
    let unavoidable = if job.cluster.is_none() { job.total(TaskCounter::ReduceInputRecords) } else { 0 };
    let spilled = job.total(TaskCounter::SpilledRecords).saturating_sub(unavoidable);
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
        [CombineInputRecords, ReduceInputRecords, ReduceInputGroups].map(|c| job.total(c));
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
