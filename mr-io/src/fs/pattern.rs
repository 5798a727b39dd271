//! The syntax of globs: `*`, `?`, `[a-z]`, `[!a]`, `{a,b}` and `\` before a literal character.

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::RangeInclusive;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// The most paths that the braces of one pattern may spell.
const MAX_ALTERNATIVES: usize = 10_000;
const MAX_BRACES: usize = 1_000;

/// A pattern for a file's name, in the syntax of [`glob`](super::glob).
#[derive(Debug)]
pub struct Pattern(Vec<NamePattern>);

impl Pattern {
    /// Parses a pattern.
    pub fn new(text: &OsStr) -> io::Result<Self> {
        let parse = |one: &OsString| NamePattern::parse(one.as_bytes()).map_err(|cause| illegal(text, cause));
        Self::alternatives(text)?.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// The patterns without braces that `text`, which may be a whole path, stands for.
    pub fn alternatives(text: &OsStr) -> io::Result<Vec<OsString>> {
        let all = expand_braces(text.as_bytes()).map_err(|cause| illegal(text, cause))?;
        Ok(all.into_iter().map(OsString::from_vec).collect())
    }

    /// Whether all of `name` fits.
    pub fn matches(&self, name: &OsStr) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name.as_bytes()))
    }
}

fn illegal(pattern: &OsStr, cause: String) -> io::Error {
    super::invalid(format!("Illegal file pattern {}: {cause}", pattern.display()))
}

/// Spells out every choice in braces. Choices may hold slashes and more braces.
pub(super) fn expand_braces(pattern: &[u8]) -> Result<Vec<Vec<u8>>, String> {
    if syntax(pattern).filter(|(_, byte)| *byte == b'{').count() > MAX_BRACES {
        return Err(format!("more than {MAX_BRACES} braces"));
    }
    let (mut pending, mut done) = (vec![pattern.to_vec()], Vec::new());
    while let Some(pattern) = pending.pop() {
        let Some(marks) = first_group(&pattern)? else {
            done.push(pattern);
            continue;
        };
        if done.len() + pending.len() + marks.len() - 1 > MAX_ALTERNATIVES {
            return Err(format!("its braces spell more than {MAX_ALTERNATIVES} paths"));
        }
        let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
        let choices = marks.windows(2).map(|pair| &pattern[pair[0] + 1..pair[1]]);
        pending.extend(choices.map(|choice| [before, choice, after].concat()));
    }
    Ok(done)
}

/// The offsets of the first `{`, of its own commas and of its `}`.
fn first_group(pattern: &[u8]) -> Result<Option<Vec<usize>>, String> {
    let (mut marks, mut depth) = (Vec::new(), 0);
    for (at, byte) in syntax(pattern) {
        depth += usize::from(byte == b'{');
        if depth == 1 && b"{,}".contains(&byte) {
            marks.push(at);
        }
        match (byte, depth) {
            (b'}', 1) => return Ok(Some(marks)),
            (b'}', 2..) => depth -= 1,
            _ => {}
        }
    }
    if depth > 0 { Err("a { is not closed".into()) } else { Ok(None) }
}

/// The bytes that are neither escaped nor inside a character class, with their offsets.
fn syntax(pattern: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let (mut escaped, mut in_class) = (false, false);
    pattern.iter().copied().enumerate().filter(move |(_, byte)| {
        let plain = !escaped && !in_class;
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'[' | b']' => in_class = *byte == b'[',
            _ => {}
        }
        plain
    })
}

/// A pattern for one file name, without braces.
#[derive(Debug)]
pub(super) struct NamePattern(Vec<Token>);

/// A character, or a byte that is not part of one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Unit {
    Char(char),
    Byte(u8),
}

#[derive(Debug)]
enum Token {
    Star,
    Literal(Unit),
    Class { negated: bool, ranges: Vec<RangeInclusive<Unit>> },
}

fn units(bytes: &[u8]) -> Vec<Unit> {
    let chunks = bytes.utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().copied().map(Unit::Byte);
        chunk.valid().chars().map(Unit::Char).chain(invalid)
    });
    chunks.collect()
}

impl NamePattern {
    pub(super) fn parse(pattern: &[u8]) -> Result<Self, String> {
        let units = units(pattern);
        let (mut rest, mut tokens) = (&units[..], Vec::new());
        while !rest.is_empty() {
            tokens.push(if eat(&mut rest, '*') {
                Token::Star
            } else if eat(&mut rest, '?') {
                Token::Class { negated: true, ranges: Vec::new() }
            } else if eat(&mut rest, '[') {
                class(&mut rest)?
            } else {
                Token::Literal(literal(&mut rest).ok_or("nothing follows a backslash")?)
            });
        }
        Ok(Self(tokens))
    }

    /// The only name that matches, if there are no wildcards.
    pub(super) fn only_name(&self) -> Option<Vec<u8>> {
        self.0.iter().all(|token| matches!(token, Token::Literal(_))).then(|| self.fixed_start())
    }

    /// What comes before the first wildcard.
    pub(super) fn fixed_start(&self) -> Vec<u8> {
        let mut start = Vec::new();
        for token in &self.0 {
            match token {
                Token::Literal(Unit::Char(c)) => start.extend(c.encode_utf8(&mut [0; 4]).bytes()),
                Token::Literal(Unit::Byte(byte)) => start.push(*byte),
                _ => break,
            }
        }
        start
    }

    /// Only the latest star is ever retried, so no pattern takes more than quadratic time.
    pub(super) fn matches(&self, name: &[u8]) -> bool {
        let name = units(name);
        let (mut token, mut at, mut retry) = (0, 0, None);
        while let Some(unit) = name.get(at) {
            let fits = match self.0.get(token) {
                Some(Token::Star) => {
                    retry = Some((token, at + 1));
                    token += 1;
                    continue;
                }
                Some(Token::Literal(literal)) => literal == unit,
                Some(Token::Class { negated, ranges }) => {
                    ranges.iter().any(|range| range.contains(unit)) != *negated
                }
                None => false,
            };
            (token, at) = match retry {
                _ if fits => (token + 1, at + 1),
                Some(retry) => retry,
                None => return false,
            };
        }
        self.0[token..].iter().all(|token| matches!(token, Token::Star))
    }
}

fn eat(rest: &mut &[Unit], c: char) -> bool {
    rest.strip_prefix(&[Unit::Char(c)]).map(|after| *rest = after).is_some()
}

fn literal(rest: &mut &[Unit]) -> Option<Unit> {
    eat(rest, '\\');
    rest.split_off_first().copied()
}

/// Parses what follows a `[`.
fn class(rest: &mut &[Unit]) -> Result<Token, String> {
    const UNCLOSED: &str = "a [ is not closed";
    let negated = eat(rest, '!') || eat(rest, '^');
    let mut ranges = Vec::new();
    while ranges.is_empty() || !eat(rest, ']') {
        let first = literal(rest).ok_or(UNCLOSED)?;
        let is_range = rest.get(1) != Some(&Unit::Char(']')) && eat(rest, '-');
        let last = if is_range { literal(rest).ok_or(UNCLOSED)? } else { first };
        if last < first {
            return Err("a range in [ ] runs backwards".into());
        }
        ranges.push(first..=last);
    }
    Ok(Token::Class { negated, ranges })
}
