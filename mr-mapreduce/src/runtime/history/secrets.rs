//! Keeps passwords and keys out of a record.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use mr_conf::{Configuration, current_key};
use regex::Regex;

use crate::base::settings::JOB_NAME;

const REDACTED: &str = "<redacted>";
const OWN_PATTERNS: &str = "hadoop.security.sensitive-config-keys";

/// With the endings, these cover Hadoop's default patterns, and cost no time to compile.
const KEY_PARTS: &[&str] = &[
    "secret",
    "password",
    "passwd",
    "oauth",
    "encryption",
    "account.key",
    "access.key",
    "private.key",
    "session.key",
    "fs.gs.proxy",
    "fs.gs.auth",
    "sensitive.config.keys",
];
const KEY_ENDINGS: &[&str] =
    &["username", ".pass", "credential", "credentials", "token", "apikey", "api.key"];
/// As in `jdbc:postgresql://host/db?password=…`.
const PARAMETERS: &[&str] = &["password=", "passwd=", "pwd=", "secret=", "token=", "sig="];

/// Striking out every `1` or `true` would ruin other texts, and give the value away.
const MIN_SCRUBBED_BYTES: usize = 6;
/// More than an expansion that succeeds can need.
const MAX_VARIABLES: usize = 40;

#[derive(Default)]
pub(crate) struct Secrets {
    /// Settings whose whole value is secret.
    keys: HashSet<String>,
    /// Texts to strike out wherever they turn up, longest first.
    values: Vec<String>,
    /// The job's name before expansion, if that brings in a secret.
    raw_name: Option<String>,
}

impl Secrets {
    pub(crate) fn find(conf: &Configuration) -> Self {
        let expanded = |key: &str| conf.get(key).ok().flatten().or(conf.get_raw(key).map(Into::into));
        let is_listed = own_patterns(conf);
        let (mut keys, mut values) = (HashSet::new(), Vec::new());
        for (key, raw) in conf.iter() {
            let value = readable(key, &expanded(key).unwrap_or_default()).into_owned();
            if is_sensitive(key) || is_environment(key) || is_listed(key) {
                keys.extend(variables(conf, raw).into_iter().chain([key.to_owned()]));
            }
            for variable in variables(conf, raw) {
                let name = variable.strip_prefix("env.").and_then(|name| name.split([':', '-']).next());
                if let Some(name) = name.filter(|name| is_sensitive(name) || is_listed(name)) {
                    values.extend(std::env::var(name));
                    keys.insert(variable);
                }
            }
            if is_environment(key) {
                let pairs = value.split([' ', ',']).filter_map(|pair| pair.split_once('='));
                values.extend(pairs.map(|(_, value)| value.to_owned()));
            }
            for secret in inline_secrets(&value).into_iter().map(|span| &value[span]) {
                let overlaps = |part: String| part.contains(secret) || secret.contains(&part);
                keys.extend(
                    variables(conf, raw).into_iter().filter(|key| expanded(key).is_some_and(overlaps)),
                );
                values.push(secret.to_owned());
            }
        }
        // A user's name is in most paths.
        values.extend(keys.iter().filter(|key| !key.ends_with("username")).filter_map(|key| expanded(key)));
        values.retain(|value| value.len() >= MIN_SCRUBBED_BYTES);
        values.sort_by_key(|value| Reverse(value.len()));
        let has_secret = |raw: &&str| variables(conf, raw).iter().any(|key| keys.contains(key));
        Self { raw_name: conf.get_raw(JOB_NAME).filter(has_secret).map(Into::into), keys, values }
    }

    /// What may be shown of a setting's unexpanded value.
    pub(super) fn value(&self, key: &str, raw: &str) -> String {
        if self.keys.contains(key) { REDACTED.to_owned() } else { self.scrub(&readable(key, raw)) }
    }

    pub(super) fn job_name(&self, name: &str) -> String {
        self.value(JOB_NAME, self.raw_name.as_deref().unwrap_or(name))
    }

    /// `text` without the settings' secrets, or passwords in URLs.
    pub(crate) fn scrub(&self, text: &str) -> String {
        let mut spans = inline_secrets(text);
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

fn is_sensitive(key: &str) -> bool {
    let key = key.to_ascii_lowercase().replace(['_', '-'], ".");
    KEY_PARTS.iter().any(|part| key.contains(part)) || KEY_ENDINGS.iter().any(|ending| key.ends_with(ending))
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

/// Where `text` has a password in a URL, before its host or as a parameter.
fn inline_secrets(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for (scheme_end, mark) in text.match_indices("://") {
        let start = scheme_end + mark.len();
        let url = text[start..].split("://").next().and_then(|rest| rest.split(char::is_whitespace).next());
        // Keys for object stores hold slashes, so only a port tells `host:8020/a@b` from a password.
        if let Some((login, _host)) = url.and_then(|url| url.rsplit_once('@'))
            && let Some((user, password)) = login.split_once(':')
            && !user.contains('/')
            && password.split_once('/').is_none_or(|(port, _)| port.parse::<u16>().is_err())
        {
            spans.push(start + user.len() + 1..start + login.len());
        }
    }
    let lowercase = text.to_ascii_lowercase();
    for name in PARAMETERS {
        let mut done = 0;
        while let Some(start) = lowercase[done..].find(name).map(|found| done + found + name.len()) {
            let ends_value = |c: char| c.is_whitespace() || matches!(c, '&' | ';');
            done = text[start..].find(ends_value).map_or(text.len(), |length| start + length);
            spans.push(start..done);
        }
    }
    spans.retain(|span| !span.is_empty());
    spans
}
