//! Each file as one record.

use std::io::Read;

use anyhow::{Result, ensure};
use mr_io::fs::{Path, ReadFile};
use mr_io::{BytesWritable, Text};

use super::FileInputFormat;
use crate::api::RecordReader;
use crate::base::permanent;
use crate::task::{FileSplit, Task};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// Reads each file of up to 1 GiB as one record: its path, and its bytes as they are stored.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let input = Job::builder(&Configuration::new(), "archive").input(CombineFileInputFormat(WholeFileInputFormat));
/// let job = input.mapper(Identity).map_only(SequenceFileOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct WholeFileInputFormat;

impl FileInputFormat for WholeFileInputFormat {
    type Key = Text;
    type Value = BytesWritable;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, BytesWritable>>> {
        let file = task.open_input(&split.path)?;
        let size = file.size();
        ensure!(
            size <= MAX_FILE_BYTES,
            permanent(format!("a file of {size} bytes is too large for one record (1 GiB)"))
        );
        Ok(Box::new(Reader { path: split.path.clone(), unread: Some(file) }))
    }

    fn is_splittable(&self, _: &Path) -> bool {
        false
    }
}

struct Reader {
    path: Path,
    unread: Option<Box<dyn ReadFile>>,
}

impl RecordReader<Text, BytesWritable> for Reader {
    fn next(&mut self, path: &mut Text, bytes: &mut BytesWritable) -> Result<bool> {
        let Some(mut file) = self.unread.take() else { return Ok(false) };
        path.set(self.path.to_os_string().as_encoded_bytes());
        bytes.0.resize(file.size() as usize, 0);
        file.read_exact(&mut bytes.0)?;
        Ok(true)
    }
}
