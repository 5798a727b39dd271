//! Ranges of files, and how input files are cut into them.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::{fmt, io};

use anyhow::Result;
use byteorder::{BigEndian, ReadBytesExt, WriteBytesExt};
use mr_io::codec::Codec;
use mr_io::fs::{FileStatus, Path};
use mr_io::{Text, Writable};
use serde::{Deserialize, Serialize};

use super::listing::at_least_minimum;
use super::{InputSplit, old_split_size, split_ranges, split_size};
use crate::JobContext;

/// A range of bytes in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSplit {
    /// The file.
    pub path: Path,
    /// The offset of the first byte.
    pub start: u64,
    /// The number of bytes.
    pub length: u64,
}

impl FileSplit {
    /// The offsets it covers.
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.length
    }

    /// How much of the split lies before `position`, for [`RecordReader::progress`](crate::RecordReader::progress).
    pub fn progress_at(&self, position: u64) -> f32 {
        position.saturating_sub(self.start) as f32 / self.length.max(1) as f32
    }
}

impl Default for FileSplit {
    fn default() -> Self {
        Self { path: Path::new(""), start: 0, length: 0 }
    }
}

impl InputSplit for FileSplit {
    fn length(&self) -> u64 {
        self.length
    }

    fn file(&self) -> Option<&FileSplit> {
        Some(self)
    }
}

impl fmt::Display for FileSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}+{}", self.path, self.start, self.length)
    }
}

/// Hadoop's bytes: the path as a `Text`, then the start and the length.
impl Writable for FileSplit {
    fn java_class() -> &'static str {
        "org.apache.hadoop.mapreduce.lib.input.FileSplit"
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        Text(self.path.to_os_string().into_vec()).write(out)?;
        out.write_u64::<BigEndian>(self.start)?;
        out.write_u64::<BigEndian>(self.length)
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let mut path = Text::default();
        path.read_fields(input)?;
        let (start, length) = (input.read_i64::<BigEndian>()?, input.read_i64::<BigEndian>()?);
        if start < 0 || length < 0 {
            let message = format!("a file split cannot start at {start} and be {length} bytes long");
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        *self =
            Self { path: Path::new(OsString::from_vec(path.0)), start: start as u64, length: length as u64 };
        Ok(())
    }

    fn print(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.to_string().as_bytes());
    }
}

pub(super) fn cut_files(
    files: &[FileStatus],
    job: &JobContext,
    least_size: u64,
    is_splittable: &dyn Fn(&Path) -> bool,
) -> Result<Vec<FileSplit>> {
    let conf = job.conf();
    let total = files.iter().map(|file| file.len).sum();
    let maps_wanted = crate::settings::number(conf, "mapreduce.job.maps", 1, 0..=usize::MAX)?;
    let hadoop_size = |file: &FileStatus| match is_splittable(&file.path) {
        false => Ok(file.len),
        true if job.settings().old_api => old_split_size(conf, total, maps_wanted, file.block_size),
        true => split_size(conf, file.block_size),
    };
    let mut sizes = files.iter().map(hadoop_size).collect::<Result<Vec<_>>>()?;
    let ranges = |file: &FileStatus, size: u64| split_ranges(file.len, size.max(least_size));
    let hadoop_splits = files.iter().zip(&sizes).map(|(file, &size)| ranges(file, size).count()).sum();
    if let Some(even) = job.splitting().size(total, hadoop_splits, job.settings().slots) {
        let even = at_least_minimum(conf, even)?;
        // The offsets of a compressed file's lines depend on where it is cut.
        let may_recut = |path: &Path| is_splittable(path) && Codec::from_extension(path.name()).is_none();
        for (_, size) in
            files.iter().zip(&mut sizes).filter(|(file, _)| file.len > even && may_recut(&file.path))
        {
            *size = even.min(*size);
        }
    }
    let splits = files.iter().zip(sizes).flat_map(|(file, size)| {
        ranges(file, size).map(|(start, length)| FileSplit { path: file.path.clone(), start, length })
    });
    Ok(splits.collect())
}
