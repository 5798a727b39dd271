//! Reading the keys under a prefix into a serde type.

use std::marker::PhantomData;

use serde::de::value::SeqDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, Visitor,
};
use serde::forward_to_deserialize_any;

use crate::error::Kind;
use crate::parse::{self, Parsed, trim};
use crate::{Configuration, Error, Result};

impl Configuration {
    /// Reads the keys under `prefix` into a struct: the field `size` is the key `prefix.size`.
    ///
    /// Numbers, booleans, lists and `Duration`s are spelt as for the typed getters, and an enum is the
    /// name of a unit variant. A nested struct takes the keys under its own name. A map takes all of
    /// those, by the rest of their names. A field may be renamed to a name with dots in it.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Crawl {
    ///     depth: u32,
    ///     hosts: Vec<String>,
    ///     agent: Option<String>,
    /// }
    ///
    /// let conf = mr_conf::Configuration::from_iter([("crawl.depth", "3"), ("crawl.hosts", "a, b")]);
    /// let crawl: Crawl = conf.extract("crawl")?;
    /// assert_eq!((crawl.depth, crawl.hosts.len(), crawl.agent), (3, 2, None));
    /// # Ok::<(), mr_conf::Error>(())
    /// ```
    pub fn extract<T: DeserializeOwned>(&self, prefix: &str) -> Result<T> {
        Setting::new(self, prefix.trim_end_matches('.').to_owned()).read(PhantomData)
    }
}

/// A key with everything under it, or one item of its list.
#[derive(Clone)]
struct Setting<'a> {
    conf: &'a Configuration,
    key: String,
    item: Option<&'a str>,
}

impl<'a> Setting<'a> {
    fn new(conf: &'a Configuration, key: String) -> Self {
        Self { conf, key, item: None }
    }

    fn child(&self, name: &str) -> Self {
        Self::new(
            self.conf,
            if self.key.is_empty() { name.to_owned() } else { format!("{}.{name}", self.key) },
        )
    }

    /// The rest of the name of each key under this one.
    fn names_below(&self) -> Vec<&'a str> {
        let prefix = self.child("").key;
        self.conf.iter_prefix(&prefix).map(|(key, _)| &key[prefix.len()..]).collect()
    }

    fn exists(&self) -> bool {
        self.conf.contains(&self.key) || !self.names_below().is_empty()
    }

    fn text(&self) -> Result<String> {
        self.item.map_or_else(|| self.conf.require(&self.key), |item| Ok(item.to_owned()))
    }

    fn parse<T>(&self, parse: fn(&str) -> Parsed<T>) -> Result<T> {
        parse(trim(&self.text()?)).map_err(|expected| match self.item {
            Some(item) => self.conf.invalid(&self.key, &format!("{expected} in place of {item:?}")),
            None => self.conf.invalid(&self.key, expected),
        })
    }

    /// Deserializes this setting, adding its key to errors that the target type raises.
    fn read<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.clone()).map_err(|error| match *error.0 {
            Kind::MissingField(field) => Error::missing(&self.child(field).key),
            Kind::Unplaced(problem) if self.conf.contains(&self.key) => self.conf.reject(&self.key, problem),
            Kind::Unplaced(problem) => Error::at(self.child("*").key, problem),
            placed => placed.into(),
        })
    }
}

/// Some of the keys under a setting, as the entries of a map or struct.
struct Children<'a> {
    parent: Setting<'a>,
    names: std::vec::IntoIter<&'a str>,
    current: &'a str,
}

impl<'a> Children<'a> {
    fn new(parent: Setting<'a>, names: Vec<&'a str>) -> Self {
        Self { parent, names: names.into_iter(), current: "" }
    }
}

impl<'de> MapAccess<'de> for Children<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(name) = self.names.next() else { return Ok(None) };
        self.current = name;
        seed.deserialize(name.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.parent.child(self.current).read(seed)
    }
}

impl IntoDeserializer<'_, Error> for Setting<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! scalars {
    ($($method:ident => $visit:ident($parser:ident),)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.parse(parse::$parser)?)
        }
    )*};
}

impl<'de> Deserializer<'de> for Setting<'_> {
    type Error = Error;

    scalars! {
        deserialize_bool => visit_bool(boolean),
        deserialize_i8 => visit_i8(integer),
        deserialize_i16 => visit_i16(integer),
        deserialize_i32 => visit_i32(integer),
        deserialize_i64 => visit_i64(integer),
        deserialize_i128 => visit_i128(integer),
        deserialize_u8 => visit_u8(integer),
        deserialize_u16 => visit_u16(integer),
        deserialize_u32 => visit_u32(integer),
        deserialize_u64 => visit_u64(integer),
        deserialize_u128 => visit_u128(integer),
        deserialize_f32 => visit_f64(double),
        deserialize_f64 => visit_f64(double),
    }

    forward_to_deserialize_any! { char str string bytes byte_buf unit unit_struct identifier }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_string(self.text()?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.exists() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(trim(&self.text()?).into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.item.is_some() {
            return Err(Error::custom("a list cannot hold lists"));
        }
        let text = self.text()?;
        let item = |item| Setting { conf: self.conf, key: self.key.clone(), item: Some(item) };
        SeqDeserializer::new(parse::list(&text).into_iter().map(item)).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let names = self.names_below();
        visitor.visit_map(Children::new(self, names))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        if (name, fields) == ("Duration", &["secs", "nanos"]) {
            let time = self.parse(parse::duration)?;
            return visitor
                .visit_seq(SeqDeserializer::new([time.as_secs(), time.subsec_nanos().into()].into_iter()));
        }
        let mut names: Vec<_> = fields.iter().copied().filter(|field| self.child(field).exists()).collect();
        // Keys that belong to no field are offered too, so that `deny_unknown_fields` can catch a typo.
        let belongs = |name: &str, field| {
            name.strip_prefix(field).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'))
        };
        names.extend(
            self.names_below().into_iter().filter(|name| !fields.iter().any(|&field| belongs(name, field))),
        );
        visitor.visit_map(Children::new(self, names))
    }
}
