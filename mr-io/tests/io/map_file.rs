//! MapFiles and BloomMapFiles, against Hadoop's answers and a sorted list.

use std::fs;
use std::path::Path;

use mr_io::codec::Codec;
use mr_io::map_file::{Bloom, BloomHash, Reader, WriterBuilder};
use mr_io::sequence_file::{self, Compression};
use mr_io::{IntWritable, Text, Writable, WritableComparable};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::sequence_file::rest;
use crate::vectors;

fn write<K: WritableComparable, V: Writable>(builder: &WriterBuilder, dir: &Path, records: &[(K, V)]) {
    let mut writer = builder.create(dir).unwrap();
    records.iter().for_each(|(key, value)| writer.append(key, value).unwrap());
    writer.finish().unwrap();
}

fn remaining<K: WritableComparable, V: Writable>(reader: &mut Reader<K, V>) -> Vec<(K, V)> {
    let (mut key, mut value) = Default::default();
    std::iter::from_fn(|| reader.next(&mut key, &mut value).unwrap().then(|| (key.clone(), value.clone())))
        .collect()
}

#[test]
fn hashes_are_hadoops() {
    for row in vectors::rows("hashes.jsonl") {
        let bytes = hex::decode(row["bytes"].as_str().unwrap()).unwrap();
        let seed = row["seed"].as_i64().unwrap() as i32;
        assert_eq!(row["murmur"], BloomHash::Murmur.hash(&bytes, seed), "{row}");
        assert_eq!(row["jenkins"], BloomHash::Jenkins.hash(&bytes, seed), "{row}");
    }
}

#[test]
fn lookups_are_hadoops() {
    for row in vectors::rows("mapfile.jsonl") {
        let mut reader =
            Reader::<Text, IntWritable>::open(vectors::path(row["dir"].as_str().unwrap())).unwrap();
        assert_eq!(row["mid_key"], reader.mid_key().unwrap().to_string());
        assert_eq!(row["final_key"], reader.final_key().unwrap().unwrap().to_string());
        assert_eq!(row["records"], remaining(&mut reader).len());
        for probe in row["probes"].as_array().unwrap() {
            let key = Text::from(probe["key"].as_str().unwrap());
            let key_of = |record: Option<(Text, IntWritable)>| json!(record.map(|(key, _)| key.to_string()));
            assert_eq!(probe["get"], json!(reader.get(&key).unwrap().map(|value| value.0)), "{probe}");
            assert_eq!(probe["closest"], key_of(reader.closest(&key).unwrap()), "{probe}");
            assert_eq!(probe["closest_before"], key_of(reader.closest_before(&key).unwrap()), "{probe}");
            assert_eq!(probe["probably_has"].as_bool().unwrap_or(true), reader.probably_has(&key).unwrap());
        }
    }
}

#[test]
fn the_index_and_filter_are_hadoops() {
    let rewrite = |name: &str, builder: WriterBuilder| {
        let (theirs, ours) = (vectors::path("mapfile").join(name), tempfile::tempdir().unwrap());
        write(&builder, ours.path(), &remaining(&mut Reader::<Text, IntWritable>::open(&theirs).unwrap()));
        (theirs, ours)
    };
    let (theirs, ours) = rewrite("plain", WriterBuilder::default());
    let index = |dir: &Path| rest(&mut sequence_file::Reader::open(dir.join("index")).unwrap()).unwrap();
    assert_eq!(index(ours.path()), index(&theirs));

    let bloom = Bloom { keys_per_row: 100, error_rate: 0.05, ..Bloom::default() };
    let (theirs, ours) = rewrite("bloom", WriterBuilder::default().bloom(bloom));
    assert_eq!(fs::read(ours.path().join("bloom")).unwrap(), fs::read(theirs.join("bloom")).unwrap());
}

proptest! {
    #![proptest_config(Config { cases: 32, failure_persistence: None, rng_seed: RngSeed::Fixed(3), ..Config::default() })]

    #[test]
    fn lookups_agree_with_a_sorted_list(
        mut keys in proptest::collection::vec(-20..20, 0..60),
        interval in 0..9_u64,
        compression in proptest::sample::select(
            &[Compression::None, Compression::Record(Codec::Lz4), Compression::Block(Codec::Snappy)][..]
        ),
    ) {
        keys.sort();
        let records: Vec<_> = keys.iter().zip(0..).map(|(&key, n)| (IntWritable(key), IntWritable(n))).collect();
        let dir = tempfile::tempdir()?;
        let bloom = Bloom { keys_per_row: 16, hash: BloomHash::Jenkins, ..Bloom::default() };
        let builder = WriterBuilder::default().compression(compression).block_size(24).index_interval(interval);
        write(&builder.bloom(bloom), dir.path(), &records);

        let mut reader = Reader::<IntWritable, IntWritable>::open(dir.path())?;
        for key in (-21..21).map(IntWritable) {
            let at = keys.partition_point(|other| *other < key.0);
            let exact = records.get(at).filter(|(found, _)| *found == key);
            prop_assert_eq!(reader.get(&key)?, exact.map(|(_, value)| *value));
            prop_assert_eq!(reader.closest(&key)?, records.get(at).copied());
            prop_assert_eq!(reader.closest_before(&key)?, exact.or(records[..at].last()).copied());
            prop_assert_eq!(reader.seek(&key)?, exact.is_some());
            prop_assert_eq!(reader.final_key()?, records.last().map(|(key, _)| *key));
            prop_assert_eq!(remaining(&mut reader), &records[at..]);
        }
        reader.rewind()?;
        prop_assert_eq!(remaining(&mut reader), records);
    }
}

#[test]
fn a_key_out_of_order_is_refused_and_left_out() {
    let dir = tempfile::tempdir().unwrap();
    let mut writer = WriterBuilder::default().create(dir.path()).unwrap();
    writer.append(&Text::from("b"), &IntWritable(1)).unwrap();
    let error = writer.append(&Text::from("a"), &IntWritable(2)).unwrap_err();
    assert!(error.to_string().ends_with("the key 'a' sorts before the one that precedes it"), "{error}");
    writer.finish().unwrap();
    assert_eq!(remaining(&mut Reader::open(dir.path()).unwrap()), [(Text::from("b"), IntWritable(1))]);
}

#[test]
fn a_filter_that_is_cut_short_is_an_error() {
    let dir = tempfile::tempdir().unwrap();
    let builder = WriterBuilder::default().bloom(Bloom { keys_per_row: 2, ..Bloom::default() });
    write(&builder, dir.path(), &[1, 2, 3].map(|n| (IntWritable(n), IntWritable(n))));
    let whole = fs::read(dir.path().join("bloom")).unwrap();
    for len in 0..whole.len() {
        fs::write(dir.path().join("bloom"), &whole[..len]).unwrap();
        let error = Reader::<IntWritable, IntWritable>::open(dir.path()).err().unwrap();
        assert!(error.to_string().contains("bloom at offset "), "{error}");
    }
}

#[test]
fn impossible_filter_settings_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    for (keys_per_row, error_rate) in
        [(0, 0.1), (9, 0.0), (9, 1.0), (9, -1.0), (9, f32::NAN), (u32::MAX, 0.001)]
    {
        let builder = WriterBuilder::default().bloom(Bloom { keys_per_row, error_rate, ..Bloom::default() });
        let error = builder.create::<Text, Text>(dir.path()).err().unwrap();
        assert!(error.to_string().contains("no Bloom filter has"), "{error}");
    }
}
