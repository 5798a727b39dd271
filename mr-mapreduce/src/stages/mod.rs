//! Ready-made mappers and reducers.

mod folds;
mod identity;

pub use folds::{Max, Min, Sum, Summable};
pub use identity::Identity;
