//! Runs: in memory while the budget allows, in spill files past it.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::Space;
use super::buckets::Buckets;
use super::memory::{large_vec, padded};
use super::record::{self, Blocks, MAX_HEADER_BYTES};
use super::sort_buffer::SortBuffer;
use super::spill::{SpillReader, SpillWriter};
use crate::base::{Phase, Reservation};

/// The distance between the entries of a sparse index, from which a search for a key scans on.
const INDEX_STEP: usize = 1 << 10;

/// One partition's share of a sorted run, or one hash bucket of its share of an unsorted one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub(crate) partition: usize,
    pub(crate) bucket: Option<u16>,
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
    Held(Arc<HeldRun>, Range<usize>),
}

pub(crate) struct HeldRun {
    pub(super) bytes: Vec<u8>,
    /// The offsets of some records that have their key.
    pub(super) index: Vec<u32>,
    _reservation: Reservation,
}

impl HeldRun {
    /// `range` must start at a record that has its key.
    pub(super) fn open(self: &Arc<Self>, range: Range<usize>) -> Box<dyn Blocks> {
        Box::new((!range.is_empty()).then(|| Bytes::from_owner(Shared(Arc::clone(self))).slice(range)))
    }
}

struct Shared(Arc<HeldRun>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl Segment {
    pub(crate) fn stored_bytes(&self) -> u64 {
        match &self.place {
            Place::Held(_, range) => range.len() as u64,
            Place::Spilled { range, .. } => range.end - range.start,
        }
    }

    /// The memory that reading the segment takes.
    pub(crate) fn buffer_bytes(&self) -> usize {
        match self.place {
            Place::Held(..) => 0,
            Place::Spilled { largest_block, .. } => largest_block,
        }
    }

    pub(crate) fn open(&self, space: &Space) -> Box<dyn Blocks> {
        match &self.place {
            Place::Held(run, range) => run.open(range.clone()),
            Place::Spilled { file, range, .. } => Box::new(SpillReader::new(space, file, range.clone())),
        }
    }
}

/// The runs of one collector, in the order they were made.
pub(crate) struct RunStore {
    space: Space,
    spill: Option<SpillWriter>,
    segments: Vec<Segment>,
}

impl RunStore {
    pub(crate) fn new(space: &Space) -> Self {
        Self { space: Arc::clone(space), spill: None, segments: Vec::new() }
    }

    /// Turns the buffer's records into a run.
    pub(crate) fn add(&mut self, buffer: &mut SortBuffer) -> Result<()> {
        if buffer.is_empty() {
            return Ok(());
        }
        self.space.enter(Phase::Sort)?;
        let (ends, bytes) = (buffer.sort()?, buffer.record_bytes());
        if let Some(_reservation) = self.space.held_runs().reserve(padded(bytes)) {
            let mut writer = InMemory { bytes: large_vec(bytes + MAX_HEADER_BYTES), ..InMemory::default() };
            buffer.drain(&ends, &mut writer)?;
            self.hold(HeldRun { bytes: writer.bytes, index: writer.index, _reservation }, writer.places);
        } else {
            let spill = open_spill(&mut self.spill, &self.space)?;
            let (block, block_bytes) = (Vec::new(), self.space.limits().block_bytes);
            buffer.drain(&ends, &mut OnDisk { block, block_bytes, spill, segments: &mut self.segments })?;
        }
        self.space.enter(Phase::Map)
    }

    /// Turns the buckets' records into an unsorted run.
    pub(crate) fn add_buckets(&mut self, buckets: &mut Buckets) -> Result<()> {
        if let Some(_reservation) = self.space.held_runs().reserve(padded(buckets.bytes())) {
            let (mut bytes, mut places) = (large_vec(buckets.bytes()), Vec::new());
            buckets.drain(|partition, bucket, records, block| {
                places.push((partition, Some(bucket), records, bytes.len()..bytes.len() + block.len()));
                bytes.extend_from_slice(block);
                Ok(())
            })?;
            self.hold(HeldRun { bytes, index: Vec::new(), _reservation }, places);
            return Ok(());
        }
        let spill = open_spill(&mut self.spill, &self.space)?;
        buckets.drain(|partition, bucket, records, block| {
            spill.write_block(block)?;
            self.segments.push(Segment { bucket: Some(bucket), ..spill.end_segment(partition, records) });
            Ok(())
        })?;
        self.space.enter(Phase::Map)
    }

    fn hold(&mut self, run: HeldRun, places: Vec<HeldSegment>) {
        let run = Arc::new(run);
        self.segments.extend(places.into_iter().map(|(partition, bucket, records, range)| Segment {
            partition,
            bucket,
            records,
            place: Place::Held(Arc::clone(&run), range),
        }));
    }

    pub(crate) fn finish(self) -> Result<Vec<Segment>> {
        self.spill.map(SpillWriter::finish).transpose()?;
        Ok(self.segments)
    }
}

fn open_spill<'a>(spill: &'a mut Option<SpillWriter>, space: &Space) -> Result<&'a mut SpillWriter> {
    space.enter(Phase::Spill)?;
    Ok(match spill {
        Some(spill) => spill,
        none => none.insert(SpillWriter::create(space)?),
    })
}

/// The partition, bucket, record count and bytes of a segment whose run is still being written.
type HeldSegment = (usize, Option<u16>, u64, Range<usize>);

/// Takes records in order, partition by partition.
pub(super) trait RunWriter {
    /// Appends the record at the front of `records`, which `repeats` the key of the one before or not.
    fn copy(&mut self, records: &[u8], repeats: bool) -> Result<()>;

    fn end_partition(&mut self, partition: usize, records: u64) -> Result<()>;
}

/// Each partition is one block.
#[derive(Default)]
struct InMemory {
    bytes: Vec<u8>,
    index: Vec<u32>,
    next_indexed: usize,
    places: Vec<HeldSegment>,
}

impl RunWriter for InMemory {
    #[inline(always)]
    fn copy(&mut self, records: &[u8], repeats: bool) -> Result<()> {
        if (self.bytes.len() >= self.next_indexed) & !repeats {
            self.index.push(self.bytes.len() as u32);
            self.next_indexed = self.bytes.len() + INDEX_STEP;
        }
        record::copy(&mut self.bytes, records, repeats);
        Ok(())
    }

    fn end_partition(&mut self, partition: usize, records: u64) -> Result<()> {
        let start = self.places.last().map_or(0, |last| last.3.end);
        self.places.push((partition, None, records, start..self.bytes.len()));
        Ok(())
    }
}

struct OnDisk<'a> {
    block: Vec<u8>,
    block_bytes: usize,
    spill: &'a mut SpillWriter,
    segments: &'a mut Vec<Segment>,
}

impl OnDisk<'_> {
    fn write_block(&mut self) -> Result<()> {
        if !self.block.is_empty() {
            self.spill.write_block(&self.block)?;
            self.block.clear();
        }
        Ok(())
    }
}

impl RunWriter for OnDisk<'_> {
    #[inline(always)]
    fn copy(&mut self, records: &[u8], repeats: bool) -> Result<()> {
        let drops_key = repeats & !self.block.is_empty();
        record::copy(&mut self.block, records, drops_key);
        if self.block.len() >= self.block_bytes { self.write_block() } else { Ok(()) }
    }

    fn end_partition(&mut self, partition: usize, records: u64) -> Result<()> {
        self.write_block()?;
        self.segments.push(self.spill.end_segment(partition, records));
        Ok(())
    }
}
