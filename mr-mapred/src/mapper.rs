//! The old API's map stage, and how the engine runs it.

use anyhow::Result;
use mr_io::Writable;
use mr_mapreduce::Context;

use crate::adapter::{Adapter, NewApi, OldApi};
use crate::{JobConf, OutputCollector, Reporter};

/// Turns each input record into any number of output records. Every task starts from a fresh clone.
///
/// ```
/// use mr_mapred::prelude::*;
///
/// #[derive(Clone, Default)]
/// struct LongLines {
///     least: usize,
/// }
///
/// impl Mapper<LongWritable, Text> for LongLines {
///     type KeyOut = Text;
///     type ValueOut = NullWritable;
///
///     fn configure(&mut self, conf: &JobConf) -> Result<()> {
///         self.least = conf.get_parsed("longlines.least")?.unwrap_or(80);
///         Ok(())
///     }
///
///     fn map(
///         &mut self,
///         _offset: &LongWritable,
///         line: &Text,
///         output: &mut OutputCollector<Text, NullWritable>,
///         reporter: &mut Reporter,
///     ) -> Result<()> {
///         if line.len() < self.least {
///             reporter.incr_counter(("Lines", "short"), 1);
///             return Ok(());
///         }
///         output.collect(line, ())
///     }
/// }
/// ```
pub trait Mapper<K, V>: Clone + Send + 'static {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// Called once before the first record, with the task's own settings such as `map.input.file`.
    fn configure(&mut self, _conf: &JobConf) -> Result<()> {
        Ok(())
    }

    /// Called for each record of the task's split.
    fn map(
        &mut self,
        key: &K,
        value: &V,
        output: &mut OutputCollector<Self::KeyOut, Self::ValueOut>,
        reporter: &mut Reporter,
    ) -> Result<()>;

    /// Called once after the last record, unless the attempt has failed. It may still emit records.
    fn close(
        &mut self,
        _output: &mut OutputCollector<Self::KeyOut, Self::ValueOut>,
        _reporter: &mut Reporter,
    ) -> Result<()> {
        Ok(())
    }
}

/// A mapper of either API. `Api` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mapper of `({K}, {V})` records",
    label = "the input format yields keys of `{K}` and values of `{V}`",
    note = "implement `Mapper<{K}, {V}>`"
)]
pub trait IntoMapper<K, V, Api> {
    /// The type of the keys it emits.
    type KeyOut: Writable;
    /// The type of the values it emits.
    type ValueOut: Writable;

    /// The same mapper for the new API, which is what chains and test drivers take.
    fn into_mapper(self)
    -> impl mr_mapreduce::Mapper<K, V, KeyOut = Self::KeyOut, ValueOut = Self::ValueOut>;
}

impl<K, V, M: mr_mapreduce::Mapper<K, V>> IntoMapper<K, V, NewApi> for M {
    type KeyOut = M::KeyOut;
    type ValueOut = M::ValueOut;

    fn into_mapper(self) -> impl mr_mapreduce::Mapper<K, V, KeyOut = M::KeyOut, ValueOut = M::ValueOut> {
        self
    }
}

impl<K, V, M: Mapper<K, V>> IntoMapper<K, V, OldApi> for M {
    type KeyOut = M::KeyOut;
    type ValueOut = M::ValueOut;

    fn into_mapper(self) -> impl mr_mapreduce::Mapper<K, V, KeyOut = M::KeyOut, ValueOut = M::ValueOut> {
        Adapter::new(self)
    }
}

impl<K, V, M: Mapper<K, V>> mr_mapreduce::Mapper<K, V> for Adapter<M> {
    type KeyOut = M::KeyOut;
    type ValueOut = M::ValueOut;

    fn setup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.stage.configure(&JobConf::of_task(cx))
    }

    #[inline(always)]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.call(cx, |mapper, output, reporter| mapper.map(key, value, output, reporter))
    }

    fn cleanup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.call_last(cx, M::close)
    }
}
