//! SequenceFiles and MapFiles: typed, as text and as bytes.

use std::marker::PhantomData;

use anyhow::Result;
use mr_io::fs::{FileStatus, Path, ReadFile};
use mr_io::{AnyWritable, BytesWritable, Text, Writable, sequence_file};

use super::FileInputFormat;
use super::cut::cut_files;
use super::listing::list_paths;
use crate::api::RecordReader;
use crate::task::{FileSplit, JobContext, Task};

/// A smaller split would often hold no sync, and so no records.
const SYNC_INTERVAL: u64 = 100 << 10;

/// Reads SequenceFiles, and the `data` of MapFiles, whose headers name the classes of `K` and `V`.
///
/// [`AnyWritable`] reads any of Hadoop's own classes.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let counts = SequenceFileInputFormat::<Text, LongWritable>::new();
/// let job = Job::builder(&Configuration::new(), "total").input(counts).mapper(Identity).reducer(Sum);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SequenceFileInputFormat<K, V>(PhantomData<fn() -> (K, V)>);

impl<K, V> SequenceFileInputFormat<K, V> {
    /// The format. Its types can often be inferred from the mapper.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

/// Reads SequenceFiles of Hadoop's own classes, with keys and values as Java's `toString` gives them.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let input = Job::builder(&Configuration::new(), "dump").input(SequenceFileAsTextInputFormat);
/// let job = input.mapper(Identity).map_only(TextOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SequenceFileAsTextInputFormat;

/// Reads SequenceFiles of any classes, with keys and values still serialized.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let sizes = map_fn(|key: &BytesWritable, value: &BytesWritable, cx: &mut Context<BytesWritable, LongWritable>| {
///     cx.write(key, value.len() as i64)
/// });
/// let job = Job::builder(&Configuration::new(), "sizes").input(SequenceFileAsBinaryInputFormat).mapper(sizes);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SequenceFileAsBinaryInputFormat;

/// The methods that find and cut SequenceFiles, whose names say nothing of their compression.
macro_rules! sequence_file_splits {
    () => {
        fn is_splittable(&self, _: &Path) -> bool {
            true
        }

        fn list(
            &self,
            inputs: &[Path],
            filter: &dyn Fn(&Path) -> bool,
            job: &JobContext,
        ) -> Result<Vec<FileStatus>> {
            list_paths(inputs, job.conf(), job.fs(), filter, true)
        }

        fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
            cut_files(files, job, SYNC_INTERVAL, &|_| true)
        }
    };
}

impl<K: Writable, V: Writable> FileInputFormat for SequenceFileInputFormat<K, V> {
    type Key = K;
    type Value = V;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        open(split, task, |file, key, value| Ok(file.next(key, value)?))
    }

    sequence_file_splits!();
}

impl FileInputFormat for SequenceFileAsTextInputFormat {
    type Key = Text;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, Text>>> {
        let mut stored = <(AnyWritable, AnyWritable)>::default();
        open(split, task, move |file, key: &mut Text, value: &mut Text| {
            if !file.next(&mut stored.0, &mut stored.1)? {
                return Ok(false);
            }
            for (stored, text) in [(&stored.0, key), (&stored.1, value)] {
                text.clear();
                stored.print_java_string(&mut text.0);
            }
            Ok(true)
        })
    }

    sequence_file_splits!();
}

impl FileInputFormat for SequenceFileAsBinaryInputFormat {
    type Key = BytesWritable;
    type Value = BytesWritable;

    fn open(
        &self,
        split: &FileSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<BytesWritable, BytesWritable>>> {
        open(split, task, |file, key: &mut BytesWritable, value: &mut BytesWritable| {
            let Some(raw) = file.next_raw()? else { return Ok(false) };
            key.set(raw.0);
            value.set(raw.1);
            Ok(true)
        })
    }

    sequence_file_splits!();
}

type File = sequence_file::Reader<Box<dyn ReadFile>>;

fn open<K, V>(
    split: &FileSplit,
    task: &Task,
    read: impl FnMut(&mut File, &mut K, &mut V) -> Result<bool> + 'static,
) -> Result<Box<dyn RecordReader<K, V>>> {
    let source = task.open_input(&split.path)?;
    let size = source.size();
    let file = File::new(source, &split.path)?.threads(task.codec_threads())?;
    let is_empty = file.position() == size;
    Ok(Box::new(Reader { file: file.split(split.range())?, split: split.clone(), is_empty, read }))
}

struct Reader<F> {
    file: File,
    split: FileSplit,
    /// A file without records fits any types: the job that wrote it may not have known its classes.
    is_empty: bool,
    read: F,
}

impl<K, V, F: FnMut(&mut File, &mut K, &mut V) -> Result<bool>> RecordReader<K, V> for Reader<F> {
    #[inline]
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        Ok(!self.is_empty && (self.read)(&mut self.file, key, value)?)
    }

    fn progress(&self) -> f32 {
        self.split.progress_at(self.file.position())
    }

    fn place(&self) -> Option<String> {
        Some(format!("in a record before byte {}", self.file.position()))
    }
}
