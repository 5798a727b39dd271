//! Lines of a file or of one split of it.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::codec::Codec;

/// How to read lines.
#[derive(Clone, Debug, Default)]
pub struct LineOptions {
    /// The file's compression.
    pub codec: Option<Codec>,
    /// What ends a line, in place of LF, CRLF and CR.
    pub delimiter: Option<Vec<u8>>,
    /// Lines of this length or more are skipped.
    pub max_length: Option<usize>,
    /// Whether to decompress on another thread.
    pub read_ahead: bool,
}

/// Reads lines with their offsets.
pub struct LineReader {
    source: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
    position: u64,
    last_start: u64,
}

impl LineReader {
    /// Reads a whole stream.
    pub fn new(source: impl Read + Send + 'static, options: &LineOptions) -> io::Result<Self> {
        if options.delimiter.is_some() || options.max_length.is_some() {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "line options are not supported"));
        }
        let source: Box<dyn Read + Send> = match options.codec {
            Some(codec) => codec.reader(source)?,
            None => Box::new(source),
        };
        Ok(Self {
            source: BufReader::with_capacity(64 << 10, source),
            line: Vec::new(),
            position: 0,
            last_start: u64::MAX,
        })
    }

    /// Reads the lines that belong to `range`. The first split of a compressed file has them all.
    pub fn open(
        mut file: impl Read + Seek + Send + 'static,
        range: Range<u64>,
        options: &LineOptions,
    ) -> io::Result<Self> {
        match (options.codec, range.start) {
            (Some(_), 0) => return Self::new(file, options),
            (Some(_), _) => return Self::new(io::empty(), &LineOptions::default()),
            (None, start) => file.seek(SeekFrom::Start(start))?,
        };
        let mut reader = Self { position: range.start, last_start: range.end, ..Self::new(file, options)? };
        if range.start > 0 {
            reader.next_line()?;
        }
        Ok(reader)
    }

    /// Lends the next line, with its offset.
    pub fn next_line(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        let start = self.position;
        self.line.clear();
        if start > self.last_start || self.source.read_until(b'\n', &mut self.line)? == 0 {
            return Ok(None);
        }
        self.position += self.line.len() as u64;
        let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        Ok(Some((start, line.strip_suffix(b"\r").unwrap_or(line))))
    }

    /// Copies the next line into `line`, and returns its offset.
    pub fn read_line(&mut self, line: &mut Vec<u8>) -> io::Result<Option<u64>> {
        Ok(self.next_line()?.map(|(offset, bytes)| {
            bytes.clone_into(line);
            offset
        }))
    }

    /// How far reading has come.
    pub fn position(&self) -> u64 {
        self.position
    }
}
