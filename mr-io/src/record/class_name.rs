//! Finds the name that serde has for a type.

use serde::de::value::Error;
use serde::de::{DeserializeOwned, Deserializer, Error as _, Visitor};

/// The name of a struct or enum. Unlike `std::any::type_name`, it survives a move to another module.
pub(super) fn of<T: DeserializeOwned>() -> Option<&'static str> {
    let mut name = None;
    // The probe has no data, so this always fails.
    let _ = T::deserialize(Probe(&mut name));
    name
}

struct Probe<'a>(&'a mut Option<&'static str>);

macro_rules! note_name {
    ($($method:ident($($unused:ty),*)),*) => {$(
        fn $method<V: Visitor<'de>>(self, name: &'static str, $(_: $unused,)* visitor: V) -> Result<V::Value, Error> {
            *self.0 = Some(name);
            self.deserialize_any(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Error> {
        Err(Error::custom(""))
    }

    note_name! {
        deserialize_unit_struct(),
        deserialize_newtype_struct(),
        deserialize_tuple_struct(usize),
        deserialize_struct(&'static [&'static str]),
        deserialize_enum(&'static [&'static str])
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit seq tuple map
        identifier ignored_any
    }
}
