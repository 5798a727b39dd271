//! Tells formats that are not text by their first bytes.

use std::io::{self, Read};

use super::Codec::{self, Bzip2, Deflate, Gzip, Lz4, Snappy, Zstd};
use super::blocks::starts_with_block;
use crate::error::invalid;

/// The first bytes of `source`: enough to tell its format.
pub(crate) fn read_head(source: &mut impl Read) -> io::Result<Vec<u8>> {
    const HEAD_BYTES: usize = 512;
    let mut head = Vec::with_capacity(HEAD_BYTES);
    source.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

enum Format {
    /// What one of these codecs reads.
    Compressed(&'static [Codec]),
    /// What the file is, and what to do with it.
    Other(&'static str),
}

/// Text can begin with a short signature too, so those count only in front of control bytes that text does not have.
fn identify(head: &[u8], delimiter: &[u8]) -> Option<Format> {
    // Hive separates fields with 1 to 3, and ASCII's own separators start at 0x1c.
    let is_control = |byte: &u8| matches!(byte, 0 | 4..=8 | 0x0e..=0x1a) && !delimiter.contains(byte);
    let is_binary = head.iter().any(is_control);
    let starts = |signature: &[u8]| is_binary && head.starts_with(signature);
    let has = |at: usize, signature: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(signature));
    let other = match head {
        [0x1f, 0x8b, 8, ..] => return Some(Format::Compressed(&[Gzip])),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => return Some(Format::Compressed(&[Zstd])),
        [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => return Some(Format::Compressed(&[Zstd, Lz4])),
        [4, 0x22, 0x4d, 0x18, ..] | [2, 0x21, 0x4c, 0x18, ..] => return Some(Format::Compressed(&[Lz4])),
        _ if has(0, SNAPPY_FRAMES) => return Some(Format::Compressed(&[Snappy])),
        _ if has(0, b"BZh") && (has(4, b"1AY&SY") || has(4, b"\x17rE8P\x90")) => {
            return Some(Format::Compressed(&[Bzip2]));
        }
        [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..] if is_binary => return Some(Format::Compressed(&[Deflate])),
        _ if starts(b"PAR1") || starts(b"PARE") => {
            "a Parquet file; use ParquetInputFormat, or -inputformat ParquetAsTextInputFormat"
        }
        _ if starts(b"ORC") => "an ORC file; use OrcInputFormat, or -inputformat OrcAsTextInputFormat",
        _ if has(0, b"Obj\x01") && (is_binary || memchr::memmem::find(head, b"avro.").is_some()) => {
            "an Avro file; use AvroInputFormat, or -inputformat AvroAsTextInputFormat"
        }
        [b'S', b'E', b'Q', 4..=6, ..] => {
            "a SequenceFile; use SequenceFileInputFormat, or -inputformat SequenceFileAsTextInputFormat"
        }
        _ if starts(b"RCF\x01") => "an RCFile; export the table as Parquet or text",
        _ if starts(b"ARROW1") || starts(b"FEA1") => "an Arrow or Feather file; save it as Parquet or text",
        _ if starts(b"SQLite format 3\0") => "an SQLite database; export the table as text",
        _ if has(8, b"DUCK") && is_binary => "a DuckDB database; export the table as Parquet or text",
        [0xd0, 0xcf, 0x11, 0xe0, ..] => "an old Excel or Office file; save it as text",
        [b'P', b'K', 3, 4, ..] => "a zip archive or a spreadsheet; unpack it, or save it as text",
        _ if has(257, b"ustar\0") || has(257, b"ustar  \0") => "a tar archive; unpack it first",
        _ if has(0, b"7z\xbc\xaf\x27\x1c") => "a 7-Zip archive; unpack it first",
        _ if has(0, b"Rar!\x1a\x07") => "a RAR archive; unpack it first",
        _ if has(0, b"\xfd7zXZ") || starts(b"]\0\0") => "compressed with xz or lzma; decompress it first",
        _ if has(0, b"\x89LZO\0") => "compressed with lzop; decompress it first",
        _ if starts(b"LZIP\x01") => "compressed with lzip; decompress it first",
        [0x1f, 0x9d, ..] => "compressed with `compress`; decompress it first",
        _ if has(0, b"\x82SNAPPY\0") => "in snappy-java's stream format; decompress it first",
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => "in UTF-32; save it as UTF-8",
        _ if is_binary && starts_with_block(head) => return Some(Format::Compressed(&[Snappy, Lz4])),
        [1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, ..]
            if is_binary =>
        {
            "in UTF-16 without a byte-order mark; save it as UTF-8"
        }
        _ => return None,
    };
    Some(Format::Other(other))
}

/// The first chunk of Snappy's own framing, as from `snzip` and python-snappy.
pub(super) const SNAPPY_FRAMES: &[u8] = b"\xff\x06\0\0sNaPpY";

fn either(codecs: &[Codec], describe: fn(Codec) -> &'static str) -> String {
    codecs.iter().copied().map(describe).collect::<Vec<_>>().join(" or ")
}

/// Fails if `head`, the first 512 bytes of what is about to be read as text, shows a table, an archive or
/// compressed data. The error names the format and what to do.
///
/// `decoded_by` is the codec that the bytes have come out of. The bytes of `delimiter` count as text.
pub fn refuse_binary(head: &[u8], decoded_by: Option<Codec>, delimiter: &[u8]) -> io::Result<()> {
    let what = match identify(head, delimiter) {
        None => return Ok(()),
        Some(Format::Other(what)) => what.to_owned(),
        Some(Format::Compressed(codecs)) => {
            let advice = match decoded_by {
                Some(_) => "decompress it once".to_owned(),
                None => format!("add {} to its name", either(codecs, Codec::extension)),
            };
            format!("compressed with {}; {advice}", either(codecs, Codec::name))
        }
    };
    Err(invalid(match decoded_by {
        Some(codec) => format!("cannot read text: once out of {}, the file is {what}", codec.name()),
        None => format!("cannot read text: the file is {what}"),
    }))
}

/// Fails if `head` shows a sound file of another format than `codec`'s, which must not be called damaged.
pub(crate) fn refuse_misnamed(head: &[u8], codec: Codec) -> io::Result<()> {
    let what = match identify(head, &[]) {
        // Hadoop's framing has no signature, and could begin with any of the others.
        _ if matches!((codec, head), (Snappy | Lz4, [0..=3, ..])) => return Ok(()),
        Some(Format::Other(what)) => what.to_owned(),
        Some(Format::Compressed(codecs)) if !codecs.contains(&codec) => {
            let (names, extensions) = (either(codecs, Codec::name), either(codecs, Codec::extension));
            format!("compressed with {names}; end its name in {extensions}")
        }
        _ => return Ok(()),
    };
    Err(invalid(format_args!("no {} data at offset 0: the file is {what}", codec.name())))
}
