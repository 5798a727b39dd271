//! Partitioners beyond the key's hash.

mod binary;
mod sampler;
mod total_order;

pub use binary::BinaryPartitioner;
pub use sampler::InputSampler;
pub use total_order::{TotalOrderPartitioner, set_partition_file};
