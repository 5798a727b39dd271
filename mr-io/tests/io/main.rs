//! Tests of `mr-io` through its public API.

mod allocations;
mod typed_bytes;
mod writables;
