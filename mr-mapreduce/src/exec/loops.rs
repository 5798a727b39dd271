//! The two per-record loops, compiled apart for each mapper and reducer.

use anyhow::{Context as _, Result};
use mr_io::{Writable, WritableComparable};

use super::extra_outputs::OutputScope;
use super::selection::{Selector, Verdict};
use crate::api::{Context, Grouping, Mapper, RECORDS_AT_ONCE, RecordReader, RecordWriter, Reducer, Values};
use crate::base::error::{catch_panic, printed_excerpt};
use crate::base::{Phase, TaskCounter};
use crate::shuffle::merge::Merge;
use crate::task::Task;

/// One map task, from `setup` to `cleanup`.
pub(crate) fn map_all<K: Default, V: Default, M: Mapper<K, V>>(
    mut mapper: M,
    reader: &mut dyn RecordReader<K, V>,
    cx: &mut Context<M::KeyOut, M::ValueOut>,
) -> Result<()> {
    let outputs = OutputScope::open(cx);
    cx.enter(Phase::Setup)?;
    mapper.setup(cx)?;
    cx.enter(Phase::Map)?;
    cx.progress()?;
    let mut current = 0;
    catch_panic(|| Ok(map_records(&mut mapper, reader, &mut current, cx)))
        .with_context(|| place(reader, current))??;
    mapper.cleanup(cx)?;
    cx.flush()?;
    outputs.close()
}

/// `current` follows the mapper through each batch, to tell where a panic was.
#[inline(never)]
fn map_records<K: Default, V: Default, M: Mapper<K, V>>(
    mapper: &mut M,
    reader: &mut dyn RecordReader<K, V>,
    current: &mut usize,
    cx: &mut Context<M::KeyOut, M::ValueOut>,
) -> Result<()> {
    let task = cx.task();
    let mut batch: Vec<(K, V)> = std::iter::repeat_with(Default::default).take(RECORDS_AT_ONCE).collect();
    let mut pulse = task.pulse();
    let mut records = 0;
    while !mapper.is_done() {
        *current = 0;
        let count = reader.next_batch(&mut batch)?;
        if count == 0 {
            break;
        }
        for (index, (key, value)) in batch[..count].iter().enumerate() {
            (*current, records) = (index, records + 1);
            if let Err(error) = mapper.map(key, value, cx) {
                return Err(error.context(place(reader, index)));
            }
            if pulse.is_due() {
                task.increment(TaskCounter::MapInputRecords, std::mem::take(&mut records));
                task.set_progress(reader.progress());
                cx.progress()?;
            }
            if mapper.is_done() {
                break;
            }
        }
    }
    task.increment(TaskCounter::MapInputRecords, records);
    Ok(())
}

#[cold]
fn place<K, V>(reader: &dyn RecordReader<K, V>, index: usize) -> String {
    reader.place_in_batch(index).unwrap_or_else(|| "in map".into())
}

/// What a reducer is run on. The numbers are those of the whole task's records.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Combiner,
    Task(u64),
    /// One of several ranges of a task's keys.
    Range(u64),
}

/// One reducer, from `setup` to `cleanup`. Returns how many records it went through.
pub(crate) fn reduce_all<K: WritableComparable, V: Writable, R: Reducer<K, V>>(
    mut reducer: R,
    merge: Merge,
    grouping: Grouping<K>,
    task: &Task,
    role: Role,
    writer: &mut dyn RecordWriter<R::KeyOut, R::ValueOut>,
) -> Result<u64> {
    let records = match role {
        Role::Combiner => None,
        Role::Task(records) | Role::Range(records) => Some(records),
    };
    let counter = records.map_or(TaskCounter::CombineOutputRecords, |_| TaskCounter::ReduceOutputRecords);
    let cx = &mut Context::counting(task, writer, counter);
    let mut values = Values::new(task, merge, grouping, records);
    let mut key = K::default();
    let outputs = if records.is_some() { OutputScope::open(task) } else { OutputScope::refusing() };
    let enter = |phase| if let Role::Task(_) = role { task.enter(phase) } else { task.progress() };
    enter(Phase::Setup)?;
    reducer.setup(cx)?;
    enter(Phase::Reduce)?;
    let mut selector = records.and_then(|_| Selector::of(task));
    let reduced = catch_panic(|| Ok(reduce_groups(&mut reducer, &mut key, &mut values, &mut selector, cx)));
    // Values that ended early are the cause of whatever the reducer did next.
    values.check().and(reduced).with_context(|| at_key(&key))??;
    values.report()?;
    selector.as_mut().map(Selector::finish).transpose()?;
    reducer.cleanup(cx)?;
    // Only a task's first attempt is cut into ranges, so the next will do.
    let keeps_state = "a reducer that writes to MultipleOutputs keeps state, and must run as a whole";
    anyhow::ensure!(!matches!(role, Role::Range(_)) || outputs.is_unused(), keeps_state);
    outputs.close()?;
    Ok(values.records_read())
}

#[inline(never)]
fn reduce_groups<K: WritableComparable, V: Writable, R: Reducer<K, V>>(
    reducer: &mut R,
    key: &mut K,
    values: &mut Values<K, V>,
    selector: &mut Option<Selector>,
    cx: &mut Context<R::KeyOut, R::ValueOut>,
) -> Result<()> {
    while values.next_group(key)? {
        if let Some(selector) = selector {
            match selector.judge() {
                Verdict::Take => {}
                Verdict::Pass => continue,
                Verdict::Stop => break,
                Verdict::Skip => {
                    save_group(selector, values, cx)?;
                    continue;
                }
            }
        }
        if let Err(error) = reducer.reduce(key, values, cx) {
            return Err(error.context(at_key(key)));
        }
    }
    Ok(())
}

#[cold]
fn at_key(key: &impl Writable) -> String {
    format!("at key {}", printed_excerpt(key))
}

#[cold]
fn save_group<K: WritableComparable, V: Writable>(
    selector: &mut Selector,
    values: &mut Values<K, V>,
    task: &Task,
) -> Result<()> {
    task.increment(TaskCounter::ReduceSkippedGroups, 1);
    let mut records = 0;
    while let Some((key, value)) = values.next_with_key()? {
        records += 1;
        selector.save(TaskCounter::ReduceSkippedRecords, |line| {
            key.print(line);
            line.push(b'\t');
            value.print(line);
        })?;
    }
    values.uncount_group(records);
    Ok(())
}
