//! What a running attempt and its tracker tell each other.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::files::Written;
use crate::base::{Counters, Phase, now_micros};

/// A timeline has no use for more, and an attempt's report must stay small.
const MAX_PHASE_CHANGES: usize = 2000;
/// A shorter `setup` is not worth two of them.
const NOTABLE_SETUP_MICROS: u64 = 1000;

/// Numbers count a map's records, or a reduce's groups, from zero.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Selection {
    /// A trial of some records alone, whose output is thrown away.
    Only(Range<u64>),
    /// All records but these, which are in order.
    Except(Vec<Range<u64>>),
}

#[derive(Default)]
pub(crate) struct Live {
    /// Set only while bad records are being skipped.
    pub(crate) selection: OnceLock<Selection>,
    /// Bumped by the tracker when it wants a report. Per-record loops only ever load it.
    requests: AtomicU32,
    /// Bumped by the attempt as a sign of life.
    beats: AtomicU32,
    cancelled: AtomicBool,
    pub(crate) state: Mutex<LiveState>,
    pub(crate) written: Written,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LiveState {
    pub(crate) counters: Counters,
    pub(crate) status: String,
    /// How many of the attempt's tasks came before the one that is running.
    pub(crate) current: usize,
    /// How many of its last tasks the tracker has given to other attempts.
    pub(crate) given_away: usize,
    /// Of the task that is running.
    pub(crate) progress: f32,
    /// The number of the record that it is at, kept only while bad records are being skipped.
    pub(crate) record: u64,
    pub(crate) phases: Vec<(Phase, u64)>,
    pub(crate) largest_group: Option<(String, u64)>,
}

impl Live {
    pub(crate) fn request_report(&self) {
        self.requests.fetch_add(1, Relaxed);
    }

    pub(crate) fn beat(&self) {
        self.beats.fetch_add(1, Relaxed);
    }

    pub(crate) fn beats(&self) -> u32 {
        self.beats.load(Relaxed)
    }

    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
        self.request_report();
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn pulse(&self) -> Pulse<'_> {
        Pulse { requests: &self.requests, seen: self.requests.load(Relaxed) }
    }
}

impl LiveState {
    /// Makes the task at `offset` the current one, unless it has been given away.
    pub(crate) fn claim(&mut self, offset: usize, tasks: usize) -> bool {
        let is_ours = offset < tasks - self.given_away;
        if is_ours {
            self.current = offset;
        }
        is_ours
    }

    pub(crate) fn enter(&mut self, phase: Phase) {
        let now = now_micros();
        self.phases.pop_if(|last| last.0 == Phase::Setup && now < last.1 + NOTABLE_SETUP_MICROS);
        let last = self.phases.last().map(|last| last.0);
        if last != Some(phase) && (self.phases.len() < MAX_PHASE_CHANGES || last == Some(Phase::Setup)) {
            self.phases.push((phase, now));
        }
    }
}

/// Lets a loop notice, for the price of a load, that the tracker wants a report.
pub(crate) struct Pulse<'a> {
    requests: &'a AtomicU32,
    pub(crate) seen: u32,
}

impl Pulse<'_> {
    #[inline(always)]
    pub(crate) fn is_due(&mut self) -> bool {
        let requests = self.requests.load(Relaxed);
        let due = requests != self.seen;
        if due {
            self.seen = requests;
        }
        due
    }
}
