//! How records look on a script's standard input and output.

use anyhow::{Result, bail, ensure};
use memchr::memmem::Finder;
use mr_conf::Configuration;
use mr_io::typed_bytes::{MAX_LENGTH, TypedBytesWritable, value_len};
use mr_io::{BytesWritable, NullWritable, Text, Writable};
use mr_mapreduce::{Context, excerpt, permanent};

use super::BLOCK_BYTES;
use crate::streaming::cell::Cell;
use crate::streaming::classes::InputClass;
use crate::streaming::{Role, input, separator};

/// A value of `-io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::streaming) enum Protocol {
    /// A line holds a key, a separator and a value.
    Text,
    /// A line holds a key.
    KeyOnlyText,
    /// Keys and values each follow their 32-bit length.
    RawBytes,
    TypedBytes,
}

impl Protocol {
    /// What the script in `role` writes. A combiner's output takes the place of the mapper's.
    pub(in crate::streaming) fn written_by(conf: &Configuration, role: Role) -> Result<Self> {
        Self::read(conf, if role == Role::Reducer { "stream.reduce.output" } else { "stream.map.output" })
    }

    /// The classes of the keys and values that it yields.
    pub(in crate::streaming) fn java_classes(self) -> [&'static str; 2] {
        match self {
            Self::Text => [Text::java_class(); 2],
            Self::KeyOnlyText => [Text::java_class(), NullWritable::java_class()],
            Self::RawBytes => [BytesWritable::java_class(); 2],
            Self::TypedBytes => [TypedBytesWritable::java_class(); 2],
        }
    }

    fn read(conf: &Configuration, key: &str) -> Result<Self> {
        Ok(match &*conf.get_or(key, "text")?.trim().to_lowercase() {
            "text" => Self::Text,
            "keyonlytext" => Self::KeyOnlyText,
            "rawbytes" => Self::RawBytes,
            "typedbytes" => Self::TypedBytes,
            _ => bail!(conf.invalid(key, "text, keyonlytext, rawbytes or typedbytes")),
        })
    }
}

/// Writes a script's input.
pub(super) struct Encoder {
    protocol: Protocol,
    /// `None` where a line holds only the value.
    separator: Option<Vec<u8>>,
}

impl Encoder {
    pub(super) fn new(conf: &Configuration, role: Role) -> Result<Self> {
        let side = if role == Role::Mapper { "map" } else { "reduce" };
        let omits_key = role == Role::Mapper
            && conf.get_bool("stream.map.input.ignoreKey", input::class(conf)? == InputClass::Text)?;
        let separator = separator(conf, &format!("stream.{side}.input.field.separator"))?;
        Ok(Self {
            protocol: Protocol::read(conf, &format!("stream.{side}.input"))?,
            separator: (!omits_key).then_some(separator),
        })
    }

    /// Appends what comes before a value, if records are lines that end in their values.
    #[inline(always)]
    pub(super) fn begin_line(&self, key: &impl Cell, out: &mut Vec<u8>) -> bool {
        let is_text = self.protocol == Protocol::Text;
        if is_text && let Some(separator) = &self.separator {
            key.write_text(out);
            match separator[..] {
                [byte] => out.push(byte),
                _ => out.extend_from_slice(separator),
            }
        }
        is_text
    }

    #[inline(always)]
    pub(super) fn encode<T: Cell>(&self, key: &T, value: &T, out: &mut Vec<u8>) -> Result<()> {
        match self.protocol {
            Protocol::Text => {
                self.begin_line(key, out);
                value.write_text(out);
            }
            Protocol::KeyOnlyText => key.write_text(out),
            Protocol::RawBytes => return key.write_raw(out).and_then(|()| value.write_raw(out)),
            Protocol::TypedBytes => return key.write_typed(out).and_then(|()| value.write_typed(out)),
        }
        out.push(b'\n');
        Ok(())
    }
}

/// Reads a script's output.
pub(super) struct Decoder {
    protocol: Protocol,
    key_end: KeyEnd,
    /// For a line that has no `key_end`.
    fallback: Option<KeyEnd>,
}

impl Decoder {
    pub(super) fn new(conf: &Configuration, role: Role) -> Result<Self> {
        let (map, reduce) = (KeyEnd::read(conf, "map")?, KeyEnd::read(conf, "reduce")?);
        // A combiner writes map output. But it reads what a reducer reads, so where the separators
        // differ, it may answer with either: the one that it was given comes first.
        let (key_end, fallback) = match role {
            Role::Mapper => (map, None),
            Role::Reducer => (reduce, None),
            Role::Combiner if map.separator() == reduce.separator() => (map, None),
            Role::Combiner if map.separator() == separator(conf, "stream.reduce.input.field.separator")? => {
                (map, Some(reduce))
            }
            Role::Combiner => (reduce, Some(map)),
        };
        Ok(Self { protocol: Protocol::written_by(conf, role)?, key_end, fallback })
    }

