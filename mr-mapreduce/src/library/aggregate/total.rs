//! The aggregators' arithmetic.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::{Text, java};

use super::Aggregator::{self, *};
use super::counts::{Counts, Overflow};
use crate::api::Values;
use crate::base::{excerpt, permanent};
use crate::task::Task;

/// What one key's values come to. It is reused from key to key.
#[derive(Clone, Debug)]
pub(super) struct Total {
    max_distinct: usize,
    /// The result, unless it is in `counts`.
    text: Vec<u8>,
    counts: Counts,
}

impl Total {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        let old_api_limit = conf.get_long("aggregate.max.num.unique.values", 0)?;
        let limit = conf.get_long("mapreduce.aggregate.max.num.unique.values", old_api_limit)?;
        let max_distinct = usize::try_from(limit).ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX);
        Ok(Self { max_distinct, text: Vec::new(), counts: Counts::default() })
    }

    /// The reducer's output.
    pub(super) fn reduce(
        &mut self,
        aggregator: Aggregator,
        values: &mut Values<Text, Text>,
        task: &Task,
    ) -> Result<&[u8]> {
        if self.fold(aggregator, values)? {
            return Ok(&self.text);
        }
        let mut overflow = Overflow::new(task, table_bytes(task));
        while self.wants_more(aggregator)
            && let Some(value) = values.next()?
        {
            let (value, times) = counted(aggregator, value)?;
            overflow.add(&mut self.counts, value, times)?;
        }
        let mut histogram = BTreeMap::new();
        overflow.finish(&mut self.counts, &mut |count| *histogram.entry(count).or_default() += 1)?;
        let distinct: usize = histogram.values().sum();
        match aggregator {
            UniqValueCount => {
                java::print_long(distinct.min(self.max_distinct.saturating_add(1)) as i64, &mut self.text)
            }
            _ => describe(&histogram, distinct, &mut self.text),
        }
        Ok(&self.text)
    }

    /// The combiner's output: values that add up to the same total.
    pub(super) fn combine(
        &mut self,
        aggregator: Aggregator,
        values: &mut Values<Text, Text>,
        task: &Task,
        mut emit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        if self.fold(aggregator, values)? {
            return emit(&self.text);
        }
        while self.wants_more(aggregator)
            && let Some(whole) = values.next()?
        {
            let (value, times) = counted(aggregator, whole)?;
            if !self.counts.add(value, times, table_bytes(task)) {
                emit(whole)?;
            }
        }
        let mut counts = Vec::from_iter(self.counts.iter());
        counts.sort_unstable();
        counts.into_iter().try_for_each(|(value, count)| {
            value.clone_into(&mut self.text);
            if aggregator == ValueHistogram {
                self.text.push(b'\t');
                java::print_long(count, &mut self.text);
            }
            emit(&self.text)
        })
    }

    /// Starts afresh, and folds `values` into `text`. Returns false for the aggregators that count them instead.
    fn fold(&mut self, aggregator: Aggregator, values: &mut Values<Text, Text>) -> Result<bool> {
        self.text.clear();
        self.counts.clear();
        match aggregator {
            LongValueSum => self.fold_longs(values, 0, i64::wrapping_add)?,
            LongValueMax => self.fold_longs(values, i64::MIN, i64::max)?,
            LongValueMin => self.fold_longs(values, i64::MAX, i64::min)?,
            DoubleValueSum => self.sum_doubles(values)?,
            StringValueMax => self.keep_extreme(values, Ordering::Greater)?,
            StringValueMin => self.keep_extreme(values, Ordering::Less)?,
            UniqValueCount | ValueHistogram => return Ok(false),
        }
        Ok(true)
    }

    fn wants_more(&self, aggregator: Aggregator) -> bool {
        aggregator == ValueHistogram || self.counts.len() <= self.max_distinct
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
}

/// The engine's own buffers have the rest of a task's memory.
fn table_bytes(task: &Task) -> usize {
    (task.settings().task_bytes / 2).max(64 << 10)
}

/// A value, and how many times it counts.
fn counted(aggregator: Aggregator, value: &[u8]) -> Result<(&[u8], i64)> {
    match memchr::memrchr(b'\t', value).filter(|_| aggregator == ValueHistogram) {
        Some(tab) => Ok((&value[..tab], long(&value[tab + 1..])?)),
        None => Ok((value, 1)),
    }
}

fn long(text: &[u8]) -> Result<i64> {
    java::parse_long(text).ok_or_else(|| permanent(format!("{} is not a 64-bit whole number", excerpt(text))))
}

/// In UTF-16, U+E000 to U+FFFF come after the characters that take four bytes in UTF-8.
fn utf16_order(text: &[u8]) -> impl Iterator<Item = u16> {
    text.iter().map(|&byte| u16::from(byte) + if matches!(byte, 0xee | 0xef) { 0x100 } else { 0 })
}

/// `histogram` tells how many of the `distinct` values have each count.
fn describe(histogram: &BTreeMap<i64, usize>, distinct: usize, out: &mut Vec<u8>) {
    java::print_long(distinct as i64, out);
    let counts = || histogram.iter().flat_map(|(&count, &values)| std::iter::repeat_n(count, values));
    let size = distinct as f64;
    let mean = counts().fold(0, i64::wrapping_add) as f64 / size;
    let squares: f64 = counts().map(|count| count as f64 - mean).map(|gap| gap * gap).sum();
    for count in [counts().next(), counts().nth(distinct / 2), counts().next_back()].into_iter().flatten() {
        out.push(b'\t');
        java::print_long(count, out);
    }
    for figure in [mean, (squares / size).sqrt()] {
        out.push(b'\t');
        java::print_double(figure, out);
    }
}
