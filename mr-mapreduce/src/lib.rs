//! Hadoop MapReduce: the new API and the engine that runs it.
//!
//! Start with [`Job`] for a whole job, and [`Application`] for a whole program. The [`prelude`] has
//! what both need.

pub mod aggregate;
mod api;
mod application;
mod cache;
mod cluster;
mod counters;
mod engine;
mod error;
pub mod history;
mod ids;
pub mod input;
mod job;
mod job_control;
mod key_field;
mod metrics;
pub mod output;
pub mod partition;
pub mod prelude;
mod settings;
pub mod stages;
mod strings;
mod task;
pub mod testing;
#[cfg(feature = "yarn")]
mod yarn;

pub use anyhow::{Error, Result};
pub use api::{
    BoxedMapper, BoxedReducer, Combiner, Context, Datum, HashPartitioner, Mapper, Partitioner, PerTask,
    Reducer, Values, fold_fn, hash_partition, map_fn, reduce_fn,
};
pub use application::Application;
pub use cache::{LocalCache, add_cache_archive, add_cache_file};
pub use cluster::{
    AttemptReport, Cluster, JobHandle, JobPriority, JobReport, JobStatus, State, TaskReport, file_systems,
};
pub use counters::{
    Counter, CounterEnum, CounterGroup, CounterName, Counters, FileInputFormatCounter,
    FileOutputFormatCounter, FileSystemCounter, JobCounter, OneLine, Tally, TaskCounter,
};
pub use error::{excerpt, permanent};
pub use ids::{JobId, TaskAttemptId, TaskId, TaskType};
use input::{InputFormat, RecordReader, Split};
pub use job::{InputStage, IntoJob, Job, JobBuilder, JobFn, ReadyJob, Stages};
pub use job_control::{ControlledJob, JobControl, JobOutcome, JobOutcomes};
pub use key_field::{FieldSelection, KeyFields};
pub use metrics::ClusterMetrics;
pub use mr_conf as conf;
pub use mr_io as io;
use output::{OutputCommitter, OutputFormat, RecordWriter};
/// For `#[serde(crate = "mr_mapreduce::serde")]`, which lets a crate derive records without depending on serde.
#[doc(no_inline)]
pub use serde;
pub use task::{JobContext, Phase, Task};
#[cfg(feature = "yarn")]
pub use yarn::Yarn;
