//! Everything that most jobs need: `use mr_mapreduce::prelude::*;`.

pub use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
pub use mr_conf::{Configurable, Configuration, ProgramDriver, Tool, ToolRunner, Usage};
pub use mr_io::fs::{FileSystem, Path};
pub use mr_io::{
    BooleanWritable, BytesWritable, Desc, DoubleWritable, FloatWritable, IntWritable, LongWritable,
    NullWritable, Record, Text, Writable, WritableComparable,
};
pub use serde::{Deserialize, Serialize};

pub use crate::input::*;
pub use crate::output::*;
pub use crate::partition::*;
pub use crate::stages::*;
pub use crate::{
    Application, Cluster, Context, CounterEnum, Counters, Job, JobContext, JobControl, JobCounter, JobReport,
    Mapper, Partitioner, PerTask, Reducer, Task, TaskCounter, Values, add_cache_archive, add_cache_file,
    excerpt, file_systems, fold_fn, hash_partition, map_fn, permanent, reduce_fn,
};
