//! The grammar of Streaming's command line.

use anyhow::{Result, bail};
use mr_conf::{Usage, closest_name};

const USAGE: &str = "mr streaming -input PATH -output FOLDER [-mapper COMMAND] [-reducer COMMAND] [OPTIONS]\n\
                     `mr streaming --help` lists the options.";

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    One,
    /// One value, and the flag may be repeated.
    Each,
    /// Every argument up to the next flag, and the flag may be repeated.
    Many,
}

const FLAGS: &[(&str, Takes)] = &[
    ("input", Takes::Many),
    ("output", Takes::One),
    ("mapper", Takes::One),
    ("combiner", Takes::One),
    ("reducer", Takes::One),
    ("file", Takes::Many),
    ("cacheFile", Takes::Many),
    ("cacheArchive", Takes::Many),
    ("inputformat", Takes::One),
    ("inputreader", Takes::One),
    ("outputformat", Takes::One),
    ("partitioner", Takes::One),
    ("numReduceTasks", Takes::One),
    ("io", Takes::One),
    ("cmdenv", Takes::Each),
    ("jobconf", Takes::Each),
    ("dfs", Takes::One),
    ("additionalconfspec", Takes::One),
    ("mapdebug", Takes::One),
    ("reducedebug", Takes::One),
    ("lazyOutput", Takes::Nothing),
    ("background", Takes::Nothing),
    ("verbose", Takes::Nothing),
    ("debug", Takes::Nothing),
    ("help", Takes::Nothing),
    ("h", Takes::Nothing),
    ("info", Takes::Nothing),
];

/// Each flag that was given, with a value.
pub(super) struct Flags<'a>(Vec<(&'static str, &'a str)>);

impl<'a> Flags<'a> {
    pub(super) fn parse(args: &'a [String]) -> Result<Self> {
        let mut flags = Self(Vec::new());
        let mut args = args.iter().map(String::as_str).peekable();
        while let Some(arg) = args.next() {
            let (word, attached) =
                arg.split_once('=').map_or((arg, None), |(word, value)| (word, Some(value)));
            let (name, takes) = recognize(word).ok_or_else(|| unexpected(arg))?;
            let value = match takes {
                Takes::Nothing if attached.is_some() => bail!(misuse(format!("-{name} takes no value"))),
                Takes::Nothing => "",
                _ => (attached.or_else(|| args.next_if(|next| recognize(next).is_none())))
                    .filter(|value| !value.trim().is_empty())
                    .ok_or_else(|| misuse(format!("-{name} needs a value")))?,
            };
            let value = unquote(value);
            if takes == Takes::One && flags.one(name).is_some_and(|first| first != value) {
                bail!(misuse(format!("-{name} is given twice")));
            }
            flags.0.push((name, value));
            while let Some(more) =
                args.next_if(|next| takes == Takes::Many && (*next == "-" || !next.starts_with('-')))
            {
                flags.0.push((name, more));
            }
        }
        Ok(flags)
    }

    pub(super) fn all(&self, name: &'static str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(given, _)| *given == name).map(|(_, value)| *value)
    }

    pub(super) fn one(&self, name: &'static str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub(super) fn has(&self, name: &'static str) -> bool {
        self.one(name).is_some()
    }

    pub(super) fn required(&self, name: &'static str) -> Result<&'a str, Usage> {
        self.one(name).ok_or_else(|| misuse(format!("-{name} is required")))
    }

    pub(super) fn pairs(
        &self,
        name: &'static str,
    ) -> impl Iterator<Item = Result<(&'a str, &'a str), Usage>> {
        self.all(name).map(move |pair| {
            let split = pair.split_once('=').filter(|(key, _)| !key.is_empty());
            split.ok_or_else(|| misuse(format!("-{name} {pair} is not NAME=VALUE")))
        })
    }
}

/// The names of the flags that take a value.
pub(super) fn with_values() -> impl Iterator<Item = &'static str> {
    FLAGS.iter().filter(|(_, takes)| *takes != Takes::Nothing).map(|(name, _)| *name)
}

fn recognize(word: &str) -> Option<(&'static str, Takes)> {
    let name = word.strip_prefix("--").or(word.strip_prefix('-'))?;
    FLAGS.iter().copied().find(|(known, _)| *known == name)
}

/// Hadoop drops a pair of double quotes around a whole value, so `-mapper '"sort -u"'` has two words.
fn unquote(value: &str) -> &str {
    let inner = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(value)
}

fn unexpected(arg: &str) -> Usage {
    misuse(match closest_name(arg, FLAGS.iter().map(|(name, _)| *name)) {
        Some(name) => format!("unknown option {arg}; did you mean -{name}?"),
        None => format!("unexpected argument {arg}; a command with arguments needs quotes around it"),
    })
}

pub(super) fn misuse(message: String) -> Usage {
    Usage::new(message, USAGE)
}
