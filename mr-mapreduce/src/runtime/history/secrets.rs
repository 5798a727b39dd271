//! Keeps passwords and keys out of a record, by two rules.
//!
//! A setting's value is shown only if it is known to be harmless. From any text that is shown, the
//! values that have a secret's name are struck: a setting's, a variable's, or a label in the text itself.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use mr_conf::{Configuration, current_key};
use regex_lite::Regex;

use crate::base::settings::JOB_NAME;

const REDACTED: &str = "<redacted>";
const OWN_PATTERNS: &str = "hadoop.security.sensitive-config-keys";

/// How the keys start that describe a job. Others may hold anything.
const JOB_KEYS: &[&str] = &[
    "mr.",
    "mapreduce.",
    "mapred.",
    "stream.",
    "io.",
    "num.key.",
    "fs.defaultFS",
    "tmpfiles",
    "tmparchives",
];
/// A secret's name has one of these anywhere, or one of the words, or ends in the word `key`.
const SECRET_PARTS: &[&str] = &[
    "secret",
    "passw",
    "passphrase",
    "credential",
    "oauth",
    "authorization",
    "apikey",
    "accesskey",
    "encryption",
];
const SECRET_WORDS: &[&str] = &["pass", "pwd", "pin", "token", "auth", "sig", "signature", "cookie"];
/// What comes before `key` where that is a record's.
const RECORD_KEYS: &[&str] = &["sort", "group", "join", "partition", "output"];

/// Striking out every `1` or `true` would ruin other texts, and give the value away.
const MIN_SCRUBBED_BYTES: usize = 6;
/// More than an expansion that succeeds can need.
const MAX_VARIABLES: usize = 40;

#[derive(Default)]
pub(crate) struct Secrets {
    /// Settings whose whole value is secret.
    keys: HashSet<String>,
    /// Texts to strike out wherever they turn up.
    values: BTreeSet<String>,
    /// The job's name before expansion, if that brings in a secret.
    raw_name: Option<String>,
}

impl Secrets {
    pub(crate) fn find(conf: &Configuration) -> Self {
        let expanded = |key: &str| conf.get(key).ok().flatten().or(conf.get_raw(key).map(Into::into));
        let is_listed = own_patterns(conf);
        let is_secret = |name: &str| is_secret_name(name) || is_listed(name);
        let (mut keys, mut values) = (HashSet::new(), Vec::new());
        for (key, raw) in conf.iter() {
            let drawn_on = variables(conf, raw);
            if is_secret(key) {
                keys.extend(drawn_on.iter().cloned().chain([key.to_owned()]));
            }
            keys.extend(drawn_on.into_iter().filter(|name| is_secret(name)));
            let value = readable(key, &expanded(key).unwrap_or_default()).into_owned();
            values.extend(labelled_secrets(&value).into_iter().map(|span| value[span].to_owned()));
        }
        values.extend(keys.iter().filter_map(|key| expanded(key)));
        // Scripts inherit our variables. `PWD` is no password there.
        let inherited =
            std::env::vars_os().filter(|(name, _)| name != "PWD" && is_secret(&name.to_string_lossy()));
        values.extend(inherited.filter_map(|(_, value)| value.into_string().ok()));
        // A script's messages are cut into lines, and only some are kept.
        let lines = values.iter().flat_map(|value| value.split(['\n', '\r'])).map(str::trim);
        let values = lines.filter(|line| line.len() >= MIN_SCRUBBED_BYTES).map(Into::into).collect();
        let has_secret = |raw: &&str| variables(conf, raw).iter().any(|key| keys.contains(key));
        Self { raw_name: conf.get_raw(JOB_NAME).filter(has_secret).map(Into::into), keys, values }
    }

    /// What may be shown of a setting's unexpanded value.
    pub(super) fn value(&self, key: &str, raw: &str) -> String {
        let describes_job = JOB_KEYS.iter().any(|start| key.starts_with(start)) && !is_environment(key);
        let is_number_or_separator = raw.len() < MIN_SCRUBBED_BYTES && !raw.contains(char::is_alphabetic);
        match matches!(raw, "true" | "false")
            || !self.keys.contains(key) && (describes_job || is_number_or_separator)
        {
            true => self.scrub(&readable(key, raw)),
            false => REDACTED.to_owned(),
        }
    }

    pub(super) fn job_name(&self, name: &str) -> String {
        self.value(JOB_NAME, self.raw_name.as_deref().unwrap_or(name))
    }

