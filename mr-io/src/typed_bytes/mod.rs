//! Typed bytes, the self-describing binary format of Streaming's `-io typedbytes`.
//!
//! A value is a one-byte code and then its data. Numbers and lengths are big-endian.
//!
//! | Code | Value | Data |
//! |---|---|---|
//! | 0, 7 | bytes, string | a 32-bit length, then that many bytes |
//! | 1, 2 | byte, bool | one byte |
//! | 3, 4 | int, long | four or eight bytes |
//! | 5, 6 | float, double | four or eight bytes |
//! | 8 | vector | a 32-bit count, then that many values |
//! | 9 | list | values, then the byte 255 |
//! | 10 | map | a 32-bit count, then that many keys, each followed by its value |
//! | 50 to 200 | an application's own | as bytes; Hadoop uses 50 for any other Writable |
//!
//! ```
//! use mr_io::typed_bytes::{Value, value_len};
//!
//! let value = Value::Vector(vec![Value::Int(7), Value::String("seas".into())]);
//! let mut bytes = Vec::new();
//! value.write(&mut bytes)?;
//!
//! assert_eq!(value_len(&bytes[..6])?, None);
//! assert_eq!(value_len(&bytes)?, Some(19));
//! assert_eq!(Value::read(&mut &bytes[..])?.to_string(), "[7, seas]");
//! # Ok::<(), std::io::Error>(())
//! ```

mod convert;
mod print;
mod scan;
mod value;
mod writable;

pub use convert::{read_writable, write_writable};
pub use scan::value_len;
pub use value::Value;
pub use writable::TypedBytesWritable;

/// The most vectors, lists and maps that may lie inside one another.
pub const MAX_DEPTH: usize = 128;

/// The most bytes that one value may take. Printable text read as a length is always more, so a
/// script that writes text by mistake is caught at once.
pub const MAX_LENGTH: usize = 512 << 20;

mod code {
    pub(super) const BYTES: u8 = 0;
    pub(super) const BYTE: u8 = 1;
    pub(super) const BOOL: u8 = 2;
    pub(super) const INT: u8 = 3;
    pub(super) const LONG: u8 = 4;
    pub(super) const FLOAT: u8 = 5;
    pub(super) const DOUBLE: u8 = 6;
    pub(super) const STRING: u8 = 7;
    pub(super) const VECTOR: u8 = 8;
    pub(super) const LIST: u8 = 9;
    pub(super) const MAP: u8 = 10;
    pub(super) const FIRST_APPLICATION: u8 = 50;
    pub(super) const LAST_APPLICATION: u8 = 200;
    pub(super) const END_OF_LIST: u8 = 255;
}
