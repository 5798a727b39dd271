//! The header that opens a SequenceFile.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};

use byteorder::{BigEndian, ByteOrder};

use super::input::Input;
use super::{Compression, MARKER_LEN, checked_len, invalid};
use crate::codec::Codec;
use crate::wire::write_text;

const MAGIC: &[u8] = b"SEQ";
const VERSION: u8 = 6;
const MAX_HEADER_LEN: u64 = 64 << 20;

/// What a SequenceFile says about itself. It may be up to 64 MiB long.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The Java class of the keys.
    pub key_class: String,
    /// The Java class of the values.
    pub value_class: String,
    /// What is compressed, and how.
    pub compression: Compression,
    /// Names and values of the writer's choosing. Bytes that are not UTF-8 read as U+FFFD.
    pub metadata: BTreeMap<String, String>,
    /// The bytes that mark the places where a reader can start.
    pub sync_marker: [u8; 16],
}

impl Header {
    pub(super) fn read<R: Read + Seek>(input: &mut Input<R>) -> io::Result<Self> {
        if input.remaining() < MAGIC.len() as u64 || input.take(MAGIC.len())? != MAGIC {
            return Err(invalid("not a SequenceFile: it does not start with SEQ"));
        }
        let version = input.take(1)?[0];
        if version != VERSION {
            return Err(invalid(format_args!("not a SequenceFile of version {VERSION}: it says {version}")));
        }
        let key_class = read_text(input)?;
        let value_class = read_text(input)?;
        let compression = match *input.take(2)? {
            [0, 0] => Compression::None,
            [1, 0] => Compression::Record(read_codec(input)?),
            [1, 1] => Compression::Block(read_codec(input)?),
            _ => return Err(invalid("the header's compression flags are damaged")),
        };
        let count = checked_len("the metadata count", BigEndian::read_i32(input.take(4)?).into())?;
        let mut metadata = BTreeMap::new();
        for _ in 0..count {
            metadata.insert(read_text(input)?, read_text(input)?);
        }
        let mut sync_marker = [0; MARKER_LEN];
        sync_marker.copy_from_slice(input.take(MARKER_LEN)?);
        Ok(Self { key_class, value_class, compression, metadata, sync_marker })
    }

    /// Everything that comes before the sync marker.
    pub(super) fn bytes_before_marker(&self) -> io::Result<Vec<u8>> {
        let mut out = [MAGIC, &[VERSION]].concat();
        write_text(&mut out, self.key_class.as_bytes())?;
        write_text(&mut out, self.value_class.as_bytes())?;
        out.push(u8::from(self.compression != Compression::None));
        out.push(u8::from(matches!(self.compression, Compression::Block(_))));
        if let Some(codec) = self.compression.codec() {
            write_text(&mut out, codec.java_class().as_bytes())?;
        }
        out.extend((self.metadata.len() as u32).to_be_bytes());
        for (name, value) in &self.metadata {
            write_text(&mut out, name.as_bytes())?;
            write_text(&mut out, value.as_bytes())?;
        }
        check_header_len(out.len() as u64)?;
        Ok(out)
    }
}

fn check_header_len(len: u64) -> io::Result<()> {
    if len > MAX_HEADER_LEN {
        return Err(invalid(format_args!("the header is past the limit of {MAX_HEADER_LEN} bytes")));
    }
    Ok(())
}

fn read_codec<R: Read + Seek>(input: &mut Input<R>) -> io::Result<Codec> {
    let class = read_text(input)?;
    Codec::from_name(&class).map_err(|_| invalid(format_args!("unknown codec {class:.200}")))
}

fn read_text<R: Read + Seek>(input: &mut Input<R>) -> io::Result<String> {
    let len = input.take_len("the length of a name in the header")?;
    check_header_len(input.position() + len as u64)?;
    Ok(String::from_utf8_lossy(input.take(len)?).into_owned())
}
