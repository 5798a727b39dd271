//! A reader that runs on its own thread.

use std::io::{self, BufRead, ErrorKind, Read};
use std::mem;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

const BUFFER_SIZE: usize = 256 << 10;
/// Enough to hold a bzip2 block, which arrives all at once.
const BUFFERS: usize = 4;

/// A buffer and how many of its bytes are data: none at the end of the source.
type Filled = io::Result<(Vec<u8>, usize)>;

/// Reads up to 1 MiB ahead on another thread, so that decoding overlaps with the use of the data.
///
/// An error comes after all the bytes that were read before it. The thread ends soon after this is dropped.
pub struct ReadAhead {
    filled: Receiver<Filled>,
    emptied: Sender<Vec<u8>>,
    buffer: Vec<u8>,
    unread: Range<usize>,
    ended: bool,
}

impl ReadAhead {
    /// Starts reading `source`. Fails only if no thread can be started.
    pub fn new(source: impl Read + Send + 'static) -> io::Result<Self> {
        let (outbox, filled) = mpsc::channel();
        let (emptied, inbox) = mpsc::channel();
        thread::Builder::new().name("mr-read-ahead".into()).spawn(move || pump(source, inbox, &outbox))?;
        Ok(Self { filled, emptied, buffer: Vec::new(), unread: 0..0, ended: false })
    }
}

/// Stops at the end of `source`, at an error, or when nobody listens.
fn pump(mut source: impl Read, emptied: Receiver<Vec<u8>>, filled: &Sender<Filled>) -> Option<()> {
    // The reader starts with one buffer of its own, and hands it over at its first read.
    for mut buffer in vec![Vec::new(); BUFFERS - 1].into_iter().chain(emptied) {
        buffer.resize(BUFFER_SIZE, 0);
        let mut length = 0;
        let mut end = None;
        while length < BUFFER_SIZE && end.is_none() {
            match source.read(&mut buffer[length..]) {
                Ok(0) => end = Some(Ok((Vec::new(), 0))),
                Ok(count) => length += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => end = Some(Err(error)),
            }
        }
        if length > 0 {
            filled.send(Ok((buffer, length))).ok()?;
        }
        if let Some(end) = end {
            return filled.send(end).ok();
        }
    }
    None
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() && !self.ended {
            self.unread = 0..0;
            // This fails once the thread has sent its last buffer and has no use for another.
            let _ = self.emptied.send(mem::take(&mut self.buffer));
            let stopped = |_| io::Error::other("reading ahead stopped at an earlier failure");
            (self.buffer, self.unread.end) = self.filled.recv().map_err(stopped)??;
            self.ended = self.unread.is_empty();
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, count: usize) {
        self.unread.start += count;
    }
}

impl Read for ReadAhead {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
