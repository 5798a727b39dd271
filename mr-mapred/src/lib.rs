//! Hadoop's old `mapred` API and Streaming.

pub mod streaming;
