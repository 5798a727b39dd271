//! Boils a job's report down to a record of bounded size.

use std::cmp::Reverse;

use mr_conf::Configuration;

use super::secrets::Secrets;
use super::{AttemptBrief, Attempts, JobRecord, Partitions, Setting, StageReport, timeline};
use crate::base::{AttemptReport, Counters, JobReport, JobStatus, State, TaskCounter, TaskType, now_micros};

const MAX_RUNNING: usize = 16;
const MAX_SLOWEST: usize = 5;
const MAX_FAILURES: usize = 10;
const MAX_PARTITIONS: usize = 200;
const MAX_COUNTERS: usize = 500;
const MAX_SETTINGS: usize = 500;
const MAX_STAGES: usize = 100;
const NAME_BYTES: usize = 500;
const ERROR_BYTES: usize = 4000;

/// All but the cluster and the settings, which the report does not have.
pub(super) fn record(status: &JobStatus, report: &JobReport, secrets: &Secrets) -> JobRecord {
    let now = now_micros();
    let counters = counters(&report.counters);
    let mut record = JobRecord {
        version: JobRecord::VERSION,
        status: JobStatus {
            name: clip(secrets.job_name(&status.name), NAME_BYTES),
            error: status.error.as_ref().map(|error| clip(secrets.scrub(error), ERROR_BYTES)),
            ..status.clone()
        },
        lost: false,
        updated: now,
        cluster: None,
        counters_omitted: report.counters.len().saturating_sub(counters.len()),
        counters,
        maps: attempts(report, TaskType::Map, now, secrets),
        reduces: attempts(report, TaskType::Reduce, now, secrets),
        timeline: timeline::draw(&report.attempts, status.submitted, now),
        partitions: partitions(&report.partition_bytes),
        stages: Vec::new(),
        settings: Vec::new(),
        settings_omitted: 0,
    };
    // A key is the user's data, so it is kept only where it explains something.
    if let Some((reducer, _)) = record.skewed_reducer() {
        let attempts = report.attempts.iter().filter(|attempt| attempt.id.task().index() as usize == reducer);
        let hottest =
            attempts.filter_map(|attempt| attempt.largest_group.as_ref()).max_by_key(|group| group.1);
        record.partitions.hottest_key =
            hottest.map(|(key, size)| (clip(secrets.scrub(key), NAME_BYTES), *size));
    }
    record
}

/// The settings to keep, and how many others there are.
pub(super) fn settings(conf: &Configuration, secrets: &Secrets) -> (Vec<Setting>, usize) {
    let setting = |(key, value): (&str, &str)| Setting {
        key: clip(key.to_owned(), NAME_BYTES),
        value: clip(secrets.value(key, value), NAME_BYTES),
        source: clip(conf.source(key).map(ToString::to_string).unwrap_or_default(), NAME_BYTES),
    };
    (conf.iter().take(MAX_SETTINGS).map(setting).collect(), conf.iter().skip(MAX_SETTINGS).count())
}

pub(super) fn stages(all: &[StageReport], secrets: &Secrets) -> Vec<StageReport> {
    let stage = |stage: &StageReport| StageReport {
        name: clip(secrets.scrub(&stage.name), NAME_BYTES),
        ..stage.clone()
    };
    all.iter().take(MAX_STAGES).map(stage).collect()
}

fn counters(all: &Counters) -> Counters {
    let mut room = MAX_COUNTERS;
    let mut kept = Vec::new();
    let fits = |names: [&str; 2]| names.iter().all(|name| name.len() <= NAME_BYTES);
    for mut group in all.groups().filter(|group| fits([group.name(), group.display_name()])) {
        group.counters.retain(|counter| fits([counter.name(), counter.display_name()]));
        group.counters.truncate(room);
        room -= group.counters.len();
        kept.extend((!group.counters.is_empty()).then_some(group));
    }
    kept.into()
}

fn attempts(report: &JobReport, task_type: TaskType, now: u64, secrets: &Secrets) -> Attempts {
    let all = || report.attempts.iter().filter(|attempt| attempt.id.task_type() == task_type);
    let micros = |attempt: &AttemptReport| attempt.ended.unwrap_or(now).saturating_sub(attempt.started);
    let [running, mut succeeded, mut failed] = [State::Running, State::Succeeded, State::Failed]
        .map(|state| all().filter(|attempt| attempt.state == state).collect::<Vec<_>>());
    succeeded.sort_by_cached_key(|attempt| Reverse(micros(attempt)));
    failed.sort_by_key(|attempt| Reverse(attempt.ended));
    let brief = |attempt: &&AttemptReport| AttemptBrief {
        id: attempt.current.clone(),
        tasks: attempt.tasks,
        slot: attempt.slot,
        micros: micros(attempt),
        progress: attempt.progress,
        records: attempt.counters.value(match task_type {
            TaskType::Map => TaskCounter::MapInputRecords,
            _ => TaskCounter::ReduceInputRecords,
        }),
        message: match &attempt.error {
            Some(error) => clip(secrets.scrub(error), ERROR_BYTES),
            None => clip(secrets.scrub(&attempt.status), NAME_BYTES),
        },
    };
    Attempts {
        started: all().count(),
        failed: failed.len(),
        failed_micros: failed.iter().map(|attempt| micros(attempt)).sum(),
        median_micros: succeeded.get(succeeded.len() / 2).map_or(0, |attempt| micros(attempt)),
        running: running.iter().take(MAX_RUNNING).map(brief).collect(),
        slowest: succeeded.iter().take(MAX_SLOWEST).map(brief).collect(),
        failures: failed.iter().take(MAX_FAILURES).map(brief).collect(),
    }
}

/// Each group keeps its largest reducer, since a mean would hide the skew.
fn partitions(bytes: &[u64]) -> Partitions {
    let group = bytes.len().div_ceil(MAX_PARTITIONS).max(1);
    let largest_from = |first| (first..).zip(&bytes[first..]).take(group).max_by_key(|(_, bytes)| **bytes);
    let largest = (0..bytes.len()).step_by(group).filter_map(largest_from);
    let mut sorted = bytes.to_vec();
    sorted.sort_unstable();
    Partitions {
        total_bytes: bytes.iter().sum(),
        median_bytes: sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or(0),
        group,
        largest: largest.map(|(reducer, &bytes)| (reducer, bytes)).collect(),
        hottest_key: None,
    }
}

/// Drops the middle of a long text: an error begins with its place and ends with its cause.
fn clip(mut text: String, bytes: usize) -> String {
    if text.len() > bytes {
        let middle = text.floor_char_boundary(bytes / 2)..text.ceil_char_boundary(text.len() - bytes / 2);
        text.replace_range(middle, " … ");
    }
    text
}
