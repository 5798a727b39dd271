//! One column of a batch of rows, in a form that is quick to index.

use std::cell::OnceCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, BinaryArray, StringArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};

/// The key of a field's metadata that tells what its Arrow type does not.
const MARK: &str = "mr.mark";
const JULIAN_DAY_OF_1970: i64 = 2_440_588;

pub(crate) mod mark {
    /// Twelve bytes: nanoseconds of the day, and a Julian day.
    pub(crate) const INT96: &str = "int96";
    /// A decimal of nanoseconds since 1970. It reaches further than Arrow's own timestamps.
    pub(crate) const NANOS: &str = "nanos";
    pub(crate) const NANOS_UTC: &str = "nanos in UTC";
    pub(crate) const UUID: &str = "uuid";
    /// A struct in which one field at most is not null.
    pub(crate) const UNION: &str = "union";
    pub(crate) const RECURSIVE: &str = "recursive";
}

pub(crate) fn marked(field: Field, mark: &str) -> Field {
    field.with_metadata([(MARK.to_owned(), mark.to_owned())].into())
}

pub(crate) fn mark_of(field: &Field) -> &str {
    field.metadata().get(MARK).map_or("", String::as_str)
}

/// Whether the field, or any inside it, has a mark.
pub(crate) fn is_marked(field: &Field) -> bool {
    !mark_of(field).is_empty()
        || match field.data_type() {
            DataType::List(inner) | DataType::Map(inner, _) => is_marked(inner),
            DataType::Struct(fields) => fields.iter().any(|field| is_marked(field)),
            _ => false,
        }
}

/// `field` with each leaf replaced, in order.
pub(crate) fn map_leaves(field: &Field, change: &mut impl FnMut(Field) -> Field) -> FieldRef {
    let nested = match field.data_type() {
        DataType::List(item) => DataType::List(map_leaves(item, change)),
        DataType::Map(entry, sorted) => DataType::Map(map_leaves(entry, change), *sorted),
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|field| map_leaves(field, change)).collect())
        }
        _ => return Arc::new(change(field.clone())),
    };
    Arc::new(field.clone().with_data_type(nested))
}

#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    pub(crate) nulls: Option<NullBuffer>,
    pub(crate) values: Values,
}

/// An explicit tag spares the decoding of a niche for each value read.
#[derive(Clone)]
#[repr(u8)]
pub(crate) enum Values {
    Null,
    Bool(BooleanBuffer),
    Int(ScalarBuffer<i64>),
    Unsigned(ScalarBuffer<u64>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Text(StringArray),
    Views(StringViewArray),
    Bytes(BinaryArray),
    Decimal {
        units: ScalarBuffer<i128>,
        scale: i32,
    },
    Date(ScalarBuffer<i32>),
    /// Nanoseconds since midnight.
    Time(ScalarBuffer<i64>),
    /// `nanos` is empty if the column has none.
    Timestamp {
        micros: ScalarBuffer<i64>,
        nanos: Vec<u16>,
        is_utc: bool,
    },
    List(OffsetBuffer<i32>, Box<Column>),
    Map(OffsetBuffer<i32>, Box<[Column; 2]>),
    Struct(Members),
    Union(Vec<Column>),
    /// The value of a partition folder, the same in each row.
    Folder(Option<String>),
    /// An error only for a job that looks at it.
    Unsupported(String),
}

#[derive(Clone)]
pub(crate) struct Members {
    pub(crate) columns: Vec<Column>,
    /// Whether the columns are exactly the fields of the struct that they will fill, in order.
    pub(crate) is_positional: bool,
    /// A struct's fields, and the one that each column fills.
    pub(crate) spelled: OnceCell<(&'static [&'static str], Vec<Option<&'static str>>)>,
}

impl Members {
    pub(crate) fn new(columns: Vec<Column>) -> Self {
        Self { columns, is_positional: false, spelled: OnceCell::new() }
    }
}

impl Column {
    pub(crate) fn new(field: &Field, array: &dyn Array) -> Self {
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let values = values(field, array);
        let values = values.unwrap_or_else(|| Values::Unsupported(format!("the type {}", field.data_type())));
        Self { name: field.name().clone(), nulls, values }
    }

    pub(crate) fn of(name: &str, values: Values) -> Self {
        Self { name: name.into(), nulls: None, values }
    }

