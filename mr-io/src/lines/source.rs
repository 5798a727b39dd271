//! The plain bytes in which a split's lines lie: where they start, and how they are decoded.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::LineOptions;
use crate::codec::signature::{read_head, refuse_binary, refuse_misnamed};
use crate::codec::{Bzip2Split, Codec, ReadAhead};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

pub(super) struct Source {
    bytes: Box<dyn Read + Send>,
    /// The offset of the first of `bytes`.
    pub(super) start: u64,
    /// The offset to report for the first line, which counts a byte-order mark as its own.
    pub(super) first_line: u64,
    /// The offsets at which the lines to be read start.
    pub(super) lines: Range<u64>,
    /// How far the file has been read, where offsets do not tell.
    pub(super) file_position: Option<Arc<AtomicU64>>,
    /// For a bzip2 split, how many plain bytes are its own, which shows only as they are decoded.
    owned_bytes: Option<Arc<AtomicU64>>,
}

impl Source {
    pub(super) fn whole(file: impl Read + Send + 'static, options: &LineOptions) -> io::Result<Self> {
        let position = Arc::<AtomicU64>::default();
        let file = Tracked { file, position: Arc::clone(&position) };
        let bytes = match options.codec {
            Some(codec) => decoding(codec.reader(file)?, options)?,
            None => Box::new(file),
        };
        Self::from_top(bytes, position, None, options)
    }

    /// Reads from the first of a file's plain bytes, where a byte-order mark may be.
    fn from_top(
        mut bytes: Box<dyn Read + Send>,
        position: Arc<AtomicU64>,
        mut owned_bytes: Option<Arc<AtomicU64>>,
        options: &LineOptions,
    ) -> io::Result<Self> {
        let head = read_head(&mut bytes)?;
        refuse_binary(&head, options.codec, options.delimiter.as_deref().unwrap_or_default())?;
        let start = if head.starts_with(UTF8_MARK) { UTF8_MARK.len() as u64 } else { 0 };
        if is_utf16(&head) {
            let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
            bytes = Box::new(decoder.strip_bom(true).build(Cursor::new(head).chain(bytes)));
            owned_bytes = None;
        } else {
            bytes = Box::new(Cursor::new(head[start as usize..].to_vec()).chain(bytes));
        }
        Ok(Self {
            bytes,
            start,
            first_line: 0,
            lines: 0..u64::MAX,
            file_position: Some(position),
            owned_bytes,
        })
    }

    fn nothing() -> io::Result<Self> {
        Self::whole(io::empty(), &LineOptions::default())
    }

    /// A file that cannot be entered in the middle is read whole by its first split.
    pub(super) fn split(
        mut file: impl Read + Seek + Send + 'static,
        range: Range<u64>,
        options: &LineOptions,
    ) -> io::Result<Self> {
        if options.codec == Some(Codec::Bzip2) && !options.delimiter.as_deref().is_some_and(overlaps_itself) {
            return Self::bzip2_split(file, range, options);
        }
        let head = if options.codec.is_none() { read_head(&mut file)? } else { Vec::new() };
        let delimiter = options.delimiter.as_deref().unwrap_or(b"\n");
        refuse_binary(&head, None, delimiter)?;
        if options.codec.is_some() || is_utf16(&head) {
            return match range.start {
                0 => Self::whole(Cursor::new(head).chain(file), options),
                _ => Self::nothing(),
            };
        }
        let reach = options.delimiter_len() as u64;
        let (start, first_line, first_owned) = match range.start {
            0 => (if head.starts_with(UTF8_MARK) { UTF8_MARK.len() as u64 } else { 0 }, 0, 0),
            cut => clear_place(&mut file, cut, delimiter).map(|start| (start, start, cut + reach))?,
        };
        file.seek(SeekFrom::Start(start))?;
        let lines = first_owned..range.end.saturating_add(reach);
        Ok(Self { bytes: Box::new(file), start, first_line, lines, file_position: None, owned_bytes: None })
    }

