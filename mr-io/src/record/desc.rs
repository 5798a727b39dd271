//! Descending order, for a field or a whole key.

use std::cmp::Ordering;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::ordered;
use crate::{Writable, WritableComparable, wire};

/// The name by which the format knows a `Desc` from any other newtype.
pub(super) const DESC: &str = "mr.Desc";

/// Sorts `T` from greatest to least, as a field of a [`Record`](crate::Record) or as a whole key.
///
/// Its bytes, text, hash and class name are those of `T`.
///
/// ```
/// use mr_io::{Desc, LongWritable, WritableComparable};
///
/// let (many, few) = (Desc(LongWritable(90)), Desc(LongWritable(2)));
/// assert!(many < few);
/// assert!(many.sort_key(&mut Vec::new())? < few.sort_key(&mut Vec::new())?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename = "mr.Desc")]
pub struct Desc<T>(pub T);

impl<T: Writable> Writable for Desc<T> {
    const IS_NULL: bool = T::IS_NULL;

    fn java_class() -> &'static str {
        T::java_class()
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        self.0.write(out)
    }

    #[inline]
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        self.0.read_fields(input)
    }

    #[inline]
    fn print(&self, out: &mut Vec<u8>) {
        self.0.print(out);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        self.0.wire_len()
    }

    #[inline]
    fn is_null(&self) -> bool {
        self.0.is_null()
    }

    #[inline]
    fn pack<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        self.0.pack(scratch)
    }

    #[inline]
    fn unpack(&mut self, packed: &[u8]) -> io::Result<()> {
        self.0.unpack(packed)
    }
}

impl<T: WritableComparable> WritableComparable for Desc<T> {
    const PREFIX_FREE: bool = true;

    #[inline]
    fn hash_code(&self) -> i32 {
        self.0.hash_code()
    }

    #[inline]
    fn sort_key<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        scratch.clear();
        wire::with_spare(|spare| {
            self.0.sort_key(spare).map(|ascending| match T::PREFIX_FREE {
                true => scratch.extend_from_slice(ascending),
                // Complementing alone would leave a prefix ahead of the keys that extend it.
                false => ordered::write_terminated(ascending, scratch),
            })
        })?;
        ordered::complement(scratch);
        Ok(scratch)
    }

    #[inline]
    fn read_sort_key(&mut self, mut sort_key: &[u8]) -> io::Result<()> {
        if T::PREFIX_FREE {
            return wire::with_spare(|ascending| {
                ascending.extend(sort_key.iter().map(|byte| !byte));
                self.0.read_sort_key(ascending)
            });
        }
        ordered::read_terminated(&mut sort_key, true, |ascending| self.0.read_sort_key(ascending))??;
        wire::expect_end(sort_key)
    }
}

impl<T: PartialOrd> PartialOrd for Desc<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        other.0.partial_cmp(&self.0)
    }
}

impl<T: Ord> Ord for Desc<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<T> From<T> for Desc<T> {
    #[inline]
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: fmt::Display> fmt::Display for Desc<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