    #[inline(always)]
    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// The column that has a row's value, which for a union is one of its branches, or `None` for a null.
    #[inline]
    pub(crate) fn holder(&self, row: usize) -> Option<&Self> {
        match &self.values {
            _ if self.is_null(row) => None,
            Values::Null | Values::Folder(None) => None,
            Values::Union(branches) => branches.iter().find_map(|branch| branch.holder(row)),
            _ => Some(self),
        }
    }
}

fn values(field: &Field, array: &dyn Array) -> Option<Values> {
    fn buffer<T: ArrowPrimitiveType>(array: &dyn Array) -> ScalarBuffer<T::Native> {
        array.as_primitive::<T>().values().clone()
    }
    fn times<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, factor: i64) -> ScalarBuffer<i64> {
        buffer::<T>(array).iter().map(|&value| value.into().wrapping_mul(factor)).collect()
    }
    let mark = mark_of(field);
    Some(match field.data_type() {
        _ if mark == mark::RECURSIVE => Values::Unsupported("a record that holds itself".into()),
        DataType::Null => Values::Null,
        DataType::Boolean => Values::Bool(array.as_boolean().values().clone()),
        DataType::Int8 => Values::Int(times::<Int8Type>(array, 1)),
        DataType::Int16 => Values::Int(times::<Int16Type>(array, 1)),
        DataType::Int32 => Values::Int(times::<Int32Type>(array, 1)),
        DataType::Int64 => Values::Int(buffer::<Int64Type>(array)),
        DataType::UInt8 => Values::Int(times::<UInt8Type>(array, 1)),
        DataType::UInt16 => Values::Int(times::<UInt16Type>(array, 1)),
        DataType::UInt32 => Values::Int(times::<UInt32Type>(array, 1)),
        DataType::UInt64 => Values::Unsigned(buffer::<UInt64Type>(array)),
        DataType::Float16 => {
            Values::Float(buffer::<Float16Type>(array).iter().map(|half| half.to_f32()).collect())
        }
        DataType::Float32 => Values::Float(buffer::<Float32Type>(array)),
        DataType::Float64 => Values::Double(buffer::<Float64Type>(array)),
        DataType::Utf8 => Values::Text(array.as_string().clone()),
        DataType::Utf8View => Values::Views(array.as_string_view().clone()),
        DataType::Binary => Values::Bytes(array.as_binary().clone()),
        DataType::FixedSizeBinary(_) => {
            let values = array.as_fixed_size_binary().iter();
            match mark {
                mark::INT96 => from_nanos(values.map(|bytes| bytes.map_or(Some(0), int96)), false)?,
                mark::UUID => Values::Text(values.map(|bytes| bytes.and_then(uuid)).collect()),
                _ => Values::Bytes(values.collect()),
            }
        }
        DataType::Decimal128(..) if !mark.is_empty() => {
            let nanos = array.as_primitive::<Decimal128Type>().iter();
            from_nanos(nanos.map(|nanos| nanos.or(Some(0))), mark == mark::NANOS_UTC)?
        }
        &DataType::Decimal128(_, scale) => {
            Values::Decimal { units: buffer::<Decimal128Type>(array), scale: scale.into() }
        }
        &DataType::Decimal256(_, scale) => {
            let wide = array.as_primitive::<Decimal256Type>().iter();
            let units = wide.map(|units| units.unwrap_or_default().to_i128()).collect::<Option<_>>()?;
            Values::Decimal { units, scale: scale.into() }
        }
        DataType::Date32 => Values::Date(buffer::<Date32Type>(array)),
        DataType::Time32(TimeUnit::Millisecond) => {
            Values::Time(times::<Time32MillisecondType>(array, 1_000_000))
        }
        DataType::Time64(TimeUnit::Microsecond) => Values::Time(times::<Time64MicrosecondType>(array, 1000)),
        DataType::Time64(TimeUnit::Nanosecond) => Values::Time(buffer::<Time64NanosecondType>(array)),
        DataType::Timestamp(unit, zone) => {
            let (micros, nanos) = match unit {
                TimeUnit::Second => return None,
                TimeUnit::Millisecond => {
                    let millis = array.as_primitive::<TimestampMillisecondType>();
                    let micros =
                        millis.try_unary::<_, Int64Type, _>(|millis| millis.checked_mul(1000).ok_or(()));
                    (micros.ok()?.values().clone(), Vec::new())
                }
                TimeUnit::Microsecond => (buffer::<TimestampMicrosecondType>(array), Vec::new()),
                TimeUnit::Nanosecond => {
                    let nanos = buffer::<TimestampNanosecondType>(array);
                    let micros = nanos.iter().map(|nanos| nanos.div_euclid(1000)).collect();
                    (micros, nanos.iter().map(|nanos| nanos.rem_euclid(1000) as u16).collect())
                }
            };
            Values::Timestamp { micros, nanos, is_utc: zone.is_some() }
        }
        DataType::List(item) => {
            let list = array.as_list();
            Values::List(list.offsets().clone(), Box::new(Column::new(item, list.values())))
        }
        DataType::Map(entry, _) => {
            let (map, DataType::Struct(parts)) = (array.as_map(), entry.data_type()) else { return None };
            let parts = [Column::new(parts.first()?, map.keys()), Column::new(parts.get(1)?, map.values())];
            Values::Map(map.offsets().clone(), Box::new(parts))
        }
        DataType::Struct(fields) => {
            let arrays = array.as_struct().columns();
            let columns = fields.iter().zip(arrays).map(|(field, array)| Column::new(field, array)).collect();
            if mark == mark::UNION { Values::Union(columns) } else { Values::Struct(Members::new(columns)) }
        }
        DataType::Union(branches, arrow_schema::UnionMode::Sparse) => Values::Union(
            branches.iter().map(|(id, field)| Column::new(field, array.as_union().child(id))).collect(),
        ),
        _ => return None,
    })
}

fn from_nanos(values: impl Iterator<Item = Option<i128>>, is_utc: bool) -> Option<Values> {
    let split =
        |nanos: i128| Some((i64::try_from(nanos.div_euclid(1000)).ok()?, nanos.rem_euclid(1000) as u16));
    let (micros, nanos): (Vec<_>, _) = values.map(|nanos| split(nanos?)).collect::<Option<_>>()?;
    Some(Values::Timestamp { micros: micros.into(), nanos, is_utc })
}

/// Spark lets the microseconds wrap when it writes years near its limit, so they must wrap back.
fn int96(bytes: &[u8]) -> Option<i128> {
    let (nanos, day) = (i64::from_le_bytes(*bytes.first_chunk()?), i32::from_le_bytes(*bytes.last_chunk()?));
    let midnight = (i64::from(day) - JULIAN_DAY_OF_1970).wrapping_mul(86_400_000_000);
    Some(i128::from(midnight.wrapping_add(nanos / 1000)) * 1000 + i128::from(nanos % 1000))
}

fn uuid(bytes: &[u8]) -> Option<String> {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
    Some([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
