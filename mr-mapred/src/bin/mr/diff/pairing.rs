//! Pairs each record of one output with a record of the other whose floats are close enough.

use std::collections::VecDeque;
use std::sync::Arc;

use mr_mapreduce::prelude::*;
use parking_lot::Mutex;

/// The most records, and the most bytes of them, that wait for a partner.
const MAX_WAITING: (usize, usize) = (4096, 16 << 20);
/// How much of a differing record is shown.
const SHOWN_BYTES: usize = 300;

#[derive(Clone, Copy, Default)]
pub(super) struct Tolerance {
    pub(super) relative: f64,
    pub(super) absolute: f64,
}

impl Tolerance {
    fn allows(self, a: f64, b: f64) -> bool {
        (a - b).abs() <= self.absolute.max(self.relative * a.abs().max(b.abs()))
    }
}

/// A record, in a form that sorts it beside those that it may match.
#[derive(Serialize, Deserialize, Default, Clone)]
pub(super) struct Row {
    /// What must be equal: the line, with a line feed in the place of each float.
    fixed: Text,
    floats: Vec<f64>,
    /// The line, if it has floats.
    line: Text,
}
impl Record for Row {}

impl Row {
    pub(super) fn new(line: &Text, finds_floats: bool) -> Self {
        if !finds_floats {
            return Self { fixed: line.clone(), ..Self::default() };
        }
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-._".contains(byte);
        let (mut fixed, mut floats) = (Vec::new(), Vec::new());
        for word in line.chunk_by(|a, b| in_word(a) == in_word(b)) {
            // Integers are ids and counts, and must be equal.
            let text = str::from_utf8(word)
                .ok()
                .filter(|text| text.contains('.') || text.contains("e-") || text.contains("e+"));
            match text.and_then(|text| text.parse::<f64>().ok()).filter(|float| float.is_finite()) {
                Some(float) => {
                    floats.push(float);
                    fixed.push(b'\n');
                }
                None => fixed.extend(word),
            }
        }
        let line = if floats.is_empty() { Text::default() } else { line.clone() };
        Self { fixed: fixed.into(), floats, line }
    }

    fn text(&self) -> &Text {
        if self.floats.is_empty() { &self.fixed } else { &self.line }
    }
}

#[derive(Clone, Default)]
pub(super) struct Verdict {
    /// How many records of each output have no partner.
    pub(super) unpaired: [u64; 2],
    /// The first of them, each with how many more the first output has.
    pub(super) examples: Vec<(Text, i64)>,
    /// Whether a record stopped waiting for lack of room.
    pub(super) was_crowded: bool,
}

/// The reducer. Rows come in order of their first float, so one waits only until that is out of reach.
#[derive(Clone)]
pub(super) struct Pairing {
    tolerance: Tolerance,
    show: usize,
    waiting: VecDeque<(Row, i64)>,
    so_far: Verdict,
    verdict: Arc<Mutex<Option<Verdict>>>,
}

impl Pairing {
    pub(super) fn new(tolerance: Option<Tolerance>, show: usize) -> Self {
        let (waiting, so_far, verdict) = Default::default();
        Self { tolerance: tolerance.unwrap_or_default(), show, waiting, so_far, verdict }
    }

    /// What the clone that ran to its end found.
    pub(super) fn verdict(&self) -> Result<Verdict> {
        self.verdict.lock().take().context("the records were not compared")
    }

    fn add(&mut self, row: &Row, mut surplus: i64) {
        let tolerance = self.tolerance;
        let close = |(a, b): (&f64, &f64)| tolerance.allows(*a, *b);
        while let Some((oldest, _)) = self.waiting.front() {
            let in_reach =
                oldest.fixed == row.fixed && oldest.floats.iter().zip(&row.floats).take(1).all(close);
            let has_room =
                self.waiting.len() < MAX_WAITING.0.min(MAX_WAITING.1 / row.text().len().max(1) + 2);
            if in_reach && has_room {
                break;
            }
            self.so_far.was_crowded |= in_reach;
            self.give_up_oldest();
        }
        self.waiting.retain_mut(|(other, others)| {
            if surplus * others.signum() < 0 && other.floats.iter().zip(&row.floats).all(close) {
                let pairs = surplus.abs().min(others.abs()) * surplus.signum();
                (surplus, *others) = (surplus - pairs, *others + pairs);
            }
            *others != 0
        });
        if surplus != 0 {
            self.waiting.push_back((row.clone(), surplus));
        }
    }

    fn give_up_oldest(&mut self) {
        let Some((row, surplus)) = self.waiting.pop_front() else { return };
        self.so_far.unpaired[usize::from(surplus < 0)] += surplus.unsigned_abs();
        if self.so_far.examples.len() < self.show {
            let (start, rest) = row.text().split_at(row.text().len().min(SHOWN_BYTES));
            let shown = [start, if rest.is_empty() { b"" } else { b"..." }].concat();
            self.so_far.examples.push((shown.into(), surplus));
        }
    }
}

impl Reducer<Row, i64> for Pairing {
    type KeyOut = NullWritable;
    type ValueOut = NullWritable;

    fn reduce(
        &mut self,
        row: &Row,
        counts: &mut Values<Row, i64>,
        _: &mut Context<NullWritable, NullWritable>,
    ) -> Result<()> {
        let mut surplus = 0;
        while let Some(count) = counts.next()? {
            surplus += count;
        }
        if surplus != 0 {
            self.add(row, surplus);
        }
        Ok(())
    }

    fn cleanup(&mut self, _: &mut Context<NullWritable, NullWritable>) -> Result<()> {
        while !self.waiting.is_empty() {
            self.give_up_oldest();
        }
        *self.verdict.lock() = Some(std::mem::take(&mut self.so_far));
        Ok(())
    }
}
