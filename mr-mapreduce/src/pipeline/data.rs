//! A stage's result as the pipeline function sees it.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::fs::Path;
use mr_io::{Writable, WritableComparable};

use super::Pipeline;
use super::blocks::{Cursor, ReadBlock};
use super::join::{Joined, LeftJoined};
use super::run::Stage;
use super::source::{Input, Source};
use super::stored::{Records, Stored};
use super::table::Table;
use crate::api::{Identity, OutputFormat, RecordReader};
use crate::base::{CounterName, settings};
use crate::commit::output_path;
use crate::exec::{Job, Stages};

/// The records that a stage makes. [`Source`] has the methods that add a stage after it.
///
/// The stage runs once, when its records or counters are first needed. They are kept until the last clone of
/// this value is dropped: in memory while `mr.memory` has room, and on disk past that.
#[derive(Clone)]
#[must_use = "a stage runs only if its result is used"]
pub struct Data<K, V>(Rc<Node<K, V>>);

struct Node<K, V> {
    pipeline: Pipeline,
    name: String,
    pending: RefCell<Option<(Stage, Finish<K, V>)>>,
    /// The result, and then the copies of it that joins have sorted.
    stored: RefCell<Vec<Arc<Stored>>>,
}

/// Completes a stage's job with its output format.
type Finish<K, V> = Box<dyn FnOnce(Box<dyn OutputFormat<K, V>>) -> Result<Job>>;

impl<K: WritableComparable, V: Writable> Data<K, V> {
    pub(super) fn pending<KM: WritableComparable, VM: Writable>(
        mut stage: Stage,
        name: &str,
        build: impl FnOnce(&Configuration) -> Stages<KM, VM, K, V>,
    ) -> Self {
        stage.name = name.to_owned();
        let (pipeline, stages) = (stage.pipeline.clone(), build(&stage.conf));
        let finish: Finish<K, V> = Box::new(|format| stages.output(format).build());
        let pending = RefCell::new(Some((stage, finish)));
        Self(Rc::new(Node { pipeline, name: name.to_owned(), pending, stored: RefCell::default() }))
    }

    /// One of the stage's counters.
    pub fn counter(&self, name: impl CounterName) -> Result<i64> {
        let value = self.stored()?.counters.value(name);
        self.0.pipeline.0.note_answer(&value.to_le_bytes());
        Ok(value)
    }

    /// The number of records.
    pub fn count(&self) -> Result<u64> {
        let count = self.stored()?.parts.iter().map(|part| part.records).sum::<u64>();
        self.0.pipeline.0.note_answer(&count.to_le_bytes());
        Ok(count)
    }

    /// Copies the records into the program's own memory, for its decisions or as side data for later stages.
    pub fn collect(&self) -> Result<Vec<(K, V)>> {
        let mut records = Vec::new();
        self.for_each(&mut |key, value| {
            records.push((key.clone(), value));
            Ok(())
        })?;
        Ok(records)
    }

    fn for_each(&self, visit: &mut dyn FnMut(&K, V) -> Result<()>) -> Result<()> {
        let (stored, run) = (self.stored()?, &self.0.pipeline.0);
        run.keep_for_good(&stored)?;
        let fs = Arc::clone(&run.fs);
        let read: ReadBlock = Rc::new(move |part, number| part.read_block(fs.as_ref(), number));
        let (mut key, mut value) = <(K, V)>::default();
        for part in &stored.parts {
            run.note_answer(&part.digest(0..part.blocks.len()));
            let mut cursor = Cursor::new(part, 0..part.blocks.len(), Rc::clone(&read))?;
            while cursor.next(&mut key, &mut value)? {
                visit(&key, std::mem::take(&mut value))?;
            }
        }
        Ok(())
    }

    /// Like [`collect`](Self::collect), into a hash table, for [`Source::lookup`] or a stage's own use.
    /// It is an error if a key comes twice.
    pub fn table(&self) -> Result<Table<K, V>> {
        Table::new(self.count()? as usize, |add| self.for_each(add))
            .with_context(|| format!("the result of {:?}", self.0.name))
    }

