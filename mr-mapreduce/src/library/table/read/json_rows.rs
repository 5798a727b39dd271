//! A whole table file as text, outside any job.

use std::fmt;
use std::io::{self, BufRead, Read};

use anyhow::Result;
use mr_io::fs::{FileSystem, Path};

use super::Kind;
use super::rows::{Rows, Wanted};
use crate::library::table::hive::Folders;

/// The rows of a Parquet, Avro or ORC file, as a stream with a JSON object on each line.
///
/// ```no_run
/// use mr_mapreduce::io::fs::{LocalFileSystem, Path};
/// use mr_mapreduce::table::JsonRows;
///
/// if let Some(mut rows) = JsonRows::open(&LocalFileSystem::new(), &Path::new("sales.parquet"))? {
///     std::io::copy(&mut rows, &mut std::io::stdout())?;
/// }
/// # anyhow::Ok(())
/// ```
pub struct JsonRows {
    rows: Rows,
    line: Vec<u8>,
    consumed: usize,
}

impl JsonRows {
    /// `None` if the file starts as none of the three formats.
    pub fn open(fs: &dyn FileSystem, path: &Path) -> Result<Option<Self>> {
        let mut file = fs.open(path)?;
        let Some(kind) = Kind::of(&mut *file)? else { return Ok(None) };
        let whole = 0..file.size();
        let rows =
            Rows::open(kind.open(file)?, fs.open(path)?, whole, &Folders::default(), &Wanted::All, &[])?;
        Ok(Some(Self { rows, line: Vec::new(), consumed: 0 }))
    }
}

impl BufRead for JsonRows {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.consumed == self.line.len() {
            self.line.clear();
            self.consumed = 0;
            match self.rows.next_json(&mut self.line) {
                Ok(found) => self.line.extend(found.then_some(b'\n')),
                Err(error) => {
                    self.line.clear();
                    let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, format!("{error:#}"));
                    return Err(error.downcast().unwrap_or_else(invalid));
                }
            }
        }
        Ok(&self.line[self.consumed..])
    }

    fn consume(&mut self, bytes: usize) {
        self.consumed += bytes;
    }
}

impl Read for JsonRows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.fill_buf()?.read(buffer)?;
        self.consume(bytes);
        Ok(bytes)
    }
}

impl fmt::Debug for JsonRows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonRows").finish_non_exhaustive()
    }
}
