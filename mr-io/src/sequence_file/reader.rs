//! Reading SequenceFiles.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::Path;

use byteorder::{BigEndian, ByteOrder};

use super::block::BlockCursor;
use super::block_reader::BlockReader;
use super::classes::ClassCheck;
use super::input::Input;
use super::syncs::Syncs;
use super::{Compression, Header, MAX_RECORD_LEN, at, checked_len, default_threads, invalid};
use crate::Writable;
use crate::codec::Decompressor;

/// The two lengths in front of a record.
const PREFIX_LEN: usize = 8;

/// Reads a SequenceFile, or one split of it. Errors name the file and the offset.
///
/// See the [module](super) for an example.
pub struct Reader<R = File> {
    input: Input<R>,
    header: Header,
    header_end: u64,
    syncs: Syncs,
    classes: ClassCheck,
    mode: Mode,
    current: Current,
}

enum Mode {
    Plain,
    Record { decompressor: Box<Decompressor>, value: Vec<u8> },
    Block(Box<BlockReader>),
}

/// The record last stepped to. The ranges are in its block, or else in the bytes last taken.
#[derive(Default)]
struct Current {
    offset: u64,
    key: Range<usize>,
    value: Range<usize>,
}

/// A place between two records, even inside a block.
#[derive(Clone, Copy)]
pub(crate) struct Bookmark {
    offset: u64,
    in_block: Option<BlockCursor>,
}

impl Reader {
    /// Opens a local file and reads its header.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let name = path.as_ref().display();
        Self::new(File::open(&path).map_err(|error| at(&name, error))?, name)
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Reads the header of `source`, which needs no buffer. Errors call it `name`.
    pub fn new(source: R, name: impl Display) -> io::Result<Self> {
        let mut input = Input::new(source, name.to_string())?;
        let header = Header::read(&mut input).map_err(|error| input.locate(input.position(), error))?;
        let mode = match header.compression {
            Compression::None => Mode::Plain,
            Compression::Record(codec) => {
                Mode::Record { decompressor: Box::new(Decompressor::new(codec)), value: Vec::new() }
            }
            Compression::Block(codec) => Mode::Block(Box::new(BlockReader::new(codec, default_threads()))),
        };
        let (header_end, syncs) = (input.position(), Syncs::new(&header.sync_marker));
        Ok(Self {
            input,
            header,
            header_end,
            syncs,
            classes: ClassCheck::default(),
            mode,
            current: Current::default(),
        })
    }

    /// Keeps to the records of the [split](super#splits) that covers these bytes of the file.
    pub fn split(mut self, bytes: Range<u64>) -> io::Result<Self> {
        self.syncs.end = bytes.end;
        self.sync(bytes.start)?;
        Ok(self)
    }

    /// Sets how many worker threads decompress blocks ahead of the reader.
    ///
    /// The default is one for each core, up to four. With 0, the calling thread does the work.
    pub fn threads(mut self, threads: usize) -> io::Result<Self> {
        if let Compression::Block(codec) = self.header.compression {
            let place = self.bookmark();
            self.mode = Mode::Block(Box::new(BlockReader::new(codec, threads)));
            self.return_to(place)?;
        }
        Ok(self)
    }

    /// The classes, compression and metadata.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Reads the next record into `key` and `value`, or returns `false` at the end.
    ///
    /// The types must be of the classes that the header names. An
    /// [`AnyWritable`](crate::AnyWritable) takes on its class from the header.
    #[inline]
    pub fn next<K: Writable, V: Writable>(&mut self, key: &mut K, value: &mut V) -> io::Result<bool> {
        self.check_types(key, value)?;
        let Some((key_bytes, value_bytes)) = self.next_raw()? else { return Ok(false) };
        match read_whole("key", key, key_bytes).and_then(|()| read_whole("value", value, value_bytes)) {
            Ok(()) => Ok(true),
            Err(error) => Err(self.input.locate(self.current.offset, error)),
        }
    }

    /// Lends the next record's serialized key and value, decompressed, whatever their classes.
    #[inline]
    pub fn next_raw(&mut self) -> io::Result<Option<(&[u8], &[u8])>> {
        if !self.step()? {
            return Ok(None);
        }
        let (key, value) = (self.current.key.clone(), self.current.value.clone());
        Ok(Some(match &mut self.mode {
            Mode::Plain => self.input.taken(value.end).split_at(key.end),
            Mode::Record { decompressor, value: plain } => {
                let (key, packed) = self.input.taken(value.end).split_at(key.end);
                plain.clear();
                decompressor
                    .decompress(packed, plain, MAX_RECORD_LEN)
                    .map_err(|error| self.input.locate(self.current.offset, error))?;
                (key, plain)
            }
            Mode::Block(blocks) => blocks.block().record(key, value),
        }))
    }

