//! Between rows and Arrow's columns, for every file format alike.
//!
//! ```text
//! file -> Arrow arrays -> Column -> a struct (cell), or JSON (to_json)
//! a struct (from_serde), or JSON (from_json) -> Builder -> Arrow arrays -> file
//! ```

pub(super) mod builder;
pub(super) mod cell;
pub(super) mod column;
pub(super) mod ddl;
mod filter;
pub(super) mod from_json;
mod from_serde;
pub(super) mod to_json;
pub(super) mod trace;
