//! Which reducer gets a record, and in which order.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_mapreduce::partition::{BinaryPartitioner, TotalOrderPartitioner};
use mr_mapreduce::stages::{KeyFieldBasedComparator, KeyFieldBasedPartitioner};
use mr_mapreduce::{Partitioner, Stages};

use super::cell::Cell;
use super::classes::{Class, ComparatorClass, PartitionerClass};

pub(super) const PARTITIONER: &str = "mapred.partitioner.class";
const COMPARATOR: &str = "mapreduce.job.output.key.comparator.class";
/// The old API groups by a comparator's order of objects, which for all our classes means equal keys.
const GROUPING: [&str; 2] =
    ["mapreduce.job.output.group.comparator.class", "mapreduce.job.combiner.group.comparator.class"];

pub(super) fn arrange<T: Cell>(stages: Stages<T, T>, conf: &Configuration) -> Result<Stages<T, T>> {
    for key in GROUPING {
        ComparatorClass::from_conf(conf, key)?;
    }
    let has_options = conf.contains(KeyFieldBasedComparator::OPTIONS);
    let by_fields =
        (has_options && KeyFieldBasedComparator::new(conf).is_ok()).then_some(ComparatorClass::KeyField);
    let (stages, ranges) = match ComparatorClass::from_conf(conf, COMPARATOR)?.or(by_fields) {
        None | Some(ComparatorClass::Natural | ComparatorClass::Numeric) => {
            (stages, TotalOrderPartitioner::new())
        }
        Some(ComparatorClass::DecreasingLong) => {
            let decreasing = |a: &T, b: &T| b.cmp(a);
            (stages.sort_by(decreasing), TotalOrderPartitioner::sorted_by(decreasing))
        }
        Some(ComparatorClass::KeyField) => {
            let comparator = KeyFieldBasedComparator::new(conf)?;
            let ranges = ranges_by_fields(comparator.clone());
            (stages.sort_by_bytes(move |key, out| write_sort_key(&comparator, key, out)), ranges)
        }
    };
    let options = [KeyFieldBasedPartitioner::OPTIONS, KeyFieldBasedPartitioner::LEADING_FIELDS];
    let has_options = options.iter().any(|key| conf.contains(key));
    let by_fields =
        (has_options && KeyFieldBasedPartitioner::new(conf).is_ok()).then_some(PartitionerClass::KeyField);
    Ok(match PartitionerClass::from_conf(conf, PARTITIONER)?.or(by_fields) {
        None | Some(PartitionerClass::Hash) => stages,
        Some(PartitionerClass::KeyField) => stages.partitioner(KeyFieldBasedPartitioner::new(conf)?),
        Some(PartitionerClass::TotalOrder) => stages.partitioner(ranges),
        Some(PartitionerClass::Binary) => {
            let mut binary = BinaryPartitioner::from_conf(conf)?;
            stages.partitioner(move |key: &T, _: &T, count| binary.partition(&key.text(), &(), count))
        }
    })
}

/// Warnings about malformed key-field options whose class is not named. Hadoop never reads those.
pub(super) fn unused_options(conf: &Configuration) -> impl Iterator<Item = String> {
    let faults = [
        (COMPARATOR, KeyFieldBasedComparator::new(conf).err(), "sorted"),
        (PARTITIONER, KeyFieldBasedPartitioner::new(conf).err(), "partitioned"),
    ];
    faults
        .into_iter()
        .filter(|(class, ..)| !conf.contains(class))
        .filter_map(|(_, fault, verb)| Some(format!("{:#}; records are {verb} by their whole keys", fault?)))
}

/// A comparator of binary numbers would put the text `10` before `9`.
pub(super) fn check_text_keys(conf: &Configuration) -> Result<()> {
    let class = ComparatorClass::from_conf(conf, COMPARATOR)?;
    ensure!(
        !matches!(class, Some(ComparatorClass::Numeric | ComparatorClass::DecreasingLong)),
        "{COMPARATOR} compares binary numbers, but the keys are text; set {} to -n or -nr instead",
        KeyFieldBasedComparator::OPTIONS
    );
    Ok(())
}

fn ranges_by_fields<T: Cell>(comparator: KeyFieldBasedComparator) -> TotalOrderPartitioner<T> {
    thread_local!(static SORT_KEYS: RefCell<[Vec<u8>; 2]> = RefCell::default());
    TotalOrderPartitioner::sorted_by(move |a: &T, b: &T| {
        SORT_KEYS.with_borrow_mut(|sort_keys| {
            for (sort_key, key) in sort_keys.iter_mut().zip([a, b]) {
                sort_key.clear();
                comparator.write_sort_key(&key.text(), sort_key);
            }
            sort_keys[0].cmp(&sort_keys[1])
        })
    })
}

/// The whole key settles a tie, so that only equal keys share a group and those are neighbours.
fn write_sort_key(comparator: &KeyFieldBasedComparator, key: &impl Cell, out: &mut Vec<u8>) {
    let key = &key.text();
    comparator.write_sort_key(key, out);
    if comparator.has_options() {
        out.extend_from_slice(key);
    }
}
