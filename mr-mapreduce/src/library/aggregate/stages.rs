//! The stages of an aggregating job.

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::Text;

use super::Aggregator;
use super::total::Total;
use crate::api::{Context, Mapper, Reducer, Values};
use crate::task::Split;

/// Hadoop's default description of the input: a `record_count`, and a count under each file's name.
///
/// Where Hadoop takes a descriptor class, write a mapper that emits [`Aggregator::key`]s.
#[derive(Clone, Debug, Default)]
pub struct ValueAggregatorMapper {
    file: Option<String>,
}

impl<K, V> Mapper<K, V> for ValueAggregatorMapper {
    type KeyOut = Text;
    type ValueOut = Text;

    fn map(&mut self, _: &K, _: &V, cx: &mut Context<Text, Text>) -> Result<()> {
        if self.file.is_none() {
            self.file = cx.split().and_then(Split::file).map(|file| file.path.to_string());
        }
        let mut ids = std::iter::once("record_count").chain(self.file.as_deref());
        ids.try_for_each(|id| cx.write(Aggregator::LongValueSum.key(id), "1"))
    }
}

/// Shrinks the values of each `AGGREGATOR:ID` key without changing their result.
#[derive(Clone, Debug)]
pub struct ValueAggregatorCombiner(Total);

impl ValueAggregatorCombiner {
    /// Reads the limit of [`Aggregator::UniqValueCount`].
    pub fn new(conf: &Configuration) -> Result<Self> {
        Total::new(conf).map(Self)
    }
}

impl Reducer<Text, Text> for ValueAggregatorCombiner {
    type KeyOut = Text;
    type ValueOut = Text;

    fn reduce(
        &mut self,
        key: &Text,
        values: &mut Values<Text, Text>,
        cx: &mut Context<Text, Text>,
    ) -> Result<()> {
        let (aggregator, _) = Aggregator::split(key)?;
        self.0.combine(aggregator, values, cx.task(), |value| cx.write(key, value))
    }
}

/// Writes the id of each `AGGREGATOR:ID` key with the aggregator's result.
#[derive(Clone, Debug)]
pub struct ValueAggregatorReducer(Total);

impl ValueAggregatorReducer {
    /// Reads the limit of [`Aggregator::UniqValueCount`].
    pub fn new(conf: &Configuration) -> Result<Self> {
        Total::new(conf).map(Self)
    }
}

impl Reducer<Text, Text> for ValueAggregatorReducer {
    type KeyOut = Text;
    type ValueOut = Text;

    fn reduce(
        &mut self,
        key: &Text,
        values: &mut Values<Text, Text>,
        cx: &mut Context<Text, Text>,
    ) -> Result<()> {
        let (aggregator, id) = Aggregator::split(key)?;
        cx.write(id, self.0.reduce(aggregator, values, cx.task())?)
    }
}
