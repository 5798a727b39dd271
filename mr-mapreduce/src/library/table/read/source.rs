//! What the two columnar formats share: reads at any offset, and a walk over row groups.

use std::fmt::Display;
use std::io::{self, SeekFrom};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use arrow_array::{ArrayRef, RecordBatch};
use bytes::Bytes;
use mr_io::fs::ReadFile;
use parking_lot::Mutex;

use super::Batches;
use crate::base::error::{catch_panic, permanent};

/// A batch should stay in the processor's cache until its rows are mapped.
const BATCH_ROWS: u64 = 4096;
const BATCH_BYTES: u64 = 2 << 20;

pub(crate) fn damaged(cause: impl Display) -> Error {
    permanent(format!("the file is cut short, damaged or not supported: {cause:#}"))
}

/// The last I/O error is kept, since the libraries would pass it on only as text.
type FileAndFailure = (Box<dyn ReadFile>, Option<io::Error>);

#[derive(Clone)]
pub(crate) struct Source {
    file: Arc<Mutex<FileAndFailure>>,
    pub(crate) size: u64,
}

impl Source {
    pub(crate) fn new(mut file: Box<dyn ReadFile>) -> Self {
        file.will_read(&[]);
        Self { size: file.size(), file: Arc::new(Mutex::new((file, None))) }
    }

    /// See [`ReadFile::will_read`].
    #[cfg(feature = "parquet")]
    pub(crate) fn will_read(&self, ranges: &[std::ops::Range<u64>]) {
        self.file.lock().0.will_read(ranges);
    }

    pub(crate) fn read(&self, start: u64, length: u64) -> io::Result<Bytes> {
        if start.checked_add(length).is_none_or(|end| end > self.size) {
            return Err(io::Error::other(format!(
                "it claims {length} bytes at offset {start}, but has {} in all",
                self.size
            )));
        }
        let ((file, failure), mut bytes) = (&mut *self.file.lock(), vec![0; length as usize]);
        match file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)) {
            Ok(()) => Ok(bytes.into()),
            Err(error) => Err(failure.insert(error).kind().into()),
        }
    }

    /// Runs a library's decoder. Any failure but the disk's is the file's fault, and so is a panic.
    pub(crate) fn decode<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_panic(work).map_err(|error| {
            self.file.lock().1.take().map_or_else(|| damaged(error.root_cause()), Error::from)
        })
    }
}

/// A row group of Parquet, or a stripe of ORC.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub(crate) index: usize,
    pub(crate) rows_before: u64,
    pub(crate) rows: u64,
}

impl Group {
    /// The groups with these numbers of rows.
    pub(crate) fn all(rows: impl Iterator<Item = u64>) -> impl Iterator<Item = Self> {
        rows.enumerate().scan(0_u64, |total, (index, rows)| {
            Some(Self { index, rows_before: std::mem::replace(total, total.saturating_add(rows)), rows })
        })
    }

    /// The rows for each batch, if the whole group decodes to `bytes`.
    pub(crate) fn batch_rows(self, bytes: u64) -> usize {
        (BATCH_BYTES / (bytes / self.rows.max(1)).max(1)).clamp(1, BATCH_ROWS) as usize
    }
}

pub(crate) type Decoder = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub(crate) struct Groups<F> {
    source: Source,
    groups: Vec<Group>,
    open: F,
    current: usize,
    decoder: Option<Decoder>,
    /// The rows of the current group before the last batch, and up to its end.
    last_batch: [u64; 2],
}

impl<F: FnMut(Group) -> Result<Decoder>> Groups<F> {
    pub(crate) fn new(source: Source, groups: impl Iterator<Item = Group>, open: F) -> Box<Self> {
        let groups = groups.filter(|group| group.rows > 0).collect();
        Box::new(Self { source, groups, open, current: 0, decoder: None, last_batch: [0; 2] })
    }
}

impl<F: FnMut(Group) -> Result<Decoder> + Send> Batches for Groups<F> {
    fn next(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        while let Some(&group) = self.groups.get(self.current) {
            let decoder = match &mut self.decoder {
                Some(decoder) => decoder,
                none => none.insert(self.source.decode(|| (self.open)(group))?),
            };
            let read = self.last_batch[1];
            if let Some(batch) = self.source.decode(|| decoder.next().transpose())? {
                self.last_batch = [read, read + batch.num_rows() as u64];
                return Ok(Some((batch.num_rows(), batch.columns().into())));
            }
            ensure!(
                read == group.rows,
                damaged(format_args!("a row group has {read} rows, but claims {}", group.rows))
            );
            (self.current, self.decoder, self.last_batch) = (self.current + 1, None, [0; 2]);
        }
        Ok(None)
    }

    fn rows_before(&self) -> Result<u64> {
        Ok(self.groups.get(self.current).map_or(0, |group| group.rows_before) + self.last_batch[0])
    }

    fn progress(&self) -> f32 {
        let in_group = |group: &Group| self.last_batch[1] as f32 / group.rows as f32;
        self.groups
            .get(self.current)
            .map_or(1.0, |group| (self.current as f32 + in_group(group)) / self.groups.len() as f32)
    }
}
