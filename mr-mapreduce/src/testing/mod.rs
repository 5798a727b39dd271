//! Runs a mapper, a reducer or a whole job on records in memory, in an ordinary unit test.
//!
//! ```
//! use mr_mapreduce::prelude::*;
//! use mr_mapreduce::testing::Driver;
//!
//! fn word_count(conf: &Configuration) -> Result<Job> {
//!     let stages = Job::builder(conf, "wordcount").input(TextInputFormat).mapper(TokenCounter);
//!     stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
//! }
//!
//! let driver = Driver::job(word_count(&Configuration::new())?)?.lines("to be or\nnot to be");
//! let output = driver.run()?;
//! assert_eq!(output.records()[0], (Text::from("be"), LongWritable(2)));
//! assert_eq!(output.counters().value(TaskCounter::MapInputRecords), 2);
//! driver.check_combiner()?;
//! # anyhow::Ok(())
//! ```

mod combiner_check;
mod key_check;
mod memory;
mod output;

use std::fmt::Display;
use std::io::Cursor;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::Result;
use memory::{InputFile, MemoryInput, MemoryOutput};
use mr_conf::Configuration;
use mr_io::fs::Path;
use mr_io::lines::{LineOptions, LineReader};
use mr_io::{LongWritable, Text, Writable, WritableComparable};
pub use output::Output;

use crate::api::{Identity, Mapper, Reducer};
use crate::base::opaque_debug;
use crate::commit::set_output_path;
use crate::exec::{AnyInput, Ends, IntoJob, Job};
use crate::library::output::NullOutputFormat;

/// A job, and `(K, V)` records to run it on. Its output is `(KO, VO)` records.
///
/// The real engine runs it, on threads, with one attempt at each task. Only the formats are replaced.
#[must_use]
pub struct Driver<K, V, KO, VO> {
    job: Job,
    files: Vec<InputFile<K, V>>,
    reads_own_input: bool,
    tolerance: f64,
    output: PhantomData<(KO, VO)>,
}

opaque_debug!(Driver<K, V, KO, VO>);

impl<K, V, KO: Writable, VO: Writable> Driver<K, V, KO, VO>
where
    K: Clone + Default + Send + 'static,
    V: Clone + Default + Send + 'static,
{
    /// Tests a whole job: a `Job`, or the old API's `JobConf`. It needs no paths.
    ///
    /// If the job's formats have other record types than the driver, running it is an error that names both.
    pub fn job(job: impl IntoJob) -> Result<Self> {
        job.into_job().map(Self::of)
    }

    /// Tests a mapper alone. Its output is in the order it was emitted.
    pub fn mapper(mapper: impl Mapper<K, V, KeyOut = KO, ValueOut = VO>) -> Self {
        Self::of(Self::no_input().mapper(mapper).map_only(NullOutputFormat).0)
    }

    /// Tests a reducer alone. Its input is sorted and grouped by key first.
    pub fn reducer(reducer: impl Reducer<K, V, KeyOut = KO, ValueOut = VO>) -> Self
    where
        K: WritableComparable,
        V: Writable,
    {
        Self::of(Self::no_input().mapper(Identity).reducer(reducer).output(NullOutputFormat).0)
    }

    /// Changes a setting that the tasks see.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.job.conf_mut().set(key, value);
        self
    }

    /// Adds records, which get a map task of their own.
    pub fn input(self, records: impl IntoIterator<Item = (impl Into<K>, impl Into<V>)>) -> Self {
        let name = format!("input-{}", self.files.len());
        self.file(&name, records)
    }

    /// Like [`input`](Self::input), with the name that [`Task::input_file`](crate::Task::input_file) gives.
    pub fn file(
        mut self,
        name: &str,
        records: impl IntoIterator<Item = (impl Into<K>, impl Into<V>)>,
    ) -> Self {
        let records = records.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        self.files.push(InputFile { path: Path::new(name), records });
        Self { reads_own_input: false, ..self }
    }

    /// Runs the job. It is an error, with the cause, if it fails.
    pub fn run(&self) -> Result<Output<KO, VO>> {
        self.run_cut(self.job.clone(), &[])
    }

    fn of(job: Job) -> Self {
        Self {
            job,
            files: Vec::new(),
            reads_own_input: false,
            tolerance: combiner_check::DEFAULT_TOLERANCE,
            output: PhantomData,
        }
    }

    fn no_input() -> crate::exec::InputStage<MemoryInput<K, V>> {
        Job::builder(&Configuration::new(), "test").input(MemoryInput::new(&[], &[]))
    }

    /// Runs `job` with a new split at each of `cuts`, which count records through all the files.
    fn run_cut(&self, mut job: Job, cuts: &[usize]) -> Result<Output<KO, VO>> {
        let (folder, parts) = (tempfile::tempdir()?, MemoryOutput::<KO, VO>::default());
        let input = (!self.reads_own_input).then(|| AnyInput(Arc::new(MemoryInput::new(&self.files, cuts))));
        job.plan = job.plan.with_ends(&Ends::new(input, Arc::new(parts.clone())))?;
        let conf = job.conf_mut();
        set_output_path(conf, Path::new("file:///").join(folder.path().join(output::FOLDER)));
        conf.set("mapreduce.framework.name", "local");
        conf.set("mr.task.isolation", "thread");
        conf.set("mr.history", false);
        conf.set("mapreduce.map.maxattempts", 1);
        conf.set("mapreduce.reduce.maxattempts", 1);
        let report = job.wait_for_completion(false)?;
        Ok(Output::new(parts.take(), report.counters, folder))
    }
}

impl<KO: Writable, VO: Writable> Driver<(), (), KO, VO> {
    /// Tests a job on the input that it names, through its own formats. Only its output is replaced.
    pub fn job_on_files(job: impl IntoJob) -> Result<Self> {
        Ok(Self { reads_own_input: true, ..Self::job(job)? })
    }
}

impl<KO: Writable, VO: Writable> Driver<LongWritable, Text, KO, VO> {
    /// Adds the records that `TextInputFormat` makes of `text`; see [`lines`].
    pub fn lines(self, text: &str) -> Self {
        self.input(lines(text))
    }
}

/// Each line of `text` with its offset. Lines end in LF, CRLF or CR, and a byte-order mark is dropped.
///
/// # Panics
///
/// If a line is longer than [`MAX_LINE_BYTES`](mr_io::lines::MAX_LINE_BYTES).
pub fn lines(text: &str) -> impl Iterator<Item = (LongWritable, Text)> {
    let reader = LineReader::new(Cursor::new(text.to_owned()), &LineOptions::default());
    let mut reader = reader.expect("text in memory can be read");
    std::iter::from_fn(move || {
        let (offset, line) = reader.next_line().expect("a line within the limit")?;
        Some((LongWritable(offset as i64), line.into()))
    })
}
