//! A value that does not fit its field or column.

use std::fmt::{self, Display};

use serde::{de, ser};

pub(crate) type Fit<T = ()> = Result<T, Misfit>;

/// What is wrong, and in which column.
#[derive(Debug)]
pub(crate) struct Misfit(Box<(String, String)>);

impl Misfit {
    #[cold]
    pub(super) fn new(cause: impl Display) -> Self {
        Self(Box::new((String::new(), cause.to_string())))
    }

    /// The same error, seen from the struct that has the column `name`.
    #[cold]
    pub(super) fn inside(mut self, name: &str) -> Self {
        let path = &mut self.0.0;
        *path = if path.is_empty() { name.into() } else { format!("{name}.{path}") };
        self
    }
}

impl Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.0 {
            (path, cause) if path.is_empty() => f.write_str(cause),
            (path, cause) => write!(f, "column {path}: {cause}"),
        }
    }
}

impl std::error::Error for Misfit {}

impl de::Error for Misfit {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new("the file has no such column; an Option would be None").inside(field)
    }
}

impl ser::Error for Misfit {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

/// The methods of a `Serializer` that fail with `$message`, by their names without `serialize_`.
macro_rules! refuse {
    ($message:expr; $($kind:ident)*) => {$(refuse!(@$kind $message);)*};
    (@numbers $m:expr) => {
        refuse!(@plain $m; serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
            serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
            serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64));
    };
    (@leaves $m:expr) => {
        refuse!(@plain $m; serialize_str(&str) serialize_bytes(&[u8]) serialize_none()
            serialize_unit_variant(&'static str, u32, &'static str));
        fn serialize_some<T: serde::Serialize + ?Sized>(self, _: &T) -> Result<Self::Ok, Self::Error> {
            Err(serde::ser::Error::custom($m))
        }
    };
    (@units $m:expr) => { refuse!(@plain $m; serialize_unit() serialize_unit_struct(&'static str)); };
    (@lists $m:expr) => {
        refuse!(@compound $m; SerializeSeq serialize_seq(Option<usize>) SerializeMap serialize_map(Option<usize>));
    };
    (@structs $m:expr) => { refuse!(@compound $m; SerializeStruct serialize_struct(&'static str, usize)); };
    (@tuples $m:expr) => {
        refuse!(@compound $m; SerializeTuple serialize_tuple(usize)
            SerializeTupleStruct serialize_tuple_struct(&'static str, usize));
    };
    (@variants $m:expr) => {
        refuse!(@compound $m; SerializeTupleVariant serialize_tuple_variant(&'static str, u32, &'static str, usize)
            SerializeStructVariant serialize_struct_variant(&'static str, u32, &'static str, usize));
        fn serialize_newtype_variant<T: serde::Serialize + ?Sized>(
            self, _: &'static str, _: u32, _: &'static str, _: &T,
        ) -> Result<Self::Ok, Self::Error> {
            Err(serde::ser::Error::custom($m))
        }
    };
    (@plain $m:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self $(, _: $argument)*) -> Result<Self::Ok, Self::Error> {
            Err(serde::ser::Error::custom($m))
        }
    )*};
    (@compound $m:expr; $($state:ident $method:ident($($argument:ty),*))*) => {$(
        type $state = serde::ser::Impossible<Self::Ok, Self::Error>;
        fn $method(self $(, _: $argument)*) -> Result<Self::$state, Self::Error> {
            Err(serde::ser::Error::custom($m))
        }
    )*};
}
pub(super) use refuse;
