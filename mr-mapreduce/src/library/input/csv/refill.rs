//! Overwrites a struct with a row, keeping its buffers. The csv crate can only make new values.
//!
//! This handles plain fields alone. For anything else, and for every error, the csv crate has the last word.

use std::cell::Cell;

use csv::ByteRecord;
use mr_io::simd::to_str;
use serde::de::value::{BorrowedBytesDeserializer, Error};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};

#[inline]
pub(super) fn refill<T: DeserializeOwned>(
    value: &mut T,
    row: &ByteRecord,
    names: Option<&ByteRecord>,
) -> csv::Result<()> {
    // A type's own code may swallow an error, so giving up is noted apart.
    let gave_up = Cell::new(false);
    if T::deserialize_in_place(Row { row, names, column: 0, gave_up: &gave_up }, value).is_err()
        || gave_up.get()
    {
        *value = row.deserialize(names)?;
    }
    Ok(())
}

#[cold]
fn give_up(gave_up: &Cell<bool>) -> Error {
    gave_up.set(true);
    de::Error::custom("")
}

struct Row<'a> {
    row: &'a ByteRecord,
    names: Option<&'a ByteRecord>,
    column: usize,
    gave_up: &'a Cell<bool>,
}

impl<'a> Row<'a> {
    #[inline(always)]
    fn next_field(&mut self) -> Option<Field<'a>> {
        self.column += 1;
        Some(Field { bytes: self.row.get(self.column - 1)?, gave_up: self.gave_up })
    }
}

impl<'a> Deserializer<'a> for Row<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, Error> {
        Err(give_up(self.gave_up))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        if self.names.is_some() { visitor.visit_map(self) } else { visitor.visit_seq(self) }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self)
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple_struct map enum identifier ignored_any
    }
}

impl<'a> de::MapAccess<'a> for Row<'a> {
    type Error = Error;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let name = self.names.and_then(|names| names.get(self.column));
        name.map(|name| seed.deserialize(BorrowedBytesDeserializer::new(name))).transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.next_field().ok_or_else(|| give_up(self.gave_up))?)
    }
}

impl<'a> de::SeqAccess<'a> for Row<'a> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.next_field().map(|field| seed.deserialize(field)).transpose()
    }
}

struct Field<'a> {
    bytes: &'a [u8],
    gave_up: &'a Cell<bool>,
}

impl<'a> Field<'a> {
    #[inline(always)]
    fn text(&self) -> Result<&'a str, Error> {
        to_str(self.bytes).map_err(|_| give_up(self.gave_up))
    }
}

macro_rules! parsed {
    ($($method:ident => $visit:ident),*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.text()?.parse().map_err(|_| give_up(self.gave_up))?)
        }
    )*};
}

impl<'a> Deserializer<'a> for Field<'a> {
    type Error = Error;

    parsed! {
        deserialize_bool => visit_bool, deserialize_f32 => visit_f32, deserialize_f64 => visit_f64,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_u8 => visit_u8, deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32, deserialize_u64 => visit_u64
    }

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, Error> {
        Err(give_up(self.gave_up))
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.text()?)
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    #[inline(always)]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_bytes(self.bytes)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.bytes.is_empty() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    #[inline(always)]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        i128 u128 char byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use mr_io::Text;
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    enum Colour {
        #[default]
        Red,
        Blue,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Pair<T> {
        a: Option<T>,
        b: T,
    }

    #[derive(Debug, Default, Deserialize, PartialEq)]
    struct Lenient {
        #[serde(deserialize_with = "csv::invalid_option")]
        a: Option<i32>,
        #[serde(default)]
        absent: String,
    }

    /// Returns how many rows were read without an error.
    fn check<T: DeserializeOwned + Default + Debug + PartialEq>() -> usize {
        let fields: &[&[u8]] = &[
            b"",
            b"7",
            b"-1.5",
            b"0x1f",
            b"+3",
            b" 4",
            b"true",
            b"Blue",
            b"x",
            b"inf",
            b"\xff",
            b"\xc3\xa9",
        ];
        let (mut value, mut read) = (T::default(), 0);
        for names in [None, Some(["a", "b", "c"]), Some(["c", "b", "a"])] {
            let names = names.map(ByteRecord::from_iter);
            for (a, b) in fields.iter().flat_map(|a| fields.iter().map(move |b| (a, b))) {
                let row = ByteRecord::from_iter([a, b, a]);
                let ours = refill(&mut value, &row, names.as_ref()).map(|()| &value);
                assert_eq!(ours.ok(), row.deserialize::<T>(names.as_ref()).ok().as_ref(), "{row:?}");
                read += usize::from(row.deserialize::<T>(names.as_ref()).is_ok());
            }
        }
        read
    }

    #[test]
    fn it_reads_what_the_csv_crate_does() {
        let checks = [
            check::<Pair<i32>>,
            check::<Pair<f64>>,
            check::<Pair<bool>>,
            check::<Pair<char>>,
            check::<Pair<String>>,
            check::<Pair<Text>>,
            check::<Pair<Colour>>,
            check::<(u8, String)>,
            check::<Vec<String>>,
            check::<Lenient>,
        ];
        assert!(checks.iter().all(|check| check() > 0));
    }
}
