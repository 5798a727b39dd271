//! Parquet files, through the `parquet` crate.

mod pages;
mod read;
mod write;

pub(super) use read::open;
pub(super) use write::{Encoding, check};
