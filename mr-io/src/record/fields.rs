//! Serde for the Writables, so that they can be fields of a record and keep their own bytes.
//!
//! One that serde's data model cannot describe is a newtype struct named after its Java class, around a
//! number or bytes. The record format knows those names; other formats see only the contents.

use std::{fmt, io};

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};

use crate::types::*;
use crate::{Writable, wire};

/// A Writable that reaches the format as bytes.
#[derive(Clone, Copy)]
pub(super) enum Leaf {
    Text,
    Bytes,
    Utf8,
    Md5,
    Map,
    SortedMap,
}

/// What the name of a newtype struct says about its contents.
#[derive(Clone, Copy)]
pub(super) enum Marker {
    Varint,
    Leaf(Leaf),
    /// A table's date, timestamp or decimal: stored as a number, and printed as its text.
    Printed,
}

impl Marker {
    // Always inlined, since the name is a constant and the comparisons then vanish.
    #[inline(always)]
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            hadoop_class!(VIntWritable) | hadoop_class!(VLongWritable) => Self::Varint,
            hadoop_class!(Text) => Self::Leaf(Leaf::Text),
            hadoop_class!(UTF8) => Self::Leaf(Leaf::Utf8),
            hadoop_class!(MD5Hash) => Self::Leaf(Leaf::Md5),
            hadoop_class!(MapWritable) => Self::Leaf(Leaf::Map),
            hadoop_class!(SortedMapWritable) => Self::Leaf(Leaf::SortedMap),
            "$mr.Date" | "$mr.Timestamp" | "$mr.Decimal" => Self::Printed,
            _ => return None,
        })
    }

    /// What bytes under `marker` are. Without one they are a `BytesWritable`.
    #[inline]
    pub(super) fn leaf(marker: Option<Self>) -> Leaf {
        match marker {
            Some(Self::Leaf(leaf)) => leaf,
            _ => Leaf::Bytes,
        }
    }
}

impl Serialize for NullWritable {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for NullWritable {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(Self::from)
    }
}

/// A Writable that serde sees as bytes.
trait AsBytes: Writable {
    fn with_bytes<R>(&self, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
        wire::with_spare(|spare| self.pack(spare).map(visit))
    }

    #[inline]
    fn set_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.unpack(bytes)
    }
}

macro_rules! lends_its_bytes {
    ($($name:ident),*) => {$(
        impl AsBytes for $name {
            #[inline]
            fn with_bytes<R>(&self, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
                Ok(visit(&self.0))
            }
        }
    )*};
}

lends_its_bytes!(Text, BytesWritable, MD5Hash);
impl AsBytes for MapWritable {}
impl AsBytes for SortedMapWritable {}

impl AsBytes for UTF8 {
    fn with_bytes<R>(&self, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
        Ok(visit(self.as_bytes()))
    }

    fn set_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.set_encoded(bytes)
    }
}

macro_rules! serde_as_bytes {
    ($($name:ident { is_text: $is_text:literal }),*) => {$(
        impl Serialize for $name {
            #[inline]
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.with_bytes(|bytes| {
                    serializer.serialize_newtype_struct(hadoop_class!($name), &Contents::<$is_text>(bytes))
                })
                .map_err(ser::Error::custom)?
            }
        }

        impl<'de> Deserialize<'de> for $name {
            #[inline]
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let mut value = Self::default();
                Self::deserialize_in_place(deserializer, &mut value)?;
                Ok(value)
            }

            #[inline]
            fn deserialize_in_place<D: Deserializer<'de>>(deserializer: D, place: &mut Self) -> Result<(), D::Error> {
                deserializer.deserialize_newtype_struct(hadoop_class!($name), Refill(place))
            }
        }
    )*};
}

serde_as_bytes! {
    Text { is_text: true },
    UTF8 { is_text: true },
    BytesWritable { is_text: false },
    MD5Hash { is_text: false },
    MapWritable { is_text: false },
    SortedMapWritable { is_text: false }
}

/// Bytes, which formats such as JSON get as a string if they are text.
struct Contents<'a, const IS_TEXT: bool>(&'a [u8]);

impl<const IS_TEXT: bool> Serialize for Contents<'_, IS_TEXT> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if IS_TEXT
            && serializer.is_human_readable()
            && let Ok(text) = str::from_utf8(self.0)
        {
            return serializer.serialize_str(text);
        }
        serializer.serialize_bytes(self.0)
    }
}

struct Refill<'a, T>(&'a mut T);

impl<'de, T: AsBytes> Visitor<'de> for Refill<'_, T> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the bytes of {}", T::java_class())
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_bytes(self)
    }

    #[inline]
    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<(), E> {
        self.0.set_bytes(bytes).map_err(E::custom)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<(), A::Error> {
        self.visit_bytes(&Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes))?)
    }
}
