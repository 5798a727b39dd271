//! Learns a type's columns from its `Deserialize`.
//!
//! Each probe walks down one path of fields, notes what the type asks for there, and stops with an error.
//! So no value is ever made up, and types that check their text can be traced too.

use std::collections::HashSet;
use std::mem::discriminant;

use arrow_schema::{DataType, Field, Fields};
use serde::de::value::{StrDeserializer, UnitDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Expected, Visitor};

use super::ddl::{MAX_DEPTH, list_of, map_of, parse_type};
use crate::library::table::misfit::{Fit, Misfit};
use crate::library::table::values::{DATE, DECIMAL, TIMESTAMP};

pub(super) const TEXT: &str = "org.apache.hadoop.io.Text";

/// The fields of a struct.
#[derive(Clone, Copy)]
pub(crate) struct Names {
    /// Serde lists a field's aliases among these.
    pub(crate) all: &'static [&'static str],
    pub(crate) has_aliases: bool,
}

/// The fields of `T`, if it is a struct.
pub(crate) fn names_of<T: DeserializeOwned>() -> Option<Names> {
    names_at::<T>(&[])
}

/// The columns that hold a `T`.
pub(crate) fn columns_of<T: DeserializeOwned>() -> Fit<Fields> {
    match field_at::<T>(&[]).map(|field| field.data_type().clone()) {
        Ok(DataType::Struct(fields)) => Ok(fields),
        Err(misfit) if names_of::<T>().is_some() => Err(misfit),
        _ => Err(Misfit::new("a table's rows must be structs, with named fields and none flattened")),
    }
}

fn probe<T: DeserializeOwned>(path: &[usize]) -> Notes {
    let mut notes = Notes::default();
    drop(T::deserialize(Probe(path, &mut notes)));
    notes
}

fn names_at<T: DeserializeOwned>(path: &[usize]) -> Option<Names> {
    let Found::Struct(all) = probe::<T>(path).found else { return None };
    let keys: HashSet<_> =
        (0..all.len()).map(|index| probe::<T>(&[path, &[index]].concat()).last_key).collect();
    Some(Names { all, has_aliases: keys.len() < all.len() })
}

fn field_at<T: DeserializeOwned>(path: &[usize]) -> Fit<Field> {
    if path.len() > MAX_DEPTH {
        return Err(Misfit::new("no column can hold a type that holds itself"));
    }
    let part = |index| field_at::<T>(&[path, &[index]].concat());
    let data_type = match probe::<T>(path).found {
        Found::Leaf(DataType::UInt8) => DataType::Int32,
        Found::Leaf(data_type) => data_type,
        Found::Option => return Ok(part(0)?.with_nullable(true)),
        Found::List if matches!(probe::<T>(&[path, &[0]].concat()).found, Found::Leaf(DataType::UInt8)) => {
            DataType::Binary
        }
        Found::List => list_of(part(0)?),
        Found::Map => map_of(part(0)?.data_type().clone(), part(1)?),
        Found::Struct(_) => match names_at::<T>(path) {
            Some(Names { all, has_aliases: false }) if !all.is_empty() => {
                let member = |(index, name): (usize, &&str)| match part(index) {
                    Ok(field) => Ok(field.with_name(*name)),
                    Err(misfit) => Err(misfit.inside(name)),
                };
                DataType::Struct(all.iter().enumerate().map(member).collect::<Fit<_>>()?)
            }
            _ => {
                return Err(Misfit::new(
                    "a struct that is written needs fields, each with one name and no alias",
                ));
            }
        },
        Found::Other => {
            return Err(Misfit::new("no column can hold a tuple, a unit or a value of no fixed type"));
        }
    };
    Ok(Field::new("", data_type, false))
}

#[derive(Default)]
struct Notes {
    found: Found,
    /// Tells apart the fields that the last name on the path can select.
    last_key: String,
}

#[derive(Default)]
enum Found {
    Leaf(DataType),
    Option,
    List,
    Map,
    Struct(&'static [&'static str]),
    #[default]
    Other,
}

