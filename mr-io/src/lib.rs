//! Hadoop's data types, file formats and file systems.

pub mod fs;
pub mod java;
mod types;
pub mod vint;
mod wire;
mod writable;

pub use types::*;
pub use writable::{Writable, WritableComparable};
