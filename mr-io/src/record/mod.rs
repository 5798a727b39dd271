//! A serde data format that makes your own structs and enums keys and values.
//!
//! ```
//! use mr_io::{Desc, Record, WritableComparable, record};
//! use serde::{Deserialize, Serialize};
//!
//! /// Sorts by station, and then hottest first.
//! #[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
//! struct Reading {
//!     station: String,
//!     degrees: Desc<i32>,
//! }
//!
//! impl Record for Reading {}
//!
//! let hot = Reading { station: "oslo".into(), degrees: Desc(30) };
//! let cold = Reading { station: "oslo".into(), degrees: Desc(-5) };
//! assert!(hot.sort_key(&mut Vec::new())? < cold.sort_key(&mut Vec::new())?);
//!
//! let bytes = record::to_bytes(&hot)?;
//! assert_eq!(bytes, b"\x04oslo\0\0\0\x1e");
//! assert_eq!(record::from_bytes::<Reading>(&bytes)?, hot);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Bytes and text
//!
//! A record's bytes are those of a Java Writable that writes the same fields in order. Its text is the
//! fields joined by tabs.
//!
//! | Field | Written as | Printed as |
//! |---|---|---|
//! | `bool`, `i8` to `i64`, `f32`, `f64` | `BooleanWritable`, `ByteWritable` and so on | That Writable |
//! | Unsigned and 128-bit integers | Big-endian, in their own width; `usize` has 8 bytes | Decimal |
//! | `String`, `char` | `Text` | Itself |
//! | `()`, a unit struct | `NullWritable` | `(null)` |
//! | One of this crate's Writables | Itself | Itself; an array as a `Vec` |
//! | Struct, tuple, array, [`Desc`] | Its fields | Its fields |
//! | `Option` | A `BooleanWritable`, then the value if there is one | The value, or an empty field |
//! | Enum | The variant's position as a `VIntWritable`, then its fields | The variant's name, then its fields |
//! | `Vec`, set | An `IntWritable` count, then the elements | One field, joined by commas |
//! | Map | An `IntWritable` count, then each key and value | One field, joined by commas |
//!
//! # Order
//!
//! As a key, a record sorts as `#[derive(Ord)]` would sort it, with floats in Java's total order and
//! [`Desc`] fields reversed. Its sort key is a separate encoding, which is never stored in output files.
//! An `Ord` or `Hash` of your own is not used. A `MapWritable`, and a set or map of any crate whose order does
//! not follow from its contents, such as `HashSet` or `IndexMap`, is an error in a key.
//!
//! # Limits
//!
//! The bytes do not describe themselves, so a record cannot use serde's `flatten`, `skip_serializing_if`,
//! `untagged` or `tag`. A variant marked `skip` must come last, because serde numbers the variants after it
//! differently for writing and reading. These are errors when a [`Record`] is written: the first record of
//! each type, and the first with each variant, are read back. An `untagged` or `tag` enum that was absent
//! from those records is an error only when it is read.
//!
//! Values nest at most 128 levels deep. A string or list has at most 2<sup>31</sup> - 1 bytes or elements,
//! and a list of elements that take no bytes at most 65,536.

mod class_name;
mod de;
mod desc;
mod error;
mod fields;
mod form;
mod ordered;
mod read_back;
mod ser;
mod sets;
mod sinks;
mod standard;
mod two_d;
mod wire_form;

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use desc::Desc;

use self::ordered::{OrderedSink, OrderedSource};
use self::sinks::{HashSink, PrintSink};
use self::wire_form::{LengthSink, WireSink, WireSource};
use crate::writable::{builds_sort_key, packs_in_place};
use crate::{Writable, WritableComparable, wire};

