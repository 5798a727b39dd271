//! The output formats.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use mr_conf::Configuration;
use mr_io::BytesWritable;
use mr_mapreduce::input::Split;
use mr_mapreduce::output::*;
use mr_mapreduce::{Job, JobContext, Stages, Task, permanent};

use super::cell::Cell;
use super::classes::{Class, OutputClass};

pub(super) const OUTPUT_FORMAT: &str = "mapred.output.format.class";
pub(super) const LAZY_FORMAT: &str = "mapreduce.output.lazyoutputformat.outputformat";

/// Ends `stages` with the output format that `conf` names.
pub(super) fn write_from<T: Cell>(stages: Stages<T, T>, conf: &Configuration) -> Result<Job> {
    fn end<T: Cell>(stages: Stages<T, T>, format: impl OutputFormat<T, T>, is_lazy: bool) -> Result<Job> {
        if is_lazy { stages.output(LazyOutputFormat::new(format)) } else { stages.output(format) }.build()
    }
    let named = |key| anyhow::Ok(OutputClass::from_conf(conf, key)?.unwrap_or(OutputClass::Text));
    let is_lazy = named(OUTPUT_FORMAT)? == OutputClass::Lazy;
    match named(if is_lazy { LAZY_FORMAT } else { OUTPUT_FORMAT })? {
        OutputClass::Text => end(stages, TextOutputFormat, is_lazy),
        OutputClass::SequenceFile => end(stages, SequenceFileOutputFormat, is_lazy),
        OutputClass::MultipleText => end(stages, Multiple(TextOutputFormat), true),
        OutputClass::MultipleSequenceFile => end(stages, Multiple(SequenceFileOutputFormat), true),
        OutputClass::SequenceFileAsBinary => end(stages, AsBinary, is_lazy),
        OutputClass::MapFile => end(stages, MapFileOutputFormat, is_lazy),
        OutputClass::Null => end(stages, NullOutputFormat, is_lazy),
        OutputClass::Lazy => bail!(conf.invalid(LAZY_FORMAT, "a format other than LazyOutputFormat")),
    }
}

/// Hadoop's `MultipleOutputFormat` without a subclass: a map can name its file after its input.
struct Multiple<F>(F);

impl<T, F: OutputFormat<T, T>> OutputFormat<T, T> for Multiple<F> {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<T, T>>> {
        let legs =
            usize::try_from(task.conf().get_int("mapred.outputformat.numOfTrailingLegs", 0)?).unwrap_or(0);
        let Some(input) = task.split().and_then(Split::file).filter(|_| legs > 0) else {
            return self.0.named_writer(task, name);
        };
        let names: Vec<_> = Path::new(input.path.path()).iter().skip(1).collect();
        self.0.named_writer(task, &PathBuf::from_iter(&names[names.len().saturating_sub(legs)..]))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.0.committer(job)
    }
}

/// [`SequenceFileAsBinaryOutputFormat`] for any records that hold bytes.
struct AsBinary;

impl<T: Cell> OutputFormat<T, T> for AsBinary {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<T, T>>> {
        Ok(Box::new(BinaryWriter(
            SequenceFileAsBinaryOutputFormat.named_writer(task, name)?,
            Default::default(),
        )))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        SequenceFileAsBinaryOutputFormat.committer(job)
    }
}

struct BinaryWriter(Box<dyn RecordWriter<BytesWritable, BytesWritable>>, [BytesWritable; 2]);

impl<T: Cell> RecordWriter<T, T> for BinaryWriter {
    fn write(&mut self, key: &T, value: &T) -> Result<()> {
        for (bytes, cell) in self.1.iter_mut().zip([key, value]) {
            let wrong = || permanent("SequenceFileAsBinaryOutputFormat takes bytes, as -io rawbytes gives");
            bytes.set(cell.binary().ok_or_else(wrong)?);
        }
        self.0.write(&self.1[0], &self.1[1])
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.0.close()
    }
}
