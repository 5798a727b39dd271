//! Hadoop's old `mapred` API and [Streaming](streaming).
//!
//! The old API is a thin layer on the engine of [`mr_mapreduce`]. Wherever a [`JobConf`] takes a stage or
//! a format, it takes one of either API, so the whole library serves both.
//!
//! ```
//! use mr_mapred::prelude::*;
//!
//! fn word_count(conf: &Configuration) -> Result<JobConf> {
//!     JobConf::new(conf)
//!         .input_format(TextInputFormat)
//!         .mapper(TokenCounter)
//!         .combiner(Sum)
//!         .reducer(Sum)
//!         .output_format(TextOutputFormat)
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
//! std::fs::write(&input, "to be or not to be\n")?;
//! let mut job = JobConf::from_fn(word_count, &Configuration::new())?;
//! add_input_path(&mut job, &input);
//! set_output_path(&mut job, &output);
//! JobClient::run_job(&job)?;
//! assert_eq!(std::fs::read_to_string(output.join("part-00000"))?, "be\t2\nnot\t1\nor\t1\nto\t2\n");
//! # anyhow::Ok(())
//! ```
#![forbid(unsafe_code)]

mod adapter;
mod client;
mod collector;
mod formats;
mod job_conf;
mod mapper;
mod partitioner;
pub mod prelude;
mod reducer;
mod reporter;
mod stages;
pub mod streaming;

pub use adapter::{NewApi, OldApi};
pub use client::{JobClient, RunningJob};
pub use collector::OutputCollector;
pub use formats::{InputFormat, IntoInputFormat, IntoOutputFormat, OldFormat, OutputFormat};
pub use job_conf::JobConf;
pub use mapper::{IntoMapper, Mapper};
pub use mr_mapreduce::Counters;
pub use mr_mapreduce::input::{InputSplit, RecordReader};
pub use mr_mapreduce::output::RecordWriter;
/// For `#[serde(crate = "mr_mapred::serde")]`, which lets a crate derive records without depending on serde.
///
/// ```
/// use mr_mapred::prelude::*;
///
/// #[derive(Serialize, Deserialize, Default, Clone)]
/// #[serde(crate = "mr_mapred::serde")]
/// struct Visit {
///     page: String,
/// }
/// impl Record for Visit {}
/// ```
#[doc(no_inline)]
pub use mr_mapreduce::serde;
pub use mr_mapreduce::{conf, io};
pub use partitioner::{IntoPartitioner, Partitioner};
pub use reducer::{IntoReducer, Reducer};
pub use reporter::Reporter;
pub use stages::{InputStage, Stages};
