//! Hadoop's data types, file formats and file systems.
#![warn(missing_debug_implementations)]
#![deny(unsafe_code)]

pub mod codec;
mod debug;
mod error;
pub mod fs;
pub mod java;
pub mod lines;
pub mod map_file;
pub mod record;
#[cfg(feature = "hdfs")]
pub mod rpc;
pub mod sequence_file;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod simd;
pub mod typed_bytes;
mod types;
pub mod vint;
mod wire;
mod writable;

pub use error::{cut_short, is_damage};
pub use record::{Desc, Record};
pub use types::*;
pub use writable::{Writable, WritableComparable};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
