//! Codecs: Hadoop's files, the ordinary commands' files, round trips and damage.

use std::fs;
use std::io::{self, Cursor, ErrorKind, Read, Write};

use mr_io::codec::{Codec, Compressor, Decompressor, ReadAhead};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest, Sha256};

use crate::allocations::bytes_allocated;
use crate::vectors::{path, rows};

const SAMPLE: &[u8] = include_bytes!("../samples/sample.txt");
/// `sample.txt` from each command: `gzip`, `bzip2 -1`, `pbzip2`, `zstd`, `pzstd`, `lz4` and `lz4 -BX --content-size`.
const FROM_COMMANDS: [(Codec, &[u8]); 7] = [
    (Codec::Gzip, include_bytes!("../samples/gzip.gz")),
    (Codec::Bzip2, include_bytes!("../samples/bzip2.bz2")),
    (Codec::Bzip2, include_bytes!("../samples/pbzip2.bz2")),
    (Codec::Zstd, include_bytes!("../samples/zstd.zst")),
    (Codec::Zstd, include_bytes!("../samples/pzstd.zst")),
    (Codec::Lz4, include_bytes!("../samples/lz4.lz4")),
    (Codec::Lz4, include_bytes!("../samples/lz4-checked.lz4")),
];

pub(crate) fn compress(codec: Codec, plain: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    Compressor::new(codec).compress(plain, &mut packed).unwrap();
    packed
}

fn decompress(codec: Codec, packed: &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    Decompressor::new(codec).decompress(packed, &mut plain, limit).map(|()| plain)
}

fn read(codec: Codec, packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    codec.reader(Cursor::new(packed.to_vec()))?.read_to_end(&mut plain).map(|_| plain)
}

fn write(codec: Codec, plain: &[u8], threads: usize, piece: usize) -> Vec<u8> {
    let mut writer = codec.parallel_writer(Vec::new(), threads);
    for piece in plain.chunks(piece) {
        writer.write_all(piece).unwrap();
        writer.flush().unwrap();
    }
    writer.finish().unwrap()
}

pub(crate) fn assert_names_an_offset(error: &io::Error) {
    assert!(matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof), "{error:?}");
    assert!(error.to_string().contains("offset"), "{error}");
}

/// Our own streams and the commands'.
fn samples() -> impl Iterator<Item = (Codec, Vec<u8>)> {
    let ours = Codec::ALL.map(|codec| (codec, compress(codec, SAMPLE)));
    ours.into_iter().chain(FROM_COMMANDS.map(|(codec, packed)| (codec, packed.to_vec())))
}

#[test]
fn hadoops_files_read_right() {
    for row in rows("codec.jsonl") {
        let file = path(row["file"].as_str().unwrap());
        let codec = Codec::from_extension(file.file_name().unwrap()).unwrap();
        let packed = fs::read(file).unwrap();
        let plain = read(codec, &packed).unwrap();
        assert_eq!(hex::encode(Sha256::digest(&plain)), row["plain_sha256"], "{row}");
        assert!(decompress(codec, &packed, plain.len()).unwrap() == plain, "{row}");
        if plain.is_empty() {
            assert_eq!(write(codec, &[], 0, 1), packed, "{row}");
        }
    }
}

#[test]
fn files_read_alone_and_back_to_back() {
    for (codec, packed) in samples() {
        assert_eq!(read(codec, &packed).unwrap(), SAMPLE, "{codec:?}");
        assert_eq!(read(codec, &packed.repeat(3)).unwrap(), SAMPLE.repeat(3), "{codec:?}");
        assert_eq!(read(codec, &[]).unwrap(), b"");
        assert_names_an_offset(&read(codec, &[&packed[..], b"trailing text"].concat()).unwrap_err());
    }
}

#[test]
fn names_and_extensions_select_codecs() {
    for codec in Codec::ALL {
        let class = codec.java_class();
        for name in [class, class.rsplit('.').next().unwrap(), codec.name()] {
            assert_eq!(Codec::from_name(name).unwrap(), codec);
        }
        assert_eq!(Codec::from_extension(format!("a.txt{}", codec.extension()).as_ref()), Some(codec));
    }
    assert_eq!(Codec::from_name("org.apache.hadoop.io.compress.DeflateCodec").unwrap(), Codec::Deflate);
    assert!(Codec::from_name("lzo").unwrap_err().to_string().contains("gzip, bzip2"));
    assert_eq!(Codec::from_extension("gz".as_ref()), None);
}

