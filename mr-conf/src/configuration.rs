//! The store of settings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::ops::Bound;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::parse::trim;
use crate::resources::Resource;
use crate::{Error, Result, current_key};

/// A set of string settings, as in Hadoop.
///
/// A value that was [`set`](Self::set) beats every resource, and a later resource beats an earlier one
/// unless that marked the key `final`. Keys are trimmed, and a deprecated key is another name for the
/// current one. There are no built-in defaults: a key that is present was set by someone.
///
/// Clones share their data until one changes. Serializing keeps everything, sources and `final` included.
///
/// ```
/// let mut conf = mr_conf::Configuration::new();
/// conf.set("mapred.reduce.tasks", 4);
/// conf.set("out", "/data/${mapreduce.job.reduces}");
/// assert_eq!(conf.get_int("mapreduce.job.reduces", 1)?, 4);
/// assert_eq!(conf.require("out")?, "/data/4");
/// # Ok::<(), mr_conf::Error>(())
/// ```
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Configuration {
    pub(crate) state: Arc<State>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) entries: BTreeMap<String, Entry>,
    /// Apart from `entries`, because a key can be final without having a value.
    pub(crate) finals: BTreeSet<String>,
    pub(crate) resources: Vec<Resource>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    value: String,
    pub(crate) source: Source,
    /// The deprecated spelling it was set under, which is the one its author will recognise.
    set_as: Option<String>,
}

/// Where a value came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// An XML resource.
    Resource {
        /// The file's path, or the name given to [`Configuration::add_xml`].
        name: String,
        /// The line on which the property starts, from 1.
        line: usize,
    },
    /// The command-line option with this name, such as `-D`.
    CommandLine(String),
    /// A call of [`Configuration::set`].
    Program,
}

impl Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource { name, line } => write!(f, "{name}:{line}"),
            Self::CommandLine(option) => write!(f, "the {option} option"),
            Self::Program => f.write_str("the program"),
        }
    }
}

impl Configuration {
    /// An empty configuration. [`from_env`](Self::from_env) starts from the site's files instead.
    pub fn new() -> Self {
        Self::default()
    }

    /// The value of `key` with `${other.key}` and `${env.NAME:-default}` expanded.
    ///
    /// Expansion stops at the first unknown variable, leaving it and the rest as written.
    /// A value that needs 20 substitutions or more, as a cycle does, is an error.
    pub fn get(&self, key: &str) -> Result<Option<String>> {
        self.get_raw(key).map(|raw| self.expand(key, raw)).transpose()
    }

    /// The value of `key` as it was written.
    pub fn get_raw(&self, key: &str) -> Option<&str> {
        self.entry(key).map(|entry| entry.value.as_str())
    }

    /// Whether `key` has a value, even an empty one.
    pub fn contains(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    /// Where the value of `key` came from.
    pub fn source(&self, key: &str) -> Option<&Source> {
        self.entry(key).map(|entry| &entry.source)
    }

    /// Whether a resource has closed `key` to later resources.
    pub fn is_final(&self, key: &str) -> bool {
        self.state.finals.contains(canonical(key))
    }

    /// Sets `key`, whatever resources say now or later.
    pub fn set(&mut self, key: impl AsRef<str>, value: impl Display) {
        self.set_from(key, value, Source::Program);
    }

    /// Sets `key` and records where the value came from, for error messages.
    pub(crate) fn set_from(&mut self, key: impl AsRef<str>, value: impl Display, source: Source) {
        let (spelling, key) = (trim(key.as_ref()), canonical(key.as_ref()));
        let set_as = (spelling != key).then(|| spelling.to_owned());
        self.state_mut().entries.insert(key.to_owned(), Entry { value: value.to_string(), source, set_as });
    }

    /// Adds `item` to the comma-separated list under `key`, without copying the list.
    ///
    /// ```
    /// let mut conf = mr_conf::Configuration::new();
    /// ["a", "b"].iter().for_each(|name| conf.append("names", name));
    /// assert_eq!(conf.get_raw("names"), Some("a,b"));
    /// ```
    pub fn append(&mut self, key: &str, item: &str) {
        match self.state_mut().entries.get_mut(canonical(key)) {
            Some(entry) => {
                entry.value.extend([",", item]);
                entry.source = Source::Program;
            }
            None => self.set(key, item),
        }
    }

    /// Sets `key` unless it has a value.
    pub fn set_if_unset(&mut self, key: impl AsRef<str>, value: impl Display) {
        if !self.contains(key.as_ref()) {
            self.set(key, value);
        }
    }

    /// Removes the value of `key`.
    pub fn unset(&mut self, key: &str) {
        self.state_mut().entries.remove(canonical(key));
    }

    /// Every key, in order and in its current spelling, with its unexpanded value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.iter_prefix("")
    }

    /// The part of [`iter`](Self::iter) whose keys start with `prefix`.
    pub fn iter_prefix<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let from_prefix = self.state.entries.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_prefix
            .take_while(move |(key, _)| key.starts_with(prefix))
            .map(|(key, entry)| (key.as_str(), entry.value.as_str()))
    }

    /// Every key, in order, with its expanded value.
    pub fn expanded(&self) -> Result<Vec<(String, String)>> {
        self.iter().map(|(key, raw)| Ok((key.to_owned(), self.expand(key, raw)?))).collect()
    }

    /// An error saying that the value of `key` is not what was `expected`, and where it came from.
    ///
    /// ```
    /// let mut conf = mr_conf::Configuration::new();
    /// conf.set("mr.slots", 0);
    /// let message = conf.invalid("mr.slots", "at least 1").to_string();
    /// assert_eq!(message, r#"mr.slots is "0" (from the program): expected at least 1"#);
    /// ```
    pub fn invalid(&self, key: &str, expected: &str) -> Error {
        self.reject(key, format!("expected {expected}"))
    }

    pub(crate) fn reject(&self, key: &str, problem: String) -> Error {
        let Some(Entry { value, source, set_as }) = self.entry(key) else { return Error::missing(key) };
        let origin = match set_as {
            Some(spelling) => format!(" (from {source}, as {spelling})"),
            None => format!(" (from {source})"),
        };
        Error::value(canonical(key), self.substitute(value).as_ref().unwrap_or(value), origin, problem)
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.state.entries.get(canonical(key))
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        Arc::make_mut(&mut self.state)
    }
}

impl fmt::Debug for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl<K: AsRef<str>, V: Display> FromIterator<(K, V)> for Configuration {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(settings: I) -> Self {
        let mut conf = Self::new();
        settings.into_iter().for_each(|(key, value)| conf.set(key, value));
        conf
    }
}

/// The spelling under which `key` is stored.
pub(crate) fn canonical(key: &str) -> &str {
    current_key(trim(key))
}
