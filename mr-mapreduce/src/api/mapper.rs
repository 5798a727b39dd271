//! The map stage.

use std::marker::PhantomData;

use anyhow::{Context as _, Result};
use mr_io::Writable;

use crate::error::catch_panic;
use crate::input::RECORDS_AT_ONCE;
use crate::output::OutputScope;
use crate::{BoxedMapper, Context, RecordReader, TaskCounter};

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

    /// Set by the stock mappers that look at nothing but their record. Even a plain function could ask for its split.
    #[doc(hidden)]
    const IS_STATELESS: bool = false;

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

/// One map task, from `setup` to `cleanup`.
pub(crate) fn map_all<K: Default, V: Default, M: Mapper<K, V>>(
    mut mapper: M,
    reader: &mut dyn RecordReader<K, V>,
    cx: &mut Context<M::KeyOut, M::ValueOut>,
) -> Result<()> {
    let outputs = OutputScope::open(cx);
    mapper.setup(cx)?;
    cx.progress()?;
    let mut current = 0;
    catch_panic(|| Ok(map_records(&mut mapper, reader, &mut current, cx)))
        .with_context(|| place(reader, current))??;
    mapper.cleanup(cx)?;
    cx.flush()?;
    outputs.close()
}

/// `current` follows the mapper through each batch, to tell where a panic was.
#[inline(never)]
fn map_records<K: Default, V: Default, M: Mapper<K, V>>(
    mapper: &mut M,
    reader: &mut dyn RecordReader<K, V>,
    current: &mut usize,
    cx: &mut Context<M::KeyOut, M::ValueOut>,
) -> Result<()> {
    let task = cx.task();
    let mut batch: Vec<(K, V)> = std::iter::repeat_with(Default::default).take(RECORDS_AT_ONCE).collect();
    let batch = batch.first_chunk_mut().expect("it has that many");
    let mut pulse = task.pulse();
    let mut records = 0;
    while !mapper.is_done() {
        *current = 0;
        let count = reader.next_batch(batch)?;
        if count == 0 {
            break;
        }
        for (index, (key, value)) in batch[..count].iter().enumerate() {
            (*current, records) = (index, records + 1);
            if let Err(error) = mapper.map(key, value, cx) {
                return Err(error.context(place(reader, index)));
            }
            if pulse.is_due() {
                task.increment(TaskCounter::MapInputRecords, std::mem::take(&mut records));
                task.set_progress(reader.progress());
                cx.progress()?;
            }
            if mapper.is_done() {
                break;
            }
        }
    }
    task.increment(TaskCounter::MapInputRecords, records);
    Ok(())
}

#[cold]
fn place<K, V>(reader: &dyn RecordReader<K, V>, index: usize) -> String {
    reader.place_in_batch(index).unwrap_or_else(|| "in map".into())
}
