//! What every layer shares: ids, counters, errors, settings, the memory budget and reports.

mod budget;
pub(crate) mod counters;
mod debug;
pub(crate) mod error;
pub(crate) mod ids;
pub(crate) mod machine;
mod metrics;
mod report;
pub(crate) mod settings;
mod strings;

pub(crate) use budget::{Budget, Reservation};
pub use counters::{
    Counter, CounterEnum, CounterGroup, CounterName, Counters, FileInputFormatCounter,
    FileOutputFormatCounter, FileSystemCounter, JobCounter, OneLine, TaskCounter,
};
pub use debug::opaque_debug;
pub use error::{JobError, JobErrorKind, excerpt, permanent};
pub(crate) use ids::new_job_id;
pub use ids::{JobId, TaskAttemptId, TaskId, TaskType};
pub use metrics::ClusterMetrics;
pub(crate) use report::now_micros;
pub use report::{AttemptReport, JobPriority, JobReport, JobStatus, Phase, State, TaskReport};
