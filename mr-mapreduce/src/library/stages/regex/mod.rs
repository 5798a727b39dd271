//! The mapper that counts the matches of a Java regular expression.

mod anchors;
mod escapes;
mod syntax;

use std::ops::Range;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_conf::Configuration;
use mr_io::{LongWritable, Text};
use regex::bytes::{CaptureLocations, Regex};

use crate::api::{Context, Mapper};
use crate::base::permanent;

/// A mapper that emits each match of a pattern in a value, or one group of each, with a count of 1.
///
/// The syntax is that of Java 19 and later, in which `\w`, `\d`, `\s`, `\b` and `(?i)` know only ASCII
/// unless `(?U)` is on. Unicode blocks (`\p{InGreek}`), `\G`, `\X`, `\N{…}` and a repeated
/// look-around are refused.
///
/// One match takes linear time unless the pattern has look-around, back references, atomic groups or
/// possessive quantifiers, or has `$`, `\Z` or `(?m)^` and meets a value that holds a line end.
/// All of a value's matches can take quadratic time, as `.*ERROR|\d+` looks to its end for each number.
/// Bytes that are not UTF-8 match as U+FFFD and are emitted unchanged.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let status_codes = RegexMapper::new(r"status=(\d{3})\b", 1)?;
/// assert!(RegexMapper::new("status=(", 0).is_err());
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct RegexMapper {
    engine: Engine,
    /// Takes its place for values that hold line ends, if those matter to the pattern.
    across_lines: Option<Engine>,
    group: usize,
}

#[derive(Clone, Debug)]
enum Engine {
    Linear(Regex, CaptureLocations),
    Backtracking(fancy_regex::Regex),
}

/// Where a match lies, and where the wanted group does if it took part.
type Found = (Range<usize>, Option<Range<usize>>);

impl RegexMapper {
    /// The setting that holds the pattern.
    pub const PATTERN: &str = "mapreduce.mapper.regex";
    /// The setting that holds the group. Hadoop spells it with two dots.
    pub const GROUP: &str = "mapreduce.mapper.regexmapper..group";

    /// Emits `group` of each match of `pattern`, where 0 is the whole match.
    ///
    /// A match in which the group takes no part emits nothing.
    pub fn new(pattern: &str, group: usize) -> Result<Self> {
        let (engine, across_lines) =
            Engine::compile(pattern).with_context(|| format!("bad regular expression `{pattern}`"))?;
        let groups = match &engine {
            Engine::Linear(regex, _) => regex.captures_len(),
            Engine::Backtracking(regex) => regex.captures_len(),
        };
        ensure!(group < groups, "the regular expression `{pattern}` has no group {group}");
        Ok(Self { engine, across_lines, group })
    }

    /// Takes the pattern and the group from the settings [`PATTERN`](Self::PATTERN) and [`GROUP`](Self::GROUP).
    pub fn from_conf(conf: &Configuration) -> Result<Self> {
        Self::new(&conf.require(Self::PATTERN)?, conf.get_parsed(Self::GROUP)?.unwrap_or(0))
    }

    /// Finds matches in valid UTF-8 as Java does, where an empty match may directly follow another match.
    #[inline(always)]
    fn each_match(&mut self, text: &[u8], mut emit: impl FnMut(Range<usize>) -> Result<()>) -> Result<()> {
        let across_lines = self.across_lines.as_mut().filter(|_| !anchors::is_one_line(text));
        let engine = across_lines.unwrap_or(&mut self.engine);
        let mut from = 0;
        while from <= text.len()
            && let Some((whole, group)) = engine.find(text, from, self.group)?
        {
            let inside_a_character = matches!(text.get(whole.start), Some(0x80..0xc0));
            group.filter(|_| !inside_a_character).map(&mut emit).transpose()?;
            from = whole.end + usize::from(whole.is_empty());
            while matches!(text.get(from), Some(0x80..0xc0)) {
                from += 1;
            }
        }
        Ok(())
    }

    #[cold]
    fn map_invalid_utf8(&mut self, line: &[u8], cx: &mut Context<Text, LongWritable>) -> Result<()> {
        let mut text = String::with_capacity(line.len());
        // After each replacement, the same place in `text` and in `line`.
        let (mut places, mut read) = (vec![(0, 0)], 0);
        for chunk in line.utf8_chunks() {
            text.push_str(chunk.valid());
            read += chunk.valid().len() + chunk.invalid().len();
            if !chunk.invalid().is_empty() {
                text.push(char::REPLACEMENT_CHARACTER);
                places.push((text.len(), read));
            }
        }
        let in_line = |offset: usize| {
            let (in_text, in_line) = places[places.partition_point(|place| place.0 <= offset) - 1];
            in_line + (offset - in_text)
        };
        self.each_match(text.as_bytes(), |found| cx.write(&line[in_line(found.start)..in_line(found.end)], 1))
    }
}

impl Engine {
    /// An engine, and another for text of several lines if the first is not right for that.
    fn compile(pattern: &str) -> Result<(Self, Option<Self>)> {
        let linear = syntax::translate(pattern, false)?;
        if linear.needs_backtracking {
            return Ok((Self::backtracking(pattern)?, None));
        }
        // The message's other lines quote the translated pattern, which the user never wrote.
        let cause = |error: regex::Error| {
            anyhow!("{}", error.to_string().rsplit("error: ").next().unwrap_or_default())
        };
        let regex = Regex::new(&linear.pattern).map_err(cause)?;
        let groups = regex.capture_locations();
        let across_lines = linear.has_line_anchors.then(|| Self::backtracking(pattern)).transpose()?;
        Ok((Self::Linear(regex, groups), across_lines))
    }

    fn backtracking(pattern: &str) -> Result<Self> {
        let regex = fancy_regex::RegexBuilder::new(&syntax::translate(pattern, true)?.pattern)
            .bytes_mode(fancy_regex::BytesMode::UnicodeBytes)
            .backtrack_limit(100_000_000)
            .build();
        match regex {
            // The position is one in the translated pattern.
            Err(fancy_regex::Error::ParseError(_, cause)) => bail!("{cause}"),
            regex => Ok(Self::Backtracking(regex?)),
        }
    }

    #[inline(always)]
    fn find(&mut self, text: &[u8], from: usize, group: usize) -> Result<Option<Found>> {
        Ok(match self {
            Self::Linear(regex, _) if group == 0 => {
                regex.find_at(text, from).map(|found| (found.range(), Some(found.range())))
            }
            Self::Linear(regex, groups) => {
                let found = regex.captures_read_at(groups, text, from);
                found.map(|found| (found.range(), groups.get(group).map(|(start, end)| start..end)))
            }
            Self::Backtracking(regex) => {
                regex.captures_from_pos(text, from).map_err(permanent)?.and_then(|groups| {
                    Some((groups.get(0)?.range(), groups.get(group).map(|found| found.range())))
                })
            }
        })
    }
}

impl<K> Mapper<K, Text> for RegexMapper {
    type KeyOut = Text;
    type ValueOut = LongWritable;
    #[inline]
    fn map(&mut self, _: &K, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        if !line.is_ascii() && str::from_utf8(line).is_err() {
            return self.map_invalid_utf8(line, cx);
        }
        self.each_match(line, |found| cx.write(&line[found], 1))
    }
}
