//! The Writable types, the record format and Java's number formats.

mod java_numbers;
mod properties;
mod record;
mod recorded;
mod types;

use std::path::PathBuf;
use std::{env, fs};

use mr_io::{Writable, WritableComparable};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn rows(file: &str) -> Vec<Value> {
    let subset = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors");
    let folder = env::var_os("MR_VECTORS").map_or(PathBuf::from(subset), PathBuf::from);
    let text = fs::read_to_string(folder.join(file)).unwrap();
    let rows: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(rows.len() >= 25, "{file} has only {} rows", rows.len());
    rows
}

fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The value's wire bytes, after checking that `wire_len` agrees.
fn wire(value: &impl Writable) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes).unwrap();
    assert_eq!(value.wire_len(), bytes.len());
    bytes
}

fn sort_key(value: &impl WritableComparable) -> Vec<u8> {
    value.sort_key(&mut b"stale".to_vec()).unwrap().to_vec()
}

fn printed(value: &impl Writable) -> String {
    let mut text = Vec::new();
    value.print(&mut text);
    String::from_utf8(text).unwrap()
}

#[track_caller]
fn assert_error<T>(result: std::io::Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message}");
}
