//! Makes a job's report of the notes that its attempts left.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::base::{AttemptReport, CounterEnum, Counters, JobCounter, JobReport, TaskCounter, TaskType};
use crate::runtime::tracker::zero_counters;

/// YARN has no slots, so each attempt gets one that is free when it starts.
pub(super) fn add_attempts(job: &mut JobReport, attempts: impl IntoIterator<Item = AttemptReport>) {
    job.attempts.extend(attempts);
    job.attempts.sort_by_key(|attempt| attempt.started);
    let mut slots = BinaryHeap::new();
    for attempt in &mut job.attempts {
        attempt.slot = match slots.peek() {
            Some(&Reverse((free, slot))) if free <= Some(attempt.started) => {
                slots.pop();
                slot
            }
            _ => slots.len(),
        };
        slots.push(Reverse((attempt.ended, attempt.slot)));
    }
}

/// What each reducer received, from the attempts that were committed.
pub(super) fn partition_bytes(attempts: &[AttemptReport]) -> Vec<u64> {
    let mut reduces: Vec<_> = attempts.iter().filter(|it| it.id.task_type() == TaskType::Reduce).collect();
    reduces.sort_by_key(|attempt| attempt.id.task().index());
    reduces.iter().map(|attempt| attempt.counters.value(TaskCounter::ReduceShuffleBytes) as u64).collect()
}

/// The attempts' counters, and what only Hadoop knows: where tasks ran, how many it started and what they used.
pub(super) fn counters(attempts: &[AttemptReport], hadoops: &Counters, has_reducers: bool) -> Counters {
    let mut counters = zero_counters(has_reducers);
    attempts.iter().for_each(|attempt| counters.merge(&attempt.counters));
    for group in [JobCounter::group_name(), TaskCounter::group_name()] {
        let [ours, theirs] = [&counters, hadoops].map(|all| all.group(group).map(|group| group.counters));
        for counter in theirs.iter().flatten() {
            if ours.iter().flatten().all(|own| own.name() != counter.name()) {
                counters.set((group, counter.name()), counter.value());
            }
        }
    }
    counters
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{JobId, TaskAttemptId, TaskId};
    use crate::runtime::JobHandle;

    fn attempt(task_type: TaskType, index: u32, started: u64, ended: u64) -> AttemptReport {
        let id = TaskAttemptId::new(TaskId::new(JobId::new("1", 1), task_type, index), 0);
        let mut counters = Counters::new();
        counters.set(TaskCounter::ReduceShuffleBytes, ended as i64);
        AttemptReport { started, ended: Some(ended), counters, ..AttemptReport::starting(&id, 1, 0) }
    }

    #[test]
    fn attempts_take_as_many_slots_as_ran_at_once() {
        use TaskType::{Map, Reduce};
        let conf = [("mr.history", "false")].into_iter().collect();
        let mut job = JobHandle::new(JobId::new("1", 1), &conf, 3, 2).unwrap().0.report();
        add_attempts(&mut job, [attempt(Reduce, 1, 8, 20), attempt(Map, 2, 5, 9)]);
        add_attempts(&mut job, [attempt(Map, 0, 0, 5), attempt(Map, 1, 1, 7), attempt(Reduce, 0, 9, 30)]);
        assert_eq!(Vec::from_iter(job.attempts.iter().map(|it| it.slot)), [0, 1, 0, 1, 0]);
        assert_eq!(partition_bytes(&job.attempts), [30, 20]);
    }

    #[test]
    fn hadoops_counters_only_fill_gaps() {
        let mut hadoops = Counters::new();
        hadoops.set(TaskCounter::ReduceShuffleBytes, 99);
        hadoops.set(TaskCounter::ShuffledMaps, 2);
        hadoops.set(("Own", "count"), 3);
        let all = counters(&[attempt(TaskType::Reduce, 0, 0, 7)], &hadoops, true);
        assert_eq!(
            [TaskCounter::ReduceShuffleBytes, TaskCounter::ShuffledMaps].map(|it| all.value(it)),
            [7, 2]
        );
        assert!(all.group("Own").is_none());
    }
}
