//! The reduce stage, which is also the combine stage.

use std::marker::PhantomData;

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::{BoxedReducer, Context, Values};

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

    /// Whether [`reduce`](Self::reduce) does nothing but merge a key's values with [`fold`](Self::fold), and emit the key
    /// with the result. As a combiner, a fold merges values that own no heap memory as they are emitted, with no
    /// call of `setup` or `cleanup`.
    fn folds(&self) -> Fold {
        Fold::No
    }

    /// Merges `value` into `total`. It is called only if [`folds`](Self::folds) says so.
    fn fold(&self, _total: &mut V, _value: &V) {}

    /// Whether what it does for a key can depend on the keys before, or on [`setup`](Self::setup) and
    /// [`cleanup`](Self::cleanup) being called only once. If not, clones of it reduce ranges of one task's keys
    /// on several cores, and the task writes the same file.
    fn keeps_state(&self) -> bool {
        true
    }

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

/// What kind of fold a [`Reducer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// It is not one.
    No,
    /// Its result can depend on how the values are grouped, as a sum of floats does. Each split is combined apart.
    Inexact,
    /// Its result cannot, so small splits are combined together.
    Exact,
}

/// A [`Reducer`] whose output `(KO, VO)` has the types of its input `(K, V)`. Every such reducer is one.
#[diagnostic::on_unimplemented(
    message = "a combiner must emit what the mapper emits, `({K}, {V})`, but this one emits `({KO}, {VO})`",
    label = "its output goes to the reducer, mixed with the mapper's",
    note = "combine partial results, such as a sum and a count, and finish them in the reducer"
)]
pub trait Combiner<K: Writable, V: Writable, KO, VO> {
    /// The same reducer, with its output types known.
    fn into_combiner(self) -> impl Reducer<K, V, KeyOut = K, ValueOut = V>;
}

#[diagnostic::do_not_recommend]
impl<K: Writable, V: Writable, R: Reducer<K, V, KeyOut = K, ValueOut = V>> Combiner<K, V, K, V> for R {
    fn into_combiner(self) -> impl Reducer<K, V, KeyOut = K, ValueOut = V> {
        self
    }
}

/// A reducer made of a closure.
///
/// One that captures nothing [keeps no state](Reducer::keeps_state), so it must keep none in a `static` either.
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

    fn keeps_state(&self) -> bool {
        size_of::<F>() > 0
    }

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
    fn folds(&self) -> Fold {
        Fold::Inexact
    }

    fn keeps_state(&self) -> bool {
        false
    }

    #[inline(always)]
    fn fold(&self, total: &mut V, value: &V) {
        (self.0)(total, value);
    }

    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<K, V>) -> Result<()> {
        cx.write(key, values.merge(&self.0)?)
    }
}
