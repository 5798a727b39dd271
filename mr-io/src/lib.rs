//! Hadoop's data types, file formats and file systems.

pub mod fs;
pub mod vint;
mod writable;

pub use writable::{Writable, WritableComparable};
