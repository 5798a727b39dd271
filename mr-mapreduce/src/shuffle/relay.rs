//! Several threads make the numbered pieces of one stream of bytes, and one reads them in order.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow};
use bytes::Bytes;
use parking_lot::Mutex;

use super::record::Blocks;
use crate::base::error::{STACK_BYTES, catch_panic};

/// How many chunks of a piece may wait for the reader. Each thread has at most two pieces waiting.
pub(super) const WAITING_CHUNKS: usize = 64;

type Chunk = Result<Vec<u8>>;
type Spare = Arc<Mutex<Vec<Vec<u8>>>>;

/// The reader's end. Dropping it stops the threads at their next chunk, and waits for them.
pub(crate) struct Relay {
    current: Option<Receiver<Chunk>>,
    pieces: Option<Receiver<Receiver<Chunk>>>,
    threads: Vec<JoinHandle<()>>,
    spare: Spare,
    chunk_bytes: usize,
}

/// A writer's end.
pub(crate) struct Piece {
    pub(crate) chunk: Vec<u8>,
    chunk_bytes: usize,
    sender: SyncSender<Chunk>,
    spare: Spare,
}

impl Relay {
    pub(crate) fn start(
        threads: usize,
        pieces: usize,
        chunk_bytes: usize,
        write: impl Fn(usize, &mut Piece) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (queue, receiver) = sync_channel(threads);
        let shared = Arc::new((Mutex::new((0..pieces, queue)), write));
        let (current, spare) = Default::default();
        let mut relay = Self { current, pieces: Some(receiver), threads: Vec::new(), spare, chunk_bytes };
        for _ in 0..threads.min(pieces) {
            let (shared, spare) = (Arc::clone(&shared), Arc::clone(&relay.spare));
            let work = move || {
                let (unstarted, write) = &*shared;
                // A piece is queued under the lock that numbers it, which keeps the queue in order.
                let take = || {
                    let (numbers, queue) = &mut *unstarted.lock();
                    let (number, (sender, receiver)) = (numbers.next()?, sync_channel(WAITING_CHUNKS));
                    queue.send(receiver).ok().map(|()| (number, sender))
                };
                while let Some((number, sender)) = take() {
                    let chunk = spare.lock().pop().unwrap_or_default();
                    let mut piece = Piece { chunk, chunk_bytes, sender, spare: Arc::clone(&spare) };
                    let written = catch_panic(|| write(number, &mut piece));
                    _ = piece.sender.send(written.map(|()| piece.chunk));
                }
            };
            relay
                .threads
                .push(std::thread::Builder::new().name("range".into()).stack_size(STACK_BYTES).spawn(work)?);
        }
        Ok(relay)
    }

    /// Never an empty chunk.
    pub(crate) fn next_chunk(&mut self) -> Result<Option<Bytes>> {
        loop {
            if let Some(chunk) = self.current.as_ref().and_then(|piece| piece.recv().ok()) {
                let chunk = chunk?;
                if chunk.len() > 2 * self.chunk_bytes {
                    return Ok(Some(chunk.into()));
                } else if !chunk.is_empty() {
                    return Ok(Some(Bytes::from_owner(Lent(chunk, Arc::clone(&self.spare)))));
                }
            } else {
                self.current = self.pieces.as_ref().and_then(|pieces| pieces.recv().ok());
                if self.current.is_none() {
                    return Ok(None);
                }
            }
        }
    }
}

impl Blocks for Relay {
    fn next_block(&mut self) -> Result<Option<Bytes>> {
        self.next_chunk()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        (self.current, self.pieces) = (None, None);
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Piece {
    /// Passes the chunk on if it is full.
    #[inline(always)]
    pub(crate) fn end_record(&mut self) -> Result<()> {
        if self.chunk.len() >= self.chunk_bytes { self.send() } else { Ok(()) }
    }

    #[cold]
    fn send(&mut self) -> Result<()> {
        let next = self
            .spare
            .lock()
            .pop()
            .unwrap_or_else(|| Vec::with_capacity(self.chunk_bytes + self.chunk_bytes / 16));
        let chunk = std::mem::replace(&mut self.chunk, next);
        // Empty chunks take up the room of a huge record, so that such records cannot pile up.
        let places = (chunk.len() / self.chunk_bytes).min(WAITING_CHUNKS + 1);
        let mut chunks = std::iter::once(chunk).chain(std::iter::repeat_with(Vec::new)).take(places);
        chunks.try_for_each(|chunk| self.sender.send(Ok(chunk))).map_err(|_| anyhow!("the task has ended"))
    }
}

/// A chunk that is used again once it has been read.
struct Lent(Vec<u8>, Spare);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.0.clear();
        self.1.lock().push(std::mem::take(&mut self.0));
    }
}
