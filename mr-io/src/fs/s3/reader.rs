//! Reads one version of an object.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::try_join_all;

use super::bucket::Bucket;
use super::read_ahead::{File, ReadAhead};
use crate::fs::{Path, ReadFile, Version, seek_target};

/// The least and the most that a read outside the plan asks for.
const REQUEST_BYTES: Range<u64> = 64 << 10..8 << 20;
/// A reader that has gone straight on for so long will probably go on.
const STREAK_BYTES: u64 = 1 << 20;

pub(super) struct Reader {
    bucket: Arc<Bucket>,
    ahead: Arc<ReadAhead>,
    file: File,
    position: u64,
    /// Where the reader last jumped to.
    streak_start: u64,
    /// What has been fetched, and at which offsets.
    pieces: Vec<(u64, Bytes)>,
    /// The ranges that were announced, if any ever were.
    announced: Option<Vec<Range<u64>>>,
}

impl Reader {
    pub(super) fn new(bucket: &Arc<Bucket>, ahead: &Arc<ReadAhead>, path: Path, version: Version) -> Self {
        ahead.add_reader();
        let (bucket, ahead, file) = (Arc::clone(bucket), Arc::clone(ahead), Arc::new((path, version)));
        Self { bucket, ahead, file, position: 0, streak_start: 0, pieces: Vec::new(), announced: None }
    }

    fn fetched(&self) -> Option<&[u8]> {
        self.pieces.iter().find_map(|(start, bytes)| {
            bytes
                .get(usize::try_from(self.position.checked_sub(*start)?).ok()?..)
                .filter(|rest| !rest.is_empty())
        })
    }

    /// Pieces of which one holds the byte at the position.
    fn fetch(&mut self, wanted: u64) -> io::Result<Vec<(u64, Bytes)>> {
        let (position, streak) = (self.position, self.position - self.streak_start);
        let ranges = match &mut self.announced {
            Some(ranges) if ranges.iter().any(|range| range.contains(&position)) => ranges.clone(),
            Some(_) => vec![position..position + wanted.min(REQUEST_BYTES.end)],
            None => {
                let mut block = self.ahead.block_at(&self.file, position);
                if block.is_none() && streak >= STREAK_BYTES {
                    self.ahead.expect_also(&self.file, position..position + 16 * streak);
                    block = self.ahead.block_at(&self.file, position);
                }
                if let Some(block) = block {
                    return Ok(vec![block]);
                }
                vec![position..position + wanted.max(streak).clamp(REQUEST_BYTES.start, REQUEST_BYTES.end)]
            }
        };
        let (path, version) = &*self.file;
        let requests = requests(ranges, version.len)
            .into_iter()
            .map(async |range| Ok((range.start, self.bucket.get(path, version, range).await?)));
        self.bucket.runtime().block_on(try_join_all(requests))
    }
}

/// Joins the ranges that touch, and cuts long ones, which then come over several connections.
fn requests(mut ranges: Vec<Range<u64>>, size: u64) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    let cut = |range: Range<u64>| {
        let end = range.end.min(size);
        (range.start..end)
            .step_by(REQUEST_BYTES.end as usize)
            .map(move |start| start..end.min(start + REQUEST_BYTES.end))
    };
    ranges.into_iter().flat_map(cut).collect()
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.size() || buffer.is_empty() {
            return Ok(0);
        }
        if self.fetched().is_none() {
            self.pieces.clear();
            self.pieces = self.fetch(buffer.len() as u64)?;
        }
        let read = self.fetched().unwrap_or_default().read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = seek_target(&self.file.0, to, self.position, self.size())?;
        if target != self.position {
            (self.position, self.streak_start) = (target, target);
        }
        Ok(target)
    }
}

impl ReadFile for Reader {
    fn size(&self) -> u64 {
        self.file.1.len
    }

    fn will_read(&mut self, ranges: &[Range<u64>]) {
        (self.announced, self.pieces) = (Some(ranges.to_vec()), Vec::new());
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.ahead.remove_reader();
    }
}
