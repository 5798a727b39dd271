//! Everything that most jobs need: `use mr_mapreduce::prelude::*;`.

pub use anyhow::{Context as _, Error, Result, anyhow, bail, ensure};
pub use mr_conf::{Configurable, Configuration, ProgramDriver, Tool, ToolRunner, Usage, configurable};
pub use mr_io::fs::{FileSystem, Path};
pub use mr_io::{
    BooleanWritable, BytesWritable, Desc, DoubleWritable, FloatWritable, IntWritable, LongWritable,
    NullWritable, Record, Text, Writable, WritableComparable,
};
pub use serde::{Deserialize, Serialize};

#[cfg(feature = "csv")]
pub use crate::input::CsvInputFormat;
pub use crate::input::{
    CombineFileInputFormat, FileInputFormat, FileSplit, FixedLengthInputFormat, FixedLengthRecordReader,
    InFile, InputFormat, InputSplit, Join, JsonLinesInputFormat, KeyValueTextInputFormat, LineRecordReader,
    MultipleInputs, NLineInputFormat, PathFilter, RecordReader, SequenceFileAsBinaryInputFormat,
    SequenceFileAsTextInputFormat, SequenceFileInputFilter, SequenceFileInputFormat, Split, TextInputFormat,
    TupleWritable, WholeFileInputFormat, WithFile, add_input_path, add_input_paths, input_paths,
    list_input_files, read_input, set_input_dir_recursive, set_input_path,
};
pub use crate::output::*;
pub use crate::partition::*;
pub use crate::pipeline::{Data, Pipeline, Source};
pub use crate::stages::*;
pub use crate::table::*;
pub use crate::testing::Driver;
pub use crate::{
    Application, Cluster, Context, CounterEnum, Counters, Job, JobContext, JobControl, JobCounter, JobReport,
    Json, Mapper, Partitioner, PerTask, Reducer, SideData, Task, TaskCounter, Values, add_cache_archive,
    add_cache_file, excerpt, file_systems, fold_fn, hash_partition, map_fn, permanent, reduce_fn,
};
