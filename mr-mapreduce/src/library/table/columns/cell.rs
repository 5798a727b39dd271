//! Fills a job's own types from columns. This is the one deserializer of Parquet, Avro and ORC.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;

use arrow_buffer::OffsetBuffer;
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::column::{Column, Members, Values};
use crate::library::table::hive::FolderValue;
use crate::library::table::misfit::{Fit, Misfit};
use crate::library::table::number::Scaled;
use crate::library::table::time::{Clock, Day, Moment};
use crate::library::table::{position_of, values};

/// A column's value in one row.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a>(pub(crate) &'a Column, pub(crate) usize);

/// What a visitor asked for, where that changes what it gets.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Any,
    Bool,
    Integer,
    Float,
    Text,
    List,
    Other,
}

pub(crate) fn span(offsets: &OffsetBuffer<i32>, row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

impl<'a> Cell<'a> {
    /// Calls `with` on the text of a decimal, a date or a time.
    pub(crate) fn with_text<R>(self, with: impl FnOnce(&dyn Display) -> R) -> Option<R> {
        let Self(column, row) = self;
        Some(match &column.values {
            &Values::Decimal { ref units, scale } => with(&Scaled { units: units[row], scale }),
            Values::Date(days) => with(&Day(days[row].into())),
            Values::Time(nanos) => with(&Clock(nanos[row])),
            &Values::Timestamp { ref micros, ref nanos, is_utc } => {
                with(&Moment { micros: micros[row], nanos: nanos.get(row).copied().unwrap_or(0), is_utc })
            }
            _ => return None,
        })
    }

    /// Every case that the short paths of the `Deserializer` leave.
    #[inline(never)]
    fn visit<V: Visitor<'a>>(self, wanted: Wanted, visitor: V) -> Fit<V::Value> {
        let row = self.1;
        let Some(column) = self.0.holder(row) else {
            return match (wanted, &self.0.values) {
                (Wanted::Any, _) => visitor.visit_unit(),
                (Wanted::Text, Values::Folder(_)) => FolderValue(None).deserialize_str(visitor),
                _ => Err(Misfit::new("it is null, which only an Option can hold")),
            };
        };
        match (&column.values, wanted) {
            (Values::Bool(values), _) => visitor.visit_bool(values.value(row)),
            (Values::Int(values), _) => visitor.visit_i64(values[row]),
            (Values::Unsigned(values), _) => visitor.visit_u64(values[row]),
            (Values::Float(values), _) => visitor.visit_f32(values[row]),
            (Values::Double(values), _) => visitor.visit_f64(values[row]),
            (Values::Text(values), _) => visitor.visit_borrowed_str(values.value(row)),
            (Values::Views(values), _) => visitor.visit_borrowed_str(values.value(row)),
            (Values::Bytes(values), Wanted::List) => {
                SeqDeserializer::new(values.value(row).iter().copied()).deserialize_any(visitor)
            }
            // Impala and early Hive store strings as bare bytes.
            (Values::Bytes(values), Wanted::Any) if let Ok(text) = str::from_utf8(values.value(row)) => {
                visitor.visit_borrowed_str(text)
            }
            (Values::Bytes(values), _) => visitor.visit_borrowed_bytes(values.value(row)),
            (&Values::Decimal { ref units, scale }, Wanted::Float) => {
                visitor.visit_f64(Scaled { units: units[row], scale }.to_f64())
            }
            (&Values::Decimal { ref units, scale }, Wanted::Integer)
                if let Some((whole, true)) = (Scaled { units: units[row], scale }).floor(0) =>
            {
                match (i64::try_from(whole), u64::try_from(whole)) {
                    (Ok(whole), _) => visitor.visit_i64(whole),
                    (_, Ok(whole)) => visitor.visit_u64(whole),
                    _ => visitor.visit_i128(whole),
                }
            }
            (Values::List(offsets, items), _) => whole(Items(items, span(offsets, row)), visitor),
            (Values::Map(offsets, parts), _) => visitor.visit_map(Entries(parts, span(offsets, row))),
            (Values::Struct(members), Wanted::List) => {
                let mut fields = Fields { columns: &members.columns, names: &[], row };
                let value = visitor.visit_seq(&mut fields)?;
                let extra = fields.columns.first();
                extra.map_or(Ok(value), |extra| {
                    Err(Misfit::new("the tuple has no room for it").inside(&extra.name))
                })
            }
            (Values::Struct(members), _) => {
                visitor.visit_map(Fields { columns: &members.columns, names: &[], row })
            }
            (Values::Folder(text), Wanted::Bool) => FolderValue(text.as_deref()).deserialize_bool(visitor),
            (Values::Folder(text), Wanted::Integer) => FolderValue(text.as_deref()).deserialize_i64(visitor),
            (Values::Folder(text), Wanted::Float) => FolderValue(text.as_deref()).deserialize_f64(visitor),
            (Values::Folder(text), _) => FolderValue(text.as_deref()).deserialize_str(visitor),
            (Values::Unsupported(what), _) => Err(Misfit::new(format_args!("{what} is not supported"))),
            _ => {
                let mut buffer = [0; 192];
                let mut rest = &mut buffer[..];
                Cell(column, row)
                    .with_text(|text| write!(rest, "{text}"))
                    .transpose()
                    .map_err(Misfit::new)?;
                let unused = rest.len();
                visitor.visit_str(str::from_utf8(&buffer[..buffer.len() - unused]).map_err(Misfit::new)?)
            }
        }
    }

    #[inline(never)]
    fn visit_by_name<V: Visitor<'a>>(self, fields: &'static [&'static str], visitor: V) -> Fit<V::Value> {
        match self.0.holder(self.1).map(|column| &column.values) {
            Some(Values::Struct(members)) => {
                let (known, names) = members.spelled.get_or_init(|| (fields, spell(members, fields)));
                let other;
                let names = if std::ptr::eq(*known, fields) || *known == fields {
                    names
                } else {
                    other = spell(members, fields);
                    &other
                };
                visitor.visit_map(Fields { columns: &members.columns, names, row: self.1 })
            }
            _ => self.visit(Wanted::Other, visitor),
        }
    }
}

