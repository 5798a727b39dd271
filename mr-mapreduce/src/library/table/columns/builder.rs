//! Gathers rows into columns.

use std::mem;
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, FieldRef, TimeUnit};

use crate::library::table::misfit::{Fit, Misfit};

pub(crate) struct Builder {
    pub(crate) field: FieldRef,
    pub(crate) data: Data,
    /// Listing the nulls makes other values cost nothing.
    null_rows: Vec<usize>,
}

#[repr(u8)]
pub(crate) enum Data {
    /// Takes anything and keeps nothing.
    Omitted,
    /// Every type that is stored as an integer, with its limits. A `u64` is kept by its bits.
    Int(Vec<i64>, RangeInclusive<i128>),
    Float(Vec<f64>),
    /// Each value lies strictly within plus or minus the limit.
    Decimal(Vec<i128>, u128),
    /// Where each value ends, after a leading 0, and their bytes.
    Bytes(Vec<i32>, Vec<u8>),
    /// The items of a map are structs of a key and a value.
    List(Vec<i32>, Box<Builder>),
    Struct(usize, Vec<Builder>),
}

impl Builder {
    pub(crate) fn new(field: &FieldRef) -> Self {
        let int = |least: i128, most: i128| Data::Int(Vec::new(), least..=most);
        let signed = |bits: u32| int(-1 << (bits - 1), (1 << (bits - 1)) - 1);
        let data = match field.data_type() {
            DataType::Null | DataType::Boolean => int(0, 1),
            DataType::Int8 => signed(8),
            DataType::Int16 => signed(16),
            DataType::Int32 | DataType::Date32 | DataType::Time32(_) => signed(32),
            DataType::UInt64 => int(0, u64::MAX.into()),
            DataType::Float32 | DataType::Float64 => Data::Float(Vec::new()),
            &DataType::Decimal128(digits, _) => Data::Decimal(Vec::new(), 10_u128.pow(digits.into())),
            DataType::Utf8 | DataType::Binary => Data::Bytes(vec![0], Vec::new()),
            DataType::List(item) | DataType::Map(item, _) => Data::List(vec![0], Box::new(Self::new(item))),
            DataType::Struct(fields) => Data::Struct(0, fields.iter().map(Self::new).collect()),
            _ => signed(64),
        };
        Self { field: Arc::clone(field), data, null_rows: Vec::new() }
    }

