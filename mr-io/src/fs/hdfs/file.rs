//! Open HDFS files.

use std::io::{self, Read, Seek, SeekFrom, Write};

use bytes::{Buf, Bytes};
use hdfs_native::sync::{FileReadStream, FileReader, FileWriter};

use super::convert;
use crate::fs::{Path, ReadFile, WriteFile, named, seek_target};

/// How much one request asks for. The client's own `read` would make a request for each call.
const RANGE: u64 = 128 << 20;

pub(super) struct Reader {
    path: Path,
    file: FileReader,
    position: u64,
    /// Received bytes that start at `position`.
    packet: Bytes,
    /// The rest of the current request, which follows `packet`.
    stream: Option<FileReadStream>,
}

impl Reader {
    pub(super) fn new(path: Path, file: FileReader) -> Self {
        Self { path, file, position: 0, packet: Bytes::new(), stream: None }
    }

    fn next_packet(&mut self) -> io::Result<Bytes> {
        // After an error there is no stream, so another read starts again from `position`.
        let current = self.stream.take().and_then(|mut stream| Some((stream.next()?, stream)));
        let (packet, stream) = match current {
            Some(current) => current,
            None => {
                let len = RANGE.min(self.size() - self.position);
                let mut stream = self.file.read_range_stream(self.position as usize, len as usize);
                let missing = || io::Error::other("no block holds this part of the file");
                (stream.next().ok_or_else(missing)?, stream)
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
        self.file.file_length() as u64
    }
}

pub(super) struct Writer {
    pub(super) path: Path,
    pub(super) writer: FileWriter,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.writer.write_bytes(Bytes::copy_from_slice(bytes));
        written.map_err(|error| named(&self.path, convert(error)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Writer {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let closed = self.writer.hsync().and_then(|()| self.writer.close());
        closed.map_err(|error| named(&self.path, convert(error)))
    }
}
