//! The old API's reduce stage, and how the engine runs it.

use anyhow::Result;
use mr_io::Writable;
use mr_mapreduce::{Context, Values};

use crate::adapter::{Adapter, NewApi, OldApi};
use crate::{JobConf, OutputCollector, Reporter};

/// Turns each key and its values into any number of output records. Every task starts from a fresh clone.
///
/// ```
/// use mr_mapred::prelude::*;
///
/// #[derive(Clone)]
/// struct Count;
///
/// impl Reducer<Text, Text> for Count {
///     type KeyOut = Text;
///     type ValueOut = IntWritable;
///
///     fn reduce(
///         &mut self,
///         key: &Text,
///         values: &mut Values<Text, Text>,
///         output: &mut OutputCollector<Text, IntWritable>,
///         _reporter: &mut Reporter,
///     ) -> Result<()> {
///         let mut count = 0;
///         while values.next()?.is_some() {
///             count += 1;
///         }
///         output.collect(key, count)
///     }
/// }
/// ```
pub trait Reducer<K, V>: Clone + Send + 'static {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// Called once before the first key.
    fn configure(&mut self, _conf: &JobConf) -> Result<()> {
        Ok(())
    }

    /// Called for each key, in order. Values that it leaves unread are skipped.
    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        output: &mut OutputCollector<Self::KeyOut, Self::ValueOut>,
        reporter: &mut Reporter,
    ) -> Result<()>;

    /// Called once after the last key, unless the attempt has failed. It may still emit records.
    fn close(
        &mut self,
        _output: &mut OutputCollector<Self::KeyOut, Self::ValueOut>,
        _reporter: &mut Reporter,
    ) -> Result<()> {
        Ok(())
    }
}

/// A reducer of either API. `Api` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reducer of `({K}, {V})` records",
    label = "the mapper emits keys of `{K}` and values of `{V}`",
    note = "implement `Reducer<{K}, {V}>`"
)]
pub trait IntoReducer<K, V, Api> {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// The same reducer for the new API, which is what chains and test drivers take.
    fn into_reducer(
        self,
    ) -> impl mr_mapreduce::Reducer<K, V, KeyOut = Self::KeyOut, ValueOut = Self::ValueOut>;
}

impl<K, V, R: mr_mapreduce::Reducer<K, V>> IntoReducer<K, V, NewApi> for R {
    type KeyOut = R::KeyOut;
    type ValueOut = R::ValueOut;

    fn into_reducer(self) -> impl mr_mapreduce::Reducer<K, V, KeyOut = R::KeyOut, ValueOut = R::ValueOut> {
        self
    }
}

impl<K, V, R: Reducer<K, V>> IntoReducer<K, V, OldApi> for R {
    type KeyOut = R::KeyOut;
    type ValueOut = R::ValueOut;

    fn into_reducer(self) -> impl mr_mapreduce::Reducer<K, V, KeyOut = R::KeyOut, ValueOut = R::ValueOut> {
        Adapter::new(self)
    }
}

impl<K, V, R: Reducer<K, V>> mr_mapreduce::Reducer<K, V> for Adapter<R> {
    type KeyOut = R::KeyOut;
    type ValueOut = R::ValueOut;

    fn setup(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.stage.configure(&JobConf::of_task(cx))
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<R::KeyOut, R::ValueOut>,
    ) -> Result<()> {
        self.call(cx, |reducer, output, reporter| reducer.reduce(key, values, output, reporter))
    }

    fn cleanup(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.call_last(cx, R::close)
    }
}
