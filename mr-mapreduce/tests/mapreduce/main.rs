//! Tests of `mr-mapreduce` through its public API.

mod binary_formats;
mod cache;
mod counters;
mod ids;
mod input_vectors;
mod key_field;
mod listing;
mod model;
mod probe;
mod sandbox;
mod vectors;
