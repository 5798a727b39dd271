//! Puts a job together stage by stage, so that stages which do not fit do not compile.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::{Writable, WritableComparable};

use super::Job;
use super::plan::{MapOnly, MapReduce, Mapping, Prototype};
use super::reduce::{AnyReducer, hide_reducer};
use crate::api::{Combiner, Identity, InputFormat, Mapper, OutputFormat, Partitioner, Reducer};
use crate::base::opaque_debug;
use crate::base::settings::{JOB_NAME, REDUCES, SPLITS};
use crate::shuffle::order::Order;

/// A job that needs its input format. See [`Job`] for a whole example.
#[must_use]
pub struct JobBuilder {
    conf: Configuration,
}

opaque_debug!(JobBuilder);

impl JobBuilder {
    pub(super) fn new(conf: &Configuration, name: &str) -> Self {
        let mut conf = conf.clone();
        conf.set_if_unset(JOB_NAME, name);
        Self { conf }
    }

    /// Sets how input is split and read.
    pub fn input<I: InputFormat>(self, format: I) -> InputStage<I> {
        InputStage { conf: self.conf, format }
    }
}

/// A job that needs its mapper.
#[must_use]
pub struct InputStage<I> {
    conf: Configuration,
    format: I,
}

opaque_debug!(InputStage<I>);

impl<I: InputFormat> InputStage<I> {
    /// Sets the mapper. [`Identity`] passes records on as they are.
    pub fn mapper<M: Mapper<I::Key, I::Value>>(self, mapper: M) -> Stages<M::KeyOut, M::ValueOut> {
        let mapping = Mapping {
            mapper: Arc::new((self.format, Prototype::new(mapper))),
            combiner: None,
            partitioner: None,
            order: Order::Natural,
            grouping: None,
            combiner_grouping: None,
        };
        Stages { conf: self.conf, mapping, reducer: None }
    }
}

/// A job whose mapper emits `(K, V)` and whose output will be `(KO, VO)`. It needs its output format.
///
/// ```
/// # use mr_mapreduce::prelude::*;
/// # let input = Job::builder(&Configuration::new(), "fits").input(TextInputFormat);
/// let job = input.mapper(TokenCounter).combiner(Sum).reducer(Sum).output(TextOutputFormat);
/// ```
///
/// Stages that do not fit do not compile. `Sum` cannot add up lines:
///
/// ```compile_fail,E0277
/// # use mr_mapreduce::prelude::*;
/// # let input = Job::builder(&Configuration::new(), "misfit").input(TextInputFormat);
/// let job = input.mapper(Identity).reducer(Sum);
/// ```
///
/// A combiner cannot change the types, as this one does from `Text` values to `i64`:
///
/// ```compile_fail,E0277
/// # use mr_mapreduce::prelude::*;
/// # let input = Job::builder(&Configuration::new(), "misfit").input(KeyValueTextInputFormat);
/// let one = reduce_fn(|key: &Text, _: &mut Values<Text, Text>, cx: &mut Context<Text, i64>| cx.write(key, 1));
/// let job = input.mapper(Identity).combiner(one);
/// ```
///
/// A `MapWritable` has no order, so it cannot be shuffled as a key:
///
/// ```compile_fail,E0277
/// # use mr_mapreduce::{io::MapWritable, prelude::*};
/// # let input = Job::builder(&Configuration::new(), "misfit").input(TextInputFormat);
/// let maps = map_fn(|_: &LongWritable, _: &Text, _: &mut Context<MapWritable, Text>| Ok(()));
/// let job = input.mapper(maps).output(TextOutputFormat);
/// ```
#[must_use]
pub struct Stages<K, V, KO = K, VO = V> {
    conf: Configuration,
    mapping: Mapping<K, V>,
    reducer: Option<AnyReducer<K, KO, VO>>,
}

opaque_debug!(Stages<K, V, KO, VO>);

impl<K: Writable, V: Writable> Stages<K, V> {
    /// Ends a job that has no shuffle: each map task writes a file. Its keys need no order.
    pub fn map_only(mut self, format: impl OutputFormat<K, V>) -> ReadyJob {
        self.conf.set(REDUCES, 0);
        let plan = MapOnly { mapper: self.mapping.mapper, output: Arc::new(format) };
        ReadyJob(Job { conf: self.conf, plan: Arc::new(plan), origin: None })
    }
}

