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
mod registry;
pub(crate) mod selection;

pub(crate) use assignment::{Assignment, Failure, Finished, Outcome, Work};
pub use builder::{InputStage, JobBuilder, ReadyJob, Stages};
pub(crate) use ends::{AnyInput, Ends};
pub use job::Job;
pub(crate) use plan::Plan;
pub use registry::{IntoJob, JobFn};
pub(crate) use registry::{Origin, Recipe, Registered, register};
