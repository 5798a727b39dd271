//! Hadoop's old `mapred` API and Streaming.
