//! A row as a serde value. Only the columns that the value asks for are looked at.

use std::slice;

use serde::de::value::BorrowedBytesDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::columns::Columns;
use super::dialect::Dialect;
use super::field::{Field, Misfit};
use super::rows::Row;

/// Gives a struct or map its columns by name, and anything else the next columns by position.
pub(super) struct Record<'a> {
    cells: Cells<'a>,
    columns: &'a Columns,
    next: usize,
}

#[derive(Clone, Copy)]
struct Cells<'a> {
    row: Row<'a>,
    dialect: &'a Dialect,
}

impl<'a> Cells<'a> {
    #[inline(always)]
    fn field(&self, column: usize) -> Field<'a> {
        Field { bytes: self.dialect.unquote(self.row.field(column)), dialect: self.dialect }
    }

    #[inline(always)]
    fn fill<S: DeserializeSeed<'a>>(&self, seed: S, column: usize) -> Result<S::Value, Misfit> {
        seed.deserialize(self.field(column)).map_err(|misfit| misfit.in_column(column))
    }
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub(super) fn new(row: Row<'a>, dialect: &'a Dialect, columns: &'a Columns) -> Self {
        Self { cells: Cells { row, dialect }, columns, next: 0 }
    }

    #[inline(always)]
    fn peek(&self) -> Option<Field<'a>> {
        (self.next < self.cells.row.width()).then(|| self.cells.field(self.next))
    }
}

macro_rules! from_next_column {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Misfit> {
            let (field, column) = (self.peek().ok_or_else(|| Misfit::custom("too few fields"))?, self.next);
            self.next += 1;
            field.$method($($argument,)* visitor).map_err(|misfit| misfit.in_column(column))
        }
    )*};
}

impl<'a> Deserializer<'a> for &mut Record<'a> {
    type Error = Misfit;

    from_next_column! {
        deserialize_any() deserialize_bool() deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_i128() deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_char() deserialize_str() deserialize_string()
        deserialize_bytes() deserialize_byte_buf() deserialize_identifier() deserialize_ignored_any() deserialize_unit()
        deserialize_unit_struct(name: &'static str)
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        if self.peek().is_some_and(|field| !field.bytes.is_empty() && !field.dialect.is_null(field.bytes)) {
            return visitor.visit_some(self);
        }
        self.next += 1;
        visitor.visit_none()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_seq(self)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_seq(self)
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_seq(self)
    }

    #[inline(always)]
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match &self.columns.named {
            Some(named) => visitor.visit_map(ByName { cells: self.cells, named: named.iter(), column: 0 }),
            None => visitor.visit_seq(self),
        }
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        let Some(columns) = &self.columns.in_order else { return self.deserialize_map(visitor) };
        let mut in_order = InOrder { cells: self.cells, columns: columns.iter() };
        let value = visitor.visit_seq(&mut in_order)?;
        match in_order.columns.len() {
            0 => Ok(value),
            _ => Err(Misfit::custom("the header has both a field's name and its alias")),
        }
    }
}

impl<'a> de::SeqAccess<'a> for Record<'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        if self.next < self.cells.row.width() { seed.deserialize(self).map(Some) } else { Ok(None) }
    }
}

struct InOrder<'a> {
    cells: Cells<'a>,
    columns: slice::Iter<'a, usize>,
}

impl<'a> de::SeqAccess<'a> for InOrder<'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some(&column) = self.columns.next() else { return Ok(None) };
        self.cells.fill(seed, column).map(Some)
    }
}

struct ByName<'a> {
    cells: Cells<'a>,
    named: slice::Iter<'a, (usize, Vec<u8>)>,
    column: usize,
}

impl<'a> de::MapAccess<'a> for ByName<'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some((column, name)) = self.named.next() else { return Ok(None) };
        self.column = *column;
        seed.deserialize(BorrowedBytesDeserializer::new(name)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        self.cells.fill(seed, self.column)
    }
}
