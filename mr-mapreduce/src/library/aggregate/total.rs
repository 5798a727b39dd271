//! The aggregators' arithmetic.

use std::cmp::Ordering;

use anyhow::Result;
use foldhash::HashMap;
use mr_conf::Configuration;
use mr_io::{Text, java};

use super::Aggregator::{self, *};
use crate::api::Values;
use crate::base::{excerpt, permanent};

const KEPT_COUNTS: usize = 1 << 10;

/// What one key's values come to. It is reused from key to key.
#[derive(Clone, Debug)]
pub(super) struct Total {
    max_distinct: usize,
    /// The result, unless it is in `counts`.
    text: Vec<u8>,
    counts: HashMap<Vec<u8>, i64>,
}

impl Total {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        let old_api_limit = conf.get_long("aggregate.max.num.unique.values", 0)?;
        let limit = conf.get_long("mapreduce.aggregate.max.num.unique.values", old_api_limit)?;
        let max_distinct = usize::try_from(limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX);
        Ok(Self { max_distinct, text: Vec::new(), counts: HashMap::default() })
    }

    /// Starts afresh and takes in all of `values`.
    pub(super) fn read(&mut self, aggregator: Aggregator, values: &mut Values<Text, Text>) -> Result<()> {
        self.text.clear();
        self.counts.clear();
        // Clearing takes as long as the table is large, so one key's must not be left to all later ones.
        self.counts.shrink_to(KEPT_COUNTS);
        match aggregator {
            LongValueSum => self.fold_longs(values, 0, i64::wrapping_add),
            LongValueMax => self.fold_longs(values, i64::MIN, i64::max),
            LongValueMin => self.fold_longs(values, i64::MAX, i64::min),
            DoubleValueSum => self.sum_doubles(values),
            StringValueMax => self.keep_extreme(values, Ordering::Greater),
            StringValueMin => self.keep_extreme(values, Ordering::Less),
            UniqValueCount => {
                while self.counts.len() <= self.max_distinct
                    && let Some(value) = values.next()?
                {
                    self.count(value, 1);
                }
                Ok(())
            }
            ValueHistogram => {
                while let Some(value) = values.next()? {
                    match memchr::memrchr(b'\t', value) {
                        Some(tab) => self.count(&value[..tab], long(&value[tab + 1..])?),
                        None => self.count(value, 1),
                    }
                }
                Ok(())
            }
        }
    }

    /// The reducer's output.
    pub(super) fn report(&mut self, aggregator: Aggregator) -> &[u8] {
        if matches!(aggregator, UniqValueCount | ValueHistogram) {
            java::print_long(self.counts.len() as i64, &mut self.text);
        }
        if aggregator == ValueHistogram {
            describe(self.counts.values().copied().collect(), &mut self.text);
        }
        &self.text
    }

    /// The combiner's output: values that add up to the same total.
    pub(super) fn partials(
        &mut self,
        aggregator: Aggregator,
        mut emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut counts = Vec::from_iter(&self.counts);
        counts.sort_unstable();
        match aggregator {
            UniqValueCount => counts.into_iter().try_for_each(|(value, _)| emit(value)),
            ValueHistogram => counts.into_iter().try_for_each(|(value, &count)| {
                self.text.clone_from(value);
                self.text.push(b'\t');
                java::print_long(count, &mut self.text);
                emit(&self.text)
            }),
            _ => emit(&self.text),
        }
    }

    fn fold_longs(
        &mut self,
        values: &mut Values<Text, Text>,
        mut total: i64,
        fold: impl Fn(i64, i64) -> i64,
    ) -> Result<()> {
        while let Some(value) = values.next()? {
            total = fold(total, long(value)?);
        }
        java::print_long(total, &mut self.text);
        Ok(())
    }

    fn sum_doubles(&mut self, values: &mut Values<Text, Text>) -> Result<()> {
        let mut total = 0.0;
        while let Some(value) = values.next()? {
            total += java::parse_double(value)
                .ok_or_else(|| permanent(format!("{} is not a number", excerpt(value))))?;
        }
        java::print_double(total, &mut self.text);
        Ok(())
    }

    fn keep_extreme(&mut self, values: &mut Values<Text, Text>, wanted: Ordering) -> Result<()> {
        let mut is_first = true;
        while let Some(value) = values.next()? {
            if std::mem::take(&mut is_first) || utf16_order(value).cmp(utf16_order(&self.text)) == wanted {
                self.text.clone_from(&value.0);
            }
        }
        Ok(())
    }

    fn count(&mut self, value: &[u8], times: i64) {
        match self.counts.get_mut(value) {
            Some(count) => *count = count.wrapping_add(times),
            None => drop(self.counts.insert(value.to_vec(), times)),
        }
    }
}

fn long(text: &[u8]) -> Result<i64> {
    java::parse_long(text).ok_or_else(|| permanent(format!("{} is not a 64-bit whole number", excerpt(text))))
}

/// In UTF-16, U+E000 to U+FFFF come after the characters that take four bytes in UTF-8.
fn utf16_order(text: &[u8]) -> impl Iterator<Item = u16> {
    text.iter().map(|&byte| u16::from(byte) + if matches!(byte, 0xee | 0xef) { 0x100 } else { 0 })
}

fn describe(mut counts: Vec<i64>, out: &mut Vec<u8>) {
    counts.sort_unstable();
    let (Some(&least), Some(&most)) = (counts.first(), counts.last()) else { return };
    let size = counts.len() as f64;
    let mean = counts.iter().copied().fold(0, i64::wrapping_add) as f64 / size;
    let squares: f64 = counts.iter().map(|&count| count as f64 - mean).map(|gap| gap * gap).sum();
    for count in [least, counts[counts.len() / 2], most] {
        out.push(b'\t');
        java::print_long(count, out);
    }
    for figure in [mean, (squares / size).sqrt()] {
        out.push(b'\t');
        java::print_double(figure, out);
    }
}
