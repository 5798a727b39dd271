//! Recognises a file's syncs, and the one at which a split stops.

use std::io::{self, Read, Seek};

use super::input::Input;
use super::{MARKER_LEN, SYNC_ESCAPE, SYNC_LEN, invalid};

pub(super) struct Syncs {
    sync: [u8; SYNC_LEN],
    /// Syncs from this offset on belong to another split.
    pub(super) end: u64,
}

impl Syncs {
    pub(super) fn new(marker: &[u8; MARKER_LEN]) -> Self {
        let mut sync = [SYNC_ESCAPE[0]; SYNC_LEN];
        sync[SYNC_ESCAPE.len()..].copy_from_slice(marker);
        Self { sync, end: u64::MAX }
    }

    /// Whether what comes next claims to be a sync.
    #[inline]
    pub(super) fn is_next<R: Read + Seek>(&self, input: &mut Input<R>) -> io::Result<bool> {
        Ok(input.peek(SYNC_ESCAPE.len())? == SYNC_ESCAPE)
    }

    /// Steps over the sync that comes next, unless it belongs to another split.
    pub(super) fn pass<R: Read + Seek>(&self, input: &mut Input<R>) -> io::Result<bool> {
        // Checked even where we stop: the next split's search would skip a damaged sync and its records.
        if input.peek(SYNC_LEN)? != self.sync {
            return Err(invalid("a sync marker differs from the header's"));
        }
        Ok(input.position() < self.end && input.take(SYNC_LEN).is_ok())
    }

    /// Moves to the next sync, or to the end of the file if this split has none.
    pub(super) fn find<R: Read + Seek>(&self, input: &mut Input<R>) -> io::Result<()> {
        input.find(&self.sync, self.end)
    }
}
