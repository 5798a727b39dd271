//! MapFiles, and looking keys up in a job's output.

use anyhow::{Context as _, Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::Path;
use mr_io::map_file::{Reader, Writer, WriterBuilder};
use mr_io::{Writable, WritableComparable};

use super::sequence_file::{block_size, committer, compression, with_classes};
use crate::api::{OutputFormat, Partitioner, RecordWriter};
use crate::base::{FileOutputFormatCounter, FileSystemCounter, settings};
use crate::commit::OutputCommitter;
use crate::task::{JobContext, Task, file_systems};

/// Writes each task's records, which must come in key order, as an indexed MapFile.
///
/// ```
/// use mr_mapreduce::{HashPartitioner, prelude::*};
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "no\tOslo\nse\tStockholm\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
/// let stages = Job::builder(&conf, "index").input(KeyValueTextInputFormat).mapper(Identity);
/// stages.reducers(2).output(MapFileOutputFormat).build()?.wait_for_completion(false)?;
///
/// let mut readers = MapFileOutputFormat::readers::<Text, Text>(&conf, &output)?;
/// let capital = MapFileOutputFormat::entry(&mut readers, &mut HashPartitioner, &Text::from("no"))?;
/// assert_eq!(capital, Some(Text::from("Oslo")));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct MapFileOutputFormat;

impl MapFileOutputFormat {
    /// Opens the MapFiles in a job's output folder, in the order of their partitions.
    pub fn readers<K: WritableComparable, V: Writable>(
        conf: &Configuration,
        folder: impl Into<Path>,
    ) -> Result<Vec<Reader<K, V>>> {
        let fs = file_systems(conf)?;
        let mut parts = fs.list(&folder.into())?;
        parts.retain(|part| !crate::library::input::is_hidden(&part.path));
        parts.iter().map(|part| Ok(Reader::open_in(fs.as_ref(), &part.path)?)).collect()
    }

    /// The value of `key`, from the one of `readers` that the job's `partitioner` sent it to.
    pub fn entry<K: WritableComparable, V: Writable>(
        readers: &mut [Reader<K, V>],
        partitioner: &mut impl Partitioner<K, V>,
        key: &K,
    ) -> Result<Option<V>> {
        let count = readers.len();
        ensure!(count > 0, "there are no MapFiles to look in");
        let index = partitioner.partition(key, &V::default(), count);
        let reader = readers.get_mut(index);
        Ok(reader.with_context(|| format!("the partitioner chose MapFile {index} of {count}"))?.get(key)?)
    }
}

impl<K: WritableComparable, V: Writable> OutputFormat<K, V> for MapFileOutputFormat {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let (conf, folder) = (task.conf(), task.output_path(name)?);
        let builder = WriterBuilder::default()
            .compression(compression(conf)?)
            .block_size(block_size(conf)?)
            .index_interval(settings::number(conf, "io.map.index.interval", 128, 1..=usize::MAX)? as u64);
        with_classes(task, move |task, [key_class, value_class]| {
            let file = builder.clone().classes(key_class, value_class).create_in(task.fs(), &folder)?;
            Ok(Box::new(MapFileWriter { file, folder: folder.clone(), task: task.clone() }))
        })
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        committer(job)
    }
}

struct MapFileWriter<K, V> {
    file: Writer<K, V>,
    folder: Path,
    task: Task,
}

impl<K: WritableComparable, V: Writable> RecordWriter<K, V> for MapFileWriter<K, V> {
    fn write(&mut self, key: &K, value: &V) -> Result<()> {
        Ok(self.file.append(key, value)?)
    }

    fn close(self: Box<Self>) -> Result<()> {
        let Self { file, folder, task } = *self;
        file.finish()?;
        let bytes = task.live().written.bytes_within(&folder) as i64;
        task.increment(FileOutputFormatCounter::BytesWritten, bytes);
        task.increment(FileSystemCounter::BytesWritten.of(folder.scheme().unwrap_or("file")), bytes);
        Ok(())
    }
}
