//! Files that are cut short or lie about a length.

use std::fs;
use std::io::Read;

use mr_io::fs::LocalFileSystem;
use mr_mapreduce::prelude::*;

use super::files::item_files;
use super::tree;
use crate::probe::assert_fails;
use crate::sandbox::Sandbox;

fn files() -> [Vec<u8>; 3] {
    item_files(20).map(|sandbox| fs::read(sandbox.path("in").join(&tree(&sandbox.path("in"))[0])).unwrap())
}

fn text_of(sandbox: &Sandbox, bytes: &[u8]) -> Result<String> {
    sandbox.write("file", bytes);
    let mut text = String::new();
    JsonRows::open(&LocalFileSystem::new(), &sandbox.path("in/file").into())?
        .context("no table")?
        .read_to_string(&mut text)?;
    Ok(text)
}

fn long(value: i64) -> Vec<u8> {
    let zigzag = (value << 1 ^ value >> 63) as u64;
    let length = (64 - zigzag.leading_zeros()).div_ceil(7).max(1);
    (0..length)
        .map(|index| (zigzag >> (7 * index)) as u8 & 0x7f | u8::from(index + 1 < length) << 7)
        .collect()
}

fn avro(schema: &str, count: i64, length: i64, records: &[u8]) -> Vec<u8> {
    let header =
        [b"Obj\x01\x02\x16avro.schema", &long(schema.len() as i64)[..], schema.as_bytes(), &[0], &[7; 16]]
            .concat();
    [&header[..], &long(count), &long(length), records, &[7; 16]].concat()
}

#[test]
fn a_truncated_file_is_an_error() {
    let sandbox = Sandbox::new();
    for bytes in files() {
        assert_eq!(text_of(&sandbox, &bytes).unwrap().lines().count(), 20);
        // An Avro file that ends after a marker is a whole one.
        let is_whole = |part: &[u8]| bytes.starts_with(b"Obj") && part.ends_with(&bytes[bytes.len() - 16..]);
        for part in (0..bytes.len()).map(|length| &bytes[..length]).filter(|part| !is_whole(part)) {
            assert!(text_of(&sandbox, part).is_err(), "{} of {} bytes", part.len(), bytes.len());
        }
    }
}

#[test]
fn no_changed_byte_brings_a_panic_or_a_hang() {
    let sandbox = Sandbox::new();
    for bytes in files() {
        let changed = |index: usize| [&bytes[..index], &[0xff], &bytes[index + 1..]].concat();
        let refused = (0..bytes.len()).filter(|&index| text_of(&sandbox, &changed(index)).is_err());
        assert!(refused.count() > bytes.len() / 4);
    }
}

#[test]
fn a_false_length_is_refused_before_it_is_allocated() {
    let (sandbox, [parquet, ..]) = (Sandbox::new(), files());
    let footer = [&parquet[..parquet.len() - 8], b"\xff\xff\xff\x7fPAR1"].concat();
    assert_fails(text_of(&sandbox, &footer), &["its footer claims 2147483647 bytes"]);
    let page = [&parquet[..7], b"\xfe\xff\xff\xff\x0f", &parquet[12..]].concat();
    assert_fails(text_of(&sandbox, &page), &["a page claims 2147483647 bytes"]);

    assert_eq!(
        text_of(&sandbox, &avro("\"long\"", 2, 2, &[2, 3])).unwrap(),
        "{\"value\": 1}\n{\"value\": -2}\n"
    );
    let nulls = r#"{"type": "array", "items": "null"}"#;
    for (file, cause) in [
        (avro("\"long\"", 2, 1 << 40, &[2, 3]), "but has"),
        (avro("\"long\"", 1, 2, &[2, 3]), "more than the 1 records"),
        (avro("\"long\"", 3, 2, &[2, 3]), "past the end of its block"),
        (avro("\"null\"", 1 << 60, 0, &[]), "it claims"),
        (avro("\"string\"", 1, 6, &long(1 << 40)), "past the end of its block"),
        (avro(nulls, 1, 6, &long(1 << 40)), "past the end of its block"),
    ] {
        assert_fails(text_of(&sandbox, &file), &[cause]);
    }
}

#[test]
fn what_is_not_supported_is_named() {
    let list =
        r#"{"type": "record", "name": "Node", "fields": [{"name": "next", "type": ["null", "Node"]}]}"#;
    assert_fails(
        text_of(&Sandbox::new(), &avro(list, 1, 2, &[2, 0])),
        &["column next", "holds itself is not supported"],
    );
}
