//! Tests of `mr-io` through its public API.

mod allocations;
mod fs;
mod typed_bytes;
mod writables;
