//! One field as a serde value.

use std::fmt::{self, Display};

use mr_io::java::{parse_double, parse_float, parse_long};
use mr_io::simd::to_str;
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};

use super::dialect::{Dialect, ENCODING, NULL};
use super::numbers::{parse_real, parse_whole};
use super::rows::Row;

type Parser<N> = fn(&[u8], &Dialect) -> Result<N, String>;

/// Why a row does not fit its type. It is boxed, so that results stay in registers.
#[derive(Debug)]
pub(super) struct Misfit(pub(super) Box<(Option<usize>, String)>);

impl Misfit {
    /// Blames `column`, unless another is blamed already.
    #[cold]
    pub(super) fn in_column(mut self, column: usize) -> Self {
        self.0.0.get_or_insert(column);
        self
    }
}

impl de::Error for Misfit {
    #[cold]
    fn custom<T: Display>(cause: T) -> Self {
        Self(Box::new((None, cause.to_string())))
    }
}

impl Display for Misfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.1)
    }
}

impl std::error::Error for Misfit {}

/// A row that has no escapes or padding.
pub(super) struct Cells<'a> {
    pub(super) row: Row<'a>,
    pub(super) dialect: &'a Dialect,
}

/// Two words, so that it passes through serde's calls in registers.
#[derive(Clone, Copy)]
pub(super) struct Field<'r, 'a> {
    pub(super) cells: &'r Cells<'a>,
    pub(super) column: usize,
}

impl<'a> Field<'_, 'a> {
    #[inline(always)]
    fn bytes(self) -> &'a [u8] {
        self.cells.dialect.unquote(self.cells.row.field(self.column))
    }

    #[inline(always)]
    pub(super) fn is_none(self) -> bool {
        self.bytes().is_empty() || self.cells.dialect.is_null(self.bytes())
    }

    #[inline(always)]
    fn present(self) -> Result<&'a [u8], Misfit> {
        let bytes = self.bytes();
        if self.cells.dialect.is_null(bytes) { Err(self.misfit("")) } else { Ok(bytes) }
    }

    #[inline(always)]
    fn text(self) -> Result<&'a str, Misfit> {
        to_str(self.present()?).map_err(|_| not_utf8())
    }

    /// What `quick` makes of plain digits, or else what `general` makes of the field.
    #[inline(always)]
    fn number<N>(self, quick: impl FnOnce(&[u8]) -> Option<N>, general: Parser<N>) -> Result<N, Misfit> {
        let bytes = self.bytes();
        // Java's parsers also take a suffix, as in `5f`.
        if self.cells.dialect.has_plain_numbers
            && bytes.last().is_some_and(u8::is_ascii_digit)
            && let Some(number) = quick(bytes)
        {
            return Ok(number);
        }
        self.other_number(general)
    }

    #[cold]
    #[inline(never)]
    fn other_number<N>(self, parse: Parser<N>) -> Result<N, Misfit> {
        parse(self.present()?, self.cells.dialect).map_err(|cause| self.misfit(&cause))
    }

    #[cold]
    #[inline(never)]
    fn misfit(self, cause: &str) -> Misfit {
        let is_usual_null = [r"\N", "NULL", "NA", "N/A", "None"]
            .iter()
            .any(|null| null.as_bytes().eq_ignore_ascii_case(self.bytes()));
        de::Error::custom(match self.bytes() {
            null if null.is_empty() || self.cells.dialect.is_null(null) => {
                "no value; make the field an Option".to_owned()
            }
            _ if is_usual_null => {
                format!("if that means no value, set {NULL} to it and make the field an Option")
            }
            _ => cause.to_owned(),
        })
    }
}

#[cold]
fn not_utf8() -> Misfit {
    de::Error::custom(format_args!(
        "not UTF-8; set {ENCODING}, such as to windows-1252, or save the file as UTF-8"
    ))
}

macro_rules! whole_numbers {
    ($($method:ident => $visit:ident),*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
            #[allow(clippy::unnecessary_fallible_conversions, reason = "it is fallible for most of the types")]
            visitor.$visit(self.number(|digits| parse_long(digits)?.try_into().ok(), parse_whole)?)
        }
    )*};
}

macro_rules! reals {
    ($($method:ident => $visit:ident($parse:ident)),*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
            visitor.$visit(self.number($parse, parse_real)?)
        }
    )*};
}

macro_rules! same_as {
    ($target:ident: $($method:ident),*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
            self.$target(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Field<'_, 'a> {
    type Error = Misfit;

    whole_numbers! {
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128, deserialize_u8 => visit_u8,
        deserialize_u16 => visit_u16, deserialize_u32 => visit_u32, deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128
    }
    reals!(deserialize_f32 => visit_f32(parse_float), deserialize_f64 => visit_f64(parse_double));
    same_as!(deserialize_str: deserialize_string, deserialize_char, deserialize_identifier);
    same_as!(deserialize_bytes: deserialize_byte_buf);
    same_as!(deserialize_unit: deserialize_ignored_any);

    /// For a type that takes anything, the field is the first of these that it can be.
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let Ok(text) = to_str(self.bytes()) else { return visitor.visit_borrowed_bytes(self.bytes()) };
        if self.cells.dialect.is_null(self.bytes()) {
            visitor.visit_unit()
        } else if let Ok(truth) = text.parse() {
            visitor.visit_bool(truth)
        } else if let Ok(number) = text.parse() {
            visitor.visit_u64(number)
        } else if let Ok(number) = text.parse() {
            visitor.visit_i64(number)
        } else if let Ok(number) = text.parse() {
            visitor.visit_f64(number)
        } else {
            visitor.visit_borrowed_str(text)
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let is = |word: &[u8]| self.bytes().trim_ascii().eq_ignore_ascii_case(word);
        if is(b"true") || is(b"false") {
            visitor.visit_bool(is(b"true"))
        } else {
            Err(self.misfit("neither true nor false"))
        }
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_borrowed_str(self.text()?)
    }

    #[inline(always)]
    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_borrowed_bytes(self.present()?)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.is_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_enum(self.text()?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        seq tuple tuple_struct map struct
    }
}
