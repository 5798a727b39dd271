//! The input formats, all as readers of `AnyWritable`s.

use std::io::Read;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::codec::Codec;
use mr_io::fs::Path;
use mr_io::{AnyWritable, Writable};
use mr_mapreduce::input::*;
use mr_mapreduce::{BoxedMapper, JobBuilder, JobContext, Stages, Task};

use super::cell::Widen;
use super::classes::{Class, InputClass, ReaderClass};
use super::xml::XmlInputFormat;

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
    Ok(match class(conf)? {
        InputClass::Text => job.input(Widened(TextInputFormat)).mapper(mapper),
        InputClass::Stream if ReaderClass::from_conf(conf, READER)? == Some(ReaderClass::Xml) => {
            job.input(Widened(XmlInputFormat::new(conf)?)).mapper(mapper)
        }
        InputClass::KeyValue | InputClass::Stream => {
            job.input(Widened(KeyValueTextInputFormat)).mapper(mapper)
        }
        InputClass::NLine => job.input(Widened(NLineInputFormat)).mapper(mapper),
        InputClass::FixedLength => job.input(Widened(FixedLengthInputFormat)).mapper(mapper),
        InputClass::SequenceFile => job.input(AnySequenceFile::new()).mapper(mapper),
        InputClass::SequenceFileAsText => job.input(Widened(SequenceFileAsTextInputFormat)).mapper(mapper),
        InputClass::SequenceFileAsBinary => {
            job.input(Widened(SequenceFileAsBinaryInputFormat)).mapper(mapper)
        }
        InputClass::CombineText => job.input(Widened(CombineFileInputFormat(TextInputFormat))).mapper(mapper),
        InputClass::CombineSequenceFile => {
            job.input(CombineFileInputFormat(AnySequenceFile::new())).mapper(mapper)
        }
        InputClass::Auto => job.input(AutoInputFormat).mapper(mapper),
    })
}

/// Reads each file as a SequenceFile if it starts like one, and otherwise as lines with their offsets.
#[derive(Clone, Copy, Debug, Default)]
pub struct AutoInputFormat;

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
        Codec::from_extension(path.name()).is_none_or(Codec::is_splittable)
    }
}

struct Widened<I>(I);

impl<I: InputFormat<Key: Widen, Value: Widen>> InputFormat for Widened<I> {
    type Key = AnyWritable;
    type Value = AnyWritable;
    type Split = I::Split;

    fn splits(&self, job: &JobContext) -> Result<Vec<I::Split>> {
        self.0.splits(job)
    }

    fn record_reader(&self, split: &I::Split, task: &Task) -> Result<AnyReader> {
        let (key, value) = Default::default();
        Ok(Box::new(WideningReader { reader: self.0.record_reader(split, task)?, key, value }))
    }
}

struct WideningReader<K, V> {
    reader: Box<dyn RecordReader<K, V>>,
    key: K,
    value: V,
}

impl<K: Widen, V: Widen> RecordReader<AnyWritable, AnyWritable> for WideningReader<K, V> {
    fn next(&mut self, key: &mut AnyWritable, value: &mut AnyWritable) -> Result<bool> {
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
