//! Tests of `mr-io` through its public API.

mod typed_bytes;