/// The field that each column fills.
fn spell(members: &Members, fields: &'static [&'static str]) -> Vec<Option<&'static str>> {
    let mut names = vec![None; members.columns.len()];
    for &field in fields {
        if let Some(index) = position_of(field, members.columns.iter().map(|column| &*column.name))
            && (names[index].is_none() || members.columns[index].name == field)
        {
            names[index] = Some(field);
        }
    }
    names
}

/// A tuple or an array stops reading when it is full.
fn whole<'a, V: Visitor<'a>>(mut items: Items<'a>, visitor: V) -> Fit<V::Value> {
    let value = visitor.visit_seq(&mut items)?;
    if items.1.is_empty() { Ok(value) } else { Err(Misfit::new("the list is longer than the field")) }
}

macro_rules! usually {
    ($($wanted:ident: $($method:ident)+ => $short:tt)*) => {$($(usually!(@one $wanted $method $short);)+)*};
    (@one $wanted:ident $method:ident {$($kind:ident($values:ident, $row:ident) => $visit:ident($value:expr)),*}) => {
        #[inline(always)]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Fit<V::Value> {
            $(if let (Values::$kind($values), $row) = (&self.0.values, self.1) && !self.0.is_null($row) {
                return visitor.$visit($value);
            })*
            self.visit(Wanted::$wanted, visitor)
        }
    };
}

