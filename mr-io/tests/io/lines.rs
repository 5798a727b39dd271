//! Lines, whole and by splits.

use std::io::{self, Cursor, Read};

use mr_io::codec::Codec;
use mr_io::lines::{LineOptions, LineReader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::allocations::bytes_allocated;
use crate::codec::compress;
use crate::vectors::rows;

pub(crate) type Lines = Vec<(u64, Vec<u8>)>;

/// The lines of each split, when `data` is cut every `size` bytes.
fn read_splits(data: &[u8], size: usize, options: &LineOptions) -> Vec<Lines> {
    let read = |start: usize| {
        let range = start as u64..data.len().min(start.saturating_add(size)) as u64;
        let open = || LineReader::open(Cursor::new(data.to_vec()), range.clone(), options).unwrap();
        let (mut reader, mut line) = (open(), Vec::new());
        let next = || reader.read_line(&mut line).unwrap().map(|offset| (offset, line.clone()));
        let lines: Lines = std::iter::from_fn(next).collect();
        assert!(read_in_batches(open()) == lines);
        lines
    };
    (0..data.len().max(1)).step_by(size).map(read).collect()
}

fn read_in_batches(mut reader: LineReader) -> Lines {
    let mut lines = Vec::new();
    loop {
        if reader.lines_at_hand(0..3, |_, line| lines.push((line.offset, line.bytes().to_vec()))) == 0 {
            let Some((offset, line)) = reader.next_line().unwrap() else { return lines };
            lines.push((offset, line.to_vec()));
        }
    }
}

pub(crate) fn plain_lines(data: &[u8], delimiter: Option<&[u8]>) -> Lines {
    let ends: Vec<&[u8]> = delimiter.map_or(vec![b"\r\n", b"\r", b"\n"], |delimiter| vec![delimiter]);
    let (mut lines, mut start, mut at) = (Vec::new(), 0, 0);
    while at < data.len() {
        let Some(end) = ends.iter().find(|end| data[at..].starts_with(end)) else {
            at += 1;
            continue;
        };
        lines.push((start as u64, data[start..at].to_vec()));
        at += end.len();
        start = at;
    }
    lines.extend((start < data.len()).then(|| (start as u64, data[start..].to_vec())));
    lines
}

#[test]
fn lines_are_hadoops() {
    let bytes = |value: &Value| hex::decode(value.as_str().unwrap()).unwrap();
    // Hadoop reads UTF-16 as if it were UTF-8.
    for row in rows("lines.jsonl").iter().filter(|row| !bytes(&row["data"]).starts_with(b"\xff\xfe")) {
        let options = LineOptions {
            delimiter: row["delimiter"].as_str().map(|_| bytes(&row["delimiter"])),
            max_length: row["max_length"].as_u64().map(|length| length as usize),
            ..LineOptions::default()
        };
        // The new API's offsets are wrong after a skipped line.
        let records = row.get("old_api_records").unwrap_or(&row["records"]).as_array().unwrap();
        let expected: Lines =
            records.iter().map(|pair| (pair[0].as_u64().unwrap(), bytes(&pair[1]))).collect();
        let data = bytes(&row["data"]);
        assert_eq!(read_splits(&data, usize::MAX, &options).concat(), expected, "{row}");
        for cut in row["split"].as_array().unwrap() {
            let splits = read_splits(&data, cut["size"].as_u64().unwrap() as usize, &options);
            assert_eq!(splits.concat(), expected, "{cut} of {row}");
            if cut.get("differs").is_none() {
                assert_eq!(Value::from_iter(splits.iter().map(Vec::len)), cut["counts"], "{cut} of {row}");
            }
        }
    }
}

#[test]
fn lines_and_their_ends_may_straddle_buffers() {
    for shift in 0..3 {
        let data = [vec![b'x'; 300_000 + shift], b"\r\na".repeat(100_000), b"\n\n".repeat(5000)].concat();
        for delimiter in [None, Some(&b"\r\na"[..]), Some(b"\n\n")] {
            let options = LineOptions { delimiter: delimiter.map(Vec::from), ..LineOptions::default() };
            assert!(read_splits(&data, 303_001, &options).concat() == plain_lines(&data, delimiter));
        }
    }
}

#[test]
fn utf16_is_decoded_once_however_it_is_cut() {
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        let data: Vec<u8> = "\u{feff}é\r\nb\n".encode_utf16().flat_map(encode).collect();
        for size in 1..=data.len() {
            let lines = read_splits(&data, size, &LineOptions::default()).concat();
            assert_eq!(lines, [(0, "é".into()), (4, "b".into())]);
        }
    }
}

#[test]
fn a_byte_order_mark_does_not_count_towards_the_maximum_length() {
    let options = LineOptions { max_length: Some(4), ..LineOptions::default() };
    assert_eq!(read_splits(b"\xef\xbb\xbfab\nabc\n", 2, &options).concat(), [(0, "ab".into())]);
}

