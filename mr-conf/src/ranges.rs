//! Lists of integer ranges.

use std::fmt;
use std::ops::RangeInclusive;

use crate::parse::{Parsed, decimal, trim};

/// Ranges such as `0-2,7,9-`, from [`Configuration::get_ranges`](crate::Configuration::get_ranges).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IntegerRanges(Vec<RangeInclusive<i32>>);

impl IntegerRanges {
    /// Whether any of the ranges holds `number`.
    pub fn contains(&self, number: i32) -> bool {
        self.0.iter().any(|range| range.contains(&number))
    }

    pub(crate) fn parse(text: &str) -> Parsed<Self> {
        let ranges: Option<_> = text.split(',').filter(|item| !item.is_empty()).map(range).collect();
        ranges.map(Self).ok_or("rising ranges such as 0-2,7,9-")
    }
}

fn range(text: &str) -> Option<RangeInclusive<i32>> {
    let bound = |text, open| match trim(text) {
        "" => Some(open),
        digits => decimal(digits).ok().filter(|_| !digits.starts_with('-')),
    };
    let (start, end) = match text.split_once('-') {
        Some((start, end)) => (bound(start, 0)?, bound(end, i32::MAX)?),
        None => bound(text, 0).map(|only| (only, only))?,
    };
    (start <= end).then_some(start..=end)
}

impl fmt::Display for IntegerRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ranges: Vec<_> =
            self.0.iter().map(|range| format!("{}-{}", range.start(), range.end())).collect();
        f.write_str(&ranges.join(","))
    }
}
