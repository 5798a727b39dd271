//! Serde for `TwoDArrayWritable`, whose row lengths all come before its elements.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::ser::{self, Serialize, SerializeTuple, Serializer};

use crate::{TwoDArrayWritable, wire};

impl<T: Serialize> Serialize for TwoDArrayWritable<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Lengths(&self.0), Cells(&self.0)).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TwoDArrayWritable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, Table(PhantomData)).map(Self)
    }
}

struct Lengths<'a, T>(&'a [Vec<T>]);

impl<T> Serialize for Lengths<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0
            .iter()
            .try_for_each(|row| wire::java_length(row.len()).map(drop))
            .map_err(ser::Error::custom)?;
        serializer.collect_seq(self.0.iter().map(|row| row.len() as u32))
    }
}

/// Every element, as a tuple so that no count is written.
struct Cells<'a, T>(&'a [Vec<T>]);

impl<T: Serialize> Serialize for Cells<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let count = self.0.iter().map(Vec::len).sum();
        wire::check_count(count, count * size_of::<T>()).map_err(ser::Error::custom)?;
        let mut cells = serializer.serialize_tuple(count)?;
        self.0.iter().flatten().try_for_each(|cell| cells.serialize_element(cell))?;
        cells.end()
    }
}

struct Table<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Table<T> {
    type Value = Vec<Vec<T>>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("row lengths and then elements")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let lengths = parts.next_element()?.ok_or_else(missing)?;
        parts.next_element_seed(Rows { lengths, cell: self.0 })?.ok_or_else(missing)
    }
}

struct Rows<T> {
    lengths: Vec<u32>,
    cell: PhantomData<T>,
}

impl<'de, T: Deserialize<'de>> DeserializeSeed<'de> for Rows<T> {
    type Value = Vec<Vec<T>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let count = self.lengths.iter().fold(0usize, |sum, &length| sum.saturating_add(length as usize));
        wire::check_count(count, count.saturating_mul(size_of::<T>())).map_err(de::Error::custom)?;
        deserializer.deserialize_tuple(count, self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Rows<T> {
    type Value = Vec<Vec<T>>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the elements of every row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut cells: A) -> Result<Self::Value, A::Error> {
        let mut next_cell = || cells.next_element_seed(self.cell)?.ok_or_else(missing);
        self.lengths.iter().map(|&length| (0..length).map(|_| next_cell()).collect()).collect()
    }
}

fn missing<E: de::Error>() -> E {
    E::custom("a TwoDArrayWritable ends early")
}
