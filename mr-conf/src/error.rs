//! The crate's error type.

use std::fmt::Display;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A bad or missing setting, or a resource that cannot be read.
///
/// The message names the key, its value and where that came from, or the file and the place in it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) Box<Kind>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Kind {
    #[error("{key} is {value:?}{origin}: {problem}")]
    Value { key: String, value: String, origin: String, problem: String },
    #[error("{key} is not set; give it with -D {key}=VALUE")]
    Missing { key: String },
    #[error("{place}: {problem}")]
    At { place: String, problem: String },
    // These two come from serde, which does not know the key. The deserializer adds it.
    #[error("{0} is not set")]
    MissingField(&'static str),
    #[error("{0}")]
    Unplaced(String),
}

/// How much of a value a message quotes, in characters.
const QUOTED_LENGTH: usize = 200;

impl Error {
    /// Reports that `key` holds a `value` that is not what was `expected`.
    ///
    /// [`Configuration::invalid`](crate::Configuration::invalid) also says where the value came from.
    ///
    /// ```
    /// let error = mr_conf::Error::invalid("mr.slots", 0, "at least 1");
    /// assert_eq!(error.to_string(), r#"mr.slots is "0": expected at least 1"#);
    /// ```
    pub fn invalid(key: impl Display, value: impl Display, expected: &str) -> Self {
        Self::value(&key.to_string(), &value.to_string(), String::new(), format!("expected {expected}"))
    }

    /// The key at fault, if the error is about one setting.
    pub fn key(&self) -> Option<&str> {
        match &*self.0 {
            Kind::Value { key, .. } | Kind::Missing { key } => Some(key),
            _ => None,
        }
    }

    pub(crate) fn value(key: &str, value: &str, origin: String, problem: String) -> Self {
        let value = match value.char_indices().nth(QUOTED_LENGTH) {
            Some((end, _)) => format!("{}...", &value[..end]),
            None => value.to_owned(),
        };
        Kind::Value { key: key.to_owned(), value, origin, problem }.into()
    }

    pub(crate) fn missing(key: &str) -> Self {
        Kind::Missing { key: key.to_owned() }.into()
    }

    pub(crate) fn at(place: impl Display, problem: impl Display) -> Self {
        Kind::At { place: place.to_string(), problem: problem.to_string() }.into()
    }
}

impl From<Kind> for Error {
    fn from(kind: Kind) -> Self {
        Self(Box::new(kind))
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Kind::Unplaced(message.to_string()).into()
    }

    fn missing_field(field: &'static str) -> Self {
        Kind::MissingField(field).into()
    }
}
