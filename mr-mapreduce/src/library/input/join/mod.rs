//! Map-side joins of inputs that are sorted and partitioned alike.

mod reader;
mod tuple;

use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_io::fs::Path;
use mr_io::{Writable, WritableComparable};
use serde::{Deserialize, Serialize};

use self::reader::{JoinReader, Kind};
pub use self::tuple::TupleWritable;
use super::FileInputFormat;
use super::file_format::same_files;
use crate::api::{InputFormat, RecordReader, adapt_reader};
use crate::base::opaque_debug;
use crate::base::permanent;
use crate::task::{FileSplit, InputSplit, JobContext, Task};

/// The sources of a map-side join, which take the place of the job's input paths.
///
/// Map task `n` merges the `n`th file of each source, so each must be sorted by key and all must be
/// partitioned alike, as the outputs of jobs with the same partitioner and number of reducers are.
/// A key's values are held in memory.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let [names, towns, output] = ["names", "towns", "out"].map(|name| folder.path().join(name));
/// std::fs::write(&names, "1\tAda\n2\tBo\n")?;
/// std::fs::write(&towns, "2\tOslo\n")?;
/// let join = Join::new().source(&names, KeyValueTextInputFormat).source(&towns, KeyValueTextInputFormat);
/// let mut conf = Configuration::new();
/// set_output_path(&mut conf, &output);
/// let job = Job::builder(&conf, "join").input(join.outer()).mapper(Identity).map_only(TextOutputFormat);
/// job.build()?.wait_for_completion(false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-m-00000"))?, "1\t[Ada,]\n2\t[Bo,Oslo]\n");
/// # anyhow::Ok(())
/// ```
#[must_use]
pub struct Join<K, V> {
    sources: Vec<(Path, Format<K, V>)>,
}

opaque_debug!(Join<K, V>);

type Format<K, V> = Box<dyn FileInputFormat<Key = K, Value = V>>;

impl<K, V> Default for Join<K, V> {
    fn default() -> Self {
        Self { sources: Vec::new() }
    }
}

impl<K: WritableComparable, V: Writable> Join<K, V> {
    /// No sources yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, folder or pattern.
    pub fn source(mut self, path: impl Into<Path>, format: impl FileInputFormat<Key = K, Value = V>) -> Self {
        self.sources.push((path.into(), Box::new(format)));
        self
    }

    /// Adds a source whose values `convert` turns into the join's, such as one variant of an enum.
    pub fn source_with<F: FileInputFormat<Key = K>>(
        self,
        path: impl Into<Path>,
        format: F,
        convert: impl Fn(&F::Value) -> V + Send + Sync + 'static,
    ) -> Self {
        self.source(path, Converted(format, Arc::new(convert)))
    }

    /// The keys that every source has, once for each combination of their values.
    pub fn inner(self) -> CompositeInputFormat<K, V> {
        CompositeInputFormat(self, Kind::Inner)
    }

    /// The keys that any source has, once for each combination of their values.
    pub fn outer(self) -> CompositeInputFormat<K, V> {
        CompositeInputFormat(self, Kind::Outer)
    }

    /// Each key with its values from the last source that has it.
    pub fn overriding(self) -> OverrideInputFormat<K, V> {
        OverrideInputFormat(CompositeInputFormat(self, Kind::Override))
    }
}

/// An inner or outer [`Join`].
pub struct CompositeInputFormat<K, V>(Join<K, V>, Kind);

opaque_debug!(CompositeInputFormat<K, V>);

/// A [`Join`] in which later sources override earlier ones.
pub struct OverrideInputFormat<K, V>(CompositeInputFormat<K, V>);

opaque_debug!(OverrideInputFormat<K, V>);

/// One partition of each source of a [`Join`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompositeInputSplit {
    files: Vec<FileSplit>,
    /// The files of another partition, whose keys must not turn up in this one.
    neighbours: Vec<FileSplit>,
}

impl InputSplit for CompositeInputSplit {
    fn length(&self) -> u64 {
        self.files.iter().map(|file| file.length).sum()
    }

    fn files(&self) -> &[FileSplit] {
        &self.files
    }
}

impl<K: WritableComparable, V: Writable> InputFormat for CompositeInputFormat<K, V> {
    type Key = K;
    type Value = TupleWritable<V>;
    type Split = CompositeInputSplit;

    fn splits(&self, job: &JobContext) -> Result<Vec<CompositeInputSplit>> {
        let sources = &self.0.sources;
        ensure!(!sources.is_empty(), "the join has no sources");
        let list =
            |(path, format): &(Path, Format<K, V>)| format.list(std::slice::from_ref(path), &|_| true, job);
        let lists = sources.iter().map(list).collect::<Result<Vec<_>>>()?;
        let count = lists[0].len();
        for ((path, _), files) in sources.iter().zip(&lists) {
            let (first, other) = (&sources[0].0, files.len());
            ensure!(
                other == count,
                permanent(format!(
                    "a join's sources must be partitioned alike, but {first} has {count} files and {path} has {other}"
                ))
            );
        }
        let partition = |index: usize| {
            let files = lists.iter().map(|files| &files[index % count]);
            files.map(|file| FileSplit { path: file.path.clone(), start: 0, length: file.len }).collect()
        };
        let neighbours = |index| if count > 1 { partition(index + 1) } else { Vec::new() };
        Ok((0..count)
            .map(|index| CompositeInputSplit { files: partition(index), neighbours: neighbours(index) })
            .collect())
    }

    fn record_reader(
        &self,
        split: &CompositeInputSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<K, Self::Value>>> {
        Ok(Box::new(JoinReader::open(&self.0, self.1, split, task)?))
    }
}

impl<K: WritableComparable, V: Writable> InputFormat for OverrideInputFormat<K, V> {
    type Key = K;
    type Value = V;
    type Split = CompositeInputSplit;

    fn splits(&self, job: &JobContext) -> Result<Vec<CompositeInputSplit>> {
        self.0.splits(job)
    }

    fn record_reader(&self, split: &CompositeInputSplit, task: &Task) -> Result<Box<dyn RecordReader<K, V>>> {
        let mut tuple = TupleWritable::default();
        Ok(adapt_reader(self.0.record_reader(split, task)?, move |tuples, key, value: &mut V| {
            let found = tuples.next(key, &mut tuple)?;
            tuple.iter().next().inspect(|only| value.clone_from(only));
            Ok(found)
        }))
    }
}

type Convert<From, To> = Arc<dyn Fn(&From) -> To + Send + Sync>;

struct Converted<F: FileInputFormat, V>(F, Convert<F::Value, V>);

impl<F: FileInputFormat, V: Writable> FileInputFormat for Converted<F, V> {
    type Key = F::Key;
    type Value = V;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<F::Key, V>>> {
        let (convert, mut stored) = (Arc::clone(&self.1), F::Value::default());
        Ok(adapt_reader(self.0.open(split, task)?, move |records, key, value| {
            Ok(records.next(key, &mut stored)?.then(|| *value = convert(&stored)).is_some())
        }))
    }

    same_files!(list);
}
