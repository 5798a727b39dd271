//! The reduce stage, which is also the combine stage.

use std::marker::PhantomData;

use anyhow::{Context as _, Result};
use mr_io::{Writable, WritableComparable};

use super::Grouping;
use crate::engine::merge::Merge;
use crate::error::{catch_panic, printed_excerpt};
use crate::output::OutputScope;
use crate::task::{Selector, Verdict};
use crate::{BoxedReducer, Context, RecordWriter, Task, TaskCounter, Values};

/// Turns each key and its values into any number of output records.
///
/// Keys arrive in order, and a key's values in input order. Every task starts from a fresh clone.
/// A reducer whose output types are its input types can also be the job's combiner.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// #[derive(Clone)]
/// struct Count;
///
/// impl Reducer<Text, Text> for Count {
///     type KeyOut = Text;
///     type ValueOut = LongWritable;
///
///     fn reduce(&mut self, key: &Text, values: &mut Values<Text, Text>, cx: &mut Context<Text, LongWritable>) -> Result<()> {
///         let mut count = 0;
///         while let Some(_value) = values.next()? {
///             count += 1;
///         }
///         cx.write(key, count)
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reducer of `({K}, {V})` records",
    label = "the mapper emits keys of `{K}` and values of `{V}`",
    note = "implement `Reducer<{K}, {V}>`, or wrap a function of those types in `reduce_fn` or `fold_fn`"
)]
pub trait Reducer<K, V>: Clone + Send + 'static {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// Set by [`fold_fn`] and the stock folds, whose `reduce` does nothing but `fold` a key's values.
    #[doc(hidden)]
    const IS_FOLD: bool = false;

    /// Set if, as a combiner, it gives the same bytes however a key's values are grouped.
    #[doc(hidden)]
    const IS_EXACT: bool = false;

    #[doc(hidden)]
    fn fold(&self, _total: &mut V, _value: &V) {}

    /// Called once before the task's first key.
    fn setup(&mut self, _cx: &mut Context<Self::KeyOut, Self::ValueOut>) -> Result<()> {
        Ok(())
    }

    /// Called for each key. Values that it leaves unread are skipped.
    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<Self::KeyOut, Self::ValueOut>,
    ) -> Result<()>;

    /// Called once after the last key, unless the attempt has failed.
    fn cleanup(&mut self, _cx: &mut Context<Self::KeyOut, Self::ValueOut>) -> Result<()> {
        Ok(())
    }

    /// Hides the reducer's type, for a job that chooses its stages at run time.
    fn boxed(self) -> BoxedReducer<K, V, Self::KeyOut, Self::ValueOut> {
        BoxedReducer::new(self)
    }
}

/// A [`Reducer`] whose output `(KO, VO)` has the types of its input `(K, V)`. Every such reducer is one.
#[diagnostic::on_unimplemented(
    message = "a combiner must emit what the mapper emits, `({K}, {V})`, but this one emits `({KO}, {VO})`",
    label = "its output goes to the reducer, mixed with the mapper's",
    note = "combine partial results, such as a sum and a count, and finish them in the reducer"
)]
pub trait Combiner<K: Writable, V: Writable, KO, VO> {
    #[doc(hidden)]
    fn into_combiner(self) -> impl Reducer<K, V, KeyOut = K, ValueOut = V>;
}

#[diagnostic::do_not_recommend]
impl<K: Writable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Combiner<K, V, K, V> for R {
    fn into_combiner(self) -> impl Reducer<K, V, KeyOut = K, ValueOut = V> {
        self
    }
}

/// A reducer made of a closure.
pub fn reduce_fn<K, V, KO: Writable, VO: Writable>(
    reduce: impl FnMut(&K, &mut Values<K, V>, &mut Context<KO, VO>) -> Result<()> + Clone + Send + 'static,
) -> impl Reducer<K, V, KeyOut = KO, ValueOut = VO> {
    ReduceFn(reduce, PhantomData)
}

#[derive(Clone)]
struct ReduceFn<F, KO, VO>(F, PhantomData<(KO, VO)>);

