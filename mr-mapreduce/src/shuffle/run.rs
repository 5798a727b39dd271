//! Sorted runs: in memory while the budget allows, in spill files past it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::memory::{large_vec, padded};
use super::record::{Blocks, MAX_HEADER_BYTES};
use super::sort_buffer::SortBuffer;
use super::spill::{SpillReader, SpillWriter};
use crate::base::{Phase, Reservation, TaskCounter};
use crate::task::Task;

/// One partition's share of a sorted run.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub(crate) partition: usize,
    pub(crate) records: u64,
    pub(crate) place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Place {
    Spilled {
        file: Arc<Path>,
        range: Range<u64>,
        largest_block: usize,
    },
    /// A task in another process has no budget for runs, so it never has to send this.
    #[serde(skip)]
    Held(Bytes),
}

impl Segment {
    pub(crate) fn stored_bytes(&self) -> u64 {
        match &self.place {
            Place::Held(block) => block.len() as u64,
            Place::Spilled { range, .. } => range.end - range.start,
        }
    }

    /// The memory that reading the segment takes.
    pub(crate) fn buffer_bytes(&self) -> usize {
        match self.place {
            Place::Held(_) => 0,
            Place::Spilled { largest_block, .. } => largest_block,
        }
    }

    pub(crate) fn open(&self, task: &Task) -> Box<dyn Blocks> {
        match &self.place {
            Place::Held(block) => Box::new(Some(block.clone())),
            Place::Spilled { file, range, .. } => Box::new(SpillReader::new(task, file, range.clone())),
        }
    }
}

/// The runs of one map attempt, in the order they were made.
pub(crate) struct RunStore {
    pub(crate) task: Task,
    spill: Option<SpillWriter>,
    segments: Vec<Segment>,
}

impl RunStore {
    pub(crate) fn new(task: &Task) -> Self {
        Self { task: task.clone(), spill: None, segments: Vec::new() }
    }

    /// Turns the buffer's records into a run.
    pub(crate) fn add(&mut self, buffer: &mut SortBuffer) -> Result<()> {
        if buffer.is_empty() {
            return Ok(());
        }
        self.task.enter(Phase::Sort)?;
        let ends = buffer.sort()?;
        let mut run = match self.task.held_runs().reserve(padded(buffer.record_bytes())) {
            Some(reservation) => RunWriter::in_memory(buffer.record_bytes(), Some(reservation)),
            None => {
                self.task.enter(Phase::Spill)?;
                let spill = match &mut self.spill {
                    Some(spill) => spill,
                    none => none.insert(SpillWriter::create(&self.task, "spill")?),
                };
                RunWriter::on_disk(spill, self.task.settings().block_bytes)
            }
        };
        buffer.drain(&ends, &mut run)?;
        self.segments.extend(run.finish());
        self.task.enter(Phase::Map)
    }

    pub(crate) fn finish(self) -> Result<Vec<Segment>> {
        self.spill.map(SpillWriter::finish).transpose()?;
        let bytes: u64 = self.segments.iter().map(Segment::stored_bytes).sum();
        self.task.increment(TaskCounter::MapOutputMaterializedBytes, bytes as i64);
        Ok(self.segments)
    }
}

/// Takes records in order, partition by partition. A run in memory has one block for each partition.
pub(crate) struct RunWriter<'a> {
    bytes: Vec<u8>,
    block_start: usize,
    block_bytes: usize,
    spill: Option<&'a mut SpillWriter>,
    spilled: Vec<Segment>,
    held: Vec<(usize, u64, Range<usize>)>,
    reservation: Option<Reservation>,
}

impl<'a> RunWriter<'a> {
    fn in_memory(capacity: usize, reservation: Option<Reservation>) -> Self {
        let (bytes, spilled, held) = (large_vec(capacity + MAX_HEADER_BYTES), Vec::new(), Vec::new());
        Self { bytes, block_start: 0, block_bytes: usize::MAX, spill: None, spilled, held, reservation }
    }

    fn on_disk(spill: &'a mut SpillWriter, block_bytes: usize) -> Self {
        Self { spill: Some(spill), block_bytes, ..Self::in_memory(0, None) }
    }

    /// Where the next record goes.
    #[inline(always)]
    pub(crate) fn block(&mut self) -> &mut Vec<u8> {
        &mut self.bytes
    }

    #[inline(always)]
    pub(crate) fn is_at_block_start(&self) -> bool {
        self.bytes.len() == self.block_start
    }

    #[inline(always)]
    pub(crate) fn end_record(&mut self) -> Result<()> {
        if self.bytes.len() >= self.block_bytes { self.spill_block() } else { Ok(()) }
    }

    pub(crate) fn end_segment(&mut self, partition: usize, records: u64) -> Result<()> {
        if records == 0 {
            return Ok(());
        }
        self.spill_block()?;
        match &mut self.spill {
            Some(spill) => self.spilled.push(spill.end_segment(partition, records)),
            None => self.held.push((partition, records, self.block_start..self.bytes.len())),
        }
        self.block_start = self.bytes.len();
        Ok(())
    }

    fn finish(self) -> Vec<Segment> {
        if self.spill.is_some() {
            return self.spilled;
        }
        let run = Bytes::from_owner(HeldRun { bytes: self.bytes, _reservation: self.reservation });
        let segment = |(partition, records, range)| Segment {
            partition,
            records,
            place: Place::Held(run.slice(range)),
        };
        self.held.into_iter().map(segment).collect()
    }

    fn spill_block(&mut self) -> Result<()> {
        if let Some(spill) = &mut self.spill
            && !self.bytes.is_empty()
        {
            spill.write_block(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }
}

struct HeldRun {
    bytes: Vec<u8>,
    _reservation: Option<Reservation>,
}

impl AsRef<[u8]> for HeldRun {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