#[test]
fn output_depends_on_neither_threads_nor_writes() {
    // Long runs keep bzip2 quick in a debug build.
    let lines = (0..3000).map(|n| format!("{n:>500}\n"));
    let plain = lines.collect::<String>().into_bytes();
    for codec in Codec::ALL {
        let packed = write(codec, &plain, 0, usize::MAX);
        assert!(write(codec, &plain, 2, 9973) == packed, "{codec:?}");
        assert!(read(codec, &packed).unwrap() == plain, "{codec:?}");
        // These readers stop after one stream.
        let mut first_stream: Box<dyn Read> = match codec {
            Codec::Deflate => Box::new(flate2::read::ZlibDecoder::new(&packed[..])),
            Codec::Gzip => Box::new(flate2::read::GzDecoder::new(&packed[..])),
            Codec::Bzip2 => Box::new(bzip2::read::BzDecoder::new(&packed[..])),
            _ => continue,
        };
        assert_eq!(io::copy(&mut first_stream, &mut io::sink()).unwrap(), plain.len() as u64);
    }
}

#[test]
fn a_writer_that_lost_a_chunk_cannot_finish() {
    let mut room = [0; 100];
    let mut writer = Codec::Lz4.writer(&mut room[..]);
    assert_eq!(writer.write_all(&[7; 1 << 20]).unwrap_err().kind(), ErrorKind::WriteZero);
    assert!(writer.finish().unwrap_err().to_string().contains("earlier write"));
}

#[test]
fn every_truncation_is_an_error() {
    for (codec, packed) in samples() {
        // pzstd starts with a frame of 12 bytes that holds no data.
        for length in (1..packed.len()).filter(|&length| !(packed[0] == 0x50 && length == 12)) {
            assert_names_an_offset(&read(codec, &packed[..length]).unwrap_err());
            assert_names_an_offset(&decompress(codec, &packed[..length], usize::MAX).unwrap_err());
        }
    }
}

#[test]
fn a_flipped_bit_is_an_error_or_harmless_where_there_is_a_checksum() {
    for (codec, packed) in samples() {
        let unchecked = matches!(codec, Codec::Snappy | Codec::Lz4) && packed[0] == 0;
        let headers = 0..16 * 8;
        for bit in headers.chain((0..packed.len() * 8).step_by(11)) {
            let mut packed = packed.clone();
            packed[bit / 8] ^= 1 << (bit % 8);
            let allocated = bytes_allocated(|| match read(codec, &packed) {
                Ok(plain) if unchecked && bit >= 64 => assert_eq!(plain.len(), SAMPLE.len()),
                Ok(plain) => assert_eq!(plain, SAMPLE, "{codec:?}, bit {bit}"),
                Err(error) => assert_names_an_offset(&error),
            });
            assert!(allocated < 16 << 20, "{codec:?}, bit {bit}: {allocated} bytes");
        }
    }
}

#[test]
fn decompression_stops_at_its_limit_and_recovers() {
    let plain = b"0123456789".repeat(12_000);
    for codec in Codec::ALL {
        let (packed, mut decompressor, mut out) =
            (compress(codec, &plain), Decompressor::new(codec), vec![1]);
        for limit in [0, plain.len() - 1] {
            let error = decompressor.decompress(&packed, &mut out, limit).unwrap_err();
            assert!(error.to_string().contains("limit"), "{error}");
            assert_eq!(out, [1]);
        }
        decompressor.decompress(&packed, &mut out, plain.len()).unwrap();
        assert!(out[1..] == plain);
    }
}

#[test]
fn reading_ahead_gives_the_bytes_and_then_the_error() {
    let plain: Vec<u8> = (0..1_500_000u32).map(|n| (n % 251) as u8).collect();
    let broken = Codec::Gzip.reader(&b"not gzip data"[..]).unwrap();
    let (mut ahead, mut got) =
        (ReadAhead::new(Cursor::new(plain.clone()).chain(broken)).unwrap(), Vec::new());
    assert_names_an_offset(&ahead.read_to_end(&mut got).unwrap_err());
    assert!(got == plain);
    assert!(ahead.read(&mut [0]).is_err());
}

