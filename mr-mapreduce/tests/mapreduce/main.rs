//! Tests of `mr-mapreduce` through its public API.

mod cache;
mod counters;
mod ids;
mod key_field;
mod listing;
mod model;
mod sandbox;
mod vectors;
