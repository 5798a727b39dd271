//! Gives a [`JobConf`] its stages one by one, so that stages which do not fit do not compile.

use std::cmp::Ordering;

use anyhow::Result;
use mr_io::{Writable, WritableComparable};
use mr_mapreduce::input::InputFormat;

use crate::{IntoMapper, IntoOutputFormat, IntoPartitioner, IntoReducer, JobConf};
use mr_mapreduce::internal::opaque_debug;

/// A job that needs its mapper.
///
/// One that takes other records than the input format yields does not compile:
///
/// ```compile_fail,E0277
/// use mr_mapred::prelude::*;
///
/// let numbers = SequenceFileInputFormat::<Text, IntWritable>::default();
/// JobConf::new(&Configuration::new()).input_format(numbers).mapper(TokenCounter);
/// ```
#[must_use]
pub struct InputStage<I>(pub(crate) mr_mapreduce::InputStage<I>);

opaque_debug!(InputStage<I>);

impl<I: InputFormat> InputStage<I> {
    /// Sets the mapper.
    pub fn mapper<M: IntoMapper<I::Key, I::Value, Api>, Api>(
        self,
        mapper: M,
    ) -> Stages<M::KeyOut, M::ValueOut> {
        Stages(self.0.mapper(mapper.into_mapper()))
    }
}

/// A job whose mapper emits `(K, V)` and whose output will be `(KO, VO)`. It needs its output format.
///
/// A reducer that takes other records than the mapper emits does not compile:
///
/// ```compile_fail,E0277
/// use mr_mapred::prelude::*;
///
/// JobConf::new(&Configuration::new()).input_format(TextInputFormat).mapper(Identity).reducer(Sum);
/// ```
#[must_use]
pub struct Stages<K, V, KO = K, VO = V>(pub(crate) mr_mapreduce::Stages<K, V, KO, VO>);

opaque_debug!(Stages<K, V, KO, VO>);

impl<K: Writable, V: Writable> Stages<K, V> {
    /// Ends a job that has no shuffle: each map task writes a file. Its keys need no order.
    pub fn map_only<Api>(self, format: impl IntoOutputFormat<K, V, Api>) -> Result<JobConf> {
        self.0.map_only(format.into_output_format()).build().map(JobConf::of_job)
    }
}

impl<K: WritableComparable, V: Writable, KO: Writable, VO: Writable> Stages<K, V, KO, VO> {
    /// Sets the reducer. Without one, records are written sorted and otherwise as they are.
    pub fn reducer<R: IntoReducer<K, V, Api>, Api>(self, reducer: R) -> Stages<K, V, R::KeyOut, R::ValueOut> {
        Stages(self.0.reducer(reducer.into_reducer()))
    }

    /// Sets a reducer that shrinks map output. It may run on any part of a key's values, or on none.
    pub fn combiner<Api>(self, combiner: impl IntoReducer<K, V, Api, KeyOut = K, ValueOut = V>) -> Self {
        Self(self.0.combiner(combiner.into_reducer()))
    }

    /// Sets which reducer gets each record, in place of the key's hash.
    pub fn partitioner<Api>(self, partitioner: impl IntoPartitioner<K, V, Api>) -> Self {
        Self(self.0.partitioner(partitioner.into_partitioner()))
    }

    /// Lets files be cut into equal splits for every slot: see [`mr_mapreduce::Stages::even_splits`].
    pub fn even_splits(self) -> Self {
        Self(self.0.even_splits())
    }

    /// Sorts keys with a comparator.
    #[doc(alias = "setOutputKeyComparatorClass")]
    pub fn sort_by(self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        Self(self.0.sort_by(compare))
    }

    /// Sorts keys by a value computed from each, which is faster than a comparator.
    pub fn sort_by_key<D: WritableComparable>(
        self,
        derive: impl Fn(&K) -> D + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.sort_by_key(derive))
    }

    /// Sorts keys by the bytes that `derive` appends for each.
    pub fn sort_by_bytes(self, derive: impl Fn(&K, &mut Vec<u8>) + Send + Sync + 'static) -> Self {
        Self(self.0.sort_by_bytes(derive))
    }

    /// Makes neighbouring keys that `compare` finds equal share one `reduce` call.
    #[doc(alias = "setOutputValueGroupingComparator")]
    pub fn group_by(self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        Self(self.0.group_by(compare))
    }

    /// Like [`group_by`](Self::group_by), for the combiner.
    #[doc(alias = "setCombinerKeyGroupingComparator")]
    pub fn combine_by(self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        Self(self.0.combine_by(compare))
    }

    /// Sets how output is written, and returns the job.
    pub fn output_format<Api>(self, format: impl IntoOutputFormat<KO, VO, Api>) -> Result<JobConf> {
        self.0.output(format.into_output_format()).build().map(JobConf::of_job)
    }
}
