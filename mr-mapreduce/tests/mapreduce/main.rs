//! Tests of `mr-mapreduce` through its public API.

mod binary_formats;
mod cache;
mod counters;
mod failing_disk;
mod ids;
mod input_vectors;
mod key_field;
mod listing;
mod model;
mod partition;
mod probe;
mod regex;
mod sandbox;
mod tracker;
mod vectors;
