//! Adds a job's own types to columns. This is the one serializer of Parquet and Avro.

use serde::ser::{self, Serialize, Serializer};

use super::builder::{Builder, Data};
use crate::library::table::misfit::{Fit, Misfit, refuse};
use crate::library::table::values::{DATE, DECIMAL, TIMESTAMP};

impl Builder {
    #[inline(always)]
    pub(crate) fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Fit {
        value.serialize(Push::<true>(self))
    }
}

/// Without `AS_TEXT`, dates and decimals give their stored numbers.
struct Push<'a, const AS_TEXT: bool>(&'a mut Builder);

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline(always)]
        fn $method(self, value: $type) -> Fit {
            self.0.push_int(value.into())
        }
    )*};
}

impl<'a, const AS_TEXT: bool> Serializer for Push<'a, AS_TEXT> {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Parts<'a>;
    type SerializeMap = Parts<'a>;
    type SerializeStruct = Parts<'a>;

    refuse!("no column can hold a tuple or an enum with fields; use a struct"; tuples variants units);

    integers! {
        serialize_bool(bool) serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_i128(i128) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
    }

    #[inline]
    fn serialize_u8(self, value: u8) -> Fit {
        // The column of a `Vec<u8>`.
        let Data::Bytes(_, bytes) = &mut self.0.data else { return self.0.push_int(value.into()) };
        bytes.push(value);
        Ok(())
    }

    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Fit {
        self.0.push_float(value.into())
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Fit {
        self.0.push_float(value)
    }

    fn serialize_char(self, value: char) -> Fit {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_str(self, value: &str) -> Fit {
        self.0.push_bytes(value.as_bytes())
    }

    #[inline(always)]
    fn serialize_bytes(self, value: &[u8]) -> Fit {
        self.0.push_bytes(value)
    }

    #[inline]
    fn serialize_none(self) -> Fit {
        self.0.push_null()
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Fit {
        self.0.push(value)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Fit {
        self.serialize_str(variant)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Fit {
        // A `Text` is checked for UTF-8 with its whole column.
        match matches!(name, DATE | TIMESTAMP | DECIMAL | super::trace::TEXT) {
            true => value.serialize(Push::<false>(self.0)),
            false => self.0.push(value),
        }
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Fit<Parts<'a>> {
        Ok(Parts(self.0, 0))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Fit<Parts<'a>> {
        Ok(Parts(self.0, 0))
    }

    #[inline(always)]
    fn serialize_struct(self, _: &str, _: usize) -> Fit<Parts<'a>> {
        Ok(Parts(self.0, 0))
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        AS_TEXT
    }
}

/// A list, map or struct that is being added, and how many of a struct's fields are done.
struct Parts<'a>(&'a mut Builder, usize);

impl Parts<'_> {
    #[inline(always)]
    fn next_member(&mut self, name: &str, push: impl FnOnce(&mut Builder) -> Fit) -> Fit {
        self.1 += 1;
        if let Data::Struct(_, members) = &mut self.0.data
            && let Some(member) = members.get_mut(self.1 - 1)
            && member.field.name() == name
        {
            return push(member).map_err(|misfit| misfit.inside(name));
        }
        Err(Misfit::new("the struct must read the same fields as it writes").inside(name))
    }

    fn entry_part(&mut self, index: usize, value: &(impl Serialize + ?Sized)) -> Fit {
        let Data::List(_, entries) = &mut self.0.data else { return self.0.cannot_hold("a map") };
        let Data::Struct(count, parts) = &mut entries.data else { return self.0.cannot_hold("a map") };
        *count += index;
        parts[index].push(value)
    }
}

impl ser::SerializeSeq for Parts<'_> {
    type Ok = ();
    type Error = Misfit;

    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Fit {
        match &mut self.0.data {
            Data::List(_, items) => items.push(value),
            _ => self.0.push(value),
        }
    }

    #[inline]
    fn end(self) -> Fit {
        self.0.end()
    }
}

impl ser::SerializeMap for Parts<'_> {
    type Ok = ();
    type Error = Misfit;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Fit {
        self.entry_part(0, key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Fit {
        self.entry_part(1, value)
    }

    fn end(self) -> Fit {
        self.0.end()
    }
}

impl ser::SerializeStruct for Parts<'_> {
    type Ok = ();
    type Error = Misfit;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Fit {
        self.next_member(name, |member| member.push(value))
    }

    fn skip_field(&mut self, name: &'static str) -> Fit {
        self.next_member(name, Builder::push_null)
    }

    #[inline(always)]
    fn end(mut self) -> Fit {
        if let Data::Struct(_, members) = &self.0.data
            && members.len() > self.1
        {
            return self.next_member("", |_| Ok(()));
        }
        self.0.end()
    }
}
