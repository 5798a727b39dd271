//! Hadoop MapReduce: the new API and the engine that runs it.

mod cache;
mod counters;
mod ids;
pub mod input;
mod key_field;
mod metrics;
mod strings;

pub use cache::{LocalCache, add_cache_archive, add_cache_file};
pub use counters::{
    Counter, CounterEnum, CounterGroup, CounterName, Counters, FileInputFormatCounter,
    FileOutputFormatCounter, FileSystemCounter, JobCounter, TaskCounter,
};
pub use ids::{JobId, TaskAttemptId, TaskId, TaskType};
pub use key_field::{FieldSelection, KeyFields};
pub use metrics::ClusterMetrics;