#[test]
fn skipped_lines_are_not_held_in_memory() {
    let options = LineOptions { max_length: Some(100), ..LineOptions::default() };
    let long = || io::repeat(b'x').take(2 << 20);
    let stream = long().chain(&b"\r\nshort\n"[..]).chain(long());
    let allocated = bytes_allocated(|| {
        let mut reader = LineReader::new(stream, &options).unwrap();
        assert_eq!(reader.next_line().unwrap(), Some(((2 << 20) + 2, &b"short"[..])));
        assert_eq!(reader.next_line().unwrap(), None);
    });
    assert!(allocated < 1 << 20, "{allocated}");
}

#[test]
fn small_files_and_splits_inside_a_long_line_need_little_memory() {
    let (options, long) = (LineOptions::default(), Cursor::new(vec![b'x'; 1 << 20]));
    let allocated = bytes_allocated(|| {
        assert_eq!(LineReader::open(long, 100..200, &options).unwrap().next_line().unwrap(), None);
        assert_eq!(LineReader::new(&b"a"[..], &options).unwrap().next_line().unwrap(), Some((0, &b"a"[..])));
    });
    assert!(allocated < 32 << 10, "{allocated}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_cut_gives_each_line_once(
        data in prop::collection::vec(prop::sample::select(&b"aaab\r\n"[..]), 0..200),
        delimiter in prop::option::of(prop::collection::vec(prop::sample::select(&b"ab\n"[..]), 1..4)),
        size in 1..80usize,
        max_length in prop::option::of(0..8usize),
    ) {
        let all = plain_lines(&data, delimiter.as_deref());
        let end = |n: usize| all.get(n + 1).map_or(data.len() as u64, |next| next.0);
        let fits = |&n: &usize| max_length.is_none_or(|max| end(n) - all[n].0 < max as u64);
        let expected: Lines = (0..all.len()).filter(fits).map(|n| all[n].clone()).collect();
        let options = LineOptions { delimiter, max_length, ..LineOptions::default() };
        prop_assert_eq!(read_splits(&data, size, &options).concat(), expected);
    }
}

#[test]
fn well_known_binary_files_are_not_lines() {
    let options = LineOptions::default();
    for (data, cause) in [
        (&b"PK\x03\x04\x14"[..], "zip"),
        (b"\xfd7zXZ\0", "xz"),
        (b"\x1f\x8b\x08\0\0", "add .gz"),
        (b"\x28\xb5\x2f\xfd\0", "add .zst"),
        (b"SEQ\x06\x19", "SequenceFile"),
        (b"PAR1\x15\x04", "ParquetAsTextInputFormat"),
        (b"ORC\n\x0b\n\x03\0\0\0", "OrcAsTextInputFormat"),
        (b"Obj\x01\x04\x14avro.codec", "AvroAsTextInputFormat"),
        (b"\x89LZO\0\r\n", "lzop"),
        (&[&[b'a'; 257][..], b"ustar\0"].concat(), "tar archive"),
        (b"a\0b\0c\0\n\0", "UTF-16 without"),
        (b"\xff\xfe\0\0a\0\0\0", "UTF-32"),
    ] {
        let error = LineReader::open(Cursor::new(data.to_vec()), 0..9, &options).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
    }
    for text in ["SEQ\tPK", "ORCL\x01Oracle", "PAR1,x", "Obj\x01a", "x^2", "x\x01y", "BZh9"] {
        assert_eq!(read_splits(text.as_bytes(), 99, &options), [[(0, text.into())]]);
    }
}

#[test]
fn compressed_data_is_named_whatever_its_name_or_nesting() {
    let refusal = |bytes: &[u8], codec, spare_threads| {
        let options = LineOptions { codec, spare_threads, ..LineOptions::default() };
        LineReader::open(Cursor::new(bytes.to_vec()), 0..999, &options).err().unwrap().to_string()
    };
    for inner in Codec::ALL {
        let packed = compress(inner, b"a b\n");
        assert!(refusal(&packed, None, 0).contains(inner.extension()), "{inner:?}");
        for (outer, threads) in Codec::ALL.into_iter().flat_map(|outer| [(outer, 0), (outer, 1)]) {
            let nested = refusal(&compress(outer, &packed), Some(outer), threads);
            assert!(nested.contains(inner.name()) && nested.contains("decompress it once"), "{nested}");
            assert!(refusal(&compress(outer, b"PAR1\x15\0"), Some(outer), threads).contains("Parquet"));
            if outer != inner
                && !matches!((outer, inner), (Codec::Snappy | Codec::Lz4, Codec::Snappy | Codec::Lz4))
            {
                assert!(
                    refusal(&packed, Some(outer), threads).contains(inner.extension()),
                    "{outer:?} {inner:?}"
                );
            }
        }
    }
}

#[test]
fn huge_lines_are_read_whole_into_one_buffer() {
    let huge = |digit: &str| digit.repeat(600_000);
    for end in ["\r\n", "<>"] {
        let data =
            ["a".into(), huge("1"), huge("2"), "".into(), "b".into(), huge("3")].join(end).into_bytes();
        let delimiter = (end == "<>").then(|| end.as_bytes().to_vec());
        let expected = plain_lines(&data, delimiter.as_deref());
        let options = LineOptions { delimiter, ..LineOptions::default() };
        for size in [usize::MAX, 700_000] {
            assert!(read_splits(&data, size, &options).concat() == expected, "{end:?} {size}");
        }
    }
}
