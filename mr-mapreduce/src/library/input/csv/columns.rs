//! Matches a header's columns with a struct's fields.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use serde::Deserializer;
use serde::de::value::{Error, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use crate::base::{excerpt, permanent};

/// What a record's type asks of a row.
#[derive(Default)]
pub(super) struct Wanted {
    /// The names of its fields, with their aliases. There are none unless it is a struct.
    pub(super) fields: &'static [&'static str],
    /// Whether it can be filled in the order of its fields, with no names, as every derived struct can.
    takes_sequence: bool,
    /// False with `deny_unknown_fields`.
    ignores_others: bool,
}

/// Which columns fill a record. Without either list, they do so by position.
#[derive(Default)]
pub(super) struct Columns {
    /// Each column that a struct or map is shown, with the name it is shown under.
    pub(super) named: Option<Vec<(usize, Vec<u8>)>>,
    /// The column of each of a struct's fields, if each has one. This spares matching names in every row.
    pub(super) in_order: Option<Vec<usize>>,
}

impl Wanted {
    pub(super) fn by<T: DeserializeOwned>() -> Self {
        let mut wanted = Self::default();
        for offers_names in [false, true] {
            // The spy has no data, so the outcome tells nothing.
            drop(T::deserialize(Spy { wanted: &mut wanted, offers_names }));
        }
        wanted
    }

    /// How many of the fields `header` names.
    pub(super) fn count_in(&self, header: &[Vec<u8>]) -> usize {
        let names: HashSet<String> = header.iter().map(|name| bare(name)).collect();
        self.fields.iter().filter(|field| names.contains(&bare(field.as_bytes()))).count()
    }

    /// Serde alone would leave an optional field empty because its column is `Unit Price`, not `unit_price`.
    pub(super) fn columns(&self, header: &[Vec<u8>]) -> Result<Columns> {
        let fields = || self.fields.iter().map(|field| field.as_bytes());
        let is_field = |name: &[u8]| fields().any(|field| field == name);
        let has_column = |field: &[u8]| header.iter().any(|name| name.trim_ascii() == field);
        let unmatched: Vec<_> =
            fields().filter(|field| !has_column(field)).map(|field| (bare(field), field)).collect();
        let spelled = |name: &Vec<u8>| {
            let (name, bare) = (name.trim_ascii(), bare(name));
            let similar = unmatched.iter().find(|field| field.0 == bare && !is_field(name));
            similar.map_or(name, |field| field.1).to_vec()
        };
        let mut named: Vec<(usize, Vec<u8>)> = header.iter().map(spelled).enumerate().collect();
        ensure!(self.fields.is_empty() || named.iter().any(|(_, name)| is_field(name)), {
            let (header, fields) = (excerpt(&header.join(&b',')), self.fields.join(", "));
            permanent(format!(
                "the first row, {header}, is no header with the columns {fields}. If the file has none, call \
                 without_header or columns on its format"
            ))
        });
        let mut seen = HashSet::new();
        let mut used =
            named.iter().filter(|(_, name)| !name.is_empty() && (self.fields.is_empty() || is_field(name)));
        if let Some((_, name)) = used.find(|(_, name)| !seen.insert(name)) {
            bail!(permanent(format!("the header has two columns named {}", excerpt(name))));
        }
        if !self.ignores_others {
            return Ok(Columns { named: Some(named), in_order: None });
        }
        named.retain(|(_, name)| is_field(name));
        let column = |field| named.iter().find(|(_, name)| name == field).map(|(column, _)| *column);
        let in_order = fields().map(column).collect::<Option<_>>().filter(|_| self.takes_sequence);
        Ok(Columns { named: Some(named), in_order })
    }
}

fn bare(name: &[u8]) -> String {
    String::from_utf8_lossy(name)
        .to_lowercase()
        .replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-' | '"'), "")
}

/// Learns what is [`Wanted`], by offering a struct a sequence, or a map with an unknown name.
struct Spy<'a> {
    wanted: &'a mut Wanted,
    offers_names: bool,
}

fn no_data<T>() -> Result<T, Error> {
    Err(de::Error::custom("no data"))
}

impl<'de> Deserializer<'de> for Spy<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        no_data()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.wanted.fields = fields;
        if self.offers_names { visitor.visit_map(self) } else { visitor.visit_seq(self) }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de> de::SeqAccess<'de> for Spy<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, _: S) -> Result<Option<S::Value>, Error> {
        self.wanted.takes_sequence = true;
        no_data()
    }
}

impl<'de> de::MapAccess<'de> for Spy<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.wanted.ignores_others {
            no_data()
        } else {
            seed.deserialize(StrDeserializer::new("\0")).map(Some)
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, _: S) -> Result<S::Value, Error> {
        self.wanted.ignores_others = true;
        no_data()
    }
}
