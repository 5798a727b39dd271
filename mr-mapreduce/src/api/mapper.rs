//! The map stage.

use std::marker::PhantomData;

use anyhow::Result;
use mr_io::Writable;

use super::{BoxedMapper, Context};

/// Turns each input record into any number of output records.
///
/// Every task, and every retry, starts from a fresh clone of the mapper that the job was given.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// #[derive(Clone)]
/// struct Tokenize;
///
/// impl Mapper<LongWritable, Text> for Tokenize {
///     type KeyOut = Text;
///     type ValueOut = LongWritable;
///
///     fn map(&mut self, _offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
///         line.words().try_for_each(|word| cx.write(word, 1))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mapper of `({K}, {V})` records",
    label = "the stage before this one yields keys of `{K}` and values of `{V}`",
    note = "implement `Mapper<{K}, {V}>`, or wrap a function of those types in `map_fn`"
)]
pub trait Mapper<K, V>: Clone + Send + 'static {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// Called once before the task's first record.
    fn setup(&mut self, _cx: &mut Context<Self::KeyOut, Self::ValueOut>) -> Result<()> {
        Ok(())
    }

    /// Called for each record of the task's split.
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<Self::KeyOut, Self::ValueOut>) -> Result<()>;

    /// Called once after the last record, unless the attempt has failed.
    fn cleanup(&mut self, _cx: &mut Context<Self::KeyOut, Self::ValueOut>) -> Result<()> {
        Ok(())
    }

    /// Return true to skip the rest of the split and go to [`cleanup`](Self::cleanup).
    #[inline(always)]
    fn is_done(&self) -> bool {
        false
    }

    /// Hides the mapper's type, for a job that chooses its stages at run time.
    fn boxed(self) -> BoxedMapper<K, V, Self::KeyOut, Self::ValueOut> {
        BoxedMapper::new(self)
    }
}

/// A mapper made of a closure.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let lengths = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
///     cx.write(line, line.len() as i64)
/// });
/// ```
pub fn map_fn<K, V, KO: Writable, VO: Writable>(
    map: impl FnMut(&K, &V, &mut Context<KO, VO>) -> Result<()> + Clone + Send + 'static,
) -> impl Mapper<K, V, KeyOut = KO, ValueOut = VO> {
    MapFn(map, PhantomData)
}

#[derive(Clone)]
struct MapFn<F, KO, VO>(F, PhantomData<(KO, VO)>);

impl<K, V, KO: Writable, VO: Writable, F> Mapper<K, V> for MapFn<F, KO, VO>
where
    F: FnMut(&K, &V, &mut Context<KO, VO>) -> Result<()> + Clone + Send + 'static,
{
    type KeyOut = KO;
    type ValueOut = VO;

    #[inline(always)]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<KO, VO>) -> Result<()> {
        (self.0)(key, value, cx)
    }
}
