//! Well-known workloads as a new user writes them after the tutorial. Do not tune these jobs: tune the library.
//!
//! Each has a `typed` form, on `CsvInputFormat` with borrowed keys, and a `plain` one, with `split`, `parse`
//! and `to_string`.

pub(crate) mod distinct;
pub(crate) mod pairs;
pub(crate) mod pricing;
pub(crate) mod revenue;
pub(crate) mod shipping;
pub(crate) mod stations;

use mr_mapreduce::prelude::*;

/// The columns of a line of a TPC-H table, or none for its header. Only the last column can hold a comma.
fn columns(line: &Text, count: usize) -> Result<Option<Vec<&str>>> {
    let columns: Vec<&str> = line.to_str()?.splitn(count, ',').collect();
    ensure!(columns.len() == count, "a line has fewer than {count} columns");
    Ok((!columns[0].ends_with("_orderkey")).then_some(columns))
}

const LINEITEM_COLUMNS: usize = 16;
const ORDERS_COLUMNS: usize = 9;
