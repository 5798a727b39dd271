//! The old API's input and output formats.

use anyhow::Result;
use mr_mapreduce::input::{self, InputSplit, RecordReader};
use mr_mapreduce::output::{self, FileOutputCommitter, OutputCommitter, RecordWriter};
use mr_mapreduce::{JobContext, Task};

use crate::JobConf;
use crate::adapter::{NewApi, OldApi};
use mr_mapreduce::internal::opaque_debug;

/// Cuts a job's input into splits, one for each map task, and reads the records of each.
pub trait InputFormat: Send + Sync + 'static {
    /// The type of the mapper's input keys.
    type Key: Default + 'static;
    /// The type of the mapper's input values.
    type Value: Default + 'static;
    /// What one map task reads.
    type Split: InputSplit;

    /// Called once, when the job is submitted. `hint` is the number of map tasks that the job asked for.
    fn get_splits(&self, conf: &JobConf, hint: usize) -> Result<Vec<Self::Split>>;

    /// Called by each attempt, perhaps in another process. A reader that reports keeps a clone of `task`.
    fn get_record_reader(
        &self,
        split: &Self::Split,
        conf: &JobConf,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<Self::Key, Self::Value>>>;
}

/// Writes a job's output records.
///
/// If the job has an output path, the files made with [`Task::create_output`] are published there.
pub trait OutputFormat<K, V>: Send + Sync + 'static {
    /// Opens the writer of the output called `name`, such as `part-00000`.
    fn get_record_writer(
        &self,
        conf: &JobConf,
        name: &std::path::Path,
        task: &Task,
    ) -> Result<Box<dyn RecordWriter<K, V>>>;

    /// Called when the job is submitted. An error refuses the job.
    fn check_output_specs(&self, _conf: &JobConf) -> Result<()> {
        Ok(())
    }
}

/// An input format of either API. `Api` is inferred.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an input format")]
pub trait IntoInputFormat<Api> {
    /// The format that the engine reads with.
    type Format: input::InputFormat;

    /// The same format for the new API.
    fn into_input_format(self) -> Self::Format;
}

/// An output format of either API. `Api` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot write `({K}, {V})` records",
    label = "the job's last stage emits keys of `{K}` and values of `{V}`"
)]
pub trait IntoOutputFormat<K, V, Api> {
    /// The same format for the new API.
    fn into_output_format(self) -> impl output::OutputFormat<K, V>;
}

/// A format of the old API that serves as one of the new.
pub struct OldFormat<F>(F);

opaque_debug!(OldFormat<F>);

impl<F: input::InputFormat> IntoInputFormat<NewApi> for F {
    type Format = F;

    fn into_input_format(self) -> F {
        self
    }
}

impl<F: InputFormat> IntoInputFormat<OldApi> for F {
    type Format = OldFormat<F>;

    fn into_input_format(self) -> OldFormat<F> {
        OldFormat(self)
    }
}

impl<K, V, F: output::OutputFormat<K, V>> IntoOutputFormat<K, V, NewApi> for F {
    fn into_output_format(self) -> impl output::OutputFormat<K, V> {
        self
    }
}

impl<K, V, F: OutputFormat<K, V>> IntoOutputFormat<K, V, OldApi> for F {
    fn into_output_format(self) -> impl output::OutputFormat<K, V> {
        OldFormat(self)
    }
}

impl<F: InputFormat> input::InputFormat for OldFormat<F> {
    type Key = F::Key;
    type Value = F::Value;
    type Split = F::Split;

    fn splits(&self, job: &JobContext) -> Result<Vec<F::Split>> {
        let conf = JobConf::new(job.conf());
        self.0.get_splits(&conf, conf.num_map_tasks()?)
    }

    fn record_reader(
        &self,
        split: &F::Split,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        self.0.get_record_reader(split, &JobConf::of_task(task), task)
    }
}

impl<K, V, F: OutputFormat<K, V>> output::OutputFormat<K, V> for OldFormat<F> {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        self.0.get_record_writer(&JobConf::of_task(task), name, task)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.check_output_specs(&JobConf::new(job.conf()))?;
        Ok(match job.conf().contains("mapreduce.output.fileoutputformat.outputdir") {
            true => Box::new(FileOutputCommitter::new(job)?),
            false => Box::new(()),
        })
    }
}
