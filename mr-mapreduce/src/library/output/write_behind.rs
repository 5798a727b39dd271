//! Writes a file on a spare core, while the task fills the next buffer.

use std::io;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow};
use mr_io::fs::WriteFile;

const WAITING_BUFFERS: usize = 8;

pub(super) struct WriteBehind {
    full: SyncSender<Vec<u8>>,
    written: Receiver<Vec<u8>>,
    thread: Option<JoinHandle<io::Result<Box<dyn WriteFile>>>>,
}

impl WriteBehind {
    pub(super) fn start(mut file: Box<dyn WriteFile>) -> Result<Self> {
        let (full, to_write) = sync_channel::<Vec<u8>>(WAITING_BUFFERS);
        let (give_back, written) = channel();
        let thread = thread::Builder::new().name("write".into()).spawn(move || {
            for buffer in to_write {
                file.write_all(&buffer)?;
                _ = give_back.send(buffer);
            }
            Ok(file)
        })?;
        Ok(Self { full, written, thread: Some(thread) })
    }

    /// Takes the buffer's bytes, and leaves one that has been written in its place.
    pub(super) fn write(&mut self, buffer: &mut Vec<u8>) -> Result<()> {
        let is_oversized = buffer.len() > 2 * super::part_file::BUFFER_BYTES;
        let full = std::mem::replace(buffer, self.written.try_recv().unwrap_or_default());
        // The thread stops taking buffers only at an error. Huge records must not pile up in the queue.
        if self.full.send(full).is_err() || is_oversized && self.written.recv().is_err() {
            join(self.thread.take())?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<()> {
        drop(self.full);
        Ok(join(self.thread)?.finish()?)
    }
}

fn join(thread: Option<JoinHandle<io::Result<Box<dyn WriteFile>>>>) -> Result<Box<dyn WriteFile>> {
    Ok(thread.and_then(|thread| thread.join().ok()).ok_or_else(|| anyhow!("an earlier write failed"))??)
}
