//! Hands the decoder the pages of a row group, from few reads and in bounded memory.

use std::io;
use std::ops::Range;

use bytes::{Buf, Bytes};
use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use std::sync::Arc;

use crate::library::table::read::source::Source;

/// What all the columns of a row group may read ahead together, and the limits for each.
const AHEAD_BYTES: u64 = 16 << 20;
const AHEAD_BYTES_EACH: Range<u64> = 16 << 10..1 << 20;
/// Some writers miscount a chunk's plain size, so only a page beyond this is held against it.
const PLAUSIBLE_PAGE_BYTES: u64 = 16 << 20;

#[derive(Clone)]
pub(super) struct Pages {
    source: Source,
    /// In the order of the file.
    chunks: Arc<[Chunk]>,
}

struct Chunk {
    range: Range<u64>,
    plain_bytes: u64,
    /// The offset and the bytes of the last read.
    window: Mutex<(u64, Bytes)>,
}

impl Pages {
    pub(super) fn new<'a>(source: Source, columns: impl Iterator<Item = &'a ColumnChunkMetaData>) -> Self {
        let chunk = |column: &ColumnChunkMetaData| {
            let (start, length) = column.byte_range();
            Chunk {
                range: start..start + length,
                plain_bytes: column.uncompressed_size() as u64,
                window: Mutex::default(),
            }
        };
        let mut chunks: Vec<_> = columns.map(chunk).collect();
        chunks.sort_by_key(|chunk| chunk.range.start);
        // An object store fetches these together, and holds them while the group is read.
        let mut room = AHEAD_BYTES;
        let fits =
            |range: &Range<u64>| room.checked_sub(range.end - range.start).map(|left| room = left).is_some();
        source.will_read(&chunks.iter().map(|chunk| chunk.range.clone()).filter(fits).collect::<Vec<_>>());
        Self { source, chunks: chunks.into() }
    }

    pub(super) fn plain_bytes(&self) -> u64 {
        self.chunks.iter().fold(0, |sum, chunk| sum.saturating_add(chunk.plain_bytes))
    }

    fn chunk_at(&self, offset: u64) -> io::Result<&Chunk> {
        let before = self.chunks.partition_point(|chunk| chunk.range.start <= offset);
        self.chunks[..before].last().ok_or_else(|| io::Error::other("a page lies outside its column"))
    }

    /// At least `length` bytes from `start` on.
    fn bytes(&self, start: u64, length: u64) -> io::Result<Bytes> {
        let chunk = self.chunk_at(start)?;
        let (offset, bytes) = &mut *chunk.window.lock();
        if start < *offset || start + length > *offset + bytes.len() as u64 {
            let ahead =
                (AHEAD_BYTES / self.chunks.len() as u64).clamp(AHEAD_BYTES_EACH.start, AHEAD_BYTES_EACH.end);
            // Past a long page, only the next one's header is worth reading.
            let wanted = ahead.max(length + 1024).min(chunk.range.end.saturating_sub(start));
            (*offset, *bytes) = (start, self.source.read(start, wanted.max(length))?);
        }
        Ok(bytes.slice((start - *offset) as usize..))
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.source.size
    }
}

impl ChunkReader for Pages {
    type T = Header;

    /// The decoder asks for this at the header of each page, and then allocates whatever that claims.
    fn get_read(&self, start: u64) -> Result<Header> {
        let unread = self.bytes(start, 8.min(self.source.size.saturating_sub(start)))?;
        // In Thrift, the first two fields: the page's type, and its plain size as a zigzag varint.
        if let [0x15, _, 0x15, size @ ..] = &unread[..] {
            let length = size.iter().take(4).take_while(|&&byte| byte >= 0x80).count() + 1;
            let claimed =
                size.iter().take(length).rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)) / 2;
            if claimed > self.chunk_at(start)?.plain_bytes.max(PLAUSIBLE_PAGE_BYTES) {
                return Err(ParquetError::General(format!(
                    "a page claims {claimed} bytes, more than its column"
                )));
            }
        }
        Ok(Header { pages: self.clone(), end: start + unread.len() as u64, unread })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.bytes(start, length as u64)?.split_to(length))
    }
}

pub(super) struct Header {
    pages: Pages,
    unread: Bytes,
    end: u64,
}

impl io::Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            self.unread = self.pages.bytes(self.end, 1)?;
            self.end += self.unread.len() as u64;
        }
        (&mut self.unread).reader().read(buffer)
    }
}
