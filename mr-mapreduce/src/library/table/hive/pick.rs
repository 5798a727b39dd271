//! Takes a struct apart: the fields that name its folders, and the rest.

use std::fmt::{Display, Write};
use std::sync::Arc;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::library::table::misfit::{Fit, Misfit, refuse};

/// Puts the text of each field of `row` that is in `names` into `values`. A null's is empty.
pub(super) fn pick(row: &impl Serialize, names: &[String], values: &mut [String]) -> Fit {
    let mut picker = Picker { names, values, found: 0 };
    picker.values.iter_mut().for_each(String::clear);
    row.serialize(EachField(&mut picker))?;
    match picker.found == names.len() {
        true => Ok(()),
        false => Err(Misfit::new(format_args!(
            "the struct must have these fields to partition by: {}",
            names.join(", ")
        ))),
    }
}

struct Picker<'a> {
    names: &'a [String],
    values: &'a mut [String],
    found: usize,
}

impl SerializeStruct for &mut Picker<'_> {
    type Ok = ();
    type Error = Misfit;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Fit {
        let Some(index) = self.names.iter().position(|other| other == name) else { return Ok(()) };
        self.found += 1;
        value.serialize(AsText(&mut self.values[index])).map_err(|misfit| misfit.inside(name))
    }

    fn skip_field(&mut self, name: &'static str) -> Fit {
        self.serialize_field(name, &None::<bool>)
    }

    fn end(self) -> Fit {
        Ok(())
    }
}

/// A struct that serializes without the named fields.
pub(super) struct Without<V>(pub(super) V, pub(super) Arc<[String]>);

impl<V: Serialize> Serialize for Without<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Only text formats come here, and they need the count just to tell whether it is zero.
        self.0.serialize(EachField(Rest(serializer.serialize_struct("", 1)?, &self.1)))
    }
}

struct Rest<'a, S>(S, &'a [String]);

impl<S: SerializeStruct> SerializeStruct for Rest<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), S::Error> {
        if self.1.iter().any(|other| other == name) { Ok(()) } else { self.0.serialize_field(name, value) }
    }

    fn end(self) -> Result<S::Ok, S::Error> {
        self.0.end()
    }
}

/// Hands the fields of a struct to `S`.
struct EachField<S>(S);

impl<S: SerializeStruct> Serializer for EachField<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeStruct = S;

    refuse!("partitioned rows must be structs, with named fields and none flattened";
        numbers leaves units lists tuples variants);

    fn serialize_struct(self, _: &str, _: usize) -> Result<S, S::Error> {
        Ok(self.0)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<S::Ok, S::Error> {
        value.serialize(self)
    }
}

struct AsText<'a>(&'a mut String);

macro_rules! displayed {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Fit {
            self.collect_str(&value)
        }
    )*};
}

impl Serializer for AsText<'_> {
    type Ok = ();
    type Error = Misfit;

    refuse!("a folder's name can hold only a string, a number, a boolean or a date";
        units lists structs tuples variants);

    displayed! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Fit {
        write!(self.0, "{value}").map_err(Misfit::new)
    }

    fn serialize_bytes(self, value: &[u8]) -> Fit {
        self.serialize_str(str::from_utf8(value).map_err(Misfit::new)?)
    }

    fn serialize_none(self) -> Fit {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Fit {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Fit {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Fit {
        value.serialize(self)
    }
}
