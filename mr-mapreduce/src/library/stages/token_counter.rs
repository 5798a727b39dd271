//! The mapper of a word count.

use std::marker::PhantomData;

use anyhow::Result;
use mr_io::{LongWritable, Text, Writable};

use crate::api::{Context, Mapper};

/// A mapper that emits each of a value's [words](Text::words) with a count of 1.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "TokenCounterMapper", alias = "TokenCountMapper")]
pub struct TokenCounter;

impl TokenCounter {
    /// The same with counts of another type, such as `i64` or `IntWritable`.
    pub fn of<V: Writable + From<i32>>() -> TokenCounterOf<V> {
        TokenCounterOf(PhantomData)
    }
}

/// From [`TokenCounter::of`].
#[derive(Clone, Copy, Debug)]
pub struct TokenCounterOf<V>(PhantomData<V>);

impl<K, V: Writable + From<i32>> Mapper<K, Text> for TokenCounterOf<V> {
    type KeyOut = Text;
    type ValueOut = V;

    #[inline]
    fn map(&mut self, _: &K, line: &Text, cx: &mut Context<Text, V>) -> Result<()> {
        line.words().try_for_each(|word| cx.write(word, V::from(1)))
    }
}

impl<K> Mapper<K, Text> for TokenCounter {
    type KeyOut = Text;
    type ValueOut = LongWritable;
    #[inline]
    fn map(&mut self, _: &K, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        line.words().try_for_each(|word| cx.write(word, 1))
    }
}
