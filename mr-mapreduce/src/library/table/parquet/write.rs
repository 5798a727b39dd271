//! Encodes whole row groups on spare cores, and writes them in order.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result, bail};
use arrow_array::RecordBatch;
use arrow_schema::{Fields, Schema};
use mr_conf::Configuration;
use mr_io::codec::{Codec, OrderedPool};
use mr_io::fs::WriteFile;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use crate::base::error::permanent;
use crate::base::settings::output_codec;
use crate::library::table::write::{Encoder, create};
use crate::task::Task;

const GROUP_BYTES: &str = "parquet.block.size";
/// A column with more distinct values than this holds gains little from a dictionary, and is slow to hash.
const DICTIONARY_BYTES: usize = 128 << 10;

/// The plain bytes of a row group, if the settings are good.
pub(crate) fn check(conf: &Configuration) -> Result<usize> {
    compression(conf)?;
    match conf.get_bytes(GROUP_BYTES, 8 << 20)? {
        bytes @ 1..=0x4000_0000 => Ok(bytes as usize),
        _ => bail!(conf.invalid(GROUP_BYTES, "a size of up to 1g")),
    }
}

fn compression(conf: &Configuration) -> Result<Compression> {
    Ok(match output_codec(conf)? {
        None | Some(Codec::Snappy) => Compression::SNAPPY,
        Some(Codec::Gzip | Codec::Deflate) => Compression::GZIP(Default::default()),
        Some(Codec::Zstd) => Compression::ZSTD(Default::default()),
        Some(Codec::Lz4) => Compression::LZ4_RAW,
        Some(other) => {
            bail!(permanent(format!("Parquet has no {}: use snappy, gzip, zstd or lz4", other.name())))
        }
    })
}

pub(crate) struct Encoding {
    file: SerializedFileWriter<Box<dyn WriteFile>>,
    pool: OrderedPool<RowGroup>,
}

struct RowGroup {
    rows: Option<RecordBatch>,
    chunks: Vec<ArrowColumnChunk>,
}

impl Encoding {
    pub(crate) fn start(task: &Task, name: &Path, columns: Fields, threads: usize) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(compression(task.conf())?)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let options =
            ArrowWriterOptions::new().with_properties(properties.build()).with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(
            create(task, name, ".parquet")?,
            Arc::new(Schema::new(columns)),
            options,
        );
        let (file, factory) = writer.and_then(ArrowWriter::into_serialized_writer).map_err(with_cause)?;
        let factory = Arc::new(factory);
        let pool = OrderedPool::new(threads, move || {
            let factory = Arc::clone(&factory);
            move |group: &mut RowGroup| {
                group.encode(&factory).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
            }
        });
        Ok(Self { file, pool })
    }

    fn append(&mut self, group: RowGroup) -> Result<(), ParquetError> {
        let mut writer = self.file.next_row_group()?;
        group.chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut writer))?;
        writer.close().map(drop)
    }
}

impl RowGroup {
    fn encode(&mut self, factory: &ArrowRowGroupWriterFactory) -> Result<(), ParquetError> {
        let Some(rows) = self.rows.take() else { return Ok(()) };
        // The group's number matters only to encryption.
        let mut writers = factory.create_column_writers(0)?.into_iter();
        for (field, array) in rows.schema_ref().fields().iter().zip(rows.columns()) {
            for (leaf, mut writer) in compute_leaves(field, array)?.iter().zip(&mut writers) {
                writer.write(leaf)?;
                self.chunks.push(writer.close()?);
            }
        }
        Ok(())
    }
}

impl Encoder for Encoding {
    fn write(&mut self, rows: RecordBatch) -> Result<()> {
        let done = self.pool.push(RowGroup { rows: Some(rows), chunks: Vec::new() })?;
        done.map_or(Ok(()), |group| self.append(group).map_err(with_cause))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        while let Some(group) = self.pool.pop()? {
            self.append(group).map_err(with_cause)?;
        }
        Ok(self.file.into_inner().map_err(with_cause)?.finish()?)
    }
}

/// A disk's failure must be seen as one.
fn with_cause(error: ParquetError) -> Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(permanent, |cause| Error::from(*cause))
        }
        other => other.into(),
    }
}