    /// As in Hadoop, offsets are the split's start plus the plain bytes since its first block.
    fn bzip2_split(
        mut file: impl Read + Seek + Send + 'static,
        range: Range<u64>,
        options: &LineOptions,
    ) -> io::Result<Self> {
        let start = range.start;
        refuse_misnamed(&read_head(&mut file)?, Codec::Bzip2)?;
        if start == 0 && options.spare_threads == 0 && range.end >= file.seek(SeekFrom::End(0))? {
            file.rewind()?;
            return Self::whole(file, options);
        }
        file.rewind()?;
        if start > 0 && is_utf16(&read_up_to(&mut Bzip2Split::open(&mut file, 0..0)?, 2)?) {
            return Self::nothing();
        }
        let position = Arc::new(AtomicU64::new(start));
        let blocks = Bzip2Split::open(Tracked { file, position: Arc::clone(&position) }, range)?
            .on_threads(options.spare_threads + 1);
        let owned_bytes = Some(blocks.owned_bytes());
        let bytes = decoding(Box::new(blocks), options)?;
        if start == 0 {
            return Self::from_top(bytes, position, owned_bytes, options);
        }
        let lines = start + options.delimiter_len() as u64..u64::MAX;
        Ok(Self { bytes, start, first_line: start, lines, file_position: Some(position), owned_bytes })
    }

    /// Reads some bytes, and narrows `lines` if that shows where the split ends.
    pub(super) fn read(&mut self, out: &mut [u8], delimiter_len: usize) -> io::Result<usize> {
        let count = self.bytes.read(out)?;
        if let Some(owned) = &self.owned_bytes {
            self.lines.end = owned.load(Relaxed).saturating_add(self.first_line + delimiter_len as u64);
        }
        Ok(count)
    }
}

fn decoding(decoder: Box<dyn Read + Send>, options: &LineOptions) -> io::Result<Box<dyn Read + Send>> {
    Ok(if options.spare_threads > 0 { Box::new(ReadAhead::new(decoder)?) } else { decoder })
}

/// Whether finding `delimiter` depends on what came before, which a bzip2 split cannot see.
fn overlaps_itself(delimiter: &[u8]) -> bool {
    (1..delimiter.len()).any(|length| delimiter.ends_with(&delimiter[..length]))
}

fn is_utf16(head: &[u8]) -> bool {
    matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

fn read_up_to(source: &mut impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count as usize);
    source.take(count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The last offset at or before `cut` that is inside no occurrence of `delimiter`.
///
/// A search from there finds what a search from the start of the file would, even if occurrences overlap.
fn clear_place(file: &mut (impl Read + Seek), mut cut: u64, delimiter: &[u8]) -> io::Result<u64> {
    const STEP: u64 = 4096;
    let reach = delimiter.len() - 1;
    while reach > 0 && cut > 0 {
        let start = cut.saturating_sub(STEP + reach as u64);
        file.seek(SeekFrom::Start(start))?;
        let window = read_up_to(file, cut - start + reach as u64)?;
        let is_inside = |place: u64| {
            let place = (place - start) as usize;
            (place.saturating_sub(reach)..place)
                .any(|at| window.get(at..).is_some_and(|rest| rest.starts_with(delimiter)))
        };
        let lowest = cut.saturating_sub(STEP);
        match (lowest..=cut).rev().find(|&place| !is_inside(place)) {
            Some(place) => return Ok(place),
            None => cut = lowest,
        }
    }
    Ok(cut)
}

struct Tracked<R> {
    file: R,
    position: Arc<AtomicU64>,
}

impl<R: Read> Read for Tracked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.file.read(out).inspect(|&count| _ = self.position.fetch_add(count as u64, Relaxed))
    }
}

impl<R: Seek> Seek for Tracked<R> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place).inspect(|&offset| self.position.store(offset, Relaxed))
    }
}
