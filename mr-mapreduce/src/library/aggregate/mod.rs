//! Sums, extremes, distinct counts and histograms, chosen by the mapper for each key.
//!
//! A mapper emits `Text` records whose key is `AGGREGATOR:ID`. [`ValueAggregatorReducer`] applies that
//! [`Aggregator`] to the key's values and writes the id with the result. This is Streaming's
//! `-reducer aggregate`.
//!
//! ```
//! use mr_mapreduce::aggregate::{Aggregator, ValueAggregatorCombiner, ValueAggregatorReducer};
//! use mr_mapreduce::prelude::*;
//!
//! let describe = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, Text>| {
//!     line.words().try_for_each(|word| {
//!         cx.write(Aggregator::LongValueSum.key("words"), "1")?;
//!         cx.write(Aggregator::UniqValueCount.key("distinct"), word)
//!     })
//! });
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
//! std::fs::write(&input, "to be or not to be\n")?;
//! let mut conf = Configuration::new();
//! add_input_path(&mut conf, &input);
//! set_output_path(&mut conf, &output);
//! let stages = Job::builder(&conf, "vocabulary").input(TextInputFormat).mapper(describe);
//! let stages = stages.combiner(ValueAggregatorCombiner::new(&conf)?).reducer(ValueAggregatorReducer::new(&conf)?);
//! stages.output(TextOutputFormat).build()?.wait_for_completion(false)?;
//! assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "words\t6\ndistinct\t4\n");
//! # anyhow::Ok(())
//! ```

mod counts;
mod stages;
mod total;

use anyhow::Result;
use mr_io::Text;
pub use stages::{ValueAggregatorCombiner, ValueAggregatorMapper, ValueAggregatorReducer};

use crate::api::Datum;
use crate::base::{excerpt, permanent};

/// What becomes of a key's values, which are all text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregator {
    /// The sum of whole numbers. It wraps at 64 bits, as in Java.
    LongValueSum,
    /// The largest whole number.
    LongValueMax,
    /// The smallest whole number.
    LongValueMin,
    /// The sum of floating-point numbers.
    DoubleValueSum,
    /// The last value in the order of Java's strings.
    StringValueMax,
    /// The first value in the order of Java's strings.
    StringValueMin,
    /// The number of distinct values. It stops one past `mapreduce.aggregate.max.num.unique.values`.
    UniqValueCount,
    /// The number of distinct values, then the minimum, median, maximum, mean and standard deviation
    /// of their counts. A value may end in a tab and its count.
    ValueHistogram,
}

impl Aggregator {
    const ALL: [Self; 8] = [
        Self::LongValueSum,
        Self::LongValueMax,
        Self::LongValueMin,
        Self::DoubleValueSum,
        Self::StringValueMax,
        Self::StringValueMin,
        Self::UniqValueCount,
        Self::ValueHistogram,
    ];

    /// The key `AGGREGATOR:ID`, for [`Context::write`](crate::Context::write). It allocates nothing.
    pub fn key(self, id: impl AsRef<[u8]>) -> impl Datum<Text> {
        Key(self, id)
    }

    fn name(self) -> &'static str {
        match self {
            Self::LongValueSum => "LongValueSum",
            Self::LongValueMax => "LongValueMax",
            Self::LongValueMin => "LongValueMin",
            Self::DoubleValueSum => "DoubleValueSum",
            Self::StringValueMax => "StringValueMax",
            Self::StringValueMin => "StringValueMin",
            Self::UniqValueCount => "UniqValueCount",
            Self::ValueHistogram => "ValueHistogram",
        }
    }

    /// The aggregator that `key` names, in any case, and the id after it.
    fn split(key: &[u8]) -> Result<(Self, &[u8])> {
        let named = memchr::memchr(b':', key).and_then(|colon| {
            let is_named = |known: &Self| known.name().as_bytes().eq_ignore_ascii_case(&key[..colon]);
            Some((Self::ALL.into_iter().find(is_named)?, &key[colon + 1..]))
        });
        named.ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            permanent(format!("the key {} is not AGGREGATOR:ID with one of {known}", excerpt(key)))
        })
    }
}

struct Key<I>(Aggregator, I);

impl<I: AsRef<[u8]>> Datum<Text> for Key<I> {
    #[inline]
    fn resolve<'a>(&'a self, scratch: &'a mut Text) -> Result<&'a Text> {
        scratch.set(self.0.name());
        scratch.push(b':');
        scratch.append(&self.1);
        Ok(scratch)
    }
}
