//! A row as a serde value. Only the columns that the value asks for are looked at.

use std::slice;

use serde::de::value::BorrowedBytesDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::columns::Columns;
use super::field::{Cells, Field, Misfit};

/// Gives a struct or map its columns by name, and anything else the next columns by position.
pub(super) struct Record<'r, 'a> {
    cells: &'r Cells<'a>,
    columns: &'a Columns,
    next: usize,
}

impl<'r, 'a> Record<'r, 'a> {
    #[inline(always)]
    pub(super) fn new(cells: &'r Cells<'a>, columns: &'a Columns) -> Self {
        Self { cells, columns, next: 0 }
    }

    #[inline(always)]
    fn peek(&self) -> Option<Field<'r, 'a>> {
        (self.next < self.cells.row.width()).then_some(Field { cells: self.cells, column: self.next })
    }
}

#[inline(always)]
fn fill<'a, S: DeserializeSeed<'a>>(seed: S, cells: &Cells<'a>, column: usize) -> Result<S::Value, Misfit> {
    seed.deserialize(Field { cells, column }).map_err(|misfit| misfit.in_column(column))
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

impl<'a> Deserializer<'a> for &mut Record<'_, 'a> {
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
        if self.peek().is_some_and(|field| !field.is_none()) {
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
        visitor.visit_seq(ByPosition(self))
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_seq(ByPosition(self))
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        visitor.visit_seq(ByPosition(self))
    }

    #[inline(always)]
    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match &self.columns.named {
            Some(named) => visitor.visit_map(ByName { cells: self.cells, named: named.iter(), column: 0 }),
            None => visitor.visit_seq(ByPosition(self)),
        }
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Misfit> {
        let Some(columns) = &self.columns.in_order else { return self.deserialize_map(visitor) };
        let columns = &mut columns.iter();
        let value = visitor.visit_seq(InOrder { cells: self.cells, columns })?;
        match columns.len() {
            0 => Ok(value),
            _ => Err(Misfit::custom("the header has both a field's name and its alias")),
        }
    }
}

struct ByPosition<'s, 'r, 'a>(&'s mut Record<'r, 'a>);

impl<'a> de::SeqAccess<'a> for ByPosition<'_, '_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        if self.0.peek().is_some() { seed.deserialize(&mut *self.0).map(Some) } else { Ok(None) }
    }
}

struct InOrder<'r, 'a> {
    cells: &'r Cells<'a>,
    columns: &'r mut slice::Iter<'a, usize>,
}

impl<'a> de::SeqAccess<'a> for InOrder<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some(&column) = self.columns.next() else { return Ok(None) };
        fill(seed, self.cells, column).map(Some)
    }
}

struct ByName<'r, 'a> {
    cells: &'r Cells<'a>,
    named: slice::Iter<'a, (usize, Vec<u8>)>,
    column: usize,
}

impl<'a> de::MapAccess<'a> for ByName<'_, 'a> {
    type Error = Misfit;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<Option<S::Value>, Misfit> {
        let Some((column, name)) = self.named.next() else { return Ok(None) };
        self.column = *column;
        seed.deserialize(BorrowedBytesDeserializer::new(name)).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        fill(seed, self.cells, self.column)
    }
}
