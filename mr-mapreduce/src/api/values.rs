//! A key's values, streamed from the merge.

use std::cmp::Ordering;

use anyhow::{Error, Result};
use mr_io::{Writable, WritableComparable};

use crate::base::TaskCounter;
use crate::base::error::printed_excerpt;
use crate::base::opaque_debug;
use crate::shuffle::merge::Merge;
use crate::shuffle::order::{Comparator, Order};
use crate::shuffle::record::split_carried_key;
use crate::task::{Pulse, Task};

/// A cursor over one key's values. There may be more than fit in memory, so each is lent in turn.
///
/// `while let Some(value) = values.next()?` reads it without copying. It is also an iterator over clones, for
/// `for value in values`, `values.sum()` and the like. If reading fails, that iterator ends, and the task fails
/// when `reduce` returns.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let total = reduce_fn(|key: &Text, values: &mut Values<Text, i64>, cx: &mut Context<Text, i64>| {
///     cx.write(key, values.sum::<i64>())
/// });
/// let driver = Driver::reducer(total).input([(Text::from("a"), 1), (Text::from("a"), 2)]);
/// assert_eq!(driver.run()?.text(), "a\t3\n");
/// # anyhow::Ok(())
/// ```
pub struct Values<'a, K, V> {
    merge: Merge,
    grouping: Grouping<K>,
    state: State,
    value: V,
    /// The key of the merge's record, and of the one before, as far as they have been decoded.
    keys: [K; 2],
    key_is_current: bool,
    task: &'a Task,
    pulse: Pulse<'a>,
    count: Count,
    /// What ended the iterator early.
    failure: Option<Error>,
}

opaque_debug!(Values<'a, K, V>);

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The merge stands on the group's first record, which has not been lent.
    First,
    /// The merge stands on the record that was lent last.
    Lent,
    /// The merge stands on the next group's first record, or is exhausted.
    Ended,
}

#[derive(Default)]
struct Count {
    groups: i64,
    records: i64,
    published_records: i64,
    /// The records before the current group, and in the largest of the groups before it.
    earlier_records: i64,
    largest_group: i64,
    /// `None` in a combiner, whose input is counted elsewhere.
    expected: Option<u64>,
}

/// How to find a record's key, and whether it belongs with the record before.
#[derive(Clone)]
pub(crate) struct Grouping<K> {
    key_is_carried: bool,
    comparator: Option<Comparator<K>>,
}

impl<K> Grouping<K> {
    pub(crate) fn new(order: &Order<K>, grouping: Option<Comparator<K>>) -> Self {
        let comparator = match order {
            Order::Compared(sort, _) => grouping.or_else(|| Some(sort.clone())),
            _ => grouping,
        };
        Self { key_is_carried: matches!(order, Order::Derived(_)), comparator }
    }

    /// For records that hold their keys plainly, whatever the job's order.
    pub(crate) fn uncarried(self) -> Self {
        Self { key_is_carried: false, ..self }
    }

    #[inline(always)]
    pub(crate) fn record<'m>(&self, merge: &'m Merge) -> (&'m [u8], &'m [u8]) {
        let (key, value) = merge.record();
        if self.key_is_carried { split_carried_key(value) } else { (key, value) }
    }
}

impl<'a, K: WritableComparable, V: Writable> Values<'a, K, V> {
    pub(crate) fn new(task: &'a Task, merge: Merge, grouping: Grouping<K>, expected: Option<u64>) -> Self {
        let (value, keys) = Default::default();
        let count = Count { expected, ..Count::default() };
        Self {
            merge,
            grouping,
            state: State::Ended,
            value,
            keys,
            key_is_current: false,
            task,
            pulse: task.pulse(),
            count,
            failure: None,
        }
    }

    /// The next value, or `None` after the last.
    #[expect(clippy::should_implement_trait, reason = "`Iterator::next` cannot lend its item")]
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<&V>> {
        if !self.step()? {
            return Ok(None);
        }
        self.value.unpack(self.grouping.record(&self.merge).1)?;
        Ok(Some(&self.value))
    }

    /// The next value with its own key, which can differ from the group's under a grouping comparator.
    #[inline]
    pub fn next_with_key(&mut self) -> Result<Option<(&K, &V)>> {
        if self.next()?.is_none() {
            return Ok(None);
        }
        self.decode_key()?;
        Ok(Some((&self.keys[0], &self.value)))
    }

