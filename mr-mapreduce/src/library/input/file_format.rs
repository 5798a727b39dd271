//! What the formats that read files have in common.

use std::io::{Read, Seek};

use anyhow::Result;
use mr_io::codec::{Codec, ReadAhead};
use mr_io::fs::{FileStatus, Path};

use super::cut::cut_files;
use super::input_paths;
use super::listing::list_paths;
use crate::api::{InputFormat, RecordReader};
use crate::task::{FileSplit, JobContext, Task};

/// An [`InputFormat`] whose splits are ranges of the job's input files.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// /// Gives all the lines of a `.log` file to one mapper.
/// struct Logs;
///
/// impl FileInputFormat for Logs {
///     type Key = LongWritable;
///     type Value = Text;
///
///     fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<LongWritable, Text>>> {
///         Ok(Box::new(LineRecordReader::open(split, task)?))
///     }
///
///     fn is_splittable(&self, path: &Path) -> bool {
///         !path.to_string().ends_with(".log")
///     }
/// }
///
/// let job = Job::builder(&Configuration::new(), "logs").input(Logs).mapper(Identity);
/// ```
pub trait FileInputFormat: Send + Sync + 'static {
    /// The type of the mapper's input keys.
    type Key: Default + 'static;
    /// The type of the mapper's input values.
    type Value: Default + 'static;

    /// Reads the records that belong to `split`. Each record of a file belongs to one of its splits.
    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Self::Key, Self::Value>>>;

    /// Whether several tasks can each read a part of this file. By default, those that are not compressed.
    fn is_splittable(&self, path: &Path) -> bool {
        Codec::from_extension(path.name()).is_none()
    }

    /// The files that `inputs` name and `filter` accepts; see [`list_input_files`](super::list_input_files).
    fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        list_paths(inputs, job.conf(), job.fs(), filter, false)
    }

    /// Cuts files into splits: by default as Hadoop does, by block size and the split size settings.
    fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
        cut_files(files, job, 1, &|path| self.is_splittable(path))
    }
}

impl<F: FileInputFormat> InputFormat for F {
    type Key = F::Key;
    type Value = F::Value;
    type Split = FileSplit;

    fn splits(&self, job: &JobContext) -> Result<Vec<FileSplit>> {
        self.cut(&self.list(&input_paths(job.conf())?, &|_| true, job)?, job)
    }

    fn record_reader(
        &self,
        split: &FileSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        self.open(split, task)
    }
}

/// A file's bytes from `start` on. One whose extension names a codec is decompressed from its beginning.
pub(super) fn open_plain(path: &Path, start: u64, task: &Task) -> Result<Box<dyn Read + Send>> {
    let mut file = task.open_input(path)?;
    Ok(match Codec::from_extension(path.name()) {
        Some(codec) if task.spare_threads() > 0 => Box::new(ReadAhead::new(codec.reader(file)?)?),
        Some(codec) => codec.reader(file)?,
        None => {
            file.seek(std::io::SeekFrom::Start(start))?;
            Box::new(file)
        }
    })
}

/// Whether a file has a UTF-16 byte-order mark.
pub(super) fn starts_as_utf16(path: &Path, job: &JobContext) -> Result<bool> {
    let mut head = Vec::new();
    job.fs().open(path)?.take(2).read_to_end(&mut head)?;
    Ok(matches!(head[..], [0xff, 0xfe] | [0xfe, 0xff]))
}

/// The methods of a wrapper whose files are cut, and with `list` also found, by the format in its first field.
macro_rules! same_files {
    () => {
        fn is_splittable(&self, path: &mr_io::fs::Path) -> bool {
            self.0.is_splittable(path)
        }

        fn cut(
            &self,
            files: &[mr_io::fs::FileStatus],
            job: &crate::task::JobContext,
        ) -> Result<Vec<FileSplit>> {
            self.0.cut(files, job)
        }
    };
    (list) => {
        same_files!();

        fn list(
            &self,
            inputs: &[mr_io::fs::Path],
            filter: &dyn Fn(&mr_io::fs::Path) -> bool,
            job: &crate::task::JobContext,
        ) -> Result<Vec<mr_io::fs::FileStatus>> {
            self.0.list(inputs, filter, job)
        }
    };
}
pub(super) use same_files;
