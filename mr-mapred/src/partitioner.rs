//! The old API's choice of reducer.

use anyhow::Result;
use mr_mapreduce::Task;

use crate::JobConf;
use crate::adapter::{Adapter, NewApi, OldApi};

/// Chooses each map output record's reducer.
pub trait Partitioner<K, V>: Clone + Send + 'static {
    /// Called once before the first record, when there is more than one reducer.
    fn configure(&mut self, _conf: &JobConf) -> Result<()> {
        Ok(())
    }

    /// A number below `partitions`.
    fn get_partition(&mut self, key: &K, value: &V, partitions: usize) -> usize;
}

/// A partitioner of either API. `Api` is inferred.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a partitioner of `({K}, {V})` records")]
pub trait IntoPartitioner<K, V, Api> {
    /// The same partitioner for the new API.
    fn into_partitioner(self) -> impl mr_mapreduce::Partitioner<K, V> + Clone;
}

impl<K, V, P: mr_mapreduce::Partitioner<K, V> + Clone> IntoPartitioner<K, V, NewApi> for P {
    fn into_partitioner(self) -> impl mr_mapreduce::Partitioner<K, V> + Clone {
        self
    }
}

impl<K, V, P: Partitioner<K, V>> IntoPartitioner<K, V, OldApi> for P {
    fn into_partitioner(self) -> impl mr_mapreduce::Partitioner<K, V> + Clone {
        Adapter::new(self)
    }
}

impl<K, V, P: Partitioner<K, V>> mr_mapreduce::Partitioner<K, V> for Adapter<P> {
    fn setup(&mut self, task: &Task) -> Result<()> {
        self.stage.configure(&JobConf::of_task(task))
    }

    fn partition(&mut self, key: &K, value: &V, partitions: usize) -> usize {
        self.stage.get_partition(key, value, partitions)
    }
}
