//! Any number of queues of bytes, in bounded memory and one scratch file.
//!
//! When memory is full, each queue's bytes go to the end of the file as a chunk. A chunk starts with the
//! offset and the length of its queue's previous one, so memory holds only the place of the last.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context as _, Result};
use byteorder::{BigEndian, ByteOrder};

use crate::task::Task;

const LINK_BYTES: usize = 16;

pub(super) struct Spool {
    task: Task,
    queues: Vec<Queue>,
    held_bytes: usize,
    max_held_bytes: usize,
    file: Option<File>,
    file_length: u64,
}

#[derive(Default)]
struct Queue {
    /// Empty, or the next chunk with room for its link.
    held: Vec<u8>,
    /// An offset and a length, which is 0 if there is no chunk.
    last_chunk: [u64; 2],
}

impl Spool {
    pub(super) fn new(task: &Task) -> Self {
        let max_held_bytes = (task.settings().task_bytes / 4).min(64 << 20);
        Self {
            task: task.clone(),
            queues: Vec::new(),
            held_bytes: 0,
            max_held_bytes,
            file: None,
            file_length: 0,
        }
    }

    pub(super) fn add_queue(&mut self) -> usize {
        self.queues.push(Queue::default());
        self.queues.len() - 1
    }

    /// Lets `record` append bytes, which will stay together in one chunk. If it fails, none are kept.
    pub(super) fn append(
        &mut self,
        queue: usize,
        record: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let held = &mut self.queues[queue].held;
        let (capacity, start) = (held.capacity(), held.len().max(LINK_BYTES));
        held.resize(start, 0);
        let outcome = record(held).inspect_err(|_| held.truncate(start));
        self.held_bytes += held.capacity() - capacity;
        // Spilling visits every queue, which must not come round more often than records pay for.
        if self.held_bytes > self.max_held_bytes.max(self.queues.len() * LINK_BYTES) {
            self.spill().context("cannot spill records of multiple outputs")?;
        }
        outcome
    }

    fn spill(&mut self) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(self.task.scratch_dir()?)?),
        };
        for queue in self.queues.iter_mut().filter(|queue| !queue.held.is_empty()) {
            BigEndian::write_u64_into(&queue.last_chunk, &mut queue.held[..LINK_BYTES]);
            file.write_all_at(&queue.held, self.file_length)?;
            let length = queue.held.len() as u64;
            *queue = Queue { held: Vec::new(), last_chunk: [self.file_length, length] };
            self.file_length += length;
        }
        self.held_bytes = 0;
        Ok(())
    }

    /// Empties a queue into `take`, a chunk at a time and in order.
    pub(super) fn drain(&mut self, queue: usize, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Queue { held, last_chunk: mut link } = std::mem::take(&mut self.queues[queue]);
        if let Some(file) = &self.file {
            let (mut chunks, mut buffer) = (Vec::new(), vec![0; LINK_BYTES]);
            while link[1] > 0 {
                chunks.push(link);
                file.read_exact_at(&mut buffer, link[0])?;
                BigEndian::read_u64_into(&buffer, &mut link);
            }
            for [offset, length] in chunks.into_iter().rev() {
                buffer.resize(length as usize, 0);
                file.read_exact_at(&mut buffer, offset)?;
                take(&buffer[LINK_BYTES..])?;
            }
        }
        take(held.get(LINK_BYTES..).unwrap_or_default())
    }
}