    /// A record `(key, (ours, theirs))` for each pair of values that share a key.
    ///
    /// A result that its reducer did not leave in key order is sorted first, once however often it is joined.
    /// The work is shared out by pieces of `self`, so that should be the larger.
    pub fn join<B: Writable>(&self, other: &Data<K, B>) -> Result<Input<Joined<K, V, B>>> {
        self.aligned_with(other, Joined::inner)
    }

    /// Like [`join`](Self::join), and a value of ours whose key `other` lacks is paired with `None`.
    pub fn left_join<B: Writable>(&self, other: &Data<K, B>) -> Result<Input<LeftJoined<K, V, B>>> {
        self.aligned_with(other, Joined::left)
    }

    /// Makes the records the output in the settings, once the pipeline function has succeeded.
    pub fn write(&self, format: impl OutputFormat<K, V>) -> Result<()> {
        self.write_to(output_path(self.0.pipeline.conf())?, format)
    }

    /// Like [`write`](Self::write), to the folder `path`.
    pub fn write_to(&self, path: impl Into<Path>, format: impl OutputFormat<K, V>) -> Result<()> {
        let (data, path) = (self.clone(), path.into());
        self.0.pipeline.0.add_output(Box::new(move || data.publish(&path, format)));
        Ok(())
    }

    fn publish(self, path: &Path, format: impl OutputFormat<K, V>) -> Result<()> {
        // A result that nothing else needs is written by its own stage.
        if Rc::strong_count(&self.0) == 1
            && let Some((stage, finish)) = self.0.pending.take()
        {
            return stage.publish(path, finish(Box::new(format))?);
        }
        let Input { mut stage, format: records } = self.into_input()?;
        stage.name = format!("write {}", self.0.name);
        let copy = Job::builder(&stage.conf, &stage.name).input(records.in_whole_parts()).mapper(Identity);
        stage.publish(path, copy.map_only(format).build()?)
    }

    fn stored(&self) -> Result<Arc<Stored>> {
        if let Some((stage, finish)) = self.0.pending.take() {
            let stored = stage.store(|format| finish(Box::new(format)))?;
            self.0.stored.borrow_mut().push(stored);
        }
        self.0.stored.borrow().first().cloned().with_context(|| format!("{:?} has not run", self.0.name))
    }

    fn aligned_with<B: Writable, I>(
        &self,
        other: &Data<K, B>,
        format: impl FnOnce([Arc<Stored>; 2]) -> I,
    ) -> Result<Input<I>> {
        let (ours, theirs) = (self.stored()?.partitions(), other.stored()?.partitions());
        let asked = settings::reducers(self.0.pipeline.conf())?.max(1);
        let partitions = ours.or(theirs).unwrap_or(asked);
        let sides = [self.sorted(partitions)?, other.sorted(partitions)?];
        Ok(Input { stage: Stage::new(&self.0.pipeline, sides.to_vec()), format: format(sides) })
    }

    fn sorted(&self, partitions: usize) -> Result<Arc<Stored>> {
        let fits = |stored: &&Arc<Stored>| stored.partitions() == Some(partitions);
        if let Some(sorted) = self.0.stored.borrow().iter().find(fits) {
            return Ok(Arc::clone(sorted));
        }
        let name = format!("sort {}", self.0.name);
        let sorted = self.then(&name, |job| job.mapper(Identity).reducers(partitions))?.stored()?;
        self.0.stored.borrow_mut().push(Arc::clone(&sorted));
        Ok(sorted)
    }
}

impl<K: WritableComparable, V: Writable> Source for &Data<K, V> {
    type Format = Records<K, V>;

    fn into_input(self) -> Result<Input<Records<K, V>>> {
        let stored = self.stored()?;
        Ok(Input {
            stage: Stage::new(&self.0.pipeline, vec![Arc::clone(&stored)]),
            format: Records::new(stored),
        })
    }
}

impl<K, V> fmt::Debug for Data<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Data").field(&self.0.name).finish()
    }
}
