//! Adds lines of JSON to columns. Numbers are read from their digits, so that none is rounded on the way.

use std::borrow::Cow;
use std::fmt;

use arrow_schema::{DataType, TimeUnit};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::builder::{Builder, Data};
use crate::base::error::excerpt;
use crate::library::table::misfit::{Fit, Misfit};
use crate::library::table::number::Scaled;
use crate::library::table::position_of;
use crate::library::table::time::{Clock, Day, Moment};

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
pub(crate) struct Chars<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

/// The members of an object, in order and unparsed.
pub(crate) struct Object<'a>(pub(crate) Vec<(Chars<'a>, &'a RawValue)>);

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Fit<T> {
    serde_json::from_str(json)
        .map_err(|error| Misfit::new(error.to_string().replace(" line 1 column ", " column ")))
}

/// The text of a string, a number or a boolean.
pub(crate) fn scalar(json: &str) -> Fit<Cow<'_, str>> {
    match json.as_bytes() {
        [b'"', ..] => Ok(parse::<Chars>(json)?.0),
        [b'{' | b'[', ..] => Err(Misfit::new("it cannot hold a list or an object")),
        _ => Ok(json.into()),
    }
}

impl Builder {
    /// Adds the value that `json` spells.
    pub(crate) fn push_json(&mut self, json: &str) -> Fit {
        let is_map = matches!(self.field.data_type(), DataType::Map(..));
        match &mut self.data {
            // A folder's name is held to its column's type too.
            Data::Omitted => {
                return if json == "null" { Ok(()) } else { Self::new(&self.field).push_json(json) };
            }
            _ if json == "null" => return self.push_null(),
            Data::Struct(count, members) => {
                for (index, (Chars(name), value)) in parse::<Object>(json)?.0.into_iter().enumerate() {
                    let is_next = members.get(index).is_some_and(|member| *member.field.name() == name);
                    let names = members.iter().map(|member| member.field.name().as_str());
                    let pushed = match if is_next { Some(index) } else { position_of(&name, names) } {
                        None => Err(Misfit::new("the schema has no such column")),
                        Some(index) if members[index].len() > *count => Err(Misfit::new("it is given twice")),
                        Some(index) => members[index].push_json(value.get()),
                    };
                    pushed.map_err(|misfit| misfit.inside(&name))?;
                }
                for member in members.iter_mut().filter(|member| member.len() <= *count) {
                    let default = member.field.metadata().get(DEFAULT).map_or("null".into(), Cow::from);
                    member
                        .push_json(&Cow::into_owned(default))
                        .map_err(|misfit| misfit.inside(member.field.name()))?;
                }
            }
            Data::List(_, entries) if is_map => {
                for (Chars(key), value) in parse::<Object>(json)?.0 {
                    if let Data::Struct(_, parts) = &mut entries.data {
                        parts[0].push_text(&key)?;
                        parts[1].push_json(value.get())?;
                    }
                    entries.end()?;
                }
            }
            Data::List(_, items) => {
                parse::<Vec<&RawValue>>(json)?.iter().try_for_each(|item| items.push_json(item.get()))?
            }
            _ => return self.push_text(&scalar(json)?),
        }
        self.end()
    }

    fn push_text(&mut self, text: &str) -> Fit {
        let in_units = |nanos: i128, unit: &TimeUnit| {
            let size = match unit {
                TimeUnit::Second => 1_000_000_000,
                TimeUnit::Millisecond => 1_000_000,
                TimeUnit::Microsecond => 1000,
                TimeUnit::Nanosecond => 1,
            };
            (nanos % size == 0).then_some(nanos / size)
        };
        let number = |scale| Scaled::parse(text)?.exactly(38, scale);
        let units = match self.field.data_type() {
            DataType::Utf8 => return self.push_bytes(text.as_bytes()),
            DataType::Binary
                if let Ok(bytes) = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>() =>
            {
                return self.push_bytes(&bytes);
            }
            DataType::Float32 if let Ok(value) = text.parse::<f32>() => return self.push_float(value.into()),
            DataType::Float64 if let Ok(value) = text.parse() => return self.push_float(value),
            DataType::Boolean => text.parse::<bool>().ok().map(i128::from),
            &DataType::Decimal128(_, scale) => number(scale.into()),
            DataType::Date32 => Day::parse(text).map(i128::from),
            DataType::Time32(unit) | DataType::Time64(unit) => {
                Clock::parse(text).and_then(|nanos| in_units(nanos.into(), unit))
            }
            DataType::Timestamp(unit, _) => Moment::parse(text).and_then(|nanos| in_units(nanos, unit)),
            integer if integer.is_integer() => number(0),
            _ => None,
        };
        match units.map(|units| self.push_int(units)) {
            Some(Ok(())) => Ok(()),
            _ => self.cannot_hold(excerpt(text.as_bytes())),
        }
    }
}

/// The key of a field's metadata that has the JSON for rows that leave it out.
pub(crate) const DEFAULT: &str = "mr.default";

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