impl<'a> Deserializer<'a> for Cell<'a> {
    type Error = Misfit;

    usually! {
        Any: deserialize_any deserialize_unit => {}
        Bool: deserialize_bool => { Bool(values, row) => visit_bool(values.value(row)) }
        Integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
            deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
            => { Int(values, row) => visit_i64(values[row]) }
        Float: deserialize_f32 => { Float(values, row) => visit_f32(values[row]) }
        Float: deserialize_f64 => { Double(values, row) => visit_f64(values[row]) }
        Text: deserialize_str deserialize_string deserialize_char deserialize_identifier
            deserialize_bytes deserialize_byte_buf => {
                Views(values, row) => visit_borrowed_str(values.value(row)),
                Text(values, row) => visit_borrowed_str(values.value(row))
            }
        List: deserialize_seq => {}
        Other: deserialize_map => {}
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Fit<V::Value> {
        match &self.0.values {
            Values::Struct(members) if members.is_positional => {
                visitor.visit_seq(Fields { columns: &members.columns, names: &[], row: self.1 })
            }
            _ => self.visit_by_name(fields, visitor),
        }
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Fit<V::Value> {
        match self.0.holder(self.1) {
            Some(column) => visitor.visit_some(Cell(column, self.1)),
            None => visitor.visit_none(),
        }
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Fit<V::Value> {
        let Self(column, row) = self;
        let number = match &column.values {
            Values::Date(days) if name == values::DATE => [days[row].into(), 0],
            Values::Timestamp { micros, .. } if name == values::TIMESTAMP => [micros[row].into(), 0],
            &Values::Decimal { ref units, scale } if name == values::DECIMAL => [units[row], scale.into()],
            _ => return visitor.visit_newtype_struct(self),
        };
        match column.is_null(row) {
            false => visitor.visit_seq(SeqDeserializer::new(number.into_iter())),
            true => self.visit(Wanted::Other, visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Fit<V::Value> {
        match <&str as de::Deserialize>::deserialize(self) {
            Ok(variant) => visitor.visit_enum(BorrowedStrDeserializer::new(variant)),
            Err(_) => self.visit(Wanted::Other, visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Fit<V::Value> {
        self.visit(Wanted::List, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(self, _: &str, _: usize, visitor: V) -> Fit<V::Value> {
        self.visit(Wanted::List, visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Fit<V::Value> {
        self.visit(Wanted::Any, visitor)
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Fit<V::Value> {
        visitor.visit_unit()
    }
}

/// The columns of a struct that are still to come, with their fields' names where those are known.
struct Fields<'a, 'n> {
    columns: &'a [Column],
    names: &'n [Option<&'static str>],
    row: usize,
}

impl<'a> de::SeqAccess<'a> for Fields<'a, '_> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        let Some(column) = self.columns.split_off_first() else { return Ok(None) };
        seed.deserialize(Cell(column, self.row)).map(Some).map_err(|misfit| misfit.inside(&column.name))
    }
}

impl<'a> de::MapAccess<'a> for Fields<'a, '_> {
    type Error = Misfit;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        let Some(column) = self.columns.first() else { return Ok(None) };
        let name = self.names.split_off_first().copied().flatten().unwrap_or(&column.name);
        seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<S::Value> {
        de::SeqAccess::next_element_seed(self, seed)?.ok_or_else(|| Misfit::new("no column is left"))
    }
}

struct Items<'a>(&'a Column, Range<usize>);

impl<'a> de::SeqAccess<'a> for Items<'a> {
    type Error = Misfit;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        self.1.next().map(|row| seed.deserialize(Cell(self.0, row))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.1.len())
    }
}

struct Entries<'a>(&'a [Column; 2], Range<usize>);

impl<'a> de::MapAccess<'a> for Entries<'a> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<Option<S::Value>> {
        self.1.clone().next().map(|row| seed.deserialize(Cell(&self.0[0], row))).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Fit<S::Value> {
        seed.deserialize(Cell(&self.0[1], self.1.next().ok_or_else(|| Misfit::new("no entry is left"))?))
    }
}
