//! What a job's own code implements and calls.

mod boxed;
mod context;
mod datum;
mod mapper;
mod partitioner;
mod per_task;
mod reducer;
mod values;

pub use boxed::{BoxedMapper, BoxedReducer};
pub use context::Context;
pub(crate) use context::Link;
pub use datum::Datum;
pub(crate) use mapper::map_all;
pub use mapper::{Mapper, map_fn};
pub use partitioner::{HashPartitioner, Partitioner, hash_partition};
pub use per_task::PerTask;
pub(crate) use reducer::reduce_all;
pub use reducer::{Combiner, Reducer, fold_fn, reduce_fn};
pub(crate) use values::Grouping;
pub use values::Values;