struct Probe<'a>(&'a [usize], &'a mut Notes);

impl Probe<'_> {
    fn stop<T>(&mut self, found: Found) -> Fit<T> {
        self.1.found = found;
        Err(Misfit::new(""))
    }

    /// Takes the next step of the path. At its end, notes `found` and stops.
    fn step(&mut self, found: Found) -> Fit<usize> {
        self.0.split_off_first().copied().map_or_else(|| self.stop(found), Ok)
    }
}

macro_rules! leaves {
    ($($data_type:expr => $($method:ident)+,)*) => {$($(
        fn $method<V: Visitor<'de>>(mut self, _: V) -> Fit<V::Value> {
            self.stop(Found::Leaf($data_type))
        }
    )+)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Misfit;

    leaves! {
        DataType::Boolean => deserialize_bool,
        DataType::UInt8 => deserialize_u8,
        DataType::Int32 => deserialize_i8 deserialize_i16 deserialize_u16 deserialize_i32,
        DataType::Int64 => deserialize_u32 deserialize_i64,
        DataType::UInt64 => deserialize_u64,
        DataType::Decimal128(38, 0) => deserialize_i128,
        DataType::Float32 => deserialize_f32,
        DataType::Float64 => deserialize_f64,
        DataType::Utf8 => deserialize_char deserialize_str deserialize_string,
        DataType::Binary => deserialize_bytes deserialize_byte_buf,
    }

    serde::forward_to_deserialize_any!(u128 unit unit_struct tuple tuple_struct identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(mut self, _: V) -> Fit<V::Value> {
        self.stop(Found::Other)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Fit<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(mut self, name: &str, visitor: V) -> Fit<V::Value> {
        match name {
            TEXT => self.deserialize_str(visitor),
            DATE | TIMESTAMP | DECIMAL => {
                let data_type = parse_type(&(&visitor as &dyn Expected).to_string());
                self.stop(data_type.map_or(Found::Other, Found::Leaf))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Fit<V::Value> {
        self.step(Found::Option)?;
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Fit<V::Value> {
        self.step(Found::List)?;
        visitor.visit_seq(self)
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Fit<V::Value> {
        let key = if self.step(Found::Map)? == 0 { Key::Probed } else { Key::Skipped };
        visitor.visit_map(Entry(key, self))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Fit<V::Value> {
        let name = fields[self.step(Found::Struct(fields))?];
        visitor.visit_map(Entry(Key::Field(name), self))
    }
}

impl<'de> de::SeqAccess<'de> for Probe<'_> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        seed.deserialize(Probe(self.0, self.1)).and_then(|_| self.stop(Found::Other))
    }
}

enum Key {
    Probed,
    /// The path leads to the value of a map.
    Skipped,
    Field(&'static str),
}

struct Entry<'a>(Key, Probe<'a>);

impl<'de> de::MapAccess<'de> for Entry<'_> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        let key = match self.0 {
            Key::Probed => return de::SeqAccess::next_element_seed(&mut self.1, seed),
            Key::Skipped => seed.deserialize(UnitDeserializer::<Misfit>::new())?,
            Key::Field(name) => seed.deserialize(StrDeserializer::<Misfit>::new(name))?,
        };
        self.1.1.last_key = format!("{:?}", discriminant(&key));
        Ok(Some(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Fit<S::Value> {
        seed.deserialize(Probe(self.1.0, self.1.1)).and_then(|_| self.1.stop(Found::Other))
    }

    /// Maps ask for whole entries, which lets a probe go straight to the value.
    fn next_entry_seed<K: DeserializeSeed<'de>, V: DeserializeSeed<'de>>(
        &mut self,
        key: K,
        value: V,
    ) -> Fit<Option<(K::Value, V::Value)>> {
        if !matches!(self.0, Key::Skipped) {
            self.next_key_seed(key)?;
        }
        self.next_value_seed(value).map(|_| None)
    }
}
