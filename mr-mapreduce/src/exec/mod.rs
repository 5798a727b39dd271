//! How typed stages become a job, and how an attempt runs them.

mod assignment;
mod builder;
mod closures;
mod collector;
mod combine;
mod encoder;
mod ends;
pub(crate) mod extra_outputs;
mod fold;
mod job;
mod loops;
mod plan;
mod reduce;
mod registry;
pub(crate) mod selection;
mod split_groups;
mod workspace;

pub(crate) use assignment::{Assignment, Failure, Finished, Outcome, Work};
pub use builder::{InputStage, JobBuilder, ReadyJob, Stages};
pub(crate) use ends::{AnyInput, Ends};
pub use job::Job;
pub(crate) use plan::Plan;
use reduce::check_received;
pub use registry::{IntoJob, JobFn};
pub(crate) use registry::{Origin, Recipe, Registered, register};
pub(crate) use workspace::workspace;
