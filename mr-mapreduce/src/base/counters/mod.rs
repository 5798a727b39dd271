//! Named totals that tasks add to and the job reports.

mod built_in;
mod group;
mod name;
mod text;
mod wire;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
pub use built_in::{
    FileInputFormatCounter, FileOutputFormatCounter, FileSystemCounter, JobCounter, TaskCounter,
};
use built_in::{TASK, Table, canonical, current_group, is_framework};
pub use group::{Counter, CounterGroup};
pub use name::{CounterEnum, CounterName};
use serde::{Deserialize, Serialize};
pub use text::OneLine;

/// The counters of a task or a job, in groups.
///
/// Names may be of any length, and Hadoop 1's names for the built-in groups are understood.
/// Sums wrap around, as Java's do.
///
/// ```
/// use mr_mapreduce::{Counters, TaskCounter};
///
/// let mut counters = Counters::new();
/// counters.increment(("Rows", "blank"), 1);
/// counters.increment(TaskCounter::MapInputRecords, 40);
///
/// assert_eq!(counters.find_counter(TaskCounter::MapInputRecords).value(), 40);
/// assert_eq!(
///     counters.to_string(),
///     "Counters: 2\n\tMap-Reduce Framework\n\t\tMap input records=40\n\tRows\n\t\tblank=1"
/// );
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<CounterGroup>", into = "Vec<CounterGroup>")]
pub struct Counters {
    groups: BTreeMap<String, StoredGroup>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct StoredGroup {
    display_name: String,
    counters: BTreeMap<String, Counter>,
}

impl Counters {
    /// No counters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `amount` to a counter, which starts at zero. The `…Max` task counters rise to `amount` instead.
    pub fn increment(&mut self, name: impl CounterName, amount: i64) {
        self.add(&name.group(), &name.name(), amount);
    }

    /// Gives a counter the value `value`.
    pub fn set(&mut self, name: impl CounterName, value: i64) {
        self.update(&name.group(), &name.name(), |_, counter| counter.value = value);
    }

    /// A counter's value, or zero if nothing has counted it.
    pub fn value(&self, name: impl CounterName) -> i64 {
        self.find_counter(name).value
    }

    /// A copy of a counter, with the value zero if nothing has counted it.
    pub fn find_counter(&self, name: impl CounterName) -> Counter {
        let (group, name) = (name.group(), name.name());
        let (group, name) = canonical(&group, &name);
        let stored = self.groups.get(group).and_then(|group| group.counters.get(&*name));
        stored.cloned().unwrap_or_else(|| new_counter(group, &name))
    }

    /// A copy of the group called `name`.
    pub fn group(&self, name: &str) -> Option<CounterGroup> {
        self.groups.get_key_value(current_group(name)).map(|(name, group)| group.snapshot(name))
    }

    /// Copies of all groups in Hadoop's order: file systems, job, task, then the others by name.
    pub fn groups(&self) -> std::vec::IntoIter<CounterGroup> {
        let mut groups: Vec<_> = self.groups.iter().map(|(name, group)| group.snapshot(name)).collect();
        groups.sort_by_cached_key(|group| (!is_framework(&group.name), java_order(&group.name)));
        groups.into_iter()
    }

    /// The number of counters in all groups.
    pub fn len(&self) -> usize {
        self.groups.values().map(|group| group.counters.len()).sum()
    }

    /// Whether there are no counters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Increments each counter by its value in `other`.
    pub fn merge(&mut self, other: &Self) {
        for (name, theirs) in &other.groups {
            let ours = self.groups.entry(name.clone()).or_insert_with(|| StoredGroup {
                display_name: theirs.display_name.clone(),
                counters: BTreeMap::new(),
            });
            for counter in theirs.counters.values() {
                if let Some(total) = ours.counters.get_mut(&counter.name) {
                    accumulate(name, total, counter.value);
                } else {
                    ours.counters.insert(counter.name.clone(), counter.clone());
                }
            }
        }
    }

