//! The output format of a stage whose result another stage will read.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use mr_io::fs::{Path, WriteFile};
use mr_io::{Writable, WritableComparable};
use parking_lot::Mutex;

use super::blocks::{Block, Part, Place, append, parse};
use crate::api::{OutputFormat, Printer, RecordWriter, hash_partition};
use crate::base::Reservation;
use crate::commit::{FileOutputCommitter, OutputCommitter, output_path};
use crate::library::input::split_size;
use crate::runtime::resume::digest;
use crate::task::{JobContext, Task};

const BLOCK_BYTES: u64 = 256 << 10;
/// How much of a block's first and last keys the index keeps.
const INDEXED_KEY_BYTES: usize = 1024;

/// The parts that tasks on threads have finished, by task. A later attempt replaces an earlier one's.
pub(super) type HeldParts = Arc<Mutex<BTreeMap<usize, Part>>>;

pub(super) enum ResultFormat {
    /// Blocks stay in memory while the budget allows. The others need not outlive the process.
    Held(HeldParts),
    /// Each part is a committed file, named by its task's number.
    Files,
}

impl<K: WritableComparable, V: Writable> OutputFormat<K, V> for ResultFormat {
    fn named_writer(&self, task: &Task, _: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let (held, file) = match self {
            Self::Held(parts) => (Some(Arc::clone(parts)), None),
            Self::Files => (None, Some(task.create_output(task.partition().to_string())?)),
        };
        let part = Part { is_shuffled: task.reducers() > 0, ..Part::default() };
        Ok(Box::new(Writer {
            partition: (task.partition(), task.reducers()),
            block_bytes: split_size(task.conf(), BLOCK_BYTES)?.min(BLOCK_BYTES) as usize,
            block: Vec::new(),
            printed: Vec::new(),
            last_key: Vec::new(),
            key: K::default(),
            store: Store { task: task.clone(), held, file, file_bytes: 0, part },
        }))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        Ok(match self {
            Self::Held(_) => Box::new(()),
            Self::Files => Box::new(FileOutputCommitter::new(job)?),
        })
    }
}

struct Writer<K> {
    /// The task's number, and how many reducers there are.
    partition: (usize, usize),
    block_bytes: usize,
    /// Records from `write` on their way to `write_printed`.
    printed: Vec<u8>,
    block: Vec<u8>,
    last_key: Vec<u8>,
    key: K,
    store: Store,
}

impl<K: WritableComparable, V: Writable> RecordWriter<K, V> for Writer<K> {
    #[inline]
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        append(key, value, &mut self.printed)?;
        if self.printed.len() >= self.block_bytes / 8 { self.take_own() } else { Ok(()) }
    }

    fn printer(&self) -> Option<Printer<K, V>> {
        Some(Arc::new(append))
    }

    fn write_printed(&mut self, records: &[u8]) -> Result<()> {
        self.take_own()?;
        self.take(records)
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.take_own()?;
        if !self.block.is_empty() {
            self.end_block()?;
        }
        self.store.finish()
    }
}

impl<K: WritableComparable> Writer<K> {
    fn take_own(&mut self) -> Result<()> {
        let mut printed = std::mem::take(&mut self.printed);
        self.take(&printed)?;
        printed.clear();
        self.printed = printed;
        Ok(())
    }

    /// Ends a block with the first record that fills it, however the records are handed over.
    fn take(&mut self, mut records: &[u8]) -> Result<()> {
        let ((own, partitions), full) = (self.partition, self.block_bytes);
        while !records.is_empty() {
            let (part, room) = (&mut self.store.part, records.len().min(full - self.block.len()));
            let (mut end, mut last_key) = (0, self.last_key.as_slice());
            while end < room {
                let (key, value_end) = parse(records, end)?;
                let key = &records[key];
                part.is_shuffled = part.is_shuffled && last_key <= key;
                if part.is_shuffled && partitions > 1 {
                    self.key.read_sort_key(key)?;
                    part.is_shuffled = hash_partition(&self.key, partitions) == own;
                }
                (end, last_key, part.records) = (value_end, key, part.records + 1);
            }
            self.last_key = last_key.to_vec();
            self.block.reserve_exact((full + full / 256).saturating_sub(self.block.len()).max(end));
            self.block.extend_from_slice(&records[..end]);
            records = &records[end..];
            if self.block.len() >= full {
                self.end_block()?;
            }
        }
        Ok(())
    }

    fn end_block(&mut self) -> Result<()> {
        let first_key = &self.block[parse(&self.block, 0)?.0];
        let keys = [first_key, &self.last_key].map(|key| key[..key.len().min(INDEXED_KEY_BYTES)].to_vec());
        let length = self.block.len() as u64;
        let place = self.store.take(&mut self.block)?;
        self.store.part.blocks.push(Block { length, keys, place });
        Ok(())
    }
}

struct Store {
    task: Task,
    held: Option<HeldParts>,
    file: Option<Box<dyn WriteFile>>,
    file_bytes: u64,
    part: Part,
}

impl Store {
    /// Leaves `block` empty.
    fn take(&mut self, block: &mut Vec<u8>) -> Result<Place> {
        if let Some(reservation) = self.held.as_ref().and_then(|_| self.task.held_runs().reserve(block.len()))
        {
            let mut bytes = std::mem::take(block);
            bytes.shrink_to_fit();
            return Ok(Place::Held(Bytes::from_owner(HeldBlock { bytes, _reservation: reservation })));
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let path: Path = output_path(self.task.conf())?.join(self.task.attempt_id().to_string());
                none.insert(self.task.create(self.part.file.insert(path))?)
            }
        };
        file.write_all(block)?;
        let place = Place::File { offset: self.file_bytes, digest: digest(block) };
        self.file_bytes += block.len() as u64;
        block.clear();
        Ok(place)
    }

    fn finish(self) -> Result<()> {
        match (self.held, self.file) {
            (Some(parts), file) => {
                file.map(|mut file| file.flush()).transpose()?;
                self.task.check_killed()?;
                parts.lock().insert(self.task.partition(), self.part);
            }
            (None, file) => {
                let mut file = file.expect("it was created with the writer");
                let index = serde_json::to_vec(&self.part)?;
                file.write_all(&index)?;
                file.write_all(&(index.len() as u64).to_le_bytes())?;
                file.finish()?;
            }
        }
        Ok(())
    }
}

struct HeldBlock {
    bytes: Vec<u8>,
    _reservation: Reservation,
}

impl AsRef<[u8]> for HeldBlock {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
