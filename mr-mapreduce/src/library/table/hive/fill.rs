//! Adds the columns of partition folders to the rows of any serde format.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Folders;
use crate::library::table::misfit::{Fit, Misfit};

/// A column that the row has itself wins.
#[inline(never)]
pub(super) fn with_folders<'de, T: de::Deserialize<'de>, D: Deserializer<'de>>(
    row: D,
    folders: &Folders,
    value: &mut T,
) -> Result<(), D::Error> {
    T::deserialize_in_place(WithFolders(row, folders), value)
}

struct WithFolders<'f, D>(D, &'f Folders);

macro_rules! unchanged {
    ($($method:ident $(($($argument:ident: $type:ty),*))?)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($($argument: $type,)*)? visitor: V) -> Result<V::Value, D::Error> {
            self.0.$method($($($argument,)*)? visitor)
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for WithFolders<'_, D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_struct(
            name,
            fields,
            Extended { inner: visitor, folders: self.1, fields: Some(fields) },
        )
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_map(Extended { inner: visitor, folders: self.1, fields: None })
    }

    unchanged! {
        deserialize_any deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_i128 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
        deserialize_f32 deserialize_f64 deserialize_char deserialize_str deserialize_string deserialize_bytes
        deserialize_byte_buf deserialize_option deserialize_unit deserialize_seq deserialize_identifier
        deserialize_ignored_any deserialize_unit_struct(name: &'static str) deserialize_tuple(length: usize)
        deserialize_newtype_struct(name: &'static str) deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }
}

/// A visitor, or what it visits, that goes on with the folders when the row ends.
struct Extended<'f, T> {
    inner: T,
    folders: &'f Folders,
    /// Those of a struct that may yet come from a folder. A map takes every folder.
    fields: Option<&'static [&'static str]>,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Extended<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, row: A) -> Result<V::Value, A::Error> {
        let row = Extended { inner: Some(row), folders: self.folders, fields: self.fields };
        self.inner.visit_map(Entries { row, done: 0, current: 0 })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, row: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(Extended { inner: Some(row), folders: self.folders, fields: self.fields })
    }
}

/// A row without names has the struct's first fields, as in Hive's text tables.
impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Extended<'_, Option<A>> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let field = self.fields.as_mut().and_then(|fields| fields.split_off_first());
        let mut seed = Some(seed);
        if let Some(row) = &mut self.inner
            && let Some(value) = row.next_element_seed(Lent(&mut seed))?
        {
            return Ok(Some(value));
        }
        self.inner = None;
        let index = field.and_then(|field| self.folders.position(field));
        index.zip(seed).map(|(index, seed)| from_folder(self.folders, index, seed)).transpose()
    }
}

struct Entries<'f, A> {
    row: Extended<'f, Option<A>>,
    /// A bit for each folder whose column has come.
    done: u128,
    current: usize,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Entries<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let Extended { inner, folders, fields } = &mut self.row;
        let bit = |index: usize| 1_u128.rotate_left(index as u32);
        if let Some(row) = inner
            && let Some(name) = row.next_key_seed(Name(PhantomData))?
        {
            let is_field = || fields.is_none_or(|fields| fields.contains(&&*name));
            self.done |= folders.position(&name).filter(|_| is_field()).map_or(0, bit);
            return seed.deserialize(FolderValue(Some(&name))).map(Some).map_err(de::Error::custom);
        }
        *inner = None;
        let is_new = |(index, _): &(usize, &str)| self.done & bit(*index) == 0;
        let next = match fields {
            Some(fields) => std::iter::from_fn(|| fields.split_off_first())
                .filter_map(|&field| Some((folders.position(field)?, field)))
                .find(is_new),
            None => folders.0.iter().map(|(name, _)| name.as_str()).enumerate().find(is_new),
        };
        let Some((index, name)) = next else { return Ok(None) };
        (self.current, self.done) = (index, self.done | bit(index));
        seed.deserialize(StrDeserializer::new(name)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        match &mut self.row.inner {
            Some(row) => row.next_value_seed(seed),
            None => from_folder(self.row.folders, self.current, seed),
        }
    }
}

fn from_folder<'de, S: DeserializeSeed<'de>, E: de::Error>(
    folders: &Folders,
    index: usize,
    seed: S,
) -> Result<S::Value, E> {
    let (name, value) = &folders.0[index];
    seed.deserialize(FolderValue(value.as_deref())).map_err(|misfit| E::custom(misfit.inside(name)))
}

/// A seed that its owner keeps if the row has ended.
struct Lent<'s, S>(&'s mut Option<S>);

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Lent<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<S::Value, D::Error> {
        self.0.take().expect("it is lent once").deserialize(value)
    }
}

/// Reads a column's name, without copying it if the format lends it.
struct Name<'de>(PhantomData<&'de ()>);

impl<'de> DeserializeSeed<'de> for Name<'de> {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, name: D) -> Result<Self::Value, D::Error> {
        name.deserialize_identifier(self)
    }
}

impl<'de> Visitor<'de> for Name<'de> {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a column's name")
    }

    fn visit_borrowed_str<E>(self, name: &'de str) -> Result<Self::Value, E> {
        Ok(name.into())
    }

    fn visit_borrowed_bytes<E>(self, name: &'de [u8]) -> Result<Self::Value, E> {
        Ok(String::from_utf8_lossy(name))
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(name.to_owned().into())
    }

    fn visit_bytes<E>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(String::from_utf8_lossy(name).into_owned().into())
    }
}

/// A folder's value, as whatever type its field has.
#[derive(Clone, Copy)]
pub(crate) struct FolderValue<'f>(pub(crate) Option<&'f str>);

impl FolderValue<'_> {
    fn parse<T: std::str::FromStr>(self, what: &str) -> Fit<T> {
        let text =
            self.0.ok_or_else(|| Misfit::new("its folder stands for null, which only an Option can hold"))?;
        text.parse().map_err(|_| Misfit::new(format_args!("its folder's value {text:?} is not {what}")))
    }
}

macro_rules! parsed {
    ($($visit:ident $what:literal: $($method:ident)+,)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
            visitor.$visit(self.parse($what)?)
        }
    )+)*};
}

impl<'de> Deserializer<'de> for FolderValue<'_> {
    type Error = Misfit;

    parsed! {
        visit_bool "true or false": deserialize_bool,
        visit_i64 "a whole number": deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128,
        visit_u64 "a whole number without a sign":
            deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128,
        visit_f64 "a number": deserialize_f32 deserialize_f64,
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
        match self.0 {
            Some(text) => visitor.visit_str(text),
            None => visitor.visit_unit(),
        }
    }

    /// Hive gives the empty string the folder of null.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
        visitor.visit_str(self.0.unwrap_or_default())
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Fit<V::Value> {
        if self.0.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Fit<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Fit<V::Value> {
        visitor.visit_enum(StrDeserializer::new(self.0.unwrap_or_default()))
    }

    serde::forward_to_deserialize_any! {
        char byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
