//! The builder's methods that take a closure, whose argument types the stage before it fixes.

use std::cmp::Ordering;

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::{InputStage, Stages};
use crate::api::{Context, InputFormat, Values, fold_fn, hash_partition, map_fn, reduce_fn};

impl<I: InputFormat> InputStage<I> {
    /// Maps with a function that emits `(K, V)`. A closure needs only those two types named.
    ///
    /// ```
    /// use mr_mapreduce::prelude::*;
    ///
    /// let job = Job::builder(&Configuration::new(), "longest line by first word")
    ///     .input(TextInputFormat)
    ///     .map::<Text, usize>(|_, line, cx| cx.write(line.words().next().unwrap_or_default(), line.len()))
    ///     .combine_with(|longest, length| *longest = *length.max(longest))
    ///     .reduce::<Text, usize>(|word, lengths, cx| cx.write(word, lengths.max().unwrap_or(0)));
    /// ```
    pub fn map<K: Writable, V: Writable>(
        self,
        map: impl FnMut(&I::Key, &I::Value, &mut Context<K, V>) -> Result<()> + Clone + Send + 'static,
    ) -> Stages<K, V> {
        self.mapper(map_fn(map))
    }
}

impl<K: Writable, V: Writable, KO: Writable, VO: Writable> Stages<K, V, KO, VO> {
    /// Reduces with a function that emits `(KR, VR)`.
    pub fn reduce<KR: Writable, VR: Writable>(
        self,
        reduce: impl FnMut(&K, &mut Values<K, V>, &mut Context<KR, VR>) -> Result<()> + Clone + Send + 'static,
    ) -> Stages<K, V, KR, VR>
    where
        K: WritableComparable,
    {
        self.reducer(reduce_fn(reduce))
    }

    /// Combines with a function that merges a value into a total: see [`fold_fn`].
    pub fn combine_with(self, merge: impl Fn(&mut V, &V) + Clone + Send + 'static) -> Self
    where
        K: WritableComparable,
    {
        self.combiner(fold_fn(merge))
    }

    /// Partitions with a function of the key, the value and the number of reducers.
    pub fn partition_by(
        self,
        partition: impl FnMut(&K, &V, usize) -> usize + Clone + Send + 'static,
    ) -> Self {
        self.partitioner(partition)
    }

    /// Gives one `reduce` call to all the keys that have the same `group`, in order: a secondary sort.
    ///
    /// It sets both the grouping and the partitioner. Such keys must sort next to each other, as they do if
    /// `group` is their first field.
    pub fn group_by_key<G: WritableComparable + PartialEq>(
        self,
        group: impl Fn(&K) -> G + Clone + Send + Sync + 'static,
    ) -> Self {
        let same = group.clone();
        self.partition_by(move |key, _, partitions| hash_partition(&group(key), partitions))
            .group_by(move |a, b| if same(a) == same(b) { Ordering::Equal } else { Ordering::Less })
    }
}
