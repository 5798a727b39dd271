//! Hadoop MapReduce: the new API and the engine that runs it.

mod counters;
mod ids;
pub mod input;
mod metrics;
mod strings;

pub use counters::{
    Counter, CounterEnum, CounterGroup, CounterName, Counters, FileInputFormatCounter,
    FileOutputFormatCounter, FileSystemCounter, JobCounter, TaskCounter,
};
pub use ids::{JobId, TaskAttemptId, TaskId, TaskType};
pub use metrics::ClusterMetrics;
