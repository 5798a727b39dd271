//! Turns attempts into a bounded number of spans per slot.

use std::collections::BTreeMap;

use super::{Span, Timeline};
use crate::base::{AttemptReport, Phase, State, TaskType};

const MAX_LANES: usize = 32;
/// Shared equally by the lanes.
const MAX_SPANS: usize = 2000;
const PHASES: [Phase; 6] = [Phase::Setup, Phase::Map, Phase::Sort, Phase::Spill, Phase::Merge, Phase::Reduce];

/// A span that costs no allocation, as there may be very many.
struct Piece<'a> {
    phase: Phase,
    from: u64,
    to: u64,
    attempt: &'a AttemptReport,
}

pub(super) fn draw(attempts: &[AttemptReport], submitted: u64, now: u64) -> Timeline {
    let mut slots = BTreeMap::<usize, Vec<Piece>>::new();
    for attempt in attempts {
        slots.entry(attempt.slot).or_default().extend(pieces(attempt, submitted, now));
    }
    let total = |phase| slots.values().flatten().filter(|p| p.phase == phase).map(|p| p.to - p.from).sum();
    let room = MAX_SPANS / slots.len().clamp(1, MAX_LANES);
    let spans = |pieces: &[Piece]| match pieces.len() <= room {
        true => pieces.iter().map(Piece::span).collect(),
        false => resample(pieces, room),
    };
    Timeline {
        slots: slots.len(),
        lanes: slots.iter().take(MAX_LANES).map(|(&slot, pieces)| (slot, spans(pieces))).collect(),
        totals: PHASES.map(|phase| (phase, total(phase))).into(),
    }
}

/// The time before an attempt first reports a phase counts towards that phase.
fn pieces(attempt: &AttemptReport, submitted: u64, now: u64) -> impl Iterator<Item = Piece<'_>> {
    let usual = if attempt.id.task_type() == TaskType::Map { Phase::Map } else { Phase::Reduce };
    let first = (attempt.phases.first().map_or(usual, |first| first.0), attempt.started);
    let later = attempt.phases.iter().skip(1).copied();
    let ends = later.clone().map(|(_, time)| time).chain([attempt.ended.unwrap_or(now)]);
    [first].into_iter().chain(later).zip(ends).map(move |((phase, from), to)| Piece {
        phase,
        from: from.saturating_sub(submitted),
        to: to.max(from).saturating_sub(submitted),
        attempt,
    })
}

impl Piece<'_> {
    fn is_wasted(&self) -> bool {
        matches!(self.attempt.state, State::Failed | State::Killed)
    }

    fn span(&self) -> Span {
        let id = &self.attempt.id;
        let attempt = format!("{}_{:06}_{}", id.task_type().letter(), id.task().index(), id.attempt());
        Span {
            phase: self.phase,
            from: self.from,
            to: self.to,
            wasted: self.is_wasted(),
            attempt: Some(attempt),
        }
    }
}

/// Cuts the lane into columns, and gives each to what took most of it, unless it was mostly idle.
fn resample(pieces: &[Piece], columns: usize) -> Vec<Span> {
    let end = pieces.iter().map(|piece| piece.to).max().unwrap_or(0);
    let width = end / columns as u64 + 1;
    let mut shares = vec![Vec::<((Phase, bool), u64)>::new(); columns];
    for piece in pieces {
        let kind = (piece.phase, piece.is_wasted());
        for column in piece.from / width..=piece.to / width {
            let micros = piece.to.min((column + 1) * width) - piece.from.max(column * width);
            let shares = &mut shares[column as usize];
            match shares.iter_mut().find(|share| share.0 == kind) {
                Some(share) => share.1 += micros,
                None => shares.push((kind, micros)),
            }
        }
    }
    let mut spans = Vec::<Span>::new();
    for (column, shares) in (0..).zip(shares) {
        let is_busy = shares.iter().map(|share| share.1).sum::<u64>() * 4 > width;
        let most = shares.into_iter().max_by_key(|share| share.1).filter(|_| is_busy);
        let Some(((phase, wasted), _)) = most else { continue };
        let (from, to) = (column * width, end.min((column + 1) * width));
        match spans.last_mut() {
            Some(last) if (last.to, last.phase, last.wasted) == (from, phase, wasted) => last.to = to,
            _ => spans.push(Span { phase, from, to, wasted, attempt: None }),
        }
    }
    spans
}
