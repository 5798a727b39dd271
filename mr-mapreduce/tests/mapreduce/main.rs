//! Tests of `mr-mapreduce` through its public API.

mod any_cut;
mod batched_records;
mod binary_formats;
mod cache;
mod composed;
mod composed_inputs;
mod counters;
mod even_splits;
mod failing_disk;
mod grouping;
mod history;
mod ids;
mod input_vectors;
mod job_control;
mod key_field;
mod listing;
mod model;
mod multiple_outputs;
mod partition;
mod probe;
mod regex;
mod sandbox;
mod serde_formats;
mod testing;
mod tracker;
mod vectors;
