//! The input formats, all as readers of `AnyWritable`s.

use std::io::Read;
use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileStatus, Path};
use mr_io::{AnyWritable, Writable};
use mr_mapreduce::input::*;
use mr_mapreduce::{BoxedMapper, JobBuilder, JobContext, Stages, Task};

use super::cell::Widen;
use super::classes::{Class, InputClass, ReaderClass};
use super::xml::XmlInputFormat;
use mr_mapreduce::internal::opaque_debug;

pub(super) const INPUT_FORMAT: &str = "mapred.input.format.class";
pub(super) const READER: &str = "stream.recordreader.class";

type AnyReader = Box<dyn RecordReader<AnyWritable, AnyWritable>>;
type AnySequenceFile = SequenceFileInputFormat<AnyWritable, AnyWritable>;

pub(super) fn class(conf: &Configuration) -> Result<InputClass> {
    Ok(InputClass::from_conf(conf, INPUT_FORMAT)?.unwrap_or(InputClass::Text))
}

/// Gives `job` the input format that `conf` names, and `mapper`.
pub(super) fn read_into<T: Writable>(
    job: JobBuilder,
    conf: &Configuration,
    mapper: BoxedMapper<AnyWritable, AnyWritable, T, T>,
) -> Result<Stages<T, T>> {
    let class = class(conf)?;
    let format = NamedInputFormat::of_files(class, conf)?;
    Ok(match class.combines_files() {
        true => job.input(CombineFileInputFormat(format)).mapper(mapper),
        false => job.input(format).mapper(mapper),
    })
}

/// An input format that is chosen at run time, by the name of its Java class.
///
/// ```
/// use mr_mapred::streaming::{NamedInputFormat, named_output_format};
/// use mr_mapreduce::prelude::*;
///
/// let conf = Configuration::new();
/// let input = NamedInputFormat::new("org.apache.hadoop.mapred.KeyValueTextInputFormat", &conf)?;
/// let output = named_output_format("MapFileOutputFormat")?;
/// let job = Job::builder(&conf, "index").input(input).mapper(Identity).output(output);
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct NamedInputFormat(Arc<dyn FileInputFormat<Key = AnyWritable, Value = AnyWritable>>);

opaque_debug!(NamedInputFormat);

impl NamedInputFormat {
    /// Takes the classes of `-inputformat`, but for those that give several files to a task.
    pub fn new(name: &str, conf: &Configuration) -> Result<Self> {
        let (_, class) = InputClass::named(name, "the input format")?;
        ensure!(!class.combines_files(), "only Streaming can read with {name}");
        Self::of_files(class, conf)
    }

    fn of_files(class: InputClass, conf: &Configuration) -> Result<Self> {
        Ok(Self(match class {
            InputClass::Text | InputClass::CombineText => Arc::new(Widened(TextInputFormat)),
            InputClass::Stream if ReaderClass::from_conf(conf, READER)? == Some(ReaderClass::Xml) => {
                Arc::new(Widened(XmlInputFormat::new(conf)?))
            }
            InputClass::KeyValue | InputClass::Stream => Arc::new(Widened(KeyValueTextInputFormat)),
            InputClass::NLine => Arc::new(Widened(NLineInputFormat)),
            InputClass::FixedLength => Arc::new(Widened(FixedLengthInputFormat)),
            InputClass::SequenceFile | InputClass::CombineSequenceFile => Arc::new(AnySequenceFile::new()),
            InputClass::SequenceFileAsText => Arc::new(Widened(SequenceFileAsTextInputFormat)),
            InputClass::SequenceFileAsBinary => Arc::new(Widened(SequenceFileAsBinaryInputFormat)),
            #[cfg(feature = "tables")]
            InputClass::TableAsText => Arc::new(Widened(mr_mapreduce::table::TableAsTextInputFormat::new())),
            #[cfg(not(feature = "tables"))]
            InputClass::TableAsText => {
                anyhow::bail!("reading Parquet, Avro or ORC needs the feature `tables`")
            }
            InputClass::Auto => Arc::new(AutoInputFormat),
        }))
    }
}

impl InputClass {
    fn combines_files(self) -> bool {
        matches!(self, Self::CombineText | Self::CombineSequenceFile)
    }
}

/// The items of a wrapper of `AnyWritable`s whose files are found and cut by the format inside it.
macro_rules! wraps_format {
    () => {
        type Key = AnyWritable;
        type Value = AnyWritable;

        fn is_splittable(&self, path: &Path) -> bool {
            self.0.is_splittable(path)
        }

        fn list(
            &self,
            inputs: &[Path],
            filter: &dyn Fn(&Path) -> bool,
            job: &JobContext,
        ) -> Result<Vec<FileStatus>> {
            self.0.list(inputs, filter, job)
        }

        fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
            self.0.cut(files, job)
        }
    };
}

impl FileInputFormat for NamedInputFormat {
    wraps_format!();

    fn open(&self, split: &FileSplit, task: &Task) -> Result<AnyReader> {
        self.0.open(split, task)
    }
}

/// Reads each file as a SequenceFile if it starts like one, and otherwise as lines with their offsets.
struct AutoInputFormat;

impl FileInputFormat for AutoInputFormat {
    type Key = AnyWritable;
    type Value = AnyWritable;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<AnyReader> {
        let mut start = Vec::new();
        task.fs().open(&split.path)?.take(4).read_to_end(&mut start)?;
        match start[..] {
            [b'S', b'E', b'Q', 1..=6] => AnySequenceFile::new().record_reader(split, task),
            _ => Widened(TextInputFormat).record_reader(split, task),
        }
    }

    fn is_splittable(&self, path: &Path) -> bool {
        TextInputFormat.is_splittable(path)
    }
}

struct Widened<I>(I);

impl<I: FileInputFormat<Key: Widen, Value: Widen>> FileInputFormat for Widened<I> {
    wraps_format!();

    fn open(&self, split: &FileSplit, task: &Task) -> Result<AnyReader> {
        let (key, value) = Default::default();
        Ok(Box::new(WideningReader { reader: self.0.open(split, task)?, key, value }))
    }
}

struct WideningReader<K, V> {
    reader: Box<dyn RecordReader<K, V>>,
    key: K,
    value: V,
}

impl<K: Widen, V: Widen> RecordReader<AnyWritable, AnyWritable> for WideningReader<K, V> {
    fn next(&mut self, key: &mut AnyWritable, value: &mut AnyWritable) -> Result<bool> {
        // Taking the last record's buffers back keeps a long record in memory once, not twice.
        self.key.take_buffer(key);
        self.value.take_buffer(value);
        let found = self.reader.next(&mut self.key, &mut self.value)?;
        self.key.move_into(key);
        self.value.move_into(value);
        Ok(found)
    }

    fn progress(&self) -> f32 {
        self.reader.progress()
    }

    fn place(&self) -> Option<String> {
        self.reader.place()
    }
}