impl<K, V, KO: Writable, VO: Writable, F> Reducer<K, V> for ReduceFn<F, KO, VO>
where
    F: FnMut(&K, &mut Values<K, V>, &mut Context<KO, VO>) -> Result<()> + Clone + Send + 'static,
{
    type KeyOut = KO;
    type ValueOut = VO;

    #[inline(always)]
    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<KO, VO>) -> Result<()> {
        (self.0)(key, values, cx)
    }
}

/// A reducer that merges each of a key's values into the first, and emits the key with the result.
///
/// As a combiner it is the fastest kind: values that own no heap memory are merged as they are emitted.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let sum_and_count = fold_fn::<Text, _>(|total: &mut (f64, i64), value: &(f64, i64)| {
///     total.0 += value.0;
///     total.1 += value.1;
/// });
/// ```
pub fn fold_fn<K: WritableComparable, V: Writable>(
    merge: impl Fn(&mut V, &V) + Clone + Send + 'static,
) -> impl Reducer<K, V, KeyOut = K, ValueOut = V> {
    FoldFn(merge)
}

#[derive(Clone)]
struct FoldFn<F>(F);

impl<K: WritableComparable, V: Writable, F: Fn(&mut V, &V) + Clone + Send + 'static> Reducer<K, V>
    for FoldFn<F>
{
    type KeyOut = K;
    type ValueOut = V;
    const IS_FOLD: bool = true;

    #[inline(always)]
    fn fold(&self, total: &mut V, value: &V) {
        (self.0)(total, value);
    }

    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<K, V>) -> Result<()> {
        cx.write(key, values.merge(&self.0)?)
    }
}

/// The loop of a reduce task, which knows how many `records` will come, or of one combiner call.
pub(crate) fn reduce_all<K: WritableComparable, V: Writable, R: Reducer<K, V>>(
    mut reducer: R,
    merge: Merge,
    grouping: Grouping<K>,
    task: &Task,
    records: Option<u64>,
    writer: &mut dyn RecordWriter<R::KeyOut, R::ValueOut>,
) -> Result<()> {
    let counter = records.map_or(TaskCounter::CombineOutputRecords, |_| TaskCounter::ReduceOutputRecords);
    let cx = &mut Context::counting(task, writer, counter);
    let mut values = Values::new(task, merge, grouping, records);
    let mut key = K::default();
    let outputs = if records.is_some() { OutputScope::open(task) } else { OutputScope::refusing() };
    reducer.setup(cx)?;
    task.progress()?;
    let mut selector = records.and_then(|_| Selector::of(task));
    let reduced = catch_panic(|| Ok(reduce_groups(&mut reducer, &mut key, &mut values, &mut selector, cx)));
    // Values that ended early are the cause of whatever the reducer did next.
    values.check().and(reduced).with_context(|| place(&key))??;
    values.report()?;
    selector.as_mut().map(Selector::finish).transpose()?;
    reducer.cleanup(cx)?;
    outputs.close()
}

#[inline(never)]
fn reduce_groups<K: WritableComparable, V: Writable, R: Reducer<K, V>>(
    reducer: &mut R,
    key: &mut K,
    values: &mut Values<K, V>,
    selector: &mut Option<Selector>,
    cx: &mut Context<R::KeyOut, R::ValueOut>,
) -> Result<()> {
    while values.next_group(key)? {
        if let Some(selector) = selector {
            match selector.judge() {
                Verdict::Take => {}
                Verdict::Pass => continue,
                Verdict::Stop => break,
                Verdict::Skip => {
                    save_group(selector, values, cx)?;
                    continue;
                }
            }
        }
        if let Err(error) = reducer.reduce(key, values, cx) {
            return Err(error.context(place(key)));
        }
    }
    Ok(())
}

#[cold]
fn place(key: &impl Writable) -> String {
    format!("at key {}", printed_excerpt(key))
}

#[cold]
fn save_group<K: WritableComparable, V: Writable>(
    selector: &mut Selector,
    values: &mut Values<K, V>,
    task: &Task,
) -> Result<()> {
    task.increment(TaskCounter::ReduceSkippedGroups, 1);
    let mut records = 0;
    while let Some((key, value)) = values.next_with_key()? {
        records += 1;
        selector.save(TaskCounter::ReduceSkippedRecords, |line| {
            key.print(line);
            line.push(b'\t');
            value.print(line);
        })?;
    }
    values.uncount_group(records);
    Ok(())
}
