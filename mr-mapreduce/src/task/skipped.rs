//! Records that a task leaves out: counted, saved, and limited for the whole job.

use std::io::{BufWriter, Write};

use anyhow::{Result, ensure};
use mr_conf::Configuration;
use mr_io::fs::{Path, WriteFile};
use serde::{Deserialize, Serialize};

use super::Task;
use crate::base::error::OrLog;
use crate::base::{Counters, TaskCounter, TaskType, excerpt, permanent, settings};

const LIMIT: &str = "mr.skip.malformed.max";
const MALFORMED: (&str, &str) = ("Skipped input", "Malformed records");

/// What a reader does with a record that does not parse: it fails, unless the job skips bad records.
///
/// With `mapreduce.map.skip.maxrecords` above zero, each is counted and saved, and reading goes on.
#[derive(Debug)]
pub struct BadRecords {
    path: Path,
    /// There is none unless the job skips.
    skipped: Option<SkipFile>,
    limit: i64,
}

impl BadRecords {
    /// For a reader of the file at `path`.
    pub fn new(task: &Task, path: &Path) -> Result<Self> {
        let skips = task.settings().retries(TaskType::Map).skip_tolerance > 0;
        Ok(Self {
            path: path.clone(),
            skipped: skips.then(|| SkipFile::new(task)),
            limit: MalformedLimit::read(task.conf())?.beside(i64::MAX),
        })
    }

    /// Returns `cause`, which says where `record` is and what is wrong with it, as an error, or else skips it.
    #[cold]
    pub fn skip(&mut self, cause: &str, record: &[u8]) -> Result<()> {
        let failure = || format!("{cause}: {}", excerpt(record));
        let Some(file) = &mut self.skipped else { return Err(permanent(failure())) };
        file.task.increment(MALFORMED, 1);
        let (count, limit) = (file.task.live().state.lock().counters.value(MALFORMED), self.limit);
        ensure!(
            count <= limit,
            permanent(format!("more than {limit} records are malformed ({LIMIT}); {}", failure()))
        );
        file.save(TaskCounter::MapSkippedRecords, |line| {
            line.extend_from_slice(format!("{} {cause}\t", self.path).as_bytes());
            line.extend_from_slice(record);
        })
    }

    /// Completes the file of skipped records. Call it at the end of the split.
    pub fn finish(&mut self) -> Result<()> {
        self.skipped.as_mut().map_or(Ok(()), SkipFile::finish)
    }
}

impl Drop for BadRecords {
    /// A mapper may stop before its reader has reached the end.
    fn drop(&mut self) {
        self.finish().or_log("saving skipped records");
    }
}

/// How many of a job's records may be malformed before its types are more likely wrong than its input.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct MalformedLimit(Option<i64>);

impl MalformedLimit {
    pub(crate) fn read(conf: &Configuration) -> Result<Self> {
        let given = conf.contains(LIMIT).then(|| settings::number(conf, LIMIT, 0, 0..=usize::MAX));
        Ok(Self(given.transpose()?.map(|limit| limit as i64)))
    }

    fn beside(self, sound_records: i64) -> i64 {
        self.0.unwrap_or(sound_records.min(1000))
    }

    /// `counters` are those of all the job's maps.
    pub(crate) fn check(self, counters: &Counters) -> Result<()> {
        let (malformed, sound) = (counters.value(MALFORMED), counters.value(TaskCounter::MapInputRecords));
        ensure!(
            malformed <= self.beside(sound),
            permanent(format!(
                "{malformed} records are malformed and {sound} are not, which is over the limit ({LIMIT}). \
                 Run without mapreduce.map.skip.maxrecords to see the first"
            ))
        );
        Ok(())
    }
}

/// A text file of skipped records, which is made when the first comes.
pub(crate) struct SkipFile {
    task: Task,
    file: Option<BufWriter<Box<dyn WriteFile>>>,
}

impl std::fmt::Debug for SkipFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the skipped records of {}", self.task.attempt_id())
    }
}

impl SkipFile {
    pub(crate) fn new(task: &Task) -> Self {
        Self { task: task.clone(), file: None }
    }

    /// Counts a skipped record, and adds the line that `print` makes of it.
    pub(crate) fn save(&mut self, counter: TaskCounter, print: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        self.task.increment(counter, 1);
        if self.file.is_none() {
            self.file = self.create(counter)?.map(BufWriter::new);
        }
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut line = Vec::new();
        print(&mut line);
        line.push(b'\n');
        Ok(file.write_all(&line)?)
    }

    fn create(&self, counter: TaskCounter) -> Result<Option<Box<dyn WriteFile>>> {
        let task = &self.task;
        // A task has a file for each of its readers, and the count so far tells them apart.
        let name = match task.live().state.lock().counters.value(counter) {
            1 => task.attempt_id().to_string(),
            count => format!("{}-{count}", task.attempt_id()),
        };
        match task.conf().get_trimmed("mapreduce.job.skip.outdir")?.as_deref() {
            Some("none") => Ok(None),
            Some(folder) => task.create(&Path::new(folder).join(name)).map(Some),
            None if task.output_dir().is_err() => Ok(None),
            None => task.create_output(format!("_logs/skip/{name}")).map(Some),
        }
    }

    pub(crate) fn finish(&mut self) -> Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        Ok(file.into_inner().map_err(|error| error.into_error())?.finish()?)
    }
}
