//! The mapper of a word count.

use anyhow::Result;
use mr_io::{LongWritable, Text};

use crate::api::{Context, Mapper};

/// A mapper that emits each of a value's [words](Text::words) with a count of 1.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "TokenCounterMapper", alias = "TokenCountMapper")]
pub struct TokenCounter;

impl<K> Mapper<K, Text> for TokenCounter {
    type KeyOut = Text;
    type ValueOut = LongWritable;
    #[inline]
    fn map(&mut self, _: &K, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        line.words().try_for_each(|word| cx.write(word, 1))
    }
}
