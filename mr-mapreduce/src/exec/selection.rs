//! The records that an attempt works on when bad ones are being skipped.

use std::any::Any;

use anyhow::Result;
use mr_io::{AnyWritable, BytesWritable, IntWritable, LongWritable, Text, Writable};

use crate::api::RecordReader;
use crate::base::TaskCounter;
use crate::task::{Selection, SkipFile, Task};

pub(crate) enum Verdict {
    Take,
    Pass,
    /// Pass it over, and save it for inspection.
    Skip,
    Stop,
}

pub(crate) struct Selector {
    task: Task,
    selection: Selection,
    next: u64,
    saved: SkipFile,
}

impl Selector {
    pub(crate) fn of(task: &Task) -> Option<Self> {
        let selection = task.live().selection.get()?.clone();
        Some(Self { task: task.clone(), selection, next: 0, saved: SkipFile::new(task) })
    }

    /// Decides on the next record, and tells the tracker which one the task is at.
    pub(crate) fn judge(&mut self) -> Verdict {
        let number = self.next;
        self.next += 1;
        let verdict = match &self.selection {
            Selection::Only(range) if range.contains(&number) => Verdict::Take,
            // A trial of no records still reads them all, to show whether the input itself is sound.
            Selection::Only(range) if number < range.start || range.is_empty() => Verdict::Pass,
            Selection::Only(_) => Verdict::Stop,
            Selection::Except(bad) => match bad.get(bad.partition_point(|range| range.end <= number)) {
                Some(range) if range.contains(&number) => Verdict::Skip,
                _ => Verdict::Take,
            },
        };
        if matches!(verdict, Verdict::Take) {
            self.task.live().state.lock().record = number;
        }
        verdict
    }

    /// Counts a skipped record, and adds the line that `print` makes of it to the task's file of them.
    pub(crate) fn save(&mut self, counter: TaskCounter, print: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.saved.save(counter, print)
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        self.saved.finish()
    }
}

/// Lets through the records that a selector takes.
pub(crate) struct SelectingReader<'a, K, V>(
    pub(crate) &'a mut dyn RecordReader<K, V>,
    pub(crate) &'a mut Selector,
);

impl<K: 'static, V: 'static> RecordReader<K, V> for SelectingReader<'_, K, V> {
    fn next(&mut self, key: &mut K, value: &mut V) -> Result<bool> {
        let Self(reader, selector) = self;
        while reader.next(key, value)? {
            match selector.judge() {
                Verdict::Take => return Ok(true),
                Verdict::Pass => selector.task.check_killed()?,
                Verdict::Stop => break,
                Verdict::Skip => {
                    let split = selector.task.split().map(ToString::to_string).unwrap_or_default();
                    let place = reader.place().unwrap_or_else(|| format!("record {}", selector.next));
                    selector.save(TaskCounter::MapSkippedRecords, |line| {
                        line.extend_from_slice(format!("{split} {place}").as_bytes());
                        [key as &dyn Any, value].into_iter().for_each(|item| print_if_stock(item, line));
                    })?;
                }
            }
        }
        Ok(false)
    }

    fn progress(&self) -> f32 {
        self.0.progress()
    }

    fn place(&self) -> Option<String> {
        self.0.place()
    }
}

/// Input types need not be printable, so the others are found by their place alone.
fn print_if_stock(item: &dyn Any, line: &mut Vec<u8>) {
    fn print<T: Writable>(item: &dyn Any, line: &mut Vec<u8>) {
        if let Some(item) = item.downcast_ref::<T>() {
            line.push(b'\t');
            item.print(line);
        }
    }
    let printers = [
        print::<Text>,
        print::<BytesWritable>,
        print::<AnyWritable>,
        print::<LongWritable>,
        print::<IntWritable>,
    ];
    printers.iter().for_each(|print| print(item, line));
}
