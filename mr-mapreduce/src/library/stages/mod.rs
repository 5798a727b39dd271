//! Ready-made mappers and reducers.

mod chain;
mod field_selection;
mod folds;
mod inverse;
mod key_fields;
mod multithreaded;
#[cfg(feature = "regex")]
mod regex;
mod token_counter;

pub use chain::{ChainMapper, ChainReducer};
pub use field_selection::{FieldSelectionMapper, FieldSelectionReducer};
pub use folds::{Max, Min, Sum, Summable};
pub use inverse::Inverse;
pub use key_fields::{KeyFieldBasedComparator, KeyFieldBasedPartitioner};
pub use multithreaded::MultithreadedMapper;
#[cfg(feature = "regex")]
pub use regex::RegexMapper;
pub use token_counter::{TokenCounter, TokenCounterOf};

pub use crate::api::Identity;
