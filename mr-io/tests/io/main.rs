//! Tests of `mr-io` through its public API.

mod allocations;
mod codec;
mod fs;
mod lines;
mod lines_compressed;
mod map_file;
mod sequence_file;
mod sequence_file_vectors;
mod typed_bytes;
mod vectors;
mod writables;
