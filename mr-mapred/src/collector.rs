//! Where an old-API stage puts its records.

use anyhow::Result;
use mr_io::Writable;
use mr_mapreduce::internal::opaque_debug;
use mr_mapreduce::{Context, Datum};

/// Takes the output records of a mapper or reducer.
pub struct OutputCollector<'a, 'task, K, V>(pub(crate) &'a mut Context<'task, K, V>);

opaque_debug!(OutputCollector<'a, 'task, K, V>);

impl<K: Writable, V: Writable> OutputCollector<'_, '_, K, V> {
    /// Emits a record. Borrowed bytes, strings and plain numbers stand for their Writables.
    #[inline(always)]
    pub fn collect(&mut self, key: impl Datum<K>, value: impl Datum<V>) -> Result<()> {
        self.0.write(key, value)
    }
}
