//! A format and a mapper for each input path.

use std::any::Any;

use anyhow::{Context as _, Result, ensure};
use mr_io::Writable;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::FileInputFormat;
use super::file_format::same_files;
use crate::api::{BoxedMapper, Context, InputFormat, Mapper, RecordReader, adapt_reader};
use crate::base::opaque_debug;
use crate::exec::{JobBuilder, Stages};
use crate::task::{FileSplit, InputSplit, JobContext, Task};

/// Inputs that each have their own format and mapper. The mappers all emit `(K, V)`.
///
/// They take the place of the job's input paths.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let lines = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| cx.write(line, 1));
/// let inputs = MultipleInputs::new()
///     .add("today", TextInputFormat, lines)
///     .add("totals", SequenceFileInputFormat::<Text, LongWritable>::new(), Identity);
/// let job = Job::builder(&Configuration::new(), "update").inputs(inputs).reducer(Sum);
/// ```
#[must_use]
pub struct MultipleInputs<K, V> {
    formats: Vec<(Path, Box<dyn FileInputFormat<Key = (), Value = Hidden>>)>,
    mappers: Vec<BoxedMapper<(), Hidden, K, V>>,
}

opaque_debug!(MultipleInputs<K, V>);

/// A `(key, value)` pair of the types that one input's format and mapper share.
type Hidden = Option<Box<dyn Any>>;

impl<K, V> Default for MultipleInputs<K, V> {
    fn default() -> Self {
        Self { formats: Vec::new(), mappers: Vec::new() }
    }
}

impl<K: Writable, V: Writable> MultipleInputs<K, V> {
    /// No inputs yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, folder or pattern.
    pub fn add<F: FileInputFormat>(
        mut self,
        path: impl Into<Path>,
        format: F,
        mapper: impl Mapper<F::Key, F::Value, KeyOut = K, ValueOut = V>,
    ) -> Self {
        self.formats.push((path.into(), Box::new(Hiding(format))));
        self.mappers.push(Revealing(mapper.boxed()).boxed());
        self
    }
}

impl JobBuilder {
    /// Sets the input paths, with a format and a mapper for each.
    pub fn inputs<K: Writable, V: Writable>(self, inputs: MultipleInputs<K, V>) -> Stages<K, V> {
        self.input(Formats(inputs.formats)).mapper(Mappers { all: inputs.mappers, chosen: 0 })
    }
}

struct Hiding<F>(F);

impl<F: FileInputFormat> FileInputFormat for Hiding<F> {
    type Key = ();
    type Value = Hidden;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<(), Hidden>>> {
        Ok(adapt_reader(self.0.open(split, task)?, |records, _: &mut (), hidden: &mut Hidden| {
            let pair = hidden.get_or_insert_with(|| Box::new(<(F::Key, F::Value)>::default()));
            let (key, value) = pair.downcast_mut::<(F::Key, F::Value)>().expect("a task reads one input");
            records.next(key, value)
        }))
    }

    same_files!(list);
}

struct Revealing<KI, VI, K, V>(BoxedMapper<KI, VI, K, V>);

impl<KI, VI, K, V> Clone for Revealing<KI, VI, K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<KI: 'static, VI: 'static, K: Writable, V: Writable> Mapper<(), Hidden> for Revealing<KI, VI, K, V> {
    type KeyOut = K;
    type ValueOut = V;

    fn setup(&mut self, cx: &mut Context<K, V>) -> Result<()> {
        self.0.setup(cx)
    }

    fn map(&mut self, _: &(), hidden: &Hidden, cx: &mut Context<K, V>) -> Result<()> {
        let pair = hidden.as_ref().and_then(|pair| pair.downcast_ref::<(KI, VI)>());
        let (key, value) = pair.expect("a split's tag picks both its format and its mapper");
        self.0.map(key, value, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<K, V>) -> Result<()> {
        self.0.cleanup(cx)
    }

    fn is_done(&self) -> bool {
        self.0.is_done()
    }
}

#[derive(Serialize, Deserialize)]
struct TaggedSplit {
    input: usize,
    file: FileSplit,
}

impl InputSplit for TaggedSplit {
    fn length(&self) -> u64 {
        self.file.length
    }

    fn file(&self) -> Option<&FileSplit> {
        Some(&self.file)
    }
}

struct Formats(Vec<(Path, Box<dyn FileInputFormat<Key = (), Value = Hidden>>)>);

impl InputFormat for Formats {
    type Key = ();
    type Value = Hidden;
    type Split = TaggedSplit;

    fn splits(&self, job: &JobContext) -> Result<Vec<TaggedSplit>> {
        ensure!(!self.0.is_empty(), "MultipleInputs has no inputs");
        let mut splits = Vec::new();
        for (input, (path, format)) in self.0.iter().enumerate() {
            let files = format.list(std::slice::from_ref(path), &|_| true, job)?;
            splits.extend(format.cut(&files, job)?.into_iter().map(|file| TaggedSplit { input, file }));
        }
        Ok(splits)
    }

    fn record_reader(&self, split: &TaggedSplit, task: &Task) -> Result<Box<dyn RecordReader<(), Hidden>>> {
        let (_, format) = self.0.get(split.input).context("the split is of an input that the job lacks")?;
        format.open(&split.file, task)
    }
}

#[derive(Clone)]
struct Mappers<K, V> {
    all: Vec<BoxedMapper<(), Hidden, K, V>>,
    chosen: usize,
}

impl<K: Writable, V: Writable> Mapper<(), Hidden> for Mappers<K, V> {
    type KeyOut = K;
    type ValueOut = V;

    fn setup(&mut self, cx: &mut Context<K, V>) -> Result<()> {
        self.chosen = cx.split().context("a map task needs a split")?.decode::<TaggedSplit>()?.input;
        self.all[self.chosen].setup(cx)
    }

    fn map(&mut self, _: &(), hidden: &Hidden, cx: &mut Context<K, V>) -> Result<()> {
        self.all[self.chosen].map(&(), hidden, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<K, V>) -> Result<()> {
        self.all[self.chosen].cleanup(cx)
    }

    fn is_done(&self) -> bool {
        self.all[self.chosen].is_done()
    }
}
