//! Encodes each batch as a block, on spare cores.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{Array, RecordBatch, StructArray};
use arrow_schema::Field;
use mr_conf::Configuration;
use mr_io::codec::{Codec, OrderedPool};
use mr_io::fs::WriteFile;

use super::encode::{put_bytes, put_long, put_value};
use super::schema::{Node, Schema};
use super::{CODEC_KEY, MAGIC, MARKER_BYTES, SCHEMA_KEY, codec};
use crate::base::error::permanent;
use crate::base::settings::output_codec;
use crate::library::table::columns::column::Column;
use crate::library::table::write::{Encoder, create};
use crate::task::Task;

const BLOCK_BYTES: usize = 128 << 10;

/// The bytes of a batch, if the settings are good.
pub(crate) fn check(conf: &Configuration) -> Result<usize> {
    chosen_codec(conf).map(|_| BLOCK_BYTES)
}

fn chosen_codec(conf: &Configuration) -> Result<Option<Codec>> {
    let codec = output_codec(conf)?.map(|codec| if codec == Codec::Gzip { Codec::Deflate } else { codec });
    ensure!(
        codec::name_of(codec).is_some(),
        permanent("Avro's codec must be deflate, snappy, zstd or bzip2")
    );
    Ok(codec)
}

pub(crate) struct Encoding {
    file: Box<dyn WriteFile>,
    /// All but the marker, until it is written.
    header: Vec<u8>,
    marker: [u8; MARKER_BYTES],
    pool: OrderedPool<Block>,
}

struct Block {
    rows: StructArray,
    bytes: Vec<u8>,
}

impl Encoding {
    pub(crate) fn start(task: &Task, name: &Path, schema: &Schema, threads: usize) -> Result<Self> {
        let (codec, mut header) = (chosen_codec(task.conf())?, MAGIC.to_vec());
        put_long(2, &mut header);
        for bytes in [
            SCHEMA_KEY,
            schema.json.as_bytes(),
            CODEC_KEY,
            codec::name_of(codec).unwrap_or_default().as_bytes(),
        ] {
            put_bytes(bytes, &mut header);
        }
        put_long(0, &mut header);
        let nodes = Arc::clone(&schema.nodes);
        let pool = OrderedPool::new(threads, move || {
            let record = Node::Record(Arc::clone(&nodes));
            move |block: &mut Block| block.encode(&record, codec)
        });
        Ok(Self { file: create(task, name, ".avro")?, header, marker: [0; MARKER_BYTES], pool })
    }

    /// The marker follows from the data, so a job's output repeats, yet a file stored in another has its own.
    fn write_header(&mut self, first_block: &[u8]) -> io::Result<()> {
        if self.header.is_empty() {
            return Ok(());
        }
        let [high, low] = [&self.header, first_block].map(|bytes| u64::from(crc32fast::hash(bytes)));
        fastrand::Rng::with_seed(high << 32 | low).fill(&mut self.marker);
        self.header.extend(self.marker);
        self.file.write_all(&std::mem::take(&mut self.header))
    }

    fn append(&mut self, block: &Block) -> Result<()> {
        self.write_header(&block.bytes)?;
        let mut framed = Vec::with_capacity(block.bytes.len() + 20 + MARKER_BYTES);
        put_long(block.rows.len() as i64, &mut framed);
        put_bytes(&block.bytes, &mut framed);
        framed.extend(self.marker);
        Ok(self.file.write_all(&framed)?)
    }
}

impl Block {
    fn encode(&mut self, record: &Node, codec: Option<Codec>) -> io::Result<()> {
        let field = Field::new("", self.rows.data_type().clone(), false);
        let column = Column::new(&field, &self.rows);
        let encoded =
            (0..self.rows.len()).try_for_each(|row| put_value(record, &field, &column, row, &mut self.bytes));
        encoded.map_err(|misfit| io::Error::new(io::ErrorKind::InvalidData, misfit))?;
        if let Some(codec) = codec {
            self.bytes = codec::compress(codec, &self.bytes)?;
        }
        Ok(())
    }
}

impl Encoder for Encoding {
    fn write(&mut self, rows: RecordBatch) -> Result<()> {
        let done = self.pool.push(Block { rows: rows.into(), bytes: Vec::new() })?;
        done.map_or(Ok(()), |block| self.append(&block))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        while let Some(block) = self.pool.pop()? {
            self.append(&block)?;
        }
        self.write_header(&[])?;
        Ok(self.file.finish()?)
    }
}
