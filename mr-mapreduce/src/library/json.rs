//! JSON without a schema, as a key, a value or a field of either.

use std::collections::BTreeMap;

use mr_io::Record;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Any JSON value. Unlike a bare `serde_json::Value`, it can be shuffled and stored.
///
/// It is stored and printed as compact JSON text with each object's names in order, and as a key it sorts by that text.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let by_user = map_fn(|_: &NullWritable, event: &Json, cx: &mut Context<Text, Json>| {
///     cx.write(event.0["user"].as_str().context("an event has no user")?, event)
/// });
/// let job = Job::builder(&Configuration::new(), "events").input(JsonLinesInputFormat::new()).mapper(by_user);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Json(pub Value);

impl Record for Json {
    fn class_name() -> &'static str {
        String::class_name()
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return Sorted(&self.0).serialize(serializer);
        }
        serializer.serialize_str(&serde_json::to_string(&Sorted(&self.0)).map_err(S::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Value::deserialize(deserializer).map(Self);
        }
        serde_json::from_str(&String::deserialize(deserializer)?).map(Self).map_err(D::Error::custom)
    }
}

/// Any crate in a program can make `serde_json` keep the order of names, and equal keys need equal bytes.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(elements) => serializer.collect_seq(elements.iter().map(Sorted)),
            Value::Object(members) => {
                BTreeMap::from_iter(members.iter().map(|(name, value)| (name, Sorted(value))))
                    .serialize(serializer)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