/// Makes a serde type a [`Writable`] and [`WritableComparable`]. See [the module](self) for the format.
///
/// Strings, numbers, `bool`, `Vec`, `Option` and tuples of up to four are records already. A string or
/// number has the class name of the Writable with the same bytes.
///
/// ```
/// use mr_io::{Record, Writable, WritableComparable, java};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Serialize, Deserialize, Default, Clone)]
/// struct Visit {
///     user: String,
///     time: i64,
/// }
///
/// impl Record for Visit {
///     fn class_name() -> &'static str {
///         "com.example.Visit"
///     }
///
///     /// All of a user's visits go to one reducer.
///     fn partition_hash(&self) -> i32 {
///         java::hash_string(&self.user)
///     }
/// }
///
/// assert_eq!(Visit::java_class(), "com.example.Visit");
/// assert_eq!(Visit { user: "a".into(), time: 9 }.hash_code(), 97);
/// ```
pub trait Record: Serialize + DeserializeOwned + Default + Clone + Send + 'static {
    /// The Java class that file headers name.
    ///
    /// By default it is the type's name as serde knows it, without a module path, so it follows
    /// `#[serde(rename)]`. Types with no name, such as tuples, are `mr.Record`.
    fn class_name() -> &'static str {
        class_name::of::<Self>().unwrap_or("mr.Record")
    }

    /// Appends the record's text. By default that is its fields, joined by tabs.
    #[inline]
    fn print_fields(&self, out: &mut Vec<u8>) {
        let mut sink = PrintSink::new(out);
        if let Err(error) = ser::serialize(self, &mut sink) {
            // Printing cannot fail, and a record that is silently cut short would look whole.
            out.extend_from_slice(format!("<{error}>").as_bytes());
        }
    }

    /// The hash that picks a key's reducer.
    ///
    /// The default will never change: starting from 0, it is `31 * hash + hashCode` for each Writable that
    /// the record is [written as](self#bytes-and-text), in wrapping 32-bit arithmetic. A record with one
    /// field therefore hashes as that field does.
    #[inline]
    fn partition_hash(&self) -> i32 {
        let mut sink = HashSink(0);
        // A record that fails here also fails in `sort_key`, which can report it.
        ser::serialize(self, &mut sink).map_or(0, |()| sink.0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record> Writable for T {
    fn java_class() -> &'static str {
        T::class_name()
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        let mut sink = WireSink::new(out);
        ser::serialize(self, &mut sink)
            .and_then(|()| read_back::check(self, sink.met_new_shape))
            .inspect_err(|_| out.truncate(start))
    }

    #[inline]
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        *input = de::deserialize_into(self, WireSource(input))?;
        Ok(())
    }

    #[inline]
    fn print(&self, out: &mut Vec<u8>) {
        self.print_fields(out);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        let mut sink = LengthSink(0);
        ser::serialize(self, &mut sink).map_or(0, |()| sink.0)
    }

    packs_in_place!();

    #[inline]
    fn unpack(&mut self, mut packed: &[u8]) -> io::Result<()> {
        self.read_fields(&mut packed)?;
        wire::expect_end(packed)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Record> WritableComparable for T {
    const PREFIX_FREE: bool = true;

    #[inline]
    fn hash_code(&self) -> i32 {
        self.partition_hash()
    }

    builds_sort_key!();

    #[inline]
    fn append_sort_key(&self, out: &mut Vec<u8>, _: &mut Vec<u8>) -> io::Result<()> {
        let mut sink = OrderedSink::new(out);
        ser::serialize(self, &mut sink)?;
        read_back::check(self, sink.met_new_shape)?;
        if sink.met_new_list { sets::check(self) } else { Ok(()) }
    }

    #[inline]
    fn read_sort_key(&mut self, sort_key: &[u8]) -> io::Result<()> {
        wire::expect_end(de::deserialize_into(self, OrderedSource::new(sort_key))?)
    }
}

/// Appends the bytes of any serde value, without [reading it back](self#limits). After an error, `out` is
/// as it was.
#[inline]
pub fn write<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    ser::serialize(value, &mut WireSink::new(out)).inspect_err(|_| out.truncate(start))
}

/// Reads the value at the front of `input` and advances past it.
#[inline]
pub fn read<T: DeserializeOwned>(input: &mut &[u8]) -> io::Result<T> {
    let (value, rest) = de::deserialize(WireSource(input))?;
    *input = rest;
    Ok(value)
}

/// The bytes of any serde value.
pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write(value, &mut bytes)?;
    Ok(bytes)
}

/// The value that `bytes` hold. Bytes left over are an error.
pub fn from_bytes<T: DeserializeOwned>(mut bytes: &[u8]) -> io::Result<T> {
    let value = read(&mut bytes)?;
    wire::expect_end(bytes)?;
    Ok(value)
}