#[test]
fn the_legacy_lz4_format_is_named() {
    // From `printf 'a\n' | lz4 -l`.
    let error = read(Codec::Lz4, b"\x02\x21\x4c\x18\x03\0\0\0\x20a\n").unwrap_err();
    assert!(error.to_string().contains("lz4 -l"), "{error}");
}

#[test]
fn sound_files_of_other_tools_are_read_or_named() {
    let gzip = compress(Codec::Gzip, SAMPLE);
    assert_eq!(read(Codec::Gzip, &[&gzip[..], &[0; 100_000]].concat()).unwrap(), SAMPLE);
    assert_names_an_offset(&read(Codec::Gzip, &[&gzip[..], &[0; 9], &gzip].concat()).unwrap_err());

    // A frame with a window of 2 GiB, and one raw block.
    assert_eq!(read(Codec::Zstd, b"\x28\xb5\x2f\xfd\0\xa8\x11\0\0a\n").unwrap(), b"a\n");

    let mut framed = Vec::new();
    snap::read::FrameEncoder::new(SAMPLE).read_to_end(&mut framed).unwrap();
    assert_eq!(read(Codec::Snappy, &framed.repeat(2)).unwrap(), SAMPLE.repeat(2));
    for length in 11..framed.len() {
        assert_names_an_offset(&read(Codec::Snappy, &framed[..length]).unwrap_err());
    }
    let raw = snap::raw::Encoder::new().compress_vec(SAMPLE).unwrap();
    for (packed, name) in [(&raw[..], "raw block"), (b"\x82SNAPPY\0\0\0\0\x01", "snappy-java")] {
        let error = read(Codec::Snappy, packed).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn an_empty_lz4_block_does_not_end_its_frame() {
    let (header, end) = (&b"\x04\x22\x4d\x18\x60\x40\x82"[..], &[0; 4][..]);
    let zeros = &b"\x04\0\0\x80\0\0\0\0"[..];
    for empty in [&b"\0\0\0\x80"[..], b"\x01\0\0\0\0"] {
        let frame = [header, empty, zeros, empty, empty, zeros, empty, end].concat();
        assert_eq!(read(Codec::Lz4, &frame.repeat(2)).unwrap(), [0; 16]);
        assert_names_an_offset(&read(Codec::Lz4, &[header, zeros, empty].concat()).unwrap_err());
    }
}

fn value() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..200),
        prop::collection::vec(254..=255u8, 0..140),
        prop::collection::vec(0..4u8, 0..3000),
        (prop::collection::vec(any::<u8>(), 1..64), 1..140usize).prop_map(|(unit, length)| unit
            .into_iter()
            .cycle()
            .take(length)
            .collect()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_round_trip_whatever_came_before(values in prop::collection::vec(value(), 1..8)) {
        for codec in Codec::ALL {
            let (mut compressor, mut decompressor) = (Compressor::new(codec), Decompressor::new(codec));
            let (mut packed, mut plain) = (Vec::new(), Vec::new());
            for value in &values {
                let start = packed.len();
                compressor.compress(value, &mut packed)?;
                prop_assert_eq!(&packed[start..], compress(codec, value));
                decompressor.decompress(&packed[start..], &mut plain, value.len())?;
            }
            prop_assert_eq!(&plain, &values.concat());
            prop_assert_eq!(read(codec, &packed)?, plain);
        }
    }
}

#[test]
fn short_deflate_values_round_trip_at_every_match_length_and_distance() {
    let (mut compressor, mut decompressor) =
        (Compressor::new(Codec::Deflate), Decompressor::new(Codec::Deflate));
    for distance in 1..=124u8 {
        for length in usize::from(distance) + 4..=128 {
            let value: Vec<u8> = (0..distance).cycle().take(length).collect();
            let (mut packed, mut plain) = (Vec::new(), Vec::new());
            compressor.compress(&value, &mut packed).unwrap();
            decompressor.decompress(&packed, &mut plain, length).unwrap();
            assert_eq!(plain, value);
        }
    }
    assert!(compress(Codec::Deflate, &[b'a'; 128]).len() < 16);
}
