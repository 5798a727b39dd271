//! Which rows of a table a job wants.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt::Display;

use anyhow::Result;
use mr_conf::Configuration;

use super::number::Scaled;

const WHERE: &str = "mr.table.where";

/// A test of one column or partition folder. Only the rows that pass it reach the mapper.
///
/// A value is given by its text, and read as the column's type. A null passes only [`is_null`](Self::is_null).
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # #[derive(serde::Deserialize, Default)]
/// # struct Click { page: String }
/// let recent = JsonLinesInputFormat::<Click>::new().filter(Condition::ge("dt", "2027-01-04"));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub(super) column: String,
    pub(super) test: Test,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    IsNull(bool),
    /// Passes if the comparison with any of the values does.
    Compare(Accepted, Vec<String>),
}

/// The outcomes of a comparison that pass, as a bit for each of less, equal, greater and unordered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Accepted(u8);

impl Accepted {
    const LT: Self = Self(0b0001);
    const EQ: Self = Self(0b0010);
    const LE: Self = Self(0b0011);
    const GT: Self = Self(0b0100);
    const GE: Self = Self(0b0110);
    const NE: Self = Self(0b1101);

    #[inline]
    pub(super) fn has(self, outcome: Option<Ordering>) -> bool {
        self.0 >> outcome.map_or(3, |order| order as i8 + 1) & 1 == 1
    }

    /// Whether anything can pass whose bounds compare so. Bounds leave NaN out, so they say nothing of `!=`.
    pub(super) fn is_within(self, least: Option<Ordering>, most: Option<Ordering>) -> bool {
        let (Some(least), Some(most)) = (least, most) else { return true };
        let can_be = |order| (least..=most).contains(&order) && self.has(Some(order));
        self.has(None) || least > most || [Less, Equal, Greater].into_iter().any(can_be)
    }
}

macro_rules! comparisons {
    ($($name:ident $accepted:ident $sign:literal),*) => {$(
        #[doc = concat!("`column ", $sign, " value`")]
        pub fn $name(column: &str, value: impl Display) -> Self {
            Self { column: column.into(), test: Test::Compare(Accepted::$accepted, vec![value.to_string()]) }
        }
    )*};
}

impl Condition {
    comparisons!(eq EQ "=", ne NE "!=", lt LT "<", le LE "<=", gt GT ">", ge GE ">=");

    /// The column equals one of `values`.
    pub fn is_in(column: &str, values: impl IntoIterator<Item: Display>) -> Self {
        let values = values.into_iter().map(|value| value.to_string()).collect();
        Self { column: column.into(), test: Test::Compare(Accepted::EQ, values) }
    }

    /// The column is null, or the file lacks it.
    pub fn is_null(column: &str) -> Self {
        Self { column: column.into(), test: Test::IsNull(true) }
    }

    /// The column has a value.
    pub fn is_not_null(column: &str) -> Self {
        Self { column: column.into(), test: Test::IsNull(false) }
    }

    /// Whether a folder with this value passes. Folders have no types, so numbers compare as numbers,
    /// times as times, and all else as text.
    pub(super) fn passes(&self, folder: Option<&str>) -> bool {
        match (&self.test, folder) {
            (Test::IsNull(wanted), _) => folder.is_none() == *wanted,
            (Test::Compare(..), None) => false,
            (Test::Compare(accepted, values), Some(folder)) => {
                values.iter().any(|value| accepted.has(Some(compare_untyped(folder, value))))
            }
        }
    }

    /// A format's own conditions, and those of `mr.table.where`.
    pub(super) fn all(own: &[Self], conf: &Configuration) -> Result<Vec<Self>> {
        const EXPECTED: &str = "tests joined by `and`, such as dt >= 2027-01-04 and city in ('Oslo', 'Rome')";
        let Some(text) = conf.get_trimmed(WHERE)?.filter(|text| !text.is_empty()) else {
            return Ok(own.into());
        };
        let set = parse(&text).ok_or_else(|| conf.invalid(WHERE, EXPECTED))?;
        Ok([own, &set].concat())
    }
}

