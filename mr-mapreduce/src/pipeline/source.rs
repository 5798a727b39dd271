//! What a stage can read, and the stages that any of it can feed.

use std::fmt;

use anyhow::Result;
use mr_io::{Desc, NullWritable, Writable, WritableComparable};

use super::data::Data;
use super::lookup::{KeyOf, Lookup};
use super::run::Stage;
use super::table::Table;
use super::top::{Best, First};
use crate::api::InputFormat;
use crate::exec::{InputStage, Job, Stages};

/// Records that a stage can read: files, an earlier result, or a join of two results.
#[must_use]
pub struct Input<I> {
    pub(super) stage: Stage,
    pub(super) format: I,
}

impl<I> fmt::Debug for Input<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

type Key<S> = <<S as Source>::Format as InputFormat>::Key;
type Value<S> = <<S as Source>::Format as InputFormat>::Value;

/// An [`Input`] or a borrowed [`Data`].
pub trait Source: Sized {
    /// What reads its records.
    type Format: InputFormat;

    /// Runs the stage that makes the records, unless it has run.
    fn into_input(self) -> Result<Input<Self::Format>>;

    /// Adds a stage: a job from its mapper to its reducer. It runs when its result is first needed.
    ///
    /// Reports show stages of one `name` as the rounds of a loop. With `reducers(0)` nothing is shuffled.
    fn then<K: WritableComparable, V: Writable, KO: WritableComparable, VO: Writable>(
        self,
        name: &str,
        build: impl FnOnce(InputStage<Self::Format>) -> Stages<K, V, KO, VO>,
    ) -> Result<Data<KO, VO>> {
        let Input { stage, format } = self.into_input()?;
        Ok(Data::pending(stage, name, |conf| build(Job::builder(conf, name).input(format))))
    }

    /// Pairs each value with what `table` has for the key that `key_of` finds in its record, and drops the record if
    /// there is nothing. It is the fastest way to join a large input with a small result, since neither is sorted.
    fn lookup<T: WritableComparable, B: Clone>(
        self,
        table: &Table<T, B>,
        key_of: KeyOf<Key<Self>, Value<Self>, T>,
    ) -> Result<Input<Lookup<Self::Format, T, B>>> {
        let Input { stage, format } = self.into_input()?;
        Ok(Input { stage, format: Lookup { format, table: table.clone(), key_of } })
    }

    /// Each different pair of a key and a value, once.
    fn distinct(self) -> Result<Data<Key<Self>, Value<Self>>>
    where
        Key<Self>: WritableComparable,
        Value<Self>: Writable,
        (Key<Self>, Value<Self>): WritableComparable,
    {
        self.then("distinct", |job| {
            let mut pair = <(Key<Self>, Value<Self>)>::default();
            job.map::<(Key<Self>, Value<Self>), NullWritable>(move |key, value, cx| {
                pair.0.clone_from(key);
                pair.1.clone_from(value);
                cx.write(&pair, ())
            })
            .combine_with(|_, _| {})
            .reduce::<Key<Self>, Value<Self>>(|(key, value), _, cx| cx.write(key, value))
        })
    }

    /// The `count` records for which `rank` is greatest, from the greatest down. Of equals, the earlier wins.
    fn top<R: WritableComparable>(
        self,
        count: usize,
        rank: impl Fn(&Key<Self>, &Value<Self>) -> R + Clone + Send + 'static,
    ) -> Result<Data<Key<Self>, Value<Self>>>
    where
        Key<Self>: WritableComparable,
        Value<Self>: Writable,
        (Key<Self>, Value<Self>): Writable,
        Desc<R>: WritableComparable,
    {
        self.then("top", |job| job.mapper(Best::new(count, rank)).reducers(1).reducer(First { left: count }))
    }
}

impl<I: InputFormat> Source for Input<I> {
    type Format = I;

    fn into_input(self) -> Result<Self> {
        Ok(self)
    }
}
