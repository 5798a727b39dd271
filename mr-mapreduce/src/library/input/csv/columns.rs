//! Matches a header's columns with a struct's fields.

use anyhow::{Result, bail, ensure};
use csv::ByteRecord;
use serde::Deserializer;
use serde::de::{self, DeserializeOwned, Visitor};

use crate::base::{excerpt, permanent};

/// The header with each name spelled as the field of `T` that it stands for, if there is one.
///
/// Serde alone would leave an optional field empty because its column is `Unit Price`, not `unit_price`.
pub(super) fn field_names<T: DeserializeOwned>(header: &ByteRecord) -> Result<ByteRecord> {
    let mut fields: &[&str] = &[];
    let _always_an_error = T::deserialize(FieldSpy(&mut fields));
    let has_column = |field: &str| header.iter().any(|name| name.trim_ascii() == field.as_bytes());
    let spelled = |name| {
        let name = <[u8]>::trim_ascii(name);
        let is_exact = fields.iter().any(|field| field.as_bytes() == name);
        let similar = fields
            .iter()
            .find(|field| !is_exact && !has_column(field) && bare(field.as_bytes()) == bare(name));
        similar.map_or(name, |field| field.as_bytes())
    };
    let names: ByteRecord = header.iter().map(spelled).collect();
    let is_field = |name: &[u8]| fields.iter().any(|field| field.as_bytes() == name);
    ensure!(
        fields.is_empty() || names.iter().any(is_field),
        permanent(format!(
            "the first row, {}, is no header with the columns {}",
            show(header),
            fields.join(", ")
        ))
    );
    let mut seen = std::collections::HashSet::new();
    if let Some(name) = names
        .iter()
        .find(|name| !name.is_empty() && !seen.insert(*name) && (fields.is_empty() || is_field(name)))
    {
        bail!(permanent(format!("the header has two columns named {}", excerpt(name))));
    }
    Ok(names)
}

/// Whether the file was typed as `a, b, c`, so that spaces around its fields are not data.
pub(super) fn is_padded(header: &ByteRecord) -> bool {
    header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(b" "))
}

fn bare(name: &[u8]) -> String {
    String::from_utf8_lossy(name)
        .to_lowercase()
        .replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-' | '"'), "")
}

pub(super) fn show(row: &ByteRecord) -> String {
    excerpt(&bstr::join(",", row))
}

/// Learns the field names of a struct.
struct FieldSpy<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldSpy<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("no data"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