    /// Makes a struct drop the members that `is_unwanted` picks by their position or their field.
    pub(crate) fn omit(&mut self, is_unwanted: impl Fn(usize, &FieldRef) -> bool) {
        let Data::Struct(_, members) = &mut self.data else { return };
        for (_, member) in
            members.iter_mut().enumerate().filter(|(index, member)| is_unwanted(*index, &member.field))
        {
            member.data = Data::Omitted;
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        match &self.data {
            Data::Omitted => 0,
            Data::Int(values, _) => values.len(),
            Data::Float(values) => values.len(),
            Data::Decimal(values, _) => values.len(),
            Data::Bytes(ends, _) | Data::List(ends, _) => ends.len() - 1,
            Data::Struct(rows, _) => *rows,
        }
    }

    /// The bytes that it holds.
    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.null_rows[..])
            + match &self.data {
                Data::Omitted | Data::Int(..) | Data::Float(_) => 8 * self.len(),
                Data::Decimal(..) => 16 * self.len(),
                Data::Bytes(ends, bytes) => 4 * ends.len() + bytes.len(),
                Data::List(ends, items) => 4 * ends.len() + items.size(),
                Data::Struct(_, members) => members.iter().map(Self::size).sum(),
            }
    }

    #[cold]
    pub(crate) fn cannot_hold(&self, what: impl std::fmt::Display) -> Fit {
        match self.data {
            Data::Omitted => Ok(()),
            _ => Err(Misfit::new(format_args!("its type, {}, cannot hold {what}", self.field.data_type()))),
        }
    }

    #[inline]
    pub(crate) fn push_null(&mut self) -> Fit {
        if !self.field.is_nullable() && !matches!(self.data, Data::Omitted) {
            return Err(Misfit::new("it needs a value"));
        }
        self.push_filler();
        Ok(())
    }

    /// A null, even where only a null struct above allows one.
    pub(crate) fn push_filler(&mut self) {
        self.null_rows.push(self.len());
        match &mut self.data {
            Data::Omitted => self.null_rows.clear(),
            Data::Int(values, _) => values.push(0),
            Data::Float(values) => values.push(0.0),
            Data::Decimal(values, _) => values.push(0),
            Data::Bytes(ends, _) | Data::List(ends, _) => ends.push(ends[ends.len() - 1]),
            Data::Struct(rows, members) => {
                *rows += 1;
                members.iter_mut().for_each(Self::push_filler);
            }
        }
    }

    /// An integer, or the units of a decimal, a date or a time.
    #[inline(always)]
    pub(crate) fn push_int(&mut self, value: i128) -> Fit {
        match &mut self.data {
            Data::Int(values, limits) if *limits.start() <= value && value <= *limits.end() => {
                values.push(value as i64)
            }
            Data::Decimal(values, limit) if value.unsigned_abs() < *limit => values.push(value),
            _ => return self.cannot_hold(value),
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push_float(&mut self, value: f64) -> Fit {
        let Data::Float(values) = &mut self.data else {
            return if matches!(self.data, Data::Omitted) { Ok(()) } else { self.cannot_hold(value) };
        };
        values.push(value);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push_bytes(&mut self, value: &[u8]) -> Fit {
        let Data::Bytes(_, bytes) = &mut self.data else { return self.cannot_hold("a string") };
        mr_io::simd::append(bytes, value);
        self.end()
    }

    /// Ends the string, list or struct whose parts have been added.
    #[inline(always)]
    pub(crate) fn end(&mut self) -> Fit {
        let (ends, end) = match &mut self.data {
            Data::Bytes(ends, bytes) => (ends, bytes.len()),
            Data::List(ends, items) => (ends, items.len()),
            Data::Struct(rows, _) => {
                *rows += 1;
                return Ok(());
            }
            _ => return self.cannot_hold("a list or a struct"),
        };
        ends.push(end.try_into().map_err(|_| Misfit::new("a value is too long: the limit is 2 GB"))?);
        Ok(())
    }

    /// The rows so far. The builder keeps room for as many again.
    pub(crate) fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        let rows = self.len();
        let nulls = (!self.null_rows.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(rows);
            valid.append_n(rows, true);
            self.null_rows.drain(..).for_each(|row| valid.set_bit(row, false));
            NullBuffer::new(valid.finish())
        });
        let data_type = self.field.data_type();
        macro_rules! primitive {
            ($type:ty, $values:expr) => {
                Arc::new(PrimitiveArray::<$type>::try_new($values, nulls)?.with_data_type(data_type.clone()))
            };
        }
        macro_rules! narrowed {
            ($type:ty, $values:expr) => {
                primitive!($type, $values.drain(..).map(|value| value as _).collect())
            };
        }
        Ok(match (&mut self.data, data_type) {
            (Data::Omitted, _) => Arc::new(NullArray::new(0)),
            (Data::Int(values, _), _) => match data_type {
                DataType::Null => Arc::new(NullArray::new(values.drain(..).len())),
                DataType::Boolean => {
                    Arc::new(BooleanArray::new(values.drain(..).map(|bit| bit != 0).collect(), nulls))
                }
                DataType::Int8 => narrowed!(Int8Type, values),
                DataType::Int16 => narrowed!(Int16Type, values),
                DataType::Int32 => narrowed!(Int32Type, values),
                DataType::UInt64 => narrowed!(UInt64Type, values),
                DataType::Date32 => narrowed!(Date32Type, values),
                DataType::Time32(_) => narrowed!(Time32MillisecondType, values),
                DataType::Time64(_) => primitive!(Time64MicrosecondType, renew(values).into()),
                DataType::Timestamp(TimeUnit::Millisecond, _) => {
                    primitive!(TimestampMillisecondType, renew(values).into())
                }
                DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                    primitive!(TimestampNanosecondType, renew(values).into())
                }
                DataType::Timestamp(..) => primitive!(TimestampMicrosecondType, renew(values).into()),
                _ => primitive!(Int64Type, renew(values).into()),
            },
            (Data::Float(values), DataType::Float32) => narrowed!(Float32Type, values),
            (Data::Float(values), _) => primitive!(Float64Type, renew(values).into()),
            (Data::Decimal(values, _), _) => primitive!(Decimal128Type, renew(values).into()),
            (Data::Bytes(ends, bytes), DataType::Utf8) => {
                let text = StringArray::try_new(offsets(ends), renew(bytes).into(), nulls);
                let cause =
                    || format!("the string column {} has bytes that are not UTF-8", self.field.name());
                Arc::new(text.map_err(|_| ArrowError::ParseError(cause()))?)
            }
            (Data::Bytes(ends, bytes), _) => {
                Arc::new(BinaryArray::try_new(offsets(ends), renew(bytes).into(), nulls)?)
            }
            (Data::List(ends, entries), DataType::Map(..)) => {
                let (field, entries) =
                    (Arc::clone(&entries.field), cast::as_struct_array(&entries.take()?).clone());
                Arc::new(MapArray::try_new(field, offsets(ends), entries, nulls, false)?)
            }
            (Data::List(ends, items), _) => {
                Arc::new(ListArray::try_new(Arc::clone(&items.field), offsets(ends), items.take()?, nulls)?)
            }
            (Data::Struct(rows, members), _) => {
                let kept = members.iter_mut().filter(|member| !matches!(member.data, Data::Omitted));
                let taken = kept.map(|member| Ok((Arc::clone(&member.field), member.take()?)));
                let (fields, arrays): (Vec<_>, _) = taken.collect::<Result<_, ArrowError>>()?;
                Arc::new(StructArray::try_new_with_length(fields.into(), arrays, nulls, mem::take(rows))?)
            }
        })
    }
}

fn renew<T>(values: &mut Vec<T>) -> Vec<T> {
    let room = values.len() + values.len() / 8;
    mem::replace(values, Vec::with_capacity(room))
}

fn offsets(ends: &mut Vec<i32>) -> OffsetBuffer<i32> {
    let taken = renew(ends);
    ends.push(0);
    OffsetBuffer::new(taken.into())
}
