//! Avro data files.
//!
//! ```text
//! file:   "Obj" 1, a map with avro.schema and avro.codec, the marker, blocks
//! block:  the number of records, the number of bytes, those bytes compressed, the marker
//! marker: 16 bytes that the writer chose
//! ```
//!
//! A block belongs to the split in which the marker before it starts.
//!
//! The records are coded here, to and from the columns that Parquet uses. `arrow-avro` loops for ever on a
//! block whose count is too low, and takes a truncated file for a whole one.

mod codec;
mod decode;
mod encode;
mod read;
mod schema;
mod write;

pub(super) use read::open;
pub(super) use schema::Schema;
pub(super) use write::{Encoding, check};

const MAGIC: &[u8] = b"Obj\x01";
const MARKER_BYTES: usize = 16;
const SCHEMA_KEY: &[u8] = b"avro.schema";
const CODEC_KEY: &[u8] = b"avro.codec";