    /// Fails if there are more counters or groups than allowed (Hadoop's defaults are 120 and 50).
    ///
    /// The task, job and file-system groups do not count, but may hold only the counters Hadoop defines.
    pub fn check_limits(&self, max_counters: usize, max_groups: usize) -> Result<()> {
        self.check_framework_names()?;
        let limited = || self.groups.iter().filter(|(name, _)| !is_framework(name));
        let groups = limited().count();
        ensure!(
            groups <= max_groups,
            "too many counter groups: {groups}, and mapreduce.job.counters.groups.max is {max_groups}"
        );
        let counters: usize = limited().map(|(_, group)| group.counters.len()).sum();
        ensure!(
            counters <= max_counters,
            "too many counters: {counters}, and mapreduce.job.counters.max is {max_counters}"
        );
        Ok(())
    }

    fn check_framework_names(&self) -> Result<()> {
        for (name, group) in &self.groups {
            if let Some(table) = framework_table(name)
                && let Some(unknown) = group.counters.keys().find(|name| table.place(name).is_none())
            {
                bail!("the built-in group {name} has no counter {unknown:?}; use a group of your own");
            }
        }
        Ok(())
    }

    fn add(&mut self, group: &str, name: &str, amount: i64) {
        self.update(group, name, |group, counter| accumulate(group, counter, amount));
    }

    /// Calls `change` with the group's current name and the counter, allocating only if that is new.
    fn update(&mut self, group: &str, name: &str, change: impl FnOnce(&str, &mut Counter)) {
        let (group, name) = canonical(group, name);
        if let Some(counter) = self.groups.get_mut(group).and_then(|group| group.counters.get_mut(&*name)) {
            return change(group, counter);
        }
        let mut counter = new_counter(group, &name);
        change(group, &mut counter);
        self.stored_group(group).counters.insert(name.into_owned(), counter);
    }

    fn stored_group(&mut self, name: &str) -> &mut StoredGroup {
        self.groups.entry(name.to_owned()).or_insert_with(|| StoredGroup {
            display_name: Table::of(name).map_or(name, |table| table.display_name).to_owned(),
            counters: BTreeMap::new(),
        })
    }

    /// Sets the counters of a group that was read from outside, keeping its display names.
    fn insert(&mut self, group: CounterGroup) {
        self.stored_group(current_group(&group.name)).display_name = group.display_name;
        for Counter { name, display_name, value } in group.counters {
            self.update(&group.name, &name, |_, counter| {
                (counter.display_name, counter.value) = (display_name, value);
            });
        }
    }
}

impl StoredGroup {
    fn snapshot(&self, name: &str) -> CounterGroup {
        let table = framework_table(name);
        let mut counters: Vec<_> = self.counters.values().cloned().collect();
        counters.sort_by_cached_key(|counter| match table.and_then(|table| table.place(&counter.name)) {
            Some((scheme, ordinal)) => (java_order(scheme), ordinal),
            None => (java_order(&counter.name), 0),
        });
        CounterGroup { name: name.to_owned(), display_name: self.display_name.clone(), counters }
    }
}

fn new_counter(group: &str, name: &str) -> Counter {
    let display_name = Table::of(group).and_then(|table| table.counter_display_name(name));
    Counter { name: name.to_owned(), display_name: display_name.unwrap_or_else(|| name.to_owned()), value: 0 }
}

fn accumulate(group: &str, counter: &mut Counter, amount: i64) {
    let is_peak = group == TASK && counter.name.ends_with("_MAX");
    counter.value = if is_peak { counter.value.max(amount) } else { counter.value.wrapping_add(amount) };
}

fn framework_table(group: &str) -> Option<&'static Table> {
    Table::of(group).filter(|_| is_framework(group))
}

/// Java sorts strings by their UTF-16 units.
fn java_order(name: &str) -> Vec<u16> {
    name.encode_utf16().collect()
}

impl IntoIterator for &Counters {
    type Item = CounterGroup;
    type IntoIter = std::vec::IntoIter<CounterGroup>;

    fn into_iter(self) -> Self::IntoIter {
        self.groups()
    }
}

impl From<Vec<CounterGroup>> for Counters {
    fn from(groups: Vec<CounterGroup>) -> Self {
        let mut counters = Self::new();
        groups.into_iter().for_each(|group| counters.insert(group));
        counters
    }
}

impl From<Counters> for Vec<CounterGroup> {
    fn from(counters: Counters) -> Self {
        counters.groups().collect()
    }
}
