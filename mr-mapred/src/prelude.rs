//! Everything that most old-API jobs need: `use mr_mapred::prelude::*;`.
//!
//! It is the prelude of `mr_mapreduce`, in which the old traits take the place of the new ones of the same name.

pub use mr_io::UTF8;
pub use mr_mapreduce::prelude::*;

pub use crate::{
    InputFormat, IntoMapper, IntoReducer, JobClient, JobConf, Mapper, OutputCollector, OutputFormat,
    Partitioner, Reducer, Reporter, RunningJob,
};
