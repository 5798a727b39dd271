//! Ready-made mappers and reducers.

mod field_selection;
mod folds;
mod identity;
mod key_fields;

pub use field_selection::{FieldSelectionMapper, FieldSelectionReducer};
pub use folds::{Max, Min, Sum, Summable};
pub use identity::Identity;
pub use key_fields::{KeyFieldBasedComparator, KeyFieldBasedPartitioner};
