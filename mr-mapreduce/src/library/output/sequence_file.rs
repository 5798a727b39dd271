//! SequenceFiles, from typed or from serialized records.

use std::any::{Any, TypeId};

use anyhow::{Result, bail};
use mr_conf::Configuration;
use mr_io::fs::WriteFile;
use mr_io::sequence_file::{Compression, Writer, WriterBuilder};
use mr_io::{AnyWritable, BytesWritable, Writable};

use super::lazy::on_first_record;
use crate::api::{OutputFormat, RecordWriter};
use crate::base::settings;
use crate::base::settings::output_codec;
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::task::{JobContext, Task};

const COMPRESS: &str = "mapreduce.output.fileoutputformat.compress";
const COMPRESSION_TYPE: &str = "mapreduce.output.fileoutputformat.compress.type";
const JOB_CLASSES: [&str; 2] = ["mapreduce.job.output.key.class", "mapreduce.job.output.value.class"];
const BINARY_CLASSES: [&str; 2] = [
    "mapreduce.output.seqbinaryoutputformat.key.class",
    "mapreduce.output.seqbinaryoutputformat.value.class",
];

/// Writes a SequenceFile, compressed as the `mapreduce.output.fileoutputformat.compress` settings say.
///
/// An [`AnyWritable`] has the class of the first record. In a file without records it has that of
/// `mapreduce.job.output.key.class` or `mapreduce.job.output.value.class`.
///
/// ```
/// use mr_mapreduce::io::{codec::Codec, sequence_file::Compression};
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// SequenceFileOutputFormat::set_compression(&mut conf, Compression::Block(Codec::Snappy));
/// let job = Job::builder(&conf, "pack").input(TextInputFormat).mapper(Identity).output(SequenceFileOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SequenceFileOutputFormat;

impl SequenceFileOutputFormat {
    /// Sets whether output is compressed, by record or by block, and with which codec.
    pub fn set_compression(conf: &mut Configuration, compression: Compression) {
        conf.set(COMPRESS, compression != Compression::None);
        if let Some(codec) = compression.codec() {
            conf.set(format!("{COMPRESS}.codec"), codec.java_class());
            conf.set(
                COMPRESSION_TYPE,
                if compression == Compression::Block(codec) { "BLOCK" } else { "RECORD" },
            );
        }
    }
}

impl<K: Writable, V: Writable> OutputFormat<K, V> for SequenceFileOutputFormat {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let name = name.to_owned();
        with_classes(task, move |task, classes| Ok(Box::new(Typed(create(task, &name, classes)?))))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        committer(job)
    }
}

/// Writes a SequenceFile from keys and values that are serialized already.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// SequenceFileAsBinaryOutputFormat::set_classes(&mut conf, "org.apache.hadoop.io.Text", "com.example.Visit");
/// let stages = Job::builder(&conf, "copy").input(SequenceFileAsBinaryInputFormat).mapper(Identity);
/// let job = stages.map_only(SequenceFileAsBinaryOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SequenceFileAsBinaryOutputFormat;

impl SequenceFileAsBinaryOutputFormat {
    /// Sets the Java classes that the header names, which must be those the bytes belong to.
    pub fn set_classes(conf: &mut Configuration, key_class: &str, value_class: &str) {
        conf.set(BINARY_CLASSES[0], key_class);
        conf.set(BINARY_CLASSES[1], value_class);
    }
}

impl OutputFormat<BytesWritable, BytesWritable> for SequenceFileAsBinaryOutputFormat {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<BytesWritable, BytesWritable>>> {
        Ok(Box::new(Raw(create(task, name, binary_classes(task.conf())?)?)))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        binary_classes(job.conf())?;
        committer(job)
    }
}

fn binary_classes(conf: &Configuration) -> Result<[String; 2]> {
    let class = |index: usize| {
        conf.get_trimmed(JOB_CLASSES[index]).and_then(|of_job| match of_job {
            Some(class) => conf.get_or(BINARY_CLASSES[index], &class),
            None => conf.require(BINARY_CLASSES[index]),
        })
    };
    Ok([class(0)?, class(1)?])
}

pub(super) fn committer(job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
    compression(job.conf())?;
    block_size(job.conf())?;
    Ok(Box::new(FileOutputCommitter::new(job)?))
}

pub(super) fn compression(conf: &Configuration) -> Result<Compression> {
    let Some(codec) = output_codec(conf)? else { return Ok(Compression::None) };
    Ok(match conf.get_or(COMPRESSION_TYPE, "RECORD")?.trim().to_ascii_uppercase().as_str() {
        "NONE" => Compression::None,
        "RECORD" => Compression::Record(codec),
        "BLOCK" => Compression::Block(codec),
        _ => bail!(conf.invalid(COMPRESSION_TYPE, "NONE, RECORD or BLOCK")),
    })
}

pub(super) fn block_size(conf: &Configuration) -> Result<usize> {
    settings::number(conf, "io.seqfile.compress.blocksize", 1_000_000, 1..=1 << 29)
}

/// Calls `open` with the classes of the keys and values, which for [`AnyWritable`] takes a record.
pub(super) fn with_classes<K: Writable, V: Writable>(
    task: &Task,
    open: impl Fn(&Task, [String; 2]) -> Result<Box<dyn RecordWriter<K, V>>> + 'static,
) -> Result<Box<dyn RecordWriter<K, V>>> {
    if !is_dynamic::<K>() && !is_dynamic::<V>() {
        return open(task, [K::java_class(), V::java_class()].map(String::from));
    }
    let task = task.clone();
    Ok(on_first_record(move |record| {
        let (key, value) = record.unzip();
        let classes = [class(key, task.conf(), JOB_CLASSES[0])?, class(value, task.conf(), JOB_CLASSES[1])?];
        open(&task, classes).map(Some)
    }))
}

fn is_dynamic<T: Writable>() -> bool {
    TypeId::of::<T>() == TypeId::of::<AnyWritable>()
}

fn class<T: Writable>(first: Option<&T>, conf: &Configuration, setting: &str) -> Result<String> {
    Ok(match first {
        None if is_dynamic::<T>() => conf.get_or(setting, AnyWritable::default().class_name())?,
        None => T::java_class().into(),
        Some(first) => class_of(first).into(),
    })
}

/// The Java class of a value, which an [`AnyWritable`] knows only at run time.
pub(crate) fn class_of<T: Writable>(value: &T) -> &'static str {
    (value as &dyn Any).downcast_ref().map_or_else(T::java_class, AnyWritable::class_name)
}

type File = Writer<Box<dyn WriteFile>>;

fn create(task: &Task, name: &std::path::Path, [key_class, value_class]: [String; 2]) -> Result<File> {
    let settings = WriterBuilder::new(key_class, value_class)
        .compression(compression(task.conf())?)
        .block_size(block_size(task.conf())?)
        .threads(if task.codec_threads() > 0 { task.codec_threads() + 1 } else { 0 });
    Ok(settings.build(task.create_output(name)?, name.display())?)
}

struct Typed(File);

impl<K: Writable, V: Writable> RecordWriter<K, V> for Typed {
    #[inline]
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        Ok(self.0.append(key, value)?)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(self.0.finish()?.finish()?)
    }
}

struct Raw(File);

impl RecordWriter<BytesWritable, BytesWritable> for Raw {
    #[inline]
    fn write(&mut self, key: &BytesWritable, value: &BytesWritable) -> Result<()> {
        Ok(self.0.append_raw(key, value)?)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(self.0.finish()?.finish()?)
    }
}
