//! Walks a serde value and hands its parts to a [`Sink`], which gives them one particular form.

use std::panic::Location;
use std::{any, io, ptr};

use serde::ser::{self, Serialize};

use super::desc::DESC;
use super::error::{Error, Result};
use super::fields::{Leaf, Marker};
use super::form::Sink;
use super::read_back::Shape;
use crate::wire;

#[inline]
pub(super) fn serialize<T: Serialize + ?Sized>(value: &T, sink: &mut impl Sink) -> io::Result<()> {
    value.serialize(Serializer { sink, depth: 0, marker: None }).map_err(|error| error.0)
}

/// Passed by value, so that the depth and marker are constants once a record's code is inlined.
struct Serializer<'a, S> {
    sink: &'a mut S,
    depth: u32,
    /// The Writable that the value about to be serialized belongs to.
    marker: Option<Marker>,
}

impl<'a, S: Sink> Serializer<'a, S> {
    #[inline]
    fn nested(&mut self) -> Result<Serializer<'_, S>> {
        Ok(Serializer { sink: self.sink, depth: wire::deeper(self.depth)?, marker: None })
    }

    #[inline(always)]
    fn variant(&mut self, name: &str, index: u32, variant: &str, fields: usize) {
        self.sink.shape(Shape::new((name, index, variant, fields)));
        self.sink.variant(index, variant);
    }

    #[inline]
    fn list(self, count: Option<usize>, site: usize) -> Result<List<'a, S>> {
        let count = count.or(S::IS_TEXT.then_some(0)).ok_or_else(|| {
            Error::new("a record cannot use #[serde(flatten)], or a list or map of unknown length")
        })?;
        self.sink.begin_list(wire::java_length(count)?, site);
        Ok(List { start: self.sink.position(), parent: self, count, written: 0 })
    }

    #[inline]
    fn collect<I: IntoIterator>(self, items: I, add: impl Fn(&mut List<'a, S>, I::Item) -> Result) -> Result {
        let mut items = items.into_iter();
        let (least, most) = items.size_hint();
        let mut list =
            self.list(most.filter(|&most| most == least), any::type_name::<I>().as_ptr().addr())?;
        items.try_for_each(|item| add(&mut list, item))?;
        ser::SerializeSeq::end(list)
    }
}

macro_rules! scalars {
    ($($method:ident($scalar:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $scalar) -> Result {
            self.sink.scalar(value);
            Ok(())
        }
    )*};
}

macro_rules! scalars_or_varints {
    ($($method:ident($scalar:ty)),*) => {$(
        #[inline]
        fn $method(self, value: $scalar) -> Result {
            match self.marker {
                Some(Marker::Varint) => self.sink.varint(value),
                _ => self.sink.scalar(value),
            }
            Ok(())
        }
    )*};
}

impl<'a, S: Sink> ser::Serializer for Serializer<'a, S> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'a, S>;
    type SerializeMap = List<'a, S>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    scalars! {
        serialize_bool(bool), serialize_i8(i8), serialize_i16(i16), serialize_i128(i128),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64), serialize_u128(u128),
        serialize_f32(f32), serialize_f64(f64)
    }
    scalars_or_varints!(serialize_i32(i32), serialize_i64(i64));

    #[inline]
    fn serialize_char(self, value: char) -> Result {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result {
        Ok(self.sink.leaf(Leaf::Text, value.as_bytes())?)
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result {
        Ok(self.sink.leaf(Marker::leaf(self.marker), value)?)
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.sink.option(false);
        Ok(())
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(mut self, value: &T) -> Result {
        self.sink.option(true);
        value.serialize(self.nested()?)
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.sink.null();
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _name: &str) -> Result {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(mut self, name: &str, index: u32, variant: &str) -> Result {
        self.variant(name, index, variant, 0);
        Ok(())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(mut self, name: &str, value: &T) -> Result {
        let start = self.sink.position();
        value.serialize(Serializer { marker: Marker::named(name), ..self.nested()? })?;
        if name == DESC {
            self.sink.reverse_since(start);
        }
        Ok(())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        name: &str,
        index: u32,
        variant: &str,
        value: &T,
    ) -> Result {
        self.variant(name, index, variant, 1);
        value.serialize(self.nested()?)
    }

    #[inline]
    #[track_caller]
    fn serialize_seq(self, count: Option<usize>) -> Result<List<'a, S>> {
        self.list(count, ptr::from_ref(Location::caller()).addr())
    }

    #[inline]
    #[track_caller]
    fn serialize_map(self, count: Option<usize>) -> Result<List<'a, S>> {
        self.serialize_seq(count)
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result {
        self.collect(elements, |list, element| ser::SerializeSeq::serialize_element(list, &element))
    }

    #[inline]
    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Result {
        self.collect(entries, |list, (key, value)| ser::SerializeMap::serialize_entry(list, &key, &value))
    }

    #[inline]
    fn serialize_tuple(self, _fields: usize) -> Result<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &str, fields: usize) -> Result<Self> {
        self.sink.shape(Shape::new((name, fields)));
        Ok(self)
    }

    #[inline]
    fn serialize_struct(self, _name: &str, _fields: usize) -> Result<Self> {
        Ok(self)
    }

    #[inline]
    fn serialize_tuple_variant(
        mut self,
        name: &str,
        index: u32,
        variant: &str,
        fields: usize,
    ) -> Result<Self> {
        self.variant(name, index, variant, fields);
        Ok(self)
    }

    #[inline]
    fn serialize_struct_variant(
        mut self,
        name: &str,
        index: u32,
        variant: &str,
        fields: usize,
    ) -> Result<Self> {
        self.variant(name, index, variant, fields);
        Ok(self)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        S::IS_TEXT && matches!(self.marker, Some(Marker::Printed))
    }
}

macro_rules! unnamed_fields {
    ($($serialize:ident::$method:ident),*) => {$(
        impl<S: Sink> ser::$serialize for Serializer<'_, S> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
                value.serialize(self.nested()?)
            }

            #[inline]
            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}

unnamed_fields! {
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
}

macro_rules! named_fields {
    ($($serialize:ident),*) => {$(
        impl<S: Sink> ser::$serialize for Serializer<'_, S> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, _field: &str, value: &T) -> Result {
                value.serialize(self.nested()?)
            }

            fn skip_field(&mut self, field: &str) -> Result {
                if S::IS_TEXT {
                    self.sink.option(false);
                    return Ok(());
                }
                Err(Error::new(format_args!("a record cannot use #[serde(skip_serializing_if)], as `{field}` does")))
            }

            #[inline]
            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}

named_fields!(SerializeStruct, SerializeStructVariant);

/// A sequence or map being written.
struct List<'a, S> {
    parent: Serializer<'a, S>,
    start: usize,
    count: usize,
    written: usize,
}

impl<S: Sink> ser::SerializeSeq for List<'_, S> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.written += 1;
        self.parent.sink.element();
        value.serialize(self.parent.nested()?)
    }

    #[inline]
    fn end(self) -> Result {
        let Self { parent, start, count, written } = self;
        if written != count && !S::IS_TEXT {
            return Err(Error::new(format_args!("a list announced {count} elements and gave {written}")));
        }
        Ok(parent.sink.end_list(count, start)?)
    }
}

impl<S: Sink> ser::SerializeMap for List<'_, S> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        ser::SerializeSeq::serialize_element(self, key)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        value.serialize(self.parent.nested()?)
    }

    #[inline]
    fn end(self) -> Result {
        ser::SerializeSeq::end(self)
    }
}
