//! The traits through which a job gets its records.

use anyhow::Result;

use crate::task::{InputSplit, JobContext, Task};

/// Cuts a job's input into splits, one for each map task, and reads the records of each.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input format",
    note = "pass one such as `TextInputFormat`, or implement `FileInputFormat` or `InputFormat`"
)]
pub trait InputFormat: Send + Sync + 'static {
    /// The type of the mapper's input keys.
    type Key: Default + 'static;
    /// The type of the mapper's input values.
    type Value: Default + 'static;
    /// What one map task reads; [`FileSplit`](crate::input::FileSplit) for most formats.
    type Split: InputSplit;

    /// Called once, when the job is submitted. The order of the splits is the order of the input.
    fn splits(&self, job: &JobContext) -> Result<Vec<Self::Split>>;

    /// Called by each attempt, perhaps in another process.
    fn record_reader(
        &self,
        split: &Self::Split,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<Self::Key, Self::Value>>>;
}

/// Reads one split's records.
pub trait RecordReader<K, V> {
    /// Overwrites `key` and `value` with the next record, or returns false at the end of the split.
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool>;

    /// How much of the split has been read, from 0 to 1.
    fn progress(&self) -> f32 {
        0.0
    }

    /// Where the last record lies, for error messages: `at byte 1024`.
    fn place(&self) -> Option<String> {
        None
    }

    /// Overwrites one or more records at the front of `batch`, which is never empty, and returns how many,
    /// or zero at the end of the split.
    ///
    /// Tasks read through this, so a reader of short records gains by filling the whole batch: it saves a call
    /// for each, and the store-forwarding stall of a mapper that loads bytes which were only just stored.
    #[inline]
    fn next_batch(&mut self, batch: &mut [(K, V)]) -> Result<usize> {
        self.next(&mut batch[0].0, &mut batch[0].1).map(usize::from)
    }

    /// Like [`place`](Self::place), for a record of the last batch.
    fn place_in_batch(&self, _index: usize) -> Option<String> {
        self.place()
    }
}

pub(crate) const RECORDS_AT_ONCE: usize = 16;

/// A reader whose records `next` makes from those of `inner`, which still tells the progress and the place.
pub(crate) fn adapt_reader<K0: 'static, V0: 'static, K, V>(
    inner: Box<dyn RecordReader<K0, V0>>,
    next: impl FnMut(&mut dyn RecordReader<K0, V0>, &mut K, &mut V) -> Result<bool> + 'static,
) -> Box<dyn RecordReader<K, V>> {
    Box::new(Adapted { inner, next })
}

struct Adapted<K0, V0, F> {
    inner: Box<dyn RecordReader<K0, V0>>,
    next: F,
}

impl<K0, V0, K, V, F> RecordReader<K, V> for Adapted<K0, V0, F>
where
    F: FnMut(&mut dyn RecordReader<K0, V0>, &mut K, &mut V) -> Result<bool>,
{
    #[inline]
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        (self.next)(self.inner.as_mut(), key, value)
    }

    fn progress(&self) -> f32 {
        self.inner.progress()
    }

    fn place(&self) -> Option<String> {
        self.inner.place()
    }
}
