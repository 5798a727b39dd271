//! Results recorded from Hadoop: those in `$MR_VECTORS`, or else the few in `tests/vectors`.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

pub(crate) fn path(name: &str) -> PathBuf {
    let subset = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors");
    env::var_os("MR_VECTORS").map_or(PathBuf::from(subset), PathBuf::from).join(name)
}

pub(crate) fn rows(name: &str) -> Vec<Value> {
    let text = fs::read_to_string(path(name)).unwrap();
    let rows: Vec<_> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{name} has no rows");
    rows
}
