//! Reads HDFS files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use bytes::{Buf, Bytes};
use futures::stream::{BoxStream, StreamExt};
use hdfs_native::file::FileReader;

use super::convert;
use crate::fs::{Path, ReadFile, seek_target};
use crate::rpc::RUNTIME;

/// How much one request asks for. The client's own `read` would make a request for each call.
const RANGE: u64 = 128 << 20;

pub(super) struct Reader {
    path: Path,
    file: FileReader,
    /// The last block of a file that is still open, which `file` leaves out.
    tail: Option<File>,
    size: u64,
    position: u64,
    /// Received bytes that start at `position`.
    packet: Bytes,
    /// The rest of the current request, which follows `packet`.
    stream: Option<BoxStream<'static, hdfs_native::Result<Bytes>>>,
}

impl Reader {
    pub(super) fn new(path: Path, file: FileReader, tail: Option<File>) -> io::Result<Self> {
        let size =
            file.file_length() as u64 + tail.as_ref().map_or(Ok(0), |it| it.metadata().map(|it| it.len()))?;
        Ok(Self { path, file, tail, size, position: 0, packet: Bytes::new(), stream: None })
    }

    fn next_packet(&mut self) -> io::Result<Bytes> {
        let finished = self.file.file_length() as u64;
        if let Some(tail) = self.tail.as_ref().filter(|_| self.position >= finished) {
            let mut packet = vec![0; (self.size - self.position).min(64 << 10) as usize];
            return tail.read_exact_at(&mut packet, self.position - finished).map(|()| packet.into());
        }
        // After an error there is no stream, so another read starts again from `position`.
        let current =
            self.stream.take().and_then(|mut stream| Some((RUNTIME.block_on(stream.next())?, stream)));
        let (packet, stream) = match current {
            Some(current) => current,
            None => {
                let len = RANGE.min(finished - self.position);
                let mut stream = self.file.read_range_stream(self.position as usize, len as usize).boxed();
                let missing = || io::Error::other("no block holds this part of the file");
                (RUNTIME.block_on(stream.next()).ok_or_else(missing)?, stream)
            }
        };
        let packet = packet.map_err(convert)?;
        self.stream = Some(stream);
        Ok(packet)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && self.position < self.size() {
            if self.packet.is_empty() {
                if filled > 0 {
                    break;
                }
                self.packet = self.next_packet().map_err(|error| {
                    let message = format!("{}: at offset {}: {error}", self.path, self.position);
                    io::Error::new(error.kind(), message)
                })?;
            }
            filled = buffer.len().min(self.packet.len());
            self.packet.copy_to_slice(&mut buffer[..filled]);
            self.position += filled as u64;
        }
        Ok(filled)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = seek_target(&self.path, to, self.position, self.size())?;
        match target.checked_sub(self.position) {
            Some(ahead) if ahead <= self.packet.len() as u64 => self.packet.advance(ahead as usize),
            _ => (self.packet, self.stream) = (Bytes::new(), None),
        }
        self.position = target;
        Ok(target)
    }
}

impl ReadFile for Reader {
    fn size(&self) -> u64 {
        self.size
    }
}
