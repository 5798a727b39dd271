//! The search for the records on which a task fails.
//!
//! Each trial is an attempt on a range of records alone. A range that fails is cut up and its pieces
//! are tried, so this works the same for an error, a crash, a hang, or a script that fails late. Only
//! a range that was seen to fail by itself is ever skipped.

use std::ops::Range;

use crate::task::Selection;

const ALL: Range<u64> = 0..u64::MAX;
const NONE: Range<u64> = 0..0;

pub(super) struct Search {
    /// The most records that may be skipped for one failure.
    tolerance: u64,
    /// The next trial is last.
    trials: Vec<Range<u64>>,
    bad: Vec<Range<u64>>,
    started: bool,
}

impl Search {
    pub(super) fn new(tolerance: u64) -> Self {
        Self { tolerance, trials: Vec::new(), bad: Vec::new(), started: false }
    }

    pub(super) fn selection(&self) -> Selection {
        self.trials
            .last()
            .map_or_else(|| Selection::Except(self.bad.clone()), |trial| Selection::Only(trial.clone()))
    }

    pub(super) fn is_on_trial(&self) -> bool {
        !self.trials.is_empty()
    }

    /// Begins the search after an attempt failed near `record`. One search finds all that it can.
    pub(super) fn start(&mut self, record: u64) -> bool {
        if !self.started {
            self.cut(ALL, record);
            self.trials.push(NONE);
        }
        !std::mem::replace(&mut self.started, true)
    }

    /// Takes the result of a trial: the record that it failed near, if it did.
    pub(super) fn conclude(&mut self, failed_near: Option<u64>) {
        let (Some(trial), Some(record)) = (self.trials.pop(), failed_near) else { return };
        if trial.is_empty() || trial.start > u64::MAX / 4 {
            // It fails without any record, so none is to blame.
            self.trials.clear();
            self.bad.clear();
        } else if trial.end != ALL.end && trial.end - trial.start <= self.tolerance {
            self.bad.push(trial);
        } else {
            self.cut(trial, record);
        }
    }

    /// The suspect is tried alone. It may be wrong either way, so what lies on each side is halved.
    fn cut(&mut self, range: Range<u64>, suspect: u64) {
        let suspect = suspect.clamp(range.start, range.end - 1);
        let beyond =
            if range.end == ALL.end { 2 * suspect + 1024 } else { (suspect + 1).midpoint(range.end) };
        let cuts = [range.start, range.start.midpoint(suspect), suspect, suspect + 1, beyond, range.end];
        self.trials
            .extend(cuts.windows(2).rev().map(|pair| pair[0]..pair[1]).filter(|piece| !piece.is_empty()));
    }
}