fn compare_untyped(left: &str, right: &str) -> Ordering {
    // With exponents, a hash such as 12e3 would be a number.
    let number = |text: &str| Scaled::parse(text).filter(|_| !text.contains(['e', 'E']));
    if let (Some(left), Some(right)) = (number(left), number(right))
        && let scale = left.scale.max(right.scale)
        && let (Some(left), Some(right)) = (left.floor(scale), right.floor(scale))
    {
        return left.cmp(&right);
    }
    #[cfg(feature = "arrow")]
    if let [Some(left), Some(right)] = [left, right].map(super::time::Moment::parse) {
        return left.cmp(&right);
    }
    left.cmp(right)
}

fn parse(text: &str) -> Option<Vec<Condition>> {
    let token =
        regex_lite::Regex::new(r#"'(?:[^']|'')*'|"[^"]*"|`[^`]*`|[<>=!]+|[^\s<>=!(),'"`]+|\S"#).ok()?;
    let mut tokens = token.find_iter(text).map(|found| found.as_str());
    let mut conditions = Vec::new();
    loop {
        let column = unquote(tokens.next()?)?;
        let test = parse_test(&mut tokens)?;
        conditions.push(Condition { column, test });
        match tokens.next() {
            None => return Some(conditions),
            Some(word) if word.eq_ignore_ascii_case("and") => {}
            Some(_) => return None,
        }
    }
}

fn parse_test<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Option<Test> {
    let accepted = match &*tokens.next()?.to_lowercase() {
        "=" | "==" => Accepted::EQ,
        "!=" | "<>" => Accepted::NE,
        "<" => Accepted::LT,
        "<=" => Accepted::LE,
        ">" => Accepted::GT,
        ">=" => Accepted::GE,
        "is" => {
            let first = tokens.next()?;
            let is_negated = first.eq_ignore_ascii_case("not");
            let last = if is_negated { tokens.next()? } else { first };
            return last.eq_ignore_ascii_case("null").then_some(Test::IsNull(!is_negated));
        }
        "in" if tokens.next()? == "(" => {
            let mut values = Vec::new();
            loop {
                values.push(unquote(tokens.next()?)?);
                match tokens.next()? {
                    "," => {}
                    ")" => return Some(Test::Compare(Accepted::EQ, values)),
                    _ => return None,
                }
            }
        }
        _ => return None,
    };
    Some(Test::Compare(accepted, vec![unquote(tokens.next()?)?]))
}

fn unquote(token: &str) -> Option<String> {
    match token.as_bytes() {
        [b'\'', .., b'\''] => Some(token[1..token.len() - 1].replace("''", "'")),
        [b'"' | b'`', _, ..] => Some(token[1..token.len() - 1].into()),
        [first, ..] if !b"<>=!(),'\"`".contains(first) && !token.eq_ignore_ascii_case("null") => {
            Some(token.into())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_parsed_or_refused_whole() {
        let parsed = parse("dt>=2027-01-04 AND `a b` in ('it''s', 2) and c is not null and d != ''");
        let wanted = [
            Condition::ge("dt", "2027-01-04"),
            Condition::is_in("a b", ["it's", "2"]),
            Condition::is_not_null("c"),
            Condition::ne("d", ""),
        ];
        assert_eq!(parsed.unwrap(), wanted);
        for text in ["a", "a = 1 or b = 2", "a = 'x", "a in (1", "a = null", "a =< 1", "a = 1 and", "a = b c"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn folders_compare_as_numbers_where_both_sides_are() {
        assert!(Condition::lt("month", 10).passes(Some("9")) && Condition::eq("month", 1).passes(Some("01")));
        assert!(
            Condition::gt("city", "Oslo").passes(Some("Rome")) && !Condition::ne("city", "x").passes(None)
        );
    }
}
