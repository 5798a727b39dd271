//! Results recorded from Hadoop.

use std::path::PathBuf;

use mr_io::Writable;
use serde_json::Value;

/// A file in `$MR_VECTORS`, or else in the subset under `tests/vectors`.
pub(crate) fn path(name: &str) -> PathBuf {
    let subset = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors");
    PathBuf::from(std::env::var_os("MR_VECTORS").unwrap_or_else(|| subset.into())).join(name)
}

/// The rows of a vector file. Never empty.
pub(crate) fn rows(name: &str) -> Vec<Value> {
    let path = path(name);
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{} has no rows", path.display());
    rows
}

/// Checks that `value` writes and reads as the hex in `bytes`, and that any shorter input fails.
pub(crate) fn check_wire<W: Writable + PartialEq + std::fmt::Debug>(value: &W, bytes: &Value) {
    let mut written = Vec::new();
    value.write(&mut written).unwrap();
    assert_eq!(&hex::encode(&written), bytes, "{value:?}");

    let (mut read, mut rest) = (W::default(), &written[..]);
    read.read_fields(&mut rest).unwrap();
    assert_eq!((&read, rest.len()), (value, 0));
    for cut in 0..written.len() {
        assert!(read.read_fields(&mut &written[..cut]).is_err(), "{value:?} cut at {cut}");
    }
}