    /// Merges the remaining values into a copy of the first, or gives the default if none remain.
    #[inline]
    pub fn merge(&mut self, mut merge: impl FnMut(&mut V, &V)) -> Result<V> {
        let mut total = self.next()?.cloned().unwrap_or_default();
        while let Some(value) = self.next()? {
            merge(&mut total, value);
        }
        Ok(total)
    }

    /// Copies the remaining values into memory.
    pub fn to_vec(&mut self) -> Result<Vec<V>> {
        let mut all = Vec::new();
        while let Some(value) = self.next()? {
            all.push(value.clone());
        }
        Ok(all)
    }

    /// Skips what is left of this group and loads the next one's key.
    #[inline(always)]
    pub(crate) fn next_group(&mut self, key: &mut K) -> Result<bool> {
        if self.failure.is_some() {
            return Ok(false);
        }
        if self.state != State::Ended {
            self.skip_rest()?;
        }
        let size =
            self.count.records - std::mem::replace(&mut self.count.earlier_records, self.count.records);
        if size > self.count.largest_group {
            self.note_largest_group(key, size);
        }
        if self.merge.is_exhausted() {
            return Ok(false);
        }
        key.read_sort_key(self.grouping.record(&self.merge).0)?;
        if self.grouping.comparator.is_some() {
            self.decode_key()?;
        }
        self.count.groups += 1;
        self.state = State::First;
        Ok(true)
    }

    /// Gives the error that ended the iterator, if one did. No group follows it.
    pub(crate) fn check(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub(crate) fn records_read(&self) -> u64 {
        self.count.records as u64
    }

    /// Takes a skipped group and its records out of the reducer's input counters.
    pub(crate) fn uncount_group(&mut self, records: i64) {
        self.count.groups -= 1;
        self.count.published_records += records;
    }

    #[cold]
    fn note_largest_group(&mut self, key: &K, size: i64) {
        self.count.largest_group = size;
        if self.count.expected.is_some() {
            let group = (printed_excerpt(key), size as u64);
            let largest = &mut self.task.live().state.lock().largest_group;
            if largest.as_ref().is_none_or(|other| other.1 < group.1) {
                *largest = Some(group);
            }
        }
    }

    #[inline(never)]
    fn skip_rest(&mut self) -> Result<()> {
        while self.step()? {}
        Ok(())
    }

    /// Moves to the group's next record, if there is one.
    #[inline(always)]
    fn step(&mut self) -> Result<bool> {
        self.state = match self.state {
            State::First => State::Lent,
            State::Ended => State::Ended,
            State::Lent => {
                self.count.records += 1;
                if self.pulse.is_due() {
                    self.report()?;
                }
                self.merge.advance()?;
                if self.continues_group()? { State::Lent } else { State::Ended }
            }
        };
        Ok(self.state == State::Lent)
    }

    #[inline(always)]
    fn continues_group(&mut self) -> Result<bool> {
        let repeat = self.merge.is_repeat();
        // Carried keys that sort as equal may still differ, and the grouping comparator may say so.
        let same_key = repeat && !self.grouping.key_is_carried;
        self.key_is_current &= same_key;
        if same_key || self.grouping.comparator.is_none() || self.merge.is_exhausted() {
            return Ok(repeat);
        }
        self.compare_with_last_key()
    }

    fn compare_with_last_key(&mut self) -> Result<bool> {
        self.keys.swap(0, 1);
        self.decode_key()?;
        let [key, last] = &self.keys;
        Ok(self.grouping.comparator.as_ref().is_some_and(|compare| compare(last, key) == Ordering::Equal))
    }

    #[inline]
    fn decode_key(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.key_is_current, true) {
            self.keys[0].read_sort_key(self.grouping.record(&self.merge).0)?;
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn report(&mut self) -> Result<()> {
        let count = &mut self.count;
        if let Some(expected) = count.expected {
            let unpublished = count.records - std::mem::replace(&mut count.published_records, count.records);
            self.task.increment(TaskCounter::ReduceInputRecords, unpublished);
            self.task.increment(TaskCounter::ReduceInputGroups, std::mem::take(&mut count.groups));
            // Other threads may be reducing other ranges of the same task.
            self.task.update_progress(|read| read + unpublished as f32 / expected.max(1) as f32);
        }
        self.task.progress()
    }
}

impl<K: WritableComparable, V: Writable> Iterator for Values<'_, K, V> {
    type Item = V;

    #[inline]
    fn next(&mut self) -> Option<V> {
        match Values::next(self) {
            Ok(value) => value.cloned(),
            Err(error) => {
                (self.state, self.failure) = (State::Ended, Some(error));
                None
            }
        }
    }
}