// `WritableComparable` bounds the methods, because there the compiler shows the trait's own message.
impl<K: Writable, V: Writable, KO: Writable, VO: Writable> Stages<K, V, KO, VO> {
    /// Sets the reducer. Without one, records are written sorted and otherwise as they are.
    pub fn reducer<R: Reducer<K, V>>(self, reducer: R) -> Stages<K, V, R::KeyOut, R::ValueOut>
    where
        K: WritableComparable,
    {
        Stages { conf: self.conf, mapping: self.mapping, reducer: Some(hide_reducer(reducer)) }
    }

    /// Sets a reducer that shrinks map output before the shuffle. It may run on any part of a key's
    /// values, or on none, so the result must not depend on that.
    pub fn combiner<C>(mut self, combiner: C) -> Self
    where
        K: WritableComparable,
        C: Reducer<K, V> + Combiner<K, V, C::KeyOut, C::ValueOut>,
    {
        self.mapping.combiner = Some(Arc::new(Prototype::new(combiner.into_combiner())));
        self
    }

    /// Sets which reducer gets each record, in place of the key's hash.
    pub fn partitioner(mut self, partitioner: impl Partitioner<K, V> + Clone) -> Self {
        let partitioner = Prototype::new(partitioner);
        self.mapping.partitioner = Some(Arc::new(move || Box::new(partitioner.fresh())));
        self
    }

    /// Asks for small splits even if the job has no reducers, or sets split sizes or a number of maps.
    ///
    /// Any other local job gets them unasked. `mr.splits` overrules this.
    pub fn even_splits(mut self) -> Self {
        self.conf.set_if_unset(SPLITS, "even");
        self
    }

    /// Sets the number of reduce tasks, whatever `mapreduce.job.reduces` says.
    pub fn reducers(mut self, count: usize) -> Self {
        self.conf.set(REDUCES, count);
        self
    }

    /// Sorts keys with a comparator. [`sort_by_key`](Self::sort_by_key) is faster where it can serve.
    pub fn sort_by(mut self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self
    where
        K: WritableComparable,
    {
        self.mapping.order = Order::compared(compare);
        self
    }

    /// Sorts keys by a value computed from each, such as `Desc(key.count)` or a tuple of fields.
    pub fn sort_by_key<D: WritableComparable>(
        mut self,
        derive: impl Fn(&K) -> D + Send + Sync + 'static,
    ) -> Self {
        self.mapping.order = Order::Derived(Arc::new(move |key, out| {
            let derived = derive(key);
            // Either the sort key was built in `out`, or it is the value's own bytes.
            let start = derived.sort_key(out)?.as_ptr();
            if start != out.as_ptr() {
                out.clear();
                out.extend_from_slice(derived.sort_key(&mut Vec::new())?);
            }
            Ok(())
        }));
        self
    }

    /// Sorts keys by the bytes that `derive` appends for each.
    pub fn sort_by_bytes(mut self, derive: impl Fn(&K, &mut Vec<u8>) + Send + Sync + 'static) -> Self {
        self.mapping.order = Order::Derived(Arc::new(move |key, out| {
            derive(key, out);
            Ok(())
        }));
        self
    }

    /// Sets the grouping comparator: neighbouring keys that it finds equal share one `reduce` call.
    pub fn group_by(mut self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        self.mapping.grouping = Some(Arc::new(compare));
        self
    }

    /// Like [`group_by`](Self::group_by), for the combiner, which otherwise groups equal keys, or
    /// those that [`sort_by`](Self::sort_by) finds equal.
    pub fn combine_by(mut self, compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        self.mapping.combiner_grouping = Some(Arc::new(compare));
        self
    }

    /// Sets how output is written and committed.
    pub fn output(self, format: impl OutputFormat<KO, VO>) -> ReadyJob
    where
        K: WritableComparable,
    {
        let reducer = self.reducer.unwrap_or_else(identity::<K, V, KO, VO>);
        let plan = MapReduce { mapping: self.mapping, reducer, output: Arc::new(format) };
        ReadyJob(Job { conf: self.conf, plan: Arc::new(plan), origin: None })
    }
}

fn identity<K: WritableComparable, V: Writable, KO: Writable, VO: Writable>() -> AnyReducer<K, KO, VO> {
    let identity: Box<dyn std::any::Any> = Box::new(hide_reducer::<K, V, _>(Identity));
    *identity.downcast().expect("only `reducer` changes the output types")
}

/// A job that has all its stages.
#[must_use]
pub struct ReadyJob(pub(crate) Job);

opaque_debug!(ReadyJob);

impl ReadyJob {
    /// Checks the number of reducers and returns the job.
    pub fn build(self) -> Result<Job> {
        crate::base::settings::reducers(&self.0.conf)?;
        Ok(self.0)
    }
}
