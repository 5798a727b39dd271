//! Tests of `mr-io` through its public API.

mod typed_bytes;
//! Tests of the public API.

mod allocations;
mod writables;
