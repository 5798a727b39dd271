//! What a job's own code implements and calls.

mod borrowed_parts;
mod boxed;
mod context;
mod datum;
mod identity;
mod input;
mod mapper;
mod output;
mod partitioner;
mod per_task;
mod reducer;
mod side_data;
mod tally;
mod values;

pub use boxed::{BoxedMapper, BoxedReducer};
pub use context::Context;
pub(crate) use context::{Collect, Link};
pub use datum::Datum;
pub use identity::Identity;
pub use input::{InputFormat, RecordReader};
pub(crate) use input::{RECORDS_AT_ONCE, adapt_reader};
pub use mapper::{Mapper, map_fn};
pub use output::{OutputFormat, Printer, RecordWriter};
pub use partitioner::{HashPartitioner, Partitioner, hash_partition};
pub use per_task::PerTask;
pub use reducer::{Combiner, Fold, Reducer, fold_fn, reduce_fn};
pub use side_data::SideData;
pub use tally::Tally;
pub(crate) use values::Grouping;
pub use values::Values;
