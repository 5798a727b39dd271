//! Rebuilds a serde value from the parts that a [`Source`] gives.

use std::io;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::desc::DESC;
use super::error::{Error, Result};
use super::fields::{Leaf, Marker};
use super::form::Source;
use crate::wire;

/// Returns the value and the bytes after it.
#[inline]
pub(super) fn deserialize<'a, T: DeserializeOwned>(mut source: impl Source<'a>) -> io::Result<(T, &'a [u8])> {
    let value = T::deserialize(Deserializer::new(&mut source)).map_err(|error| error.0)?;
    Ok((value, source.rest()))
}

/// Overwrites `place`, reusing its buffers, and returns the bytes after the value.
#[inline]
pub(super) fn deserialize_into<'a, T: DeserializeOwned>(
    place: &mut T,
    mut source: impl Source<'a>,
) -> io::Result<&'a [u8]> {
    T::deserialize_in_place(Deserializer::new(&mut source), place).map_err(|error| error.0)?;
    Ok(source.rest())
}

struct Deserializer<'s, S> {
    source: &'s mut S,
    depth: u32,
    /// The Writable that the value about to be read belongs to.
    marker: Option<Marker>,
}

impl<'de, 's, S: Source<'de>> Deserializer<'s, S> {
    #[inline]
    fn new(source: &'s mut S) -> Self {
        Self { source, depth: 0, marker: None }
    }

    #[inline]
    fn nested(&mut self) -> Result<Deserializer<'_, S>> {
        Ok(Deserializer { source: self.source, depth: wire::deeper(self.depth)?, marker: None })
    }

    #[inline]
    fn elements(self, count: Option<usize>) -> Result<Elements<'s, S>> {
        wire::check_count(count.unwrap_or(0), self.source.rest().len())?;
        Ok(Elements { parent: self, left: count })
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.source.scalar()?)
        }
    )*};
}

macro_rules! scalars_or_varints {
    ($($method:ident => $visit:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(match self.marker {
                Some(Marker::Varint) => self.source.varint()?,
                _ => self.source.scalar()?,
            })
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )*};
}

impl<'de, S: Source<'de>> de::Deserializer<'de> for Deserializer<'_, S> {
    type Error = Error;

    scalars! {
        deserialize_bool => visit_bool, deserialize_i8 => visit_i8, deserialize_i16 => visit_i16,
        deserialize_i128 => visit_i128, deserialize_u8 => visit_u8, deserialize_u16 => visit_u16,
        deserialize_u32 => visit_u32, deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32, deserialize_f64 => visit_f64
    }
    scalars_or_varints!(deserialize_i32 => visit_i32, deserialize_i64 => visit_i64);
    same_as!(deserialize_str: deserialize_string, deserialize_char);
    same_as!(deserialize_bytes: deserialize_byte_buf);
    same_as!(deserialize_any: deserialize_identifier, deserialize_ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value> {
        Err(Error::new(
            "a record's bytes do not describe themselves, so it cannot use #[serde(untagged)], \
             #[serde(tag)], #[serde(flatten)] or a dynamic value; hold those in a `Json`",
        ))
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.source.leaf(Leaf::Text, |bytes| visitor.visit_str(wire::utf8(bytes)?))?
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.source.leaf(Marker::leaf(self.marker), |bytes| visitor.visit_bytes(bytes))?
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        if self.source.scalar()? { visitor.visit_some(self.nested()?) } else { visitor.visit_none() }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(self, _name: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(mut self, name: &str, visitor: V) -> Result<V::Value> {
        if name != DESC {
            return visitor
                .visit_newtype_struct(Deserializer { marker: Marker::named(name), ..self.nested()? });
        }
        self.source.reverse();
        let value = visitor.visit_newtype_struct(self.nested()?);
        self.source.reverse();
        value
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let count = self.source.begin_list()?;
        self.elements(count)?.visit_all(|elements| visitor.visit_seq(elements))
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let count = self.source.begin_list()?;
        self.elements(count)?.visit_all(|entries| visitor.visit_map(entries))
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, fields: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.elements(Some(fields))?)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        fields: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields, visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _variants: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

impl<'de, S: Source<'de>> de::EnumAccess<'de> for Deserializer<'_, S> {
    type Error = Error;
    type Variant = Self;

    #[inline]
    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self)> {
        let index = IntoDeserializer::<Error>::into_deserializer(self.source.variant()?);
        Ok((seed.deserialize(index)?, self))
    }
}

impl<'de, S: Source<'de>> de::VariantAccess<'de> for Deserializer<'_, S> {
    type Error = Error;

    #[inline]
    fn unit_variant(self) -> Result {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(mut self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.nested()?)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, fields: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_tuple(self, fields, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(self, fields: &[&str], visitor: V) -> Result<V::Value> {
        self.tuple_variant(fields.len(), visitor)
    }
}

/// The fields of a struct or tuple, or the elements of a sequence or map.
struct Elements<'s, S> {
    parent: Deserializer<'s, S>,
    /// `None` while a flag before each element tells whether there is one.
    left: Option<usize>,
}

impl<'de, S: Source<'de>> Elements<'_, S> {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        match self.left {
            Some(0) => return Ok(false),
            Some(left) => self.left = Some(left - 1),
            None if self.parent.source.scalar()? => {}
            None => {
                self.left = Some(0);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs a visitor that must use up the list, or the next field would be read from the wrong place.
    #[inline]
    fn visit_all<T>(mut self, visit: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (count, available) = (self.left.unwrap_or(0), self.parent.source.rest().len());
        let value = visit(&mut self)?;
        wire::check_count(count, available - self.parent.source.rest().len())?;
        if self.advance()? {
            Err(Error::new("a list has more elements than its type takes"))
        } else {
            Ok(value)
        }
    }
}

impl<'de, S: Source<'de>> de::SeqAccess<'de> for Elements<'_, S> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.advance()? { seed.deserialize(self.parent.nested()?).map(Some) } else { Ok(None) }
    }

    /// Collections allocate for this many, so a damaged count must not raise it past the input's size.
    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.left.map(|left| left.min(self.parent.source.rest().len()))
    }
}

impl<'de, S: Source<'de>> de::MapAccess<'de> for Elements<'_, S> {
    type Error = Error;

    #[inline]
    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.parent.nested()?)
    }
}
