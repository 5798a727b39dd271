//! Tables: Parquet, Avro and ORC files, and Hive's partition folders.
//!
//! The three file formats need the features `parquet`, `avro` and `orc`. The folders serve CSV and JSON
//! lines too, and need none.

// Each format uses only some of what they share.
#![cfg_attr(
    not(all(feature = "avro", feature = "orc", feature = "parquet")),
    allow(dead_code, unused_imports)
)]

mod condition;
pub(crate) mod hive;
mod misfit;
mod number;

#[cfg(feature = "arrow")]
mod columns;
#[cfg(feature = "arrow")]
mod read;
#[cfg(feature = "arrow")]
mod time;
#[cfg(feature = "arrow")]
mod values;
#[cfg(any(feature = "avro", feature = "parquet"))]
mod write;

#[cfg(feature = "avro")]
mod avro;
#[cfg(feature = "orc")]
mod orc;
#[cfg(feature = "parquet")]
mod parquet;

pub use condition::Condition;
pub use hive::{PartitionedOutputFormat, TableOutputFormat};
#[cfg(feature = "arrow")]
pub use read::{JsonRows, formats::*};
#[cfg(feature = "arrow")]
pub use values::{Date, Decimal, Timestamp};
#[cfg(any(feature = "avro", feature = "parquet"))]
pub use write::formats::*;

/// Which of `names` is `name`: the same one, or else the only one that differs just in case, spaces, `_` and `-`.
fn position_of<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    fn bare(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b' ' | b'_' | b'-')).map(|byte| byte.to_ascii_lowercase())
    }
    names.clone().position(|other| other == name).or_else(|| {
        let mut similar = names.enumerate().filter(|(_, other)| bare(other).eq(bare(name)));
        similar.next().filter(|_| similar.next().is_none()).map(|(index, _)| index)
    })
}