    /// Emits the whole records at the front of `bytes` and returns the length that it has used.
    ///
    /// A long line gathers in `long_line`, which then becomes the value, so that it is in memory once.
    pub(super) fn decode<T: Cell>(
        &self,
        bytes: &[u8],
        is_last: bool,
        long_line: &mut Vec<u8>,
        cx: &mut Context<T, T>,
    ) -> Result<usize> {
        let protocol = self.protocol;
        let mut used = match protocol {
            Protocol::Text => lines(bytes, is_last, |line| {
                if !long_line.is_empty() {
                    return self.end_long_line(long_line, line, cx);
                }
                let (key, value) = self.split(line);
                T::emit(protocol, key, value, cx)
            })?,
            Protocol::KeyOnlyText => lines(bytes, is_last, |line| T::emit(protocol, line, b"", cx))?,
            Protocol::RawBytes => pairs(bytes, raw_item, |key, value| T::emit(protocol, key, value, cx))?,
            Protocol::TypedBytes => pairs(bytes, typed_item, |key, value| T::emit(protocol, key, value, cx))?,
        };
        let rest = &bytes[used..];
        ensure!(
            !is_last || rest.is_empty(),
            permanent(format!("it ends inside the record {}", excerpt(rest)))
        );
        let (start, limit) = (if long_line.is_empty() { rest } else { &long_line[..] }, 2 * MAX_LENGTH);
        ensure!(
            long_line.len() + rest.len() <= limit,
            permanent(format!("the record {} is longer than {limit} bytes", excerpt(start)))
        );
        if protocol == Protocol::Text && rest.len() > BLOCK_BYTES {
            // The last byte stays. It may be a CR, and the line's end is then seen even without an LF.
            long_line.extend_from_slice(&rest[..rest.len() - 1]);
            used = bytes.len() - 1;
        }
        Ok(used)
    }

    #[inline(always)]
    fn split<'a>(&self, line: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        self.key_end.split(line).or_else(|| self.fallback.as_ref()?.split(line)).unwrap_or((line, b""))
    }

    #[cold]
    fn end_long_line<T: Cell>(&self, line: &mut Vec<u8>, end: &[u8], cx: &mut Context<T, T>) -> Result<()> {
        line.extend_from_slice(end);
        let (key, value) = self.split(line);
        let (key, value_start) = (Text(key.into()), line.len() - value.len());
        line.drain(..value_start);
        let mut value = T::from(Text(std::mem::take(line)));
        cx.write(T::from(key), &value)?;
        // Its memory serves the next long line.
        *line = value.take_text();
        line.clear();
        Ok(())
    }
}

/// The separator after a key's last field.
struct KeyEnd {
    finder: Finder<'static>,
    fields: i32,
}

impl KeyEnd {
    fn read(conf: &Configuration, side: &str) -> Result<Self> {
        Ok(Self {
            finder: Finder::new(&separator(conf, &format!("stream.{side}.output.field.separator"))?)
                .into_owned(),
            fields: conf.get_int(&format!("stream.num.{side}.output.key.fields"), 1)?,
        })
    }

    fn separator(&self) -> &[u8] {
        self.finder.needle()
    }

    #[inline(always)]
    fn split<'a>(&self, line: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
        let width = self.separator().len();
        let find = |text| match *self.separator() {
            [byte] => memchr::memchr(byte, text),
            _ => self.finder.find(text),
        };
        let mut end = find(line)?;
        for _ in 1..self.fields {
            end += width + find(&line[end + width..])?;
        }
        Some((&line[..end], &line[end + width..]))
    }
}

/// Calls `each` with the lines of `bytes`, which end in LF, CR or CRLF, and returns their length.
#[inline(always)]
pub(super) fn lines<E>(
    bytes: &[u8],
    is_last: bool,
    mut each: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<usize, E> {
    // A CR at the very end may be half of a CRLF.
    let settled = if is_last { bytes } else { bytes.strip_suffix(b"\r").unwrap_or(bytes) };
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', b'\r', settled) {
        if !(end == start && bytes[end] == b'\n' && bytes[..end].ends_with(b"\r")) {
            each(&bytes[start..end])?;
        }
        start = end + 1;
    }
    if is_last && start < bytes.len() {
        return each(&bytes[start..]).map(|()| bytes.len());
    }
    Ok(start)
}

/// A key or value and the bytes after it, or `None` if it is not all there.
type Item<'a> = Option<(&'a [u8], &'a [u8])>;

fn pairs(
    bytes: &[u8],
    item: impl Fn(&[u8]) -> Result<Item<'_>>,
    mut each: impl FnMut(&[u8], &[u8]) -> Result<()>,
) -> Result<usize> {
    let mut rest = bytes;
    while let Some((key, after_key)) = item(rest)?
        && let Some((value, after_value)) = item(after_key)?
    {
        each(key, value)?;
        rest = after_value;
    }
    Ok(bytes.len() - rest.len())
}

fn raw_item(bytes: &[u8]) -> Result<Item<'_>> {
    let Some((length, rest)) = bytes.split_first_chunk() else { return Ok(None) };
    let length = u32::from_be_bytes(*length) as usize;
    ensure!(
        length <= MAX_LENGTH,
        permanent(format!(
            "{} is not raw bytes: its length is past the limit of {MAX_LENGTH}",
            excerpt(bytes)
        ))
    );
    Ok(rest.split_at_checked(length))
}

fn typed_item(bytes: &[u8]) -> Result<Item<'_>> {
    let length = value_len(bytes).map_err(|error| permanent(format!("{}: {error}", excerpt(bytes))))?;
    Ok(length.map(|length| bytes.split_at(length)))
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn lines_do_not_depend_on_where_reads_end() {
        let text = b"a\r\nb\rc\n\n\r\r\nd\n\re";
        for cut in 0..=text.len() {
            let mut found = Vec::new();
            let mut keep = |line: &[u8]| String::from_utf8(line.into()).map(|line| found.push(line));
            let used = lines(&text[..cut], false, &mut keep).unwrap();
            assert_eq!(lines(&text[used..], true, &mut keep).unwrap(), text.len() - used);
            assert_eq!(found, ["a", "b", "c", "", "", "", "d", "", "e"], "cut at {cut}");
        }
    }
}
