//! Carries sorted blocks through Hadoop's shuffle, which sees a few large opaque records.
//!
//! ```text
//! key   = big-endian u32 first split of the map, u64 piece number, u64 records
//! value = a piece of a block; `records` is 0 in every piece but a block's last
//! ```
//!
//! Hadoop's sort thus brings each map's blocks together and the maps into input order, whatever the
//! job's own order is. The reducer stores them as one segment for each map, and merges those.

use anyhow::Result;
use byteorder::{BigEndian, ReadBytesExt};
use parking_lot::Mutex;

use super::pipes::{Downlink, Uplink};
use crate::base::Phase;
use crate::exec::Plan;
use crate::exec::workspace;
use crate::shuffle::merge_plan::merge_segments;
use crate::shuffle::run::Segment;
use crate::shuffle::spill::SpillWriter;
use crate::task::Task;

/// A record may be larger than the JVM's heap, so no block travels in one piece past this size.
const PIECE_BYTES: usize = 1 << 20;
/// No split has this number, so the keys of empty blocks never meet another.
const NO_SPLIT: u32 = u32::MAX;

/// Merges a map's runs and sends them. `task` is its first.
pub(super) fn send(
    task: &Task,
    plan: &dyn Plan,
    mut runs: Vec<Segment>,
    uplink: &Mutex<Uplink>,
) -> Result<()> {
    task.enter(Phase::Merge)?;
    plan.check_shuffle(task, &runs)?;
    let (space, mut block) = (workspace(task), Vec::new());
    runs.sort_by_key(|segment| segment.partition);
    let mut number = 0;
    for segments in runs.chunk_by(|a, b| a.partition == b.partition) {
        let mut merge = merge_segments(&space, segments.to_vec(), &plan.key_order(), 0)?;
        while !merge.is_exhausted() {
            let records = merge.fill_block(&mut block, task.settings().block_bytes)?;
            let mut pieces = block.chunks(PIECE_BYTES).peekable();
            while let Some(piece) = pieces.next() {
                let key =
                    key(task.partition() as u32, number, if pieces.peek().is_none() { records } else { 0 });
                uplink.lock().output(segments[0].partition, &key, piece)?;
                number += 1;
            }
            task.progress()?;
        }
    }
    Ok(())
}

/// One map calls this, because Pipes lets only a reducer that has received a key send counters.
pub(super) fn send_empty_blocks(reducers: usize, uplink: &mut Uplink) -> Result<()> {
    (0..reducers).try_for_each(|partition| uplink.output(partition, &key(NO_SPLIT, 0, 0), &[]))
}

/// Stores all of a reducer's input on the local disk, and returns it in input order.
pub(super) fn receive(task: &Task, downlink: &mut Downlink, uplink: &mut Uplink) -> Result<Vec<Segment>> {
    let mut spill = SpillWriter::create(&workspace(task))?;
    let (mut segments, mut block, mut pieces) = (Vec::new(), Vec::new(), 0);
    let (mut map, mut map_records) = (NO_SPLIT, 0);
    // The empty block sorts last, and so ends the last map's segment.
    while let Some(key) = downlink.next_record(&mut block)? {
        pieces += 1;
        let mut key = key.as_slice();
        let (split, _number) = (key.read_u32::<BigEndian>()?, key.read_u64::<BigEndian>()?);
        if std::mem::replace(&mut map, split) != split && map_records > 0 {
            segments.push(spill.end_segment(task.partition(), std::mem::take(&mut map_records)));
        }
        if let records @ 1.. = key.read_u64::<BigEndian>()? {
            spill.write_block(&block)?;
            block.clear();
            map_records += records;
        }
    }
    anyhow::ensure!(map_records == 0 && block.is_empty(), "the shuffle ended early");
    uplink.count_received(pieces);
    spill.finish()?;
    Ok(segments)
}

fn key(split: u32, number: u64, records: u64) -> Vec<u8> {
    [&split.to_be_bytes()[..], &number.to_be_bytes(), &records.to_be_bytes()].concat()
}
