//! Frames records and blocks, chooses the sync marker and keeps it out of the data.
//!
//! A random marker would make every run's bytes differ. A constant one would also stand in any
//! SequenceFile that is stored as a value, and a split would start in the middle of that value. So the
//! marker is a digest of the first buffer, which cannot contain its own digest. That leaves a file
//! which later holds another that begins just as it does, and such a record is refused.

use std::io::{self, Write};

use memchr::memmem::Finder;
use twox_hash::XxHash3_128;

use super::block::Block;
use super::{Append, MARKER_LEN, SYNC_ESCAPE, checked_len, invalid};

const BUFFER_LEN: usize = 256 << 10;

pub(super) struct Output<W> {
    sink: W,
    /// Whole records that are not yet written. Their syncs have blank markers.
    buffer: Vec<u8>,
    blanks: Vec<usize>,
    marker: Option<[u8; MARKER_LEN]>,
    written: u64,
    /// Where the last sync ends.
    last_sync: u64,
    sync_interval: u64,
    failed: bool,
}

impl<W: Write> Output<W> {
    pub(super) fn new(
        sink: W,
        header: Vec<u8>,
        marker: Option<[u8; MARKER_LEN]>,
        sync_interval: u64,
    ) -> Self {
        let mut output = Self {
            sink,
            buffer: header,
            blanks: Vec::new(),
            marker,
            written: 0,
            last_sync: 0,
            sync_interval,
            failed: false,
        };
        output.push_blank();
        output
    }

    #[inline]
    pub(super) fn position(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Serializes straight into the buffer. A record that fails leaves nothing behind.
    #[inline]
    pub(super) fn record(&mut self, key: impl Append, value: impl Append) -> io::Result<()> {
        if self.bytes_since_sync() >= self.sync_interval {
            self.sync();
        }
        let out = &mut self.buffer;
        let start = out.len();
        out.extend_from_slice(&[0; 8]);
        let body = out.len();
        let lengths = key(out).and_then(|()| {
            let key_len = out.len() - body;
            value(out)?;
            Ok((checked_len("the record's length", (out.len() - body) as i64)?, key_len))
        });
        let (len, key_len) = lengths.inspect_err(|_| out.truncate(start))?;
        out[start..body].copy_from_slice(&((len as u64) << 32 | key_len as u64).to_be_bytes());
        self.write_if_full()
    }

    pub(super) fn block(&mut self, block: &Block) -> io::Result<()> {
        self.sync();
        block.write(&mut self.buffer);
        self.write_if_full()
    }

    #[inline]
    fn bytes_since_sync(&self) -> u64 {
        self.position() - self.last_sync
    }

    /// Adds a sync, unless one has just been added.
    pub(super) fn sync(&mut self) {
        if self.bytes_since_sync() > 0 {
            self.buffer.extend(SYNC_ESCAPE);
            self.push_blank();
            self.last_sync = self.position();
        }
    }

    fn push_blank(&mut self) {
        self.blanks.push(self.buffer.len());
        self.buffer.extend([0; MARKER_LEN]);
    }

    /// Call this only between records, so that no marker inside one is cut in two.
    #[inline]
    fn write_if_full(&mut self) -> io::Result<()> {
        if self.buffer.len() >= BUFFER_LEN { self.write() } else { Ok(()) }
    }

    /// Makes every later write fail, because records were lost.
    pub(super) fn fail(&mut self) {
        self.failed = true;
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.write()?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    fn write(&mut self) -> io::Result<()> {
        if std::mem::replace(&mut self.failed, true) {
            return Err(io::Error::other("the file is incomplete because an earlier write failed"));
        }
        self.fill_blanks()?;
        self.sink.write_all(&self.buffer)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        self.failed = false;
        Ok(())
    }

    fn fill_blanks(&mut self) -> io::Result<()> {
        let marker = *self.marker.get_or_insert_with(|| XxHash3_128::oneshot(&self.buffer).to_be_bytes());
        let finder = Finder::new(&marker);
        let mut start = 0;
        for end in self.blanks.drain(..).chain([self.buffer.len()]) {
            if let Some(found) = finder.find(&self.buffer[start..end]) {
                return Err(invalid(format_args!(
                    "the data for offset {} holds the file's own sync marker, which would break its splits; \
                     set another marker or add metadata",
                    self.written + (start + found) as u64
                )));
            }
            start = end + MARKER_LEN;
            if let Some(blank) = self.buffer.get_mut(end..start) {
                blank.copy_from_slice(&marker);
            }
        }
        Ok(())
    }
}
