//! Rewrites a Java pattern for the `regex` and `fancy-regex` crates.
//!
//! Every literal and set is spelt out, and Java's flags are applied here, so that nothing in the result
//! depends on where the dialects differ.

use anyhow::{Context as _, Result, bail, ensure};

use super::anchors::{line_end, line_start};
use super::escapes::{property, set, shorthand};

const LINE_ENDS: &str = r"\n\r\x85\x{2028}\x{2029}";
const MAX_NESTING: usize = 60;

pub(super) struct Translation {
    pub(super) pattern: String,
    pub(super) needs_backtracking: bool,
    /// Without backtracking, such a pattern is right only for text of one line.
    pub(super) has_line_anchors: bool,
}

/// With `backtracking`, the result is for `fancy-regex`.
pub(super) fn translate(pattern: &str, backtracking: bool) -> Result<Translation> {
    let unquoted = unquote(pattern);
    let mut parser = Parser { rest: &unquoted, backtracking, ..Parser::default() };
    let pattern = parser.alternatives(0)?;
    ensure!(parser.rest.is_empty(), "a ) closes no group");
    Ok(Translation {
        pattern,
        needs_backtracking: parser.needs_backtracking,
        has_line_anchors: parser.has_line_anchors,
    })
}

/// Replaces what is between `\Q` and `\E` by escapes.
fn unquote(mut pattern: &str) -> String {
    let mut plain = String::new();
    while let Some((before, escaped)) = pattern.split_once('\\') {
        plain.push_str(before);
        if let Some(quoted) = escaped.strip_prefix('Q') {
            let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            plain.extend(quoted.chars().map(code));
            pattern = after;
        } else {
            let (first, after) = escaped.split_at(escaped.ceil_char_boundary(1));
            plain.extend([r"\", first]);
            pattern = after;
        }
    }
    plain + pattern
}

fn code(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
    comments: bool,
}

/// What an escape stands for, inside or outside brackets.
enum Member {
    One(char),
    Set(String),
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    flags: Flags,
    groups: usize,
    backtracking: bool,
    needs_backtracking: bool,
    has_line_anchors: bool,
}

impl<'a> Parser<'a> {
    /// Everything up to the end of the pattern or of the group.
    fn alternatives(&mut self, depth: usize) -> Result<String> {
        ensure!(depth < MAX_NESTING, "groups nest too deeply");
        let mut out = String::new();
        while self.skip_comments().is_some_and(|next| next != ')') {
            let atom = match self.next()? {
                '|' => {
                    out.push('|');
                    continue;
                }
                '(' => self.group(depth)?,
                '[' => self.brackets(depth).map(|set| self.folded(set))?,
                '\\' => self.escape()?,
                '.' if self.flags.dot_all => "(?s:.)".into(),
                '.' => set(if self.flags.unix_lines { r"\n" } else { LINE_ENDS }, true),
                '^' if self.flags.multiline => self.line_anchor("^", line_start(self.flags.unix_lines)),
                '^' => "^".into(),
                '$' => self.line_anchor("$", &line_end(self.flags.multiline, self.flags.unix_lines)),
                repeat @ ('*' | '+' | '?' | '{') => bail!("{repeat} has nothing to repeat"),
                other => self.literal(other),
            };
            out += &self.repeated(atom)?;
        }
        Ok(out)
    }

    fn repeated(&mut self, atom: String) -> Result<String> {
        let repeat = match self.skip_comments() {
            Some('*' | '+' | '?') if !atom.is_empty() => self.next()?.to_string(),
            Some('{') => {
                let counts = self.until('}')?;
                let (least, most) = counts[1..].split_once(',').unwrap_or((&counts[1..], ""));
                let is_count = |count: &str| count.parse::<u32>().is_ok();
                ensure!(
                    is_count(least) && (most.is_empty() || is_count(most)),
                    "{counts}}} is not a repetition"
                );
                format!("{counts}}}")
            }
            _ => return Ok(atom),
        };
        Ok(if self.eat("+") {
            self.needs_backtracking = true;
            format!("(?>{atom}{repeat})")
        } else {
            format!("{atom}{repeat}{}", if self.eat("?") { "?" } else { "" })
        })
    }

    fn group(&mut self, depth: usize) -> Result<String> {
        let outer = self.flags;
        let opening =
            if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
                self.needs_backtracking = true;
                kind.into()
            } else if self.eat("?<") {
                self.groups += 1;
                format!("?<{}>", self.until('>')?)
            } else if !self.eat("?") {
                self.groups += 1;
                String::new()
            } else if self.read_flags()? == ':' {
                "?:".into()
            } else {
                return Ok(String::new());
            };
        let inside = self.alternatives(depth + 1)?;
        ensure!(self.eat(")"), "a group is not closed");
        self.flags = outer;
        // `fancy-regex` can repeat a choice of nothings, but not nothing.
        Ok(format!("({opening}{})", if inside.is_empty() { "|" } else { &inside }))
    }

    /// Returns the `:` or `)` after the flags.
    fn read_flags(&mut self) -> Result<char> {
        let mut on = true;
        loop {
            match self.next()? {
                end @ (':' | ')') => return Ok(end),
                '-' => on = false,
                'i' => self.flags.ignore_case = on,
                'u' => self.flags.unicode_case = on,
                'U' => (self.flags.unicode_classes, self.flags.unicode_case) = (on, on),
                's' => self.flags.dot_all = on,
                'm' => self.flags.multiline = on,
                'd' => self.flags.unix_lines = on,
                'x' => self.flags.comments = on,
                other => bail!("there is no flag {other}"),
            }
        }
    }

    fn brackets(&mut self, depth: usize) -> Result<String> {
        ensure!(depth < MAX_NESTING, "sets nest too deeply");
        let negated = self.eat("^");
        let mut members = String::new();
        loop {
            self.skip_comments().context("a [ is not closed")?;
            if !members.is_empty() && self.eat("]") {
                return Ok(set(&members, negated));
            } else if self.eat("[") {
                members += &self.brackets(depth + 1)?;
            } else if self.eat("&&") {
                // Java ignores a side that is empty.
                if !members.is_empty() && !self.rest.starts_with(']') {
                    members += "&&";
                }
            } else {
                members += &match self.member()? {
                    Member::Set(set) => set,
                    Member::One(low) => self.range_from(low)?,
                };
            }
        }
    }

    fn range_from(&mut self, low: char) -> Result<String> {
        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") {
            return Ok(self.range(low, low));
        }
        match self.member()? {
            Member::One(high) if high >= low => Ok(self.range(low, high)),
            _ => bail!("the range that starts at {low:?} has no valid end"),
        }
    }

    /// The members from `low` to `high` and, when ASCII case is ignored, their other cases.
    fn range(&self, low: char, high: char) -> String {
        let mut members = format!("{}-{}", code(low), code(high));
        if self.flags.ignore_case {
            let letters = (low..=high.min('z')).filter(char::is_ascii_alphabetic);
            members.extend(letters.map(|letter| char::from(letter as u8 ^ 0x20)));
        }
        members
    }

    fn literal(&self, character: char) -> String {
        match self.flags.ignore_case {
            true => self.folded(set(&self.range(character, character), false)),
            false => code(character),
        }
    }

    fn folded(&self, set: String) -> String {
        if self.flags.ignore_case && self.flags.unicode_case { format!("(?i:{set})") } else { set }
    }

    fn member(&mut self) -> Result<Member> {
        match self.next()? {
            '\\' => self.next().and_then(|letter| self.escaped_member(letter)),
            other => Ok(Member::One(other)),
        }
    }

    fn escape(&mut self) -> Result<String> {
        Ok(match self.next()? {
            'A' => "^".into(),
            'z' => "$".into(),
            'Z' => self.line_anchor("$", &line_end(false, self.flags.unix_lines)),
            'R' => format!(r"(?:\r\n|[\x0b\x0c{LINE_ENDS}])"),
            edge @ ('b' | 'B') => self.word_edge(edge),
            'k' if self.eat("<") => self.until('>').map(|name| self.back_reference(name))?,
            first @ '1'..='9' => {
                // Further digits belong to the number for as long as there is such a group.
                let mut group = first as usize - '0' as usize;
                while let Some(digit) = self.rest.chars().next().and_then(|digit| digit.to_digit(10))
                    && group * 10 + digit as usize <= self.groups
                {
                    (group, self.rest) = (group * 10 + digit as usize, &self.rest[1..]);
                }
                self.back_reference(&group.to_string())
            }
            letter => match self.escaped_member(letter)? {
                Member::One(character) => self.literal(character),
                Member::Set(set) => set,
            },
        })
    }

    fn line_anchor(&mut self, in_one_line: &str, exact: &str) -> String {
        self.has_line_anchors = true;
        if self.backtracking { exact } else { in_one_line }.into()
    }

    fn word_edge(&self, edge: char) -> String {
        const WORD: &str = "[0-9A-Z_a-z]";
        match (self.flags.unicode_classes, self.backtracking, edge) {
            (true, ..) => format!(r"\{edge}"),
            (false, false, _) => format!(r"(?-u:\{edge})"),
            // `fancy-regex` has no ASCII edges.
            (false, true, 'b') => format!("(?:(?<={WORD})(?!{WORD})|(?<!{WORD})(?={WORD}))"),
            (false, true, _) => format!("(?:(?<={WORD})(?={WORD})|(?<!{WORD})(?!{WORD}))"),
        }
    }

    fn back_reference(&mut self, group: &str) -> String {
        self.needs_backtracking = true;
        format!(r"(?{}:\k<{group}>)", if self.flags.ignore_case { "i" } else { "" })
    }

    fn escaped_member(&mut self, letter: char) -> Result<Member> {
        let Flags { unicode_classes, ignore_case, .. } = self.flags;
        if let Some(set) = shorthand(letter, unicode_classes) {
            return Ok(Member::Set(set));
        }
        let number = match letter {
            'p' | 'P' => {
                let name = if self.eat("{") { self.until('}')?.into() } else { self.next()?.to_string() };
                return Ok(Member::Set(set(&property(&name, unicode_classes, ignore_case)?, letter == 'P')));
            }
            'a' => 0x07,
            't' => 0x09,
            'n' => 0x0a,
            'f' => 0x0c,
            'r' => 0x0d,
            'e' => 0x1b,
            'c' => u32::from(self.next()?) ^ 0x40,
            '0' => self.number(8, 1, if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 })?,
            'x' if self.eat("{") => {
                u32::from_str_radix(self.until('}')?, 16).context(r"\x{…} needs hex digits")?
            }
            'x' => self.number(16, 2, 2)?,
            'u' => match self.number(16, 4, 4)? {
                high @ 0xd800..0xdc00 if self.eat(r"\u") => {
                    0x10000 + ((high & 0x3ff) << 10) + (self.number(16, 4, 4)? & 0x3ff)
                }
                unit => unit,
            },
            _ if letter.is_ascii_alphanumeric() => bail!(r"\{letter} is not supported here"),
            _ => letter.into(),
        };
        char::from_u32(number).map(Member::One).with_context(|| format!("U+{number:04X} is not a character"))
    }

    fn number(&mut self, radix: u32, fewest: usize, most: usize) -> Result<u32> {
        let count = self.rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        ensure!(count >= fewest, "an escape lacks digits");
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        Ok(u32::from_str_radix(digits, radix)?)
    }

    /// Returns the next character that counts, without taking it.
    fn skip_comments(&mut self) -> Option<char> {
        while self.flags.comments {
            self.rest = self.rest.trim_ascii_start();
            let Some(comment) = self.rest.strip_prefix('#') else { break };
            self.rest = comment.split_once('\n').map_or("", |(_, after)| after);
        }
        self.rest.chars().next()
    }

    fn next(&mut self) -> Result<char> {
        let first = self.rest.chars().next().context("it ends too soon")?;
        self.rest = &self.rest[first.len_utf8()..];
        Ok(first)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str> {
        let (before, after) = self.rest.split_once(end).with_context(|| format!("a {end} is missing"))?;
        self.rest = after;
        Ok(before)
    }
}
