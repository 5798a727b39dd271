//! Hadoop MapReduce: the new API and the engine that runs it.
//!
//! Start with [`Job`] for a whole job, and [`Application`] for a whole program. The [`prelude`] has
//! what both need.

// Layers: each imports only those before it.
mod base;

mod shuffle;

mod task;

mod commit;

mod api;

mod exec;

mod library;

mod runtime;

pub mod pipeline;

pub mod testing;

pub mod prelude;

pub use anyhow::{Error, Result};
pub use api::{
    BoxedMapper, BoxedReducer, Combiner, Context, Datum, Fold, HashPartitioner, Mapper, Partitioner, PerTask,
    Reducer, SideData, Values, fold_fn, hash_partition, map_fn, reduce_fn,
};
pub use base::{
    AttemptReport, ClusterMetrics, Counter, CounterEnum, CounterGroup, CounterName, Counters,
    FileInputFormatCounter, FileOutputFormatCounter, FileSystemCounter, JobCounter, JobError, JobErrorKind,
    JobId, JobPriority, JobReport, JobStatus, Phase, State, TaskAttemptId, TaskCounter, TaskId, TaskReport,
    TaskType, excerpt, permanent,
};
pub use exec::{InputStage, IntoJob, Job, JobBuilder, JobFn, ReadyJob, Stages};
pub use library::json::Json;
pub use library::key_field::{FieldSelection, KeyFields};
pub use library::{aggregate, input, output, partition, stages, table};
pub use mr_conf as conf;
pub use mr_io as io;
#[cfg(feature = "yarn")]
pub use runtime::yarn::Yarn;
pub use runtime::{
    Application, Cluster, ControlledJob, JobControl, JobHandle, JobOutcome, JobOutcomes, history,
};
/// For `#[serde(crate = "mr_mapreduce::serde")]`, which lets a crate derive records without depending on serde.
#[doc(no_inline)]
pub use serde;
pub use task::{JobContext, ProcessGroup, Task, add_cache_archive, add_cache_file, file_systems};

/// What `mr-mapred` shares with this crate. It is not part of the API.
#[doc(hidden)]
pub mod internal {
    pub use crate::api::Tally;
    pub use crate::base::{OneLine, opaque_debug};
    pub use crate::task::cache::LocalCache;
}
