//! Ready-made formats, stages and partitioners.

pub mod aggregate;
pub mod input;
pub(crate) mod json;
pub(crate) mod key_field;
pub mod output;
pub mod partition;
pub mod stages;
pub mod table;
