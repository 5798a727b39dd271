//! The shuffle: from serialized records to a reducer's sorted stream.
//!
//! Everything here works on bytes. Keys are in their sort form, so that plain byte order is the job's
//! order unless the job has a comparator.

mod dense_sort;
pub(crate) mod gathered;
pub(crate) mod groups;
pub(crate) mod hash_table;
pub(crate) mod memory;
pub(crate) mod merge;
pub(crate) mod merge_plan;
pub(crate) mod order;
pub(crate) mod queue;
pub(crate) mod radix;
pub(crate) mod record;
pub(crate) mod run;
pub(crate) mod sort_buffer;
pub(crate) mod spill;
