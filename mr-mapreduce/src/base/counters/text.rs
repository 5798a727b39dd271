//! The three ways that Hadoop writes counters as text.

use std::fmt::{self, Display, Write};

use anyhow::{Context, Result};

use crate::base::{Counter, CounterGroup, Counters};

/// The layout printed after a job. Control characters in names are escaped, so a counter is one line.
impl Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Counters: {}", self.len())?;
        for group in self {
            write!(f, "\n\t{}", OneLine(&group.display_name))?;
            for counter in &group {
                write!(f, "\n\t\t{}={}", OneLine(&counter.display_name), counter.value)?;
            }
        }
        Ok(())
    }
}

impl Counters {
    /// The old API's one-line form: `group.counter:value`, by display names, joined with commas.
    pub fn to_compact_string(&self) -> String {
        let mut items = Vec::new();
        for group in self {
            let group_name = OneLine(&group.display_name);
            for counter in &group {
                items.push(format!("{group_name}.{}:{}", OneLine(&counter.display_name), counter.value));
            }
        }
        items.join(",")
    }

    /// The form that can be read back: `{(group)(display name)[(counter)(display name)(value)]…}…`.
    pub fn to_escaped_compact_string(&self) -> String {
        let mut text = String::new();
        for group in self {
            text.push('{');
            push_unit(&mut text, &group.name);
            push_unit(&mut text, &group.display_name);
            for counter in &group {
                text.push('[');
                push_unit(&mut text, &counter.name);
                push_unit(&mut text, &counter.display_name);
                push_unit(&mut text, &counter.value.to_string());
                text.push(']');
            }
            text.push('}');
        }
        text
    }

    /// The inverse of [`to_escaped_compact_string`](Self::to_escaped_compact_string).
    pub fn from_escaped_compact_string(text: &str) -> Result<Self> {
        let mut counters = Self::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let group = take_group(&mut rest).with_context(|| {
                format!("the counters string is malformed at byte {}", text.len() - rest.len())
            })?;
            counters.insert(group);
            rest = rest.trim_start();
        }
        Ok(counters)
    }
}

fn push_unit(text: &mut String, unit: &str) {
    text.push('(');
    for character in unit.chars() {
        if r"{}[]()\".contains(character) {
            text.push('\\');
        }
        text.push(character);
    }
    text.push(')');
}

fn take_group(rest: &mut &str) -> Option<CounterGroup> {
    *rest = rest.strip_prefix('{')?;
    let (name, display_name) = (take_unit(rest)?, take_unit(rest)?);
    let mut counters = Vec::new();
    while let Some(inside) = rest.strip_prefix('[') {
        *rest = inside;
        let (name, display_name) = (take_unit(rest)?, take_unit(rest)?);
        counters.push(Counter { name, display_name, value: take_unit(rest)?.parse().ok()? });
        *rest = rest.strip_prefix(']')?;
    }
    *rest = rest.strip_prefix('}')?;
    Some(CounterGroup { name, display_name, counters })
}

fn take_unit(rest: &mut &str) -> Option<String> {
    let mut characters = rest.strip_prefix('(')?.chars();
    let mut unit = String::new();
    loop {
        match characters.next()? {
            ')' => break,
            '\\' => unit.push(characters.next()?),
            plain => unit.push(plain),
        }
    }
    *rest = characters.as_str();
    Some(unit)
}

/// Displays a name with everything escaped that could start a line or move a terminal's cursor.
#[derive(Debug)]
pub struct OneLine<'a>(pub &'a str);

impl Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
                character.escape_default().fmt(f)
            } else {
                f.write_char(character)
            }
        })
    }
}
