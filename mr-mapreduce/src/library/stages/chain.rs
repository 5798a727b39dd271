//! Several stages that run as one, each handing its records straight to the next.

use anyhow::Result;
use mr_io::Writable;

use crate::api::{Context, Link, Mapper, Reducer, Values};
use crate::base::opaque_debug;

/// A mapper whose output is mapped by another. `(KM, VM)`, the records between them, are inferred.
///
/// ```
/// use mr_mapreduce::prelude::*;
/// use mr_mapreduce::testing::Driver;
///
/// let drop_short = map_fn(|word: &Text, count: &LongWritable, cx: &mut Context<Text, LongWritable>| {
///     if word.len() > 2 { cx.write(word, count) } else { Ok(()) }
/// });
/// let chain = ChainMapper::new(TokenCounter, drop_short).then(Inverse);
/// assert_eq!(Driver::mapper(chain).lines("to be or not").run()?.text(), "1\tnot\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct ChainMapper<A, B, KM, VM> {
    first: A,
    rest: Rest<B, KM, VM>,
}

opaque_debug!(ChainMapper<A, B, KM, VM>);

/// A reducer whose output is mapped before it is written. `(KM, VM)`, the records between them, are inferred.
///
/// ```
/// use mr_mapreduce::prelude::*;
/// use mr_mapreduce::testing::Driver;
///
/// let driver = Driver::<Text, LongWritable, _, _>::reducer(ChainReducer::new(Sum, Inverse));
/// assert_eq!(driver.input([("a", 1), ("a", 2)]).run()?.text(), "3\ta\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct ChainReducer<R, B, KM, VM> {
    first: R,
    rest: Rest<B, KM, VM>,
}

opaque_debug!(ChainReducer<R, B, KM, VM>);

impl<A, B, KM: Writable, VM: Writable> ChainMapper<A, B, KM, VM> {
    /// Maps with `first`, and its output with `second`.
    pub fn new(first: A, second: B) -> Self {
        Self { first, rest: Rest::new(second) }
    }

    /// Adds a mapper at the end.
    pub fn then<C, K: Writable, V: Writable>(self, next: C) -> ChainMapper<Self, C, K, V> {
        ChainMapper::new(self, next)
    }
}

impl<R, B, KM: Writable, VM: Writable> ChainReducer<R, B, KM, VM> {
    /// Reduces with `reducer`, and maps its output with `mapper`.
    pub fn new(reducer: R, mapper: B) -> Self {
        Self { first: reducer, rest: Rest::new(mapper) }
    }

    /// Adds a mapper at the end.
    pub fn then<C, K: Writable, V: Writable>(self, next: C) -> ChainReducer<Self, C, K, V> {
        ChainReducer::new(self, next)
    }
}

/// The mapper after a chain's first stage, and the way to it.
#[derive(Clone)]
struct Rest<B, K, V> {
    mapper: B,
    link: Link<K, V>,
}

impl<B, K: Writable, V: Writable> Rest<B, K, V> {
    fn new(mapper: B) -> Self {
        Self { mapper, link: Link::default() }
    }
}

impl<B: Mapper<K, V>, K: Writable, V: Writable> Rest<B, K, V> {
    /// The mapper is set up first, because the stage before it may emit records in its own `setup`.
    fn setup(
        &mut self,
        cx: &mut Context<B::KeyOut, B::ValueOut>,
        first: impl FnOnce(&mut Context<K, V>) -> Result<()>,
    ) -> Result<()> {
        self.mapper.setup(cx)?;
        self.feed(cx, first)
    }

    #[inline(always)]
    fn feed(
        &mut self,
        cx: &mut Context<B::KeyOut, B::ValueOut>,
        first: impl FnOnce(&mut Context<K, V>) -> Result<()>,
    ) -> Result<()> {
        let (task, mapper) = (cx.task(), &mut self.mapper);
        let mut map = |key: &K, value: &V| if mapper.is_done() { Ok(()) } else { mapper.map(key, value, cx) };
        self.link.call(task, &mut map, first)
    }

    fn cleanup(
        &mut self,
        cx: &mut Context<B::KeyOut, B::ValueOut>,
        first: impl FnOnce(&mut Context<K, V>) -> Result<()>,
    ) -> Result<()> {
        self.feed(cx, |link| first(link).and_then(|()| link.progress()))?;
        self.mapper.cleanup(cx)
    }
}

impl<K, V, KM: Writable, VM: Writable, A, B> Mapper<K, V> for ChainMapper<A, B, KM, VM>
where
    A: Mapper<K, V, KeyOut = KM, ValueOut = VM>,
    B: Mapper<KM, VM>,
{
    type KeyOut = B::KeyOut;
    type ValueOut = B::ValueOut;
    fn setup(&mut self, cx: &mut Context<B::KeyOut, B::ValueOut>) -> Result<()> {
        self.rest.setup(cx, |link| self.first.setup(link))
    }

    #[inline]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<B::KeyOut, B::ValueOut>) -> Result<()> {
        self.rest.feed(cx, |link| self.first.map(key, value, link))
    }

    fn cleanup(&mut self, cx: &mut Context<B::KeyOut, B::ValueOut>) -> Result<()> {
        self.rest.cleanup(cx, |link| self.first.cleanup(link))
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.first.is_done() || self.rest.mapper.is_done()
    }
}

impl<K, V, KM: Writable, VM: Writable, R, B> Reducer<K, V> for ChainReducer<R, B, KM, VM>
where
    R: Reducer<K, V, KeyOut = KM, ValueOut = VM>,
    B: Mapper<KM, VM>,
{
    type KeyOut = B::KeyOut;
    type ValueOut = B::ValueOut;

    fn setup(&mut self, cx: &mut Context<B::KeyOut, B::ValueOut>) -> Result<()> {
        self.rest.setup(cx, |link| self.first.setup(link))
    }

    #[inline]
    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<B::KeyOut, B::ValueOut>,
    ) -> Result<()> {
        self.rest.feed(cx, |link| self.first.reduce(key, values, link))
    }

    fn cleanup(&mut self, cx: &mut Context<B::KeyOut, B::ValueOut>) -> Result<()> {
        self.rest.cleanup(cx, |link| self.first.cleanup(link))
    }
}
