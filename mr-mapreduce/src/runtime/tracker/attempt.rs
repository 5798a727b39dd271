//! The tracker's view of one running attempt.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::slots::Slot;
use super::{GRACE, TICK};
use crate::base::{AttemptReport, TaskId};
use crate::exec::Assignment;
use crate::task::Live;

/// A longer gap between two looks means that the tracker itself stood still, as after Ctrl-Z.
const LONGEST_GAP: Duration = TICK.saturating_mul(10);

pub(super) struct Attempt {
    pub(super) unit: usize,
    /// Its place in the job's report.
    pub(super) place: usize,
    pub(super) assignment: Arc<Assignment>,
    pub(super) live: Arc<Live>,
    pub(super) timed_out: bool,
    started: Instant,
    silence: Silence,
    stopped: Option<Instant>,
    _slot: Slot,
}

impl Attempt {
    pub(super) fn new(unit: usize, place: usize, assignment: Assignment, slot: Slot) -> Self {
        Self {
            unit,
            place,
            assignment: Arc::new(assignment),
            live: Arc::default(),
            timed_out: false,
            started: Instant::now(),
            silence: Silence::since(Instant::now()),
            stopped: None,
            _slot: slot,
        }
    }

    /// Asks for a report, and stops the attempt if it has been silent for longer than `timeout`.
    pub(super) fn watch(&mut self, timeout: Option<Duration>) {
        self.live.request_report();
        let silence = self.silence.measure(self.live.beats(), Instant::now());
        if timeout.is_some_and(|timeout| silence > timeout + TICK) {
            self.timed_out = true;
            self.stop();
        }
    }

    /// How long its unstarted tasks will take, if they are like those so far.
    pub(super) fn backlog(&self) -> Duration {
        let state = self.live.state.lock();
        let unstarted = self.assignment.work.tasks() - state.given_away - state.current - 1;
        self.started.elapsed().mul_f64(unstarted as f64 / (state.current + 1) as f64)
    }

    /// Gives away the later half of its unstarted tasks, and returns how many tasks it keeps.
    pub(super) fn give_half_away(&self) -> Option<usize> {
        let mut state = self.live.state.lock();
        let tasks = self.assignment.work.tasks() - state.given_away;
        let given = (tasks - state.current - 1).div_ceil(2);
        state.given_away += given;
        (given > 0).then_some(tasks - given)
    }

    pub(super) fn stop(&mut self) {
        self.stopped.get_or_insert_with(Instant::now);
        self.live.cancel();
    }

    /// The task, and the record of it, that the attempt is at.
    pub(super) fn whereabouts(&self) -> (TaskId, u64) {
        let state = self.live.state.lock();
        (self.assignment.attempt_id(state.current).task().clone(), state.record)
    }

    pub(super) fn is_overdue(&self) -> bool {
        self.stopped.is_some_and(|stopped| stopped.elapsed() > GRACE)
    }

    /// Returns how many of its tasks came before the current one.
    pub(super) fn copy_to(&self, report: &mut AttemptReport) -> usize {
        let state = self.live.state.lock().clone();
        report.current = self.assignment.attempt_id(state.current);
        (report.counters, report.status, report.progress) = (state.counters, state.status, state.progress);
        (report.phases, report.largest_group) = (state.phases, state.largest_group);
        state.current
    }
}

/// How long an attempt has been seen to give no sign of life.
struct Silence {
    beats: u32,
    last_look: Instant,
    length: Duration,
}

impl Silence {
    fn since(start: Instant) -> Self {
        Self { beats: 0, last_look: start, length: Duration::ZERO }
    }

    fn measure(&mut self, beats: u32, now: Instant) -> Duration {
        let gap = (now - self.last_look).min(LONGEST_GAP);
        self.length = if beats == self.beats { self.length + gap } else { Duration::ZERO };
        (self.beats, self.last_look) = (beats, now);
        self.length
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_spent_suspended_is_not_silence() {
        let (start, hour) = (Instant::now(), Duration::from_secs(3600));
        let mut silence = Silence::since(start);
        assert_eq!(silence.measure(0, start + TICK), TICK);
        assert_eq!(silence.measure(0, start + hour), TICK + LONGEST_GAP);
        assert_eq!(silence.measure(1, start + hour + TICK), Duration::ZERO);
    }
}