    /// `text` without the job's secrets, or any that it labels itself.
    pub(crate) fn scrub(&self, text: &str) -> String {
        let mut spans = labelled_secrets(text);
        for value in &self.values {
            spans.extend(text.match_indices(value).map(|(start, _)| start..start + value.len()));
        }
        spans.sort_by_key(|span| span.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for span in spans {
            if span.start >= done {
                scrubbed.extend([&text[done..span.start], REDACTED]);
            }
            done = done.max(span.end);
        }
        scrubbed + &text[done..]
    }
}

/// Streaming keeps its commands percent-encoded, which would hide a secret from the search for it.
fn readable<'a>(key: &str, value: &'a str) -> Cow<'a, str> {
    match key.ends_with(".streamprocessor") {
        true => percent_encoding::percent_decode_str(value).decode_utf8_lossy(),
        false => value.into(),
    }
}

fn is_secret_name(name: &str) -> bool {
    // `accessToken` has the words of `ACCESS_TOKEN`.
    let mut spaced = String::new();
    for (c, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        spaced.extend((c.is_ascii_uppercase() && before.is_ascii_lowercase()).then_some(' '));
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    SECRET_PARTS.iter().any(|part| spaced.contains(part))
        || words.iter().any(|word| SECRET_WORDS.contains(word))
        || words.windows(2).any(|pair| matches!(pair, ["account" | "access" | "private" | "api", "key"]))
        || words
            .strip_suffix(&["key"])
            .is_some_and(|before| !before.last().is_some_and(|word| RECORD_KEYS.contains(word)))
}

/// Streaming's `-cmdenv`, `mapreduce.map.env` and their like.
fn is_environment(key: &str) -> bool {
    key.split('.').skip(1).any(|part| matches!(part, "env" | "user-env" | "cmdenv" | "addenvironment"))
}

/// The user's own patterns. One that we cannot read might match any key.
fn own_patterns(conf: &Configuration) -> impl Fn(&str) -> bool {
    let patterns = conf.get_or(OWN_PATTERNS, "").ok().and_then(|list| {
        let patterns = list.split([',', '\n']).map(str::trim).filter(|pattern| !pattern.is_empty());
        patterns.map(|pattern| Regex::new(pattern).ok()).collect::<Option<Vec<_>>>()
    });
    move |key| patterns.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| pattern.is_match(key)))
}

/// The keys that `raw` draws on, directly or not. Unlike expansion, this goes on past one that is unset.
pub(crate) fn variables(conf: &Configuration, raw: &str) -> Vec<String> {
    let (mut text, mut keys) = (raw.to_owned(), Vec::new());
    while keys.len() < MAX_VARIABLES
        && let Some(first) = text.find("${")
        && let Some(end) = text[first..].find('}').map(|length| first + length)
        && let Some(start) = text[..end].rfind("${")
    {
        let key = current_key(&text[start + 2..end]).to_owned();
        text.replace_range(start..=end, conf.get_raw(&key).unwrap_or_default());
        keys.push(key);
    }
    keys
}

/// Where `text` has a password before a URL's host, or a value after a secret's name.
fn labelled_secrets(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> =
        text.match_indices("://").filter_map(|(at, _)| url_password(text, at + 3)).collect();
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let mut done = 0;
    while let Some(start) = text[done..].find(is_in_name).map(|found| done + found) {
        done = text[start..].find(|c| !is_in_name(c)).map_or(text.len(), |length| start + length);
        let name = &text[start..done];
        let rest = text[done..].trim_start_matches(['"', '\'', '\\', ' ']);
        let value = match rest.chars().next() {
            Some('=') => &rest[1..],
            // In messages a colon also follows paths, and a record's key.
            Some(':') if !text[..start].ends_with('/') && name != "key" => &rest[1..],
            _ if name.starts_with('-') && text[done..].starts_with(' ') && !rest.starts_with('-') => {
                &text[done..]
            }
            _ => continue,
        };
        if is_secret_name(name) {
            spans.push(value_span(text, text.len() - value.len()));
            done = spans[spans.len() - 1].end;
        }
    }
    spans.retain(|span| !span.is_empty());
    spans
}

/// The word or the quoted text that comes next after `from`.
fn value_span(text: &str, from: usize) -> Range<usize> {
    let rest = text[from..].trim_start_matches([' ', '\\']);
    let rest = ["Bearer ", "Basic "].iter().find_map(|scheme| rest.strip_prefix(scheme)).unwrap_or(rest);
    let (rest, length) = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => (&rest[1..], rest[1..].find([quote, '\n'])),
        _ => (rest, rest.find(|c: char| c.is_whitespace() || "&;'\"`".contains(c))),
    };
    let start = text.len() - rest.len();
    start..start + length.unwrap_or(rest.len())
}

fn url_password(text: &str, start: usize) -> Option<Range<usize>> {
    let url = text[start..].split("://").next()?.split(char::is_whitespace).next()?;
    let (login, _host) = url.rsplit_once('@')?;
    let (user, password) = login.split_once(':')?;
    // Keys for object stores hold slashes, so only a port tells `host:8020/a@b` from a password.
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    (!user.contains('/') && !is_port).then(|| start + user.len() + 1..start + login.len())
}
