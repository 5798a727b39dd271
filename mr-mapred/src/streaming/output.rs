//! The output formats.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use mr_conf::Configuration;
use mr_io::{BytesWritable, Writable, WritableComparable};
use mr_mapreduce::input::Split;
use mr_mapreduce::output::*;
use mr_mapreduce::{Job, JobContext, Stages, Task, permanent};

use super::cell::Cell;
use super::classes::{Class, OutputClass};

pub(super) const OUTPUT_FORMAT: &str = "mapred.output.format.class";
pub(super) const LAZY_FORMAT: &str = "mapreduce.output.lazyoutputformat.outputformat";

/// Ends `stages` with the output format that `conf` names.
pub(super) fn write_from<T: Cell>(stages: Stages<T, T>, conf: &Configuration) -> Result<Job> {
    let named = |key| anyhow::Ok(OutputClass::from_conf(conf, key)?.unwrap_or(OutputClass::Text));
    let is_lazy = named(OUTPUT_FORMAT)? == OutputClass::Lazy;
    let format: Box<dyn OutputFormat<T, T>> = match named(if is_lazy { LAZY_FORMAT } else { OUTPUT_FORMAT })?
    {
        OutputClass::SequenceFileAsBinary => Box::new(AsBinary),
        #[cfg(feature = "tables")]
        OutputClass::Parquet => Box::new(tables::AsLines(tables::Format::PARQUET)),
        #[cfg(feature = "tables")]
        OutputClass::Avro => Box::new(tables::AsLines(tables::Format::AVRO)),
        #[cfg(not(feature = "tables"))]
        OutputClass::Parquet | OutputClass::Avro => {
            bail!("writing Parquet or Avro needs the feature `tables`")
        }
        class => match for_any_records(class) {
            Some(format) => format,
            None => bail!(conf.invalid(LAZY_FORMAT, "a format other than LazyOutputFormat")),
        },
    };
    if is_lazy { stages.output(LazyOutputFormat::new(format)) } else { stages.output(format) }.build()
}

/// The output format with this Java class: any of those of `-outputformat` that takes every type of record.
///
/// [`NamedInputFormat`](super::NamedInputFormat) has an example.
pub fn named_output_format<K: WritableComparable, V: Writable>(
    name: &str,
) -> Result<Box<dyn OutputFormat<K, V>>> {
    let (_, class) = OutputClass::named(name, "the output format")?;
    for_any_records(class).with_context(|| format!("only Streaming can write with {name}"))
}

fn for_any_records<K: WritableComparable, V: Writable>(
    class: OutputClass,
) -> Option<Box<dyn OutputFormat<K, V>>> {
    Some(match class {
        OutputClass::Text => Box::new(TextOutputFormat),
        OutputClass::SequenceFile => Box::new(SequenceFileOutputFormat),
        OutputClass::MultipleText => Box::new(LazyOutputFormat::new(Multiple(TextOutputFormat))),
        OutputClass::MultipleSequenceFile => {
            Box::new(LazyOutputFormat::new(Multiple(SequenceFileOutputFormat)))
        }
        OutputClass::MapFile => Box::new(MapFileOutputFormat),
        OutputClass::Null => Box::new(NullOutputFormat),
        OutputClass::SequenceFileAsBinary | OutputClass::Lazy | OutputClass::Parquet | OutputClass::Avro => {
            return None;
        }
    })
}

/// Hadoop's `MultipleOutputFormat` without a subclass: a map can name its file after its input.
struct Multiple<F>(F);

impl<K, V, F: OutputFormat<K, V>> OutputFormat<K, V> for Multiple<F> {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<K, V>>> {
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

#[cfg(feature = "tables")]
mod tables {
    use mr_io::{NullWritable, Text};
    pub(super) use mr_mapreduce::table::TextAsTableOutputFormat as Format;

    use super::*;

    /// Joins each key and value again into the line of JSON that a script printed.
    pub(super) struct AsLines(pub(super) Format);

    impl<T: Cell> OutputFormat<T, T> for AsLines {
        fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<T, T>>> {
            Ok(Box::new(LineWriter(self.0.named_writer(task, name)?, Text::default())))
        }

        fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
            self.0.committer(job)
        }
    }

    struct LineWriter(Box<dyn RecordWriter<NullWritable, Text>>, Text);

    impl<T: Cell> RecordWriter<T, T> for LineWriter {
        fn write(&mut self, key: &T, value: &T) -> Result<()> {
            let Self(rows, line) = self;
            line.clear();
            key.write_text(&mut line.0);
            line.push(b'\t');
            value.write_text(&mut line.0);
            if line.trim_ascii().is_empty() { Ok(()) } else { rows.write(&NullWritable, line) }
        }

        fn close(self: Box<Self>) -> Result<()> {
            self.0.close()
        }
    }
}
