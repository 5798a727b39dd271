//! Lines of compressed files, whole and by splits.

use std::fs;
use std::io::{self, Cursor, Write};
use std::ops::Range;

use mr_io::codec::Codec;
use mr_io::lines::{LineOptions, LineReader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::codec::{assert_names_an_offset, compress};
use crate::lines::{Lines, plain_lines};
use crate::vectors::{path, rows};

fn options(codec: Codec) -> LineOptions {
    LineOptions { codec: Some(codec), ..LineOptions::default() }
}

fn read_split(file: &[u8], range: Range<u64>, options: &LineOptions) -> io::Result<Lines> {
    let mut reader = LineReader::open(Cursor::new(file.to_vec()), range, options)?;
    let mut lines = Vec::new();
    while let Some((offset, line)) = reader.next_line()? {
        lines.push((offset, line.to_vec()));
    }
    assert!(reader.position() <= file.len() as u64);
    Ok(lines)
}

/// All lines, when `file` is cut every `size` bytes.
fn read_cut(file: &[u8], size: usize, options: &LineOptions) -> io::Result<Vec<Vec<u8>>> {
    let threaded = read_each_split(file, size, &LineOptions { spare_threads: 2, ..options.clone() });
    let alone = read_each_split(file, size, options);
    assert!(threaded.as_ref().ok() == alone.as_ref().ok(), "spare threads change the result");
    alone
}

fn read_each_split(file: &[u8], size: usize, options: &LineOptions) -> io::Result<Vec<Vec<u8>>> {
    let split = |start: u64| read_split(file, start..start + size as u64, options);
    let splits: io::Result<Vec<_>> = (0..file.len() as u64).step_by(size).map(split).collect();
    Ok(texts(splits?.concat()))
}

fn texts(lines: Lines) -> Vec<Vec<u8>> {
    lines.into_iter().map(|(_, text)| text).collect()
}

/// A bzip2 stream for each `size` bytes, as pbzip2 writes them.
fn streams(plain: &[u8], size: usize) -> Vec<u8> {
    plain.chunks(size).flat_map(|piece| compress(Codec::Bzip2, piece)).collect()
}

/// One small stream of three blocks.
fn three_blocks() -> (Vec<u8>, Vec<u8>) {
    let plain: String = (0..9).map(|n| format!("line {n}\n")).collect();
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    for piece in plain.as_bytes().chunks(25) {
        encoder.write_all(piece).unwrap();
        encoder.flush().unwrap();
    }
    (plain.into_bytes(), encoder.finish().unwrap())
}

#[test]
fn splits_are_hadoops() {
    for row in rows("lines-compressed.jsonl") {
        let file = path(row["file"].as_str().unwrap());
        let options = options(Codec::from_extension(file.file_name().unwrap()).unwrap());
        let file = fs::read(file).unwrap();
        for split in row["splits"].as_array().unwrap() {
            let (start, length) = (split["start"].as_u64().unwrap(), split["length"].as_u64().unwrap());
            let lines = read_split(&file, start..start + length, &options).unwrap();
            let keys: Vec<_> = lines.iter().map(|line| line.0).collect();
            let first_keys = &keys[..keys.len().min(3)];
            let got = json!({
                "start": start, "length": length, "records": keys.len(), "first_keys": first_keys, "last_key": keys.last()
            });
            assert_eq!(&got, split, "{}", row["file"]);
        }
    }
}

#[test]
fn byte_order_marks_work_inside_compressed_files() {
    let text = "\u{feff}é\r\nb\nlast";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for plain in [text.as_bytes(), &utf16] {
        let files = Codec::ALL.map(|codec| (codec, compress(codec, plain)));
        for (codec, file) in files.into_iter().chain([(Codec::Bzip2, streams(plain, 5))]) {
            assert_eq!(read_cut(&file, 17, &options(codec)).unwrap(), ["é", "b", "last"].map(str::as_bytes));
        }
    }
}

#[test]
fn false_block_marks_are_passed_over() {
    // A block lists the bytes it uses in maps of 16 bits, so these bytes spell a mark inside it.
    for mark in [0x3141_5926_5359u64, 0x1772_4538_5090] {
        let line: Vec<u8> = (0..48).filter(|bit| mark >> (47 - bit) & 1 == 1).map(|bit| 64 + bit).collect();
        let plain = [&line[..], b"\n"].concat().repeat(8);
        let file = streams(&plain, plain.len() / 3 + 1);
        let bits: String = file.iter().map(|byte| format!("{byte:08b}")).collect();
        assert_eq!(bits.matches(&format!("{mark:048b}")).count(), 6);
        for size in [3, 10, 50, file.len() - 1] {
            assert_eq!(read_cut(&file, size, &options(Codec::Bzip2)).unwrap(), vec![line.clone(); 8]);
        }
    }
}

#[test]
fn a_damaged_bzip2_file_fails_in_some_split_or_reads_right() {
    let (plain, stream) = three_blocks();
    let (file, expected) = (stream.repeat(2), texts(plain_lines(&plain.repeat(2), None)));
    assert_eq!(read_cut(&file, 7, &options(Codec::Bzip2)).unwrap(), expected);
    let mut failures = 0;
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        let size = 60 + at % 90;
        match read_cut(&flipped, size, &options(Codec::Bzip2)) {
            Ok(lines) => assert_eq!(lines, expected, "byte {at}"),
            Err(error) => {
                assert_names_an_offset(&error);
                failures += 1;
            }
        }
        if at % stream.len() != 0 {
            assert_names_an_offset(&read_cut(&file[..at], size, &options(Codec::Bzip2)).unwrap_err());
        }
    }
    assert!(failures > file.len() / 2);
}

#[test]
fn a_split_checks_the_checksum_of_each_stream_that_it_reads_whole() {
    let (_, stream) = three_blocks();
    for mut damaged in [stream.clone(), compress(Codec::Bzip2, b"")] {
        // Only the last byte holds padding.
        *damaged.iter_mut().nth_back(1).unwrap() ^= 1;
        let file = [&stream[..], &damaged, &stream].concat();
        for start in [0, 10] {
            let error = read_split(&file, start..file.len() as u64 - 1, &options(Codec::Bzip2)).unwrap_err();
            assert!(error.to_string().contains("checksum"), "{error}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_cut_of_a_bzip2_file_gives_each_line_once(
        plain in prop::collection::vec(prop::sample::select(&b"aab\r\n"[..]), 0..40),
        delimiter in prop::option::of(prop::collection::vec(prop::sample::select(&b"ab\n"[..]), 1..4)),
        stream_size in 1..12usize,
        split_size in 20..150usize,
    ) {
        let expected = texts(plain_lines(&plain, delimiter.as_deref()));
        let options = LineOptions { delimiter, ..options(Codec::Bzip2) };
        prop_assert_eq!(read_cut(&streams(&plain, stream_size), split_size, &options)?, expected);
    }
}
