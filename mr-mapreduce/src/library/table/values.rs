//! Field types for the columns that Rust has no type for.
//!
//! Each is a newtype with a name of its own. Readers of tables know the name and hand over the stored
//! number, shuffled records hold that number, and every format for people gets the text.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use anyhow::Error;
use mr_io::Record;
use serde::de::{self, DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::number::Scaled;
use super::time::{Day, Moment};
use crate::base::error::{excerpt, permanent};

pub(super) const DATE: &str = "$mr.Date";
pub(super) const TIMESTAMP: &str = "$mr.Timestamp";
pub(super) const DECIMAL: &str = "$mr.Decimal";

/// A `date` column, as days since 1970. Its text is `2027-01-04`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

/// A `timestamp` column, as microseconds since 1970 in UTC. Its text is `2027-01-04T12:30:00Z`.
///
/// A time without a zone is taken as UTC. Nanoseconds are cut off, though a `String` field gets them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub i64);

/// A `decimal` column with `DIGITS` digits, `SCALE` of them after the point, as a count of its smallest unit.
///
/// A value that does not fit is an error, and never rounded.
///
/// ```
/// use mr_mapreduce::table::Decimal;
///
/// let price: Decimal<10, 2> = "12.5".parse()?;
/// assert_eq!((price.0, price.to_string()), (1250, "12.50".into()));
/// assert!("0.125".parse::<Decimal<10, 2>>().is_err());
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Decimal<const DIGITS: u8, const SCALE: u8>(pub i128);

trait Stored: Sized {
    const NAME: &str;
    /// Whether a float keeps all its digits, so that a JSON number will do.
    const FITS_FLOAT: bool = false;
    type Number: DeserializeOwned;

    /// The column's type, as `mr.table.schema` spells it.
    fn column_type() -> String;
    fn new(number: Self::Number) -> Self;
    fn from_units(number: Scaled) -> Option<Self>;
    fn from_text(text: &str) -> Option<Self>;
}

impl Stored for Date {
    const NAME: &str = DATE;
    type Number = i32;

    fn column_type() -> String {
        "date".into()
    }

    fn new(days: i32) -> Self {
        Self(days)
    }

    #[inline]
    fn from_units(days: Scaled) -> Option<Self> {
        days.units.try_into().ok().map(Self)
    }

    fn from_text(text: &str) -> Option<Self> {
        Day::parse(text).map(Self)
    }
}

impl Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Day(self.0.into()).fmt(f)
    }
}

impl Stored for Timestamp {
    const NAME: &str = TIMESTAMP;
    type Number = i64;

    fn column_type() -> String {
        "timestamp".into()
    }

    fn new(micros: i64) -> Self {
        Self(micros)
    }

    #[inline]
    fn from_units(micros: Scaled) -> Option<Self> {
        micros.units.try_into().ok().map(Self)
    }

    fn from_text(text: &str) -> Option<Self> {
        Moment::parse(text)?.div_euclid(1000).try_into().ok().map(Self)
    }
}

impl Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Moment { micros: self.0, nanos: 0, is_utc: true }.fmt(f)
    }
}

impl<const DIGITS: u8, const SCALE: u8> Stored for Decimal<DIGITS, SCALE> {
    const NAME: &str = {
        assert!(
            matches!(DIGITS, 1..=38) && SCALE <= DIGITS,
            "a Decimal has 1 to 38 digits, its scale included"
        );
        DECIMAL
    };
    const FITS_FLOAT: bool = DIGITS <= 15;
    type Number = i128;

    fn column_type() -> String {
        format!("decimal({DIGITS},{SCALE})")
    }

    fn new(units: i128) -> Self {
        Self(units)
    }

    #[inline]
    fn from_units(number: Scaled) -> Option<Self> {
        number.exactly(DIGITS, SCALE.into()).map(Self)
    }

    fn from_text(text: &str) -> Option<Self> {
        Self::from_units(Scaled::parse(text)?)
    }
}

impl<const DIGITS: u8, const SCALE: u8> Display for Decimal<DIGITS, SCALE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Scaled { units: self.0, scale: SCALE.into() }.fmt(f)
    }
}

macro_rules! text_or_number {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                Self::from_text(text)
                    .ok_or_else(|| permanent(format!("{} is no {}", excerpt(text.as_bytes()), Self::column_type())))
            }
        }

        impl<$($generics)*> Serialize for $type {
            #[inline]
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_newtype_struct(Self::NAME, &TextOrNumber(self, self.0))
            }
        }

        impl<'de, $($generics)*> Deserialize<'de> for $type {
            #[inline]
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_newtype_struct(Self::NAME, Expect(PhantomData))
            }
        }

        impl<$($generics)*> Record for $type {}
    )*};
}

text_or_number!([] Date, [] Timestamp, [const DIGITS: u8, const SCALE: u8] Decimal<DIGITS, SCALE>);

struct TextOrNumber<T, N>(T, N);

impl<T: Display, N: Serialize> Serialize for TextOrNumber<T, N> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&self.0)
        } else {
            self.1.serialize(serializer)
        }
    }
}

struct Expect<T>(PhantomData<T>);

impl<'de, T: Stored> Visitor<'de> for Expect<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&T::column_type())
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        match (deserializer.is_human_readable(), T::FITS_FLOAT) {
            (false, _) => T::Number::deserialize(deserializer).map(T::new),
            (true, true) => deserializer.deserialize_any(self),
            (true, false) => deserializer.deserialize_str(self),
        }
    }

    /// A column's units and their scale.
    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<T, A::Error> {
        let mut next = || parts.next_element::<i128>()?.ok_or_else(|| de::Error::invalid_length(0, &self));
        let number = Scaled { units: next()?, scale: next()? as i32 };
        T::from_units(number)
            .ok_or_else(|| de::Error::custom(format_args!("{number} is no {}", T::column_type())))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        T::from_text(text).ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(itoa::Buffer::new().format(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(itoa::Buffer::new().format(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}
