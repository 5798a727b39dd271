//! Partitions that are ranges of keys.

use std::cmp::Ordering;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::{Path, is_missing};
use mr_io::sequence_file::{Reader, WriterBuilder};
use mr_io::{NullWritable, Writable};

use crate::api::Partitioner;
use crate::base::opaque_debug;
use crate::base::{permanent, settings};
use crate::library::output::class_of;
use crate::shuffle::order::Comparator;
use crate::task::{Task, file_systems};

const PARTITION_FILE: &str = "mapreduce.totalorderpartitioner.path";
const DEFAULT_FILE: &str = "_partition.lst";

/// Names the file that has a [`TotalOrderPartitioner`]'s cuts: a path, or the name of a side file.
///
/// The default is `_partition.lst`.
pub fn set_partition_file(conf: &mut Configuration, path: impl Into<Path>) {
    conf.set(PARTITION_FILE, path.into().escape());
}

fn partition_file(conf: &Configuration) -> Result<Path> {
    Ok(Path::unescape(&conf.get_or(PARTITION_FILE, DEFAULT_FILE)?))
}

/// Gives each reducer a range of keys, so that the part files are sorted when put end to end.
///
/// The first key of each range but the first is in Hadoop's partition file, a SequenceFile with null
/// values. Equal cuts make an empty range, and a file with no cuts gives every key to the first reducer.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "a\nb\nc\nd\n")?;
/// let mut conf = Configuration::from_iter([("mapreduce.job.reduces", "2")]);
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
///
/// let temp = TempFolder::beside_output(&conf)?;
/// set_partition_file(&mut conf, temp.join("cuts"));
/// let sample = InputSampler::Interval { frequency: 1.0, max_splits: 10 }.sample(&conf, &TextInputFormat)?;
/// let ranges = TotalOrderPartitioner::new();
/// ranges.write_partition_file(&mut conf, sample)?;
///
/// let job = Job::builder(&conf, "by offset").input(TextInputFormat).mapper(Identity).partitioner(ranges);
/// job.output(TextOutputFormat).build()?.wait_for_completion(false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-r-00001"))?, "4\tc\n6\td\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct TotalOrderPartitioner<K> {
    compare: Comparator<K>,
    cuts: Vec<K>,
}

opaque_debug!(TotalOrderPartitioner<K>);

impl<K: Writable + Ord> TotalOrderPartitioner<K> {
    /// For a job whose keys are in their own order.
    pub fn new() -> Self {
        Self::sorted_by(K::cmp)
    }
}

impl<K: Writable + Ord> Default for TotalOrderPartitioner<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Writable> TotalOrderPartitioner<K> {
    /// For a job that sorts its keys as `compare` does, or whose keys are not `Ord`.
    pub fn sorted_by(compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        Self { compare: Arc::new(compare), cuts: Vec::new() }
    }

    /// Cuts a sample of map output keys evenly among `mapreduce.job.reduces`, and replaces the partition file.
    ///
    /// It makes the file's path in `conf` absolute, so that tasks in other folders find it.
    pub fn write_partition_file(&self, conf: &mut Configuration, mut sample: Vec<K>) -> Result<()> {
        let (fs, partitions) = (file_systems(conf)?, settings::reducers(conf)?);
        let path = fs.qualify(&partition_file(conf)?)?;
        fs.delete(&path, false).or_else(|error| if is_missing(&error) { Ok(()) } else { Err(error) })?;
        sample.sort_unstable_by(&*self.compare);

        let class = class_of(sample.first().unwrap_or(&K::default()));
        let mut file =
            WriterBuilder::new(class, NullWritable::java_class()).build(fs.create(&path)?, &path)?;
        // Single precision, as Hadoop has it, so that the same sample gives the same cuts.
        let step = sample.len() as f32 / partitions as f32;
        for partition in 1..partitions {
            if let Some(cut) = sample.get((step * partition as f32).round() as usize).or(sample.last()) {
                file.append(cut, &NullWritable)?;
            }
        }
        file.finish()?.finish()?;
        set_partition_file(conf, path);
        Ok(())
    }

    fn read_cuts(&mut self, task: &Task, path: &Path) -> Result<()> {
        let mut file = Reader::new(task.fs().open(path)?, path)?;
        let mut cut = K::default();
        self.cuts.clear();
        while self.cuts.len() < task.reducers() && file.next(&mut cut, &mut NullWritable)? {
            self.cuts.push(cut.clone());
        }
        Ok(())
    }
}

impl<K: Writable, V> Partitioner<K, V> for TotalOrderPartitioner<K> {
    fn setup(&mut self, task: &Task) -> Result<()> {
        let named = partition_file(task.conf())?;
        let side_file = task.cache_file(&named.to_string());
        let path = side_file.map_or(named, |local| Path::new("file:///").join(local));
        self.read_cuts(task, &path).context("cannot read the partition file")?;
        let reducers = task.reducers();
        ensure!(
            self.cuts.is_empty() || self.cuts.len() + 1 == reducers,
            permanent(format!("the partition file {path} was not made for {reducers} reducers"))
        );
        ensure!(
            self.cuts.is_sorted_by(|a, b| (self.compare)(a, b).is_le()),
            permanent(format!("the keys in the partition file {path} are out of order"))
        );
        Ok(())
    }

    fn partition(&mut self, key: &K, _: &V, _: usize) -> usize {
        self.cuts.partition_point(|cut| (self.compare)(cut, key).is_le())
    }
}
