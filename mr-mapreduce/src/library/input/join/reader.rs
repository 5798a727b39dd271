//! Merges one partition of each source of a join.

use std::collections::VecDeque;

use anyhow::{Context as _, Result, bail, ensure};
use mr_io::fs::Path;
use mr_io::{Writable, WritableComparable};

use super::{CompositeInputSplit, Format, Join, TupleWritable};
use crate::api::RecordReader;
use crate::base::error::printed_excerpt;
use crate::base::permanent;
use crate::library::output::class_of;
use crate::task::{FileSplit, Task};

/// How many keys of each neighbouring file are looked for. Checking them all would take a shuffle.
const SAMPLED_KEYS: usize = 1000;
/// How many keys without a match are passed over between signs of life.
const KEYS_PER_REPORT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Inner,
    Outer,
    Override,
}

pub(super) struct JoinReader<K, V> {
    kind: Kind,
    task: Task,
    sources: Vec<Source<K, V>>,
    key: K,
    sort_key: Vec<u8>,
    /// Sort keys from the next partition, in order, each with the number of its source.
    foreign: VecDeque<(Vec<u8>, usize)>,
    neighbours: Vec<FileSplit>,
}

struct Source<K, V> {
    reader: Box<dyn RecordReader<K, V>>,
    path: Path,
    /// The record read ahead, unless `ended`.
    key: K,
    value: V,
    sort_key: Vec<u8>,
    scratch: Vec<u8>,
    ended: bool,
    /// `group[..count]` holds the values of the join's current key; the rest are buffers to reuse.
    group: Vec<V>,
    count: usize,
    /// Which of them is in the current combination.
    index: usize,
    /// What stands in the slot of a tuple that lacks this source.
    filler: V,
}

impl<K: WritableComparable, V: Writable> Source<K, V> {
    fn open(format: &Format<K, V>, file: &FileSplit, task: &Task) -> Result<Self> {
        let reader = format.open(file, task).with_context(|| file.path.to_string())?;
        let (key, value, sort_key, scratch, group, filler) = Default::default();
        let path = file.path.clone();
        let mut source = Self {
            reader,
            path,
            key,
            value,
            sort_key,
            scratch,
            ended: false,
            group,
            count: 0,
            index: 0,
            filler,
        };
        source.advance()?;
        source.filler.clone_from(&source.value);
        Ok(source)
    }

    fn advance(&mut self) -> Result<()> {
        self.ended =
            !self.reader.next(&mut self.key, &mut self.value).with_context(|| self.path.to_string())?;
        if !self.ended {
            let sort_key = self.key.sort_key(&mut self.scratch)?;
            if sort_key < self.sort_key.as_slice() {
                let (path, key, place) =
                    (&self.path, printed_excerpt(&self.key), self.reader.place().unwrap_or_default());
                bail!(permanent(format!(
                    "{path} is not sorted, which a join needs: a larger key precedes {key} {place}"
                )));
            }
            sort_key.clone_into(&mut self.sort_key);
        }
        Ok(())
    }

    fn gather(&mut self, sort_key: &[u8]) -> Result<()> {
        (self.count, self.index) = (0, 0);
        while !self.ended && self.sort_key == sort_key {
            if self.count == self.group.len() {
                self.group.push(V::default());
            }
            std::mem::swap(&mut self.group[self.count], &mut self.value);
            self.count += 1;
            self.advance()?;
        }
        Ok(())
    }
}

impl<K: WritableComparable, V: Writable> JoinReader<K, V> {
    pub(super) fn open(
        join: &Join<K, V>,
        kind: Kind,
        split: &CompositeInputSplit,
        task: &Task,
    ) -> Result<Self> {
        let formats = || join.sources.iter().map(|(_, format)| format);
        let mut foreign = Vec::new();
        for (number, (format, file)) in formats().zip(&split.neighbours).enumerate() {
            let mut source = Source::open(format, file, task)?;
            for _ in 0..SAMPLED_KEYS {
                if !source.ended {
                    foreign.push((source.sort_key.clone(), number));
                    source.advance()?;
                }
            }
        }
        foreign.sort();

        let sources = formats().zip(&split.files).map(|(format, file)| Source::open(format, file, task));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut classes =
            sources.iter().filter(|source| !source.ended).map(|source| (&source.path, class_of(&source.key)));
        if let Some((first, class)) = classes.next() {
            for (path, other) in classes {
                ensure!(
                    other == class,
                    permanent(format!("the keys of {first} are {class}, but those of {path} are {other}"))
                );
            }
        }
        let (foreign, neighbours) = (foreign.into(), split.neighbours.clone());
        Ok(Self {
            kind,
            task: task.clone(),
            sources,
            key: K::default(),
            sort_key: Vec::new(),
            foreign,
            neighbours,
        })
    }

    /// Steps through a key's combinations with the last source changing fastest, as Hadoop does.
    fn next_combination(&mut self) -> bool {
        self.sources.iter_mut().rev().any(|source| {
            source.index = if source.index + 1 < source.count { source.index + 1 } else { 0 };
            source.index > 0
        })
    }

    fn next_key(&mut self) -> Result<bool> {
        let mut unmatched = 0;
        loop {
            let least =
                self.sources.iter().filter(|source| !source.ended).min_by_key(|source| &source.sort_key);
            let Some(least) = least else {
                self.sources.iter_mut().for_each(|source| source.count = 0);
                return Ok(false);
            };
            self.key.clone_from(&least.key);
            self.sort_key.clone_from(&least.sort_key);
            self.sources.iter_mut().try_for_each(|source| source.gather(&self.sort_key))?;
            self.check_partition()?;
            if self.kind == Kind::Override {
                let overridden = self.sources.iter_mut().rev().filter(|source| source.count > 0).skip(1);
                overridden.for_each(|source| source.count = 0);
            }
            if self.kind != Kind::Inner || self.sources.iter().all(|source| source.count > 0) {
                return Ok(true);
            }
            unmatched += 1;
            if unmatched % KEYS_PER_REPORT == 0 {
                self.task.progress()?;
            }
        }
    }

    fn check_partition(&mut self) -> Result<()> {
        while let Some((sort_key, there)) =
            self.foreign.pop_front_if(|(sort_key, _)| *sort_key <= self.sort_key)
        {
            let mut others =
                self.sources.iter().enumerate().filter(|(here, source)| *here != there && source.count > 0);
            if let Some((_, source)) = others.next().filter(|_| sort_key == self.sort_key) {
                let (key, here, there) =
                    (printed_excerpt(&self.key), &source.path, &self.neighbours[there].path);
                bail!(permanent(format!(
                    "a join's sources must be partitioned alike, but the key {key} is in {here} and in {there}"
                )));
            }
        }
        Ok(())
    }
}

impl<K: WritableComparable, V: Writable> RecordReader<K, TupleWritable<V>> for JoinReader<K, V> {
    fn next(&mut self, key: &mut K, tuple: &mut TupleWritable<V>) -> Result<bool> {
        if !self.next_combination() && !self.next_key()? {
            return Ok(false);
        }
        key.clone_from(&self.key);
        tuple.slots.resize_with(self.sources.len(), Default::default);
        for ((present, value), source) in tuple.slots.iter_mut().zip(&self.sources) {
            *present = source.count > 0;
            value.clone_from(if *present { &source.group[source.index] } else { &source.filler });
        }
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.sources.iter().map(|source| source.reader.progress()).sum::<f32>() / self.sources.len() as f32
    }

    fn place(&self) -> Option<String> {
        Some(format!("at key {}", printed_excerpt(&self.key)))
    }
}
