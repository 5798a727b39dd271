//! A range of a file, as a split.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::{fmt, io};

use byteorder::{BigEndian, ReadBytesExt, WriteBytesExt};
use mr_io::fs::Path;
use mr_io::{Text, Writable};
use serde::{Deserialize, Serialize};

use super::InputSplit;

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

    /// How much of the split lies before `position`, for [`RecordReader::progress`](crate::input::RecordReader::progress).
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
