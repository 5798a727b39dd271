//! Which reducer gets a record, and in which order.

use anyhow::Result;
use mr_conf::Configuration;
use mr_mapreduce::Stages;
use mr_mapreduce::stages::{KeyFieldBasedComparator, KeyFieldBasedPartitioner};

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
    let by_fields = conf.contains(KeyFieldBasedComparator::OPTIONS).then_some(ComparatorClass::KeyField);
    let stages = match ComparatorClass::from_conf(conf, COMPARATOR)?.or(by_fields) {
        None | Some(ComparatorClass::Natural) => stages,
        Some(ComparatorClass::DecreasingLong) => stages.sort_by(|a, b| b.cmp(a)),
        Some(ComparatorClass::KeyField) => {
            let comparator = KeyFieldBasedComparator::new(conf)?;
            stages.sort_by_bytes(move |key, out| write_sort_key(&comparator, key, out))
        }
    };
    let options = [KeyFieldBasedPartitioner::OPTIONS, KeyFieldBasedPartitioner::LEADING_FIELDS];
    let by_fields = options.iter().any(|key| conf.contains(key)).then_some(PartitionerClass::KeyField);
    Ok(match PartitionerClass::from_conf(conf, PARTITIONER)?.or(by_fields) {
        None | Some(PartitionerClass::Hash) => stages,
        Some(PartitionerClass::KeyField) => stages.partitioner(KeyFieldBasedPartitioner::new(conf)?),
    })
}

/// The whole key settles a tie, so that only equal keys share a group and those are neighbours.
fn write_sort_key(comparator: &KeyFieldBasedComparator, key: &impl Cell, out: &mut Vec<u8>) {
    let mut printed = Vec::new();
    let key = key.bytes().unwrap_or_else(|| {
        key.print(&mut printed);
        &printed
    });
    comparator.write_sort_key(key, out);
    if comparator.has_options() {
        out.extend_from_slice(key);
    }
}
