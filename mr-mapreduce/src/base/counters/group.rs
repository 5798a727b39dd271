//! Counters as callers read them: copies, with display names.

use serde::{Deserialize, Serialize};

/// One counter's names and its value when it was looked up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    pub(super) name: String,
    pub(super) display_name: String,
    pub(super) value: i64,
}

impl Counter {
    /// The name that programs use, such as `MAP_INPUT_RECORDS`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that people see, such as `Map input records`.
    pub fn display_name(&self) -> &str {
        &self.display_name
    }

    /// The count.
    pub fn value(&self) -> i64 {
        self.value
    }
}

/// One group's names and its counters when it was looked up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterGroup {
    pub(super) name: String,
    pub(super) display_name: String,
    pub(crate) counters: Vec<Counter>,
}

impl CounterGroup {
    /// The name that programs use, such as `org.apache.hadoop.mapreduce.TaskCounter`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name that people see, such as `Map-Reduce Framework`.
    pub fn display_name(&self) -> &str {
        &self.display_name
    }

    /// The group's counters, in the order that Hadoop prints them.
    pub fn counters(&self) -> &[Counter] {
        &self.counters
    }
}

impl<'a> IntoIterator for &'a CounterGroup {
    type Item = &'a Counter;
    type IntoIter = std::slice::Iter<'a, Counter>;

    fn into_iter(self) -> Self::IntoIter {
        self.counters.iter()
    }
}
