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
/// Fetching all of such a file takes less time than a second request would.
const SMALL_BYTES: u64 = 1 << 20;

pub(super) struct Reader {
    bucket: Arc<Bucket>,
    ahead: Arc<ReadAhead>,
    file: File,
    position: u64,
    /// Where the reader last jumped to.
    streak_start: u64,
    /// The announced ranges once they are fetched, and then the last other read, each with its offset.
    pieces: Vec<(u64, Bytes)>,
    announced_pieces: usize,
    /// The ranges that were announced, if any ever were, and are not yet fetched.
    announced: Option<Vec<Range<u64>>>,
}

impl Reader {
    pub(super) fn new(bucket: &Arc<Bucket>, ahead: &Arc<ReadAhead>, path: Path, version: Version) -> Self {
        ahead.add_reader();
        let (bucket, ahead, file) = (Arc::clone(bucket), Arc::clone(ahead), Arc::new((path, version)));
        Self {
            bucket,
            ahead,
            file,
            position: 0,
            streak_start: 0,
            pieces: Vec::new(),
            announced_pieces: 0,
            announced: None,
        }
    }

    fn fetched(&self) -> Option<&[u8]> {
        self.pieces.iter().find_map(|(start, bytes)| {
            bytes
                .get(usize::try_from(self.position.checked_sub(*start)?).ok()?..)
                .filter(|rest| !rest.is_empty())
        })
    }

    /// Adds pieces of which one holds the byte at the position.
    fn fetch(&mut self, wanted: u64) -> io::Result<()> {
        self.pieces.truncate(self.announced_pieces);
        let (position, streak) = (self.position, self.position - self.streak_start);
        let length = match &mut self.announced {
            Some(ranges) if ranges.iter().any(|range| range.contains(&position)) => {
                let ranges = std::mem::take(ranges);
                self.pieces = self.get(ranges)?;
                self.announced_pieces = self.pieces.len();
                return Ok(());
            }
            Some(_) => wanted,
            None => {
                let mut block = self.ahead.block_at(&self.file, position);
                if block.is_none() && streak >= STREAK_BYTES {
                    self.ahead.expect_also(&self.file, position..position + 16 * streak);
                    block = self.ahead.block_at(&self.file, position);
                }
                if let Some(block) = block {
                    self.pieces.push(block);
                    return Ok(());
                }
                wanted.max(streak).max(REQUEST_BYTES.start)
            }
        };
        let range = position..position + length.min(REQUEST_BYTES.end);
        self.pieces.extend(self.get(vec![range])?);
        Ok(())
    }

    fn get(&self, ranges: Vec<Range<u64>>) -> io::Result<Vec<(u64, Bytes)>> {
        let (path, version) = &*self.file;
        let get = async |range: Range<u64>| Ok((range.start, self.bucket.get(path, version, range).await?));
        self.bucket.runtime().block_on(try_join_all(requests(ranges, version.len).into_iter().map(get)))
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
            self.fetch(buffer.len() as u64)?;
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
        if self.size() > SMALL_BYTES {
            (self.announced, self.pieces, self.announced_pieces) = (Some(ranges.to_vec()), Vec::new(), 0);
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.ahead.remove_reader();
    }
}
