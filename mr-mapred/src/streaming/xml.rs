//! `-inputreader StreamXmlRecordReader`: each record runs from a begin mark through an end mark.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use anyhow::{Context as _, Result, ensure};
use mr_conf::Configuration;
use mr_io::Text;
use mr_io::codec::Codec;
use mr_io::fs::Path;
use mr_io::typed_bytes::MAX_LENGTH;
use mr_mapreduce::input::{FileInputFormat, FileSplit, RecordReader};
use mr_mapreduce::{Task, permanent};
use regex::bytes::Regex;

const READ_BYTES: usize = 256 << 10;
/// The longest match that is sure to be found across two reads.
const MARK_BYTES: usize = 4096;

/// The record is the key, and the value is empty.
#[derive(Clone)]
pub(super) struct XmlInputFormat {
    begin: Regex,
    end: Regex,
    /// `slowmatch`: the marks are patterns, and do not count inside CDATA.
    knows_cdata: bool,
}

impl XmlInputFormat {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        let knows_cdata = conf.get_bool("stream.recordreader.slowmatch", false)?;
        let mark = |name| {
            let key = format!("stream.recordreader.{name}");
            let text = conf.require(&key).with_context(|| format!("-inputreader needs {name}=MARK"))?;
            let pattern = if knows_cdata { format!(r"CDATA\[|\]\]>|{text}") } else { regex::escape(&text) };
            let mark = Regex::new(&pattern).with_context(|| key.clone())?;
            ensure!(!mark.is_match(b""), conf.invalid(&key, "a mark that is not empty"));
            Ok(mark)
        };
        Ok(Self { begin: mark("begin")?, end: mark("end")?, knows_cdata })
    }
}

impl FileInputFormat for XmlInputFormat {
    type Key = Text;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, Text>>> {
        let mut file = task.open_input(&split.path)?;
        file.seek(SeekFrom::Start(split.start))?;
        let codec = Codec::from_extension(split.path.name());
        let (mut source, end): (Box<dyn Read>, _) = match codec {
            Some(codec) => (codec.reader(file)?, u64::MAX),
            None => (file, split.range().end),
        };
        let mut bytes = Vec::new();
        if split.start == 0 {
            source.by_ref().take(512).read_to_end(&mut bytes)?;
            mr_io::lines::refuse_binary(&bytes, codec, &[])?;
        }
        let window = Window { source, bytes, offset: split.start, start: 0, is_whole: false };
        Ok(Box::new(Reader { format: self.clone(), window, split: split.clone(), end }))
    }

    /// A reader that starts in the middle could not tell whether it is inside CDATA.
    fn is_splittable(&self, path: &Path) -> bool {
        !self.knows_cdata && Codec::from_extension(path.name()).is_none()
    }
}

struct Reader {
    format: XmlInputFormat,
    window: Window,
    split: FileSplit,
    /// A record that begins here or later is the next split's.
    end: u64,
}

impl RecordReader<Text, Text> for Reader {
    fn next(&mut self, key: &mut Text, value: &mut Text) -> Result<bool> {
        let Self { format, window, end, .. } = self;
        let from = window.position();
        let Some(begin) = window.find(&format.begin, format.knows_cdata, from..*end, false)? else {
            return Ok(false);
        };
        window.start = window.index(begin.start);
        let limit = begin.start + MAX_LENGTH as u64;
        let last = match window.empty_element(&format.end)? {
            None => window.find(&format.end, format.knows_cdata, begin.end..limit, true)?,
            whole => whole,
        };
        let unended = || permanent(format!("the record at byte {} has no end mark", begin.start));
        let after = window.index(last.ok_or_else(unended)?.end);
        key.set(&window.bytes[window.start..after]);
        value.clear();
        window.start = after;
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.window.position())
    }
}

/// The part of a file that is in memory.
struct Window {
    source: Box<dyn Read>,
    bytes: Vec<u8>,
    /// Where `bytes` lies in the file.
    offset: u64,
    /// The bytes before this are no longer needed.
    start: usize,
    is_whole: bool,
}

impl Window {
    fn position(&self) -> u64 {
        self.offset + self.start as u64
    }

    fn index(&self, position: u64) -> usize {
        (position - self.offset) as usize
    }

    /// The first mark that starts `within` these offsets. The bytes passed on the way stay only with `keep`.
    fn find(
        &mut self,
        mark: &Regex,
        knows_cdata: bool,
        within: Range<u64>,
        keep: bool,
    ) -> Result<Option<Range<u64>>> {
        let (mut from, mut in_cdata) = (within.start, false);
        while from < within.end {
            let settled = self.bytes.len().saturating_sub(if self.is_whole { 0 } else { MARK_BYTES });
            match mark.find_at(&self.bytes, self.index(from)).filter(|found| found.start() < settled) {
                Some(found) => {
                    let place = self.offset + found.start() as u64..self.offset + found.end() as u64;
                    match found.as_bytes() {
                        b"CDATA[" | b"]]>" if knows_cdata => in_cdata = found.as_bytes() == b"CDATA[",
                        _ if in_cdata => {}
                        _ => return Ok((place.start < within.end).then_some(place)),
                    }
                    from = place.end;
                }
                None if self.is_whole => break,
                None => {
                    from = from.max(self.offset + settled as u64);
                    self.read_more(if keep { self.start } else { self.index(from) })?;
                }
            }
        }
        Ok(None)
    }

    /// The element at `start`, if it has the form `<a/>` and `end` would match its `</a>`.
    fn empty_element(&mut self, end: &Regex) -> Result<Option<Range<u64>>> {
        if self.bytes[self.start] != b'<' {
            return Ok(None);
        }
        let (mut length, mut quote) = (1, None);
        loop {
            match (self.bytes.get(self.start + length), quote) {
                (None, _) if !self.is_whole && length < MAX_LENGTH => {
                    self.read_more(self.start)?;
                    continue;
                }
                (None | Some(b'<'), _) => return Ok(None),
                (Some(b'>'), None) => break,
                (Some(&open @ (b'"' | b'\'')), None) => quote = Some(open),
                (Some(&byte), Some(open)) if byte == open => quote = None,
                _ => {}
            }
            length += 1;
        }
        let Some(tag) = self.bytes[self.start + 1..self.start + length].strip_suffix(b"/") else {
            return Ok(None);
        };
        let name = tag.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let place = self.position()..self.position() + length as u64 + 1;
        Ok(end.is_match(&[b"</", name, b">"].concat()).then_some(place))
    }

    fn read_more(&mut self, unneeded: usize) -> Result<()> {
        self.bytes.drain(..unneeded);
        (self.offset, self.start) = (self.offset + unneeded as u64, 0);
        self.is_whole =
            self.source.by_ref().take(READ_BYTES as u64).read_to_end(&mut self.bytes)? < READ_BYTES;
        let is_utf16 = self.offset == 0 && matches!(self.bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        ensure!(!is_utf16, permanent("the file is UTF-16; save it as UTF-8"));
        Ok(())
    }
}