    /// The offset of the next record or, in a block-compressed file, of the next block.
    pub fn position(&self) -> u64 {
        match &self.mode {
            Mode::Block(blocks) => blocks.position(&self.input),
            _ => self.input.position(),
        }
    }

    /// Moves to an offset that [`position`](Self::position) or
    /// [`Writer::position`](super::Writer::position) gave.
    pub fn seek(&mut self, position: u64) -> io::Result<()> {
        let (first, last) = (self.header_end, self.input.len());
        let result = match &mut self.mode {
            _ if position < first || position > last => {
                Err(invalid(format_args!("records lie only from offset {first} to {last}")))
            }
            Mode::Block(blocks) => blocks.seek(&mut self.input, position),
            _ => self.input.seek(position),
        };
        result.map_err(|error| self.input.locate(position, error))
    }

    /// Moves to the first sync at or after any offset, or to the end if there is none.
    ///
    /// After an error, `sync(position() + 1)` skips the damage.
    pub fn sync(&mut self, position: u64) -> io::Result<()> {
        if position <= self.header_end && self.header_end < self.syncs.end {
            return self.seek(self.header_end);
        }
        self.seek(position.clamp(self.header_end, self.input.len()))?;
        self.syncs.find(&mut self.input).map_err(|error| self.input.locate(position, error))
    }

    /// Like [`next`](Self::next), but skips the value and does not check the class.
    pub(crate) fn next_key(&mut self, key: &mut impl Writable) -> io::Result<bool> {
        if !self.step()? {
            return Ok(false);
        }
        let bytes = match &self.mode {
            Mode::Block(blocks) => blocks.block().record(self.current.key.clone(), 0..0).0,
            _ => &self.input.taken(self.current.value.end)[self.current.key.clone()],
        };
        read_whole("key", key, bytes).map_err(|error| self.input.locate(self.current.offset, error))?;
        Ok(true)
    }

    pub(crate) fn bookmark(&self) -> Bookmark {
        match &self.mode {
            Mode::Block(blocks) if blocks.cursor.records_left > 0 => {
                Bookmark { offset: blocks.block_offset(), in_block: Some(blocks.cursor) }
            }
            _ => Bookmark { offset: self.position(), in_block: None },
        }
    }

    pub(crate) fn return_to(&mut self, bookmark: Bookmark) -> io::Result<()> {
        self.seek(bookmark.offset)?;
        if let (Mode::Block(blocks), Some(cursor)) = (&mut self.mode, bookmark.in_block)
            && blocks.load(&mut self.input, &self.syncs)?
        {
            blocks.cursor = cursor;
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check_types<K: Writable, V: Writable>(
        &mut self,
        key: &mut K,
        value: &mut V,
    ) -> io::Result<()> {
        self.classes.adapt(&self.header, key, value).map_err(|error| at(self.input.name(), error))
    }

    /// Makes the next record the current one. Damaged framing is not passed, so its error repeats.
    #[inline]
    fn step(&mut self) -> io::Result<bool> {
        let Mode::Block(blocks) = &mut self.mode else {
            return self.step_record().map_err(|error| self.input.locate(self.input.position(), error));
        };
        while blocks.cursor.records_left == 0 {
            if !blocks.load(&mut self.input, &self.syncs)? {
                return Ok(false);
            }
        }
        let (key, value) = blocks.next()?;
        self.current = Current { offset: blocks.block_offset(), key, value };
        Ok(true)
    }

    #[inline]
    fn step_record(&mut self) -> io::Result<bool> {
        loop {
            if self.input.remaining() == 0 {
                return Ok(false);
            }
            if !self.syncs.is_next(&mut self.input)? {
                break;
            }
            if !self.syncs.pass(&mut self.input)? {
                return Ok(false);
            }
        }
        let offset = self.input.position();
        let prefix = self.input.peek(PREFIX_LEN)?;
        let len = checked_len("a record's length", BigEndian::read_i32(prefix).into())?;
        let key_len = checked_len("a key's length", BigEndian::read_i32(&prefix[4..]).into())?;
        if key_len > len {
            return Err(invalid(format_args!("a record of {len} bytes claims a key of {key_len}")));
        }
        self.input.take(PREFIX_LEN + len)?;
        self.current = Current { offset, key: 0..key_len, value: key_len..len };
        Ok(true)
    }
}

#[inline]
fn read_whole(what: &str, target: &mut impl Writable, mut bytes: &[u8]) -> io::Result<()> {
    target.read_fields(&mut bytes).map_err(|error| at(format_args!("bad {what}"), error))?;
    if !bytes.is_empty() {
        return Err(invalid(format_args!("bad {what}: {} bytes are left over", bytes.len())));
    }
    Ok(())
}
