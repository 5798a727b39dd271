//! Reads any of the three file formats as batches of columns.

pub(super) mod formats;
mod input;
mod json_rows;
mod rows;
pub(super) mod source;

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};
use arrow_array::ArrayRef;
use arrow_schema::Fields;
use mr_io::fs::ReadFile;

pub use self::json_rows::JsonRows;
use super::Condition;
use crate::base::error::permanent;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Parquet,
    Avro,
    Orc,
}

impl Kind {
    /// The format that a file starts as.
    fn of(file: &mut dyn ReadFile) -> Result<Option<Self>> {
        let mut head = Vec::new();
        file.rewind()?;
        file.take(256).read_to_end(&mut head)?;
        // Text can start with ORCHARD, too.
        let is_binary = head.iter().any(|&byte| byte < b'\t' || (0x0e..0x1b).contains(&byte));
        Ok(match head[..] {
            [b'P', b'A', b'R', b'1' | b'E', ..] if is_binary => Some(Self::Parquet),
            [b'O', b'b', b'j', 1, ..] => Some(Self::Avro),
            [b'O', b'R', b'C', ..] if is_binary => Some(Self::Orc),
            _ => None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Parquet => "Parquet",
            Self::Avro => "Avro",
            Self::Orc => "ORC",
        }
    }

    fn open(self, file: Box<dyn ReadFile>) -> Result<Arc<dyn Table>> {
        match self {
            #[cfg(feature = "parquet")]
            Self::Parquet => super::parquet::open(file),
            #[cfg(feature = "avro")]
            Self::Avro => super::avro::open(file),
            #[cfg(feature = "orc")]
            Self::Orc => super::orc::open(file),
            #[allow(unreachable_patterns)]
            _ => bail!(permanent(format!("reading it needs the feature `{}`", self.name().to_lowercase()))),
        }
    }
}

/// What a file's header or footer tells.
pub(super) trait Table: Send + Sync {
    fn columns(&self) -> &Fields;

    /// The offset by which each row group is given to a split, if the footer has them.
    fn starts(&self) -> Option<Vec<u64>>;

    fn scan(self: Arc<Self>, file: Box<dyn ReadFile>, scan: Scan) -> Result<Box<dyn Batches>>;
}

/// The part of a file to decode.
pub(super) struct Scan {
    pub(super) range: Range<u64>,
    /// Positions among the table's columns, ascending.
    pub(super) columns: Vec<usize>,
    /// Each with its column's position. Rows that fail one may be left out.
    pub(super) conditions: Vec<(usize, Condition)>,
}

pub(super) trait Batches: Send {
    /// The number of rows, and an array for each column of the scan.
    fn next(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>>;

    /// How many rows of the file come before the last batch. It is for errors, and may be slow.
    fn rows_before(&self) -> Result<u64>;

    fn progress(&self) -> f32;
}
