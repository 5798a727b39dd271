//! The names of jobs, tasks and attempts.

use std::fmt::{self, Display};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use byteorder::{BigEndian, ReadBytesExt, WriteBytesExt};
use mr_io::Writable;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::now_micros;
use super::strings::{invalid, read_string, write_string};

/// Names a job, as in `job_local42_0001`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId {
    tracker: Arc<str>,
    number: u32,
}

/// Names a task of a job, as in `task_local42_0001_m_000003`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    job: JobId,
    task_type: TaskType,
    index: u32,
}

/// Names one try at a task.
///
/// ```
/// use mr_mapreduce::{JobId, TaskAttemptId, TaskId, TaskType};
///
/// let task = TaskId::new(JobId::new("local42", 1), TaskType::Map, 3);
/// let attempt = TaskAttemptId::new(task, 0);
/// assert_eq!(attempt.to_string(), "attempt_local42_0001_m_000003_0");
/// assert_eq!("attempt_local42_0001_m_000003_0".parse::<TaskAttemptId>()?, attempt);
/// # anyhow::Ok(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskAttemptId {
    task: TaskId,
    attempt: u32,
}

/// What a task does. Displays as Hadoop's name for it, such as `MAP`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TaskType {
    /// Runs the mapper over a split.
    #[default]
    Map,
    /// Runs the reducer over a partition.
    Reduce,
    /// Prepares a job's output. Found only in ids that Hadoop made, like the two below.
    JobSetup,
    /// Commits or discards a job's output.
    JobCleanup,
    /// Discards a failed attempt's output.
    TaskCleanup,
}

impl TaskType {
    const ALL: [Self; 5] = [Self::Map, Self::Reduce, Self::JobSetup, Self::JobCleanup, Self::TaskCleanup];

    /// The letter that stands for this type in ids and file names: `m`, `r`, `s`, `c` or `t`.
    pub fn letter(self) -> char {
        ['m', 'r', 's', 'c', 't'][self as usize]
    }

    fn name(self) -> &'static str {
        ["MAP", "REDUCE", "JOB_SETUP", "JOB_CLEANUP", "TASK_CLEANUP"][self as usize]
    }
}

impl Display for TaskType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for TaskType {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|task_type| task_type.name() == name);
        found.with_context(|| format!("{name:?} is not a task type such as MAP or REDUCE"))
    }
}

impl JobId {
    /// Job `number` of `tracker`, which names the cluster and must not contain `_`.
    pub fn new(tracker: &str, number: u32) -> Self {
        Self { tracker: tracker.into(), number }
    }

    /// What tells this job's cluster from others: its start time, or `local` and a number.
    pub fn tracker(&self) -> &str {
        &self.tracker
    }

    /// The job's number in its cluster.
    pub fn number(&self) -> u32 {
        self.number
    }
}

impl TaskId {
    /// Task `index` among the tasks of `job` that have this type.
    pub fn new(job: JobId, task_type: TaskType, index: u32) -> Self {
        Self { job, task_type, index }
    }

    /// The job that the task belongs to.
    pub fn job(&self) -> &JobId {
        &self.job
    }

    /// What the task does.
    pub fn task_type(&self) -> TaskType {
        self.task_type
    }

    /// The task's split or partition, from zero.
    pub fn index(&self) -> u32 {
        self.index
    }
}

impl TaskAttemptId {
    /// Try number `attempt` at `task`.
    pub fn new(task: TaskId, attempt: u32) -> Self {
        Self { task, attempt }
    }

    /// The task being tried.
    pub fn task(&self) -> &TaskId {
        &self.task
    }

    /// The job that the task belongs to.
    pub fn job(&self) -> &JobId {
        &self.task.job
    }

    /// What the task does.
    pub fn task_type(&self) -> TaskType {
        self.task.task_type
    }

    /// The number of earlier tries.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }
}

/// An id's fields, as text after the prefix and as bytes. Each id holds those of the one above it.
trait Fields: Sized {
    fn format(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
    fn parse(fields: &[&str]) -> Option<Self>;
    fn encode(&self, out: &mut Vec<u8>) -> io::Result<()>;
    fn decode(input: &mut &[u8]) -> io::Result<Self>;
}

impl Fields for JobId {
    fn format(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "_{}_{:04}", self.tracker, self.number)
    }

    fn parse(fields: &[&str]) -> Option<Self> {
        let [tracker, number] = fields else { return None };
        Some(Self::new(tracker, parse_number(number)?))
    }

    fn encode(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write_number(out, self.number)?;
        write_string(out, &self.tracker);
        Ok(())
    }

    fn decode(input: &mut &[u8]) -> io::Result<Self> {
        let number = read_number(input)?;
        Ok(Self::new(read_string(input)?, number))
    }
}

impl Fields for TaskId {
    fn format(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.job.format(f)?;
        write!(f, "_{}_{:06}", self.task_type.letter(), self.index)
    }

    fn parse(fields: &[&str]) -> Option<Self> {
        let [job @ .., letter, index] = fields else { return None };
        let task_type =
            TaskType::ALL.into_iter().find(|task_type| letter.parse() == Ok(task_type.letter()))?;
        Some(Self::new(JobId::parse(job)?, task_type, parse_number(index)?))
    }

    fn encode(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write_number(out, self.index)?;
        self.job.encode(out)?;
        write_string(out, self.task_type.name());
        Ok(())
    }

    fn decode(input: &mut &[u8]) -> io::Result<Self> {
        let (index, job) = (read_number(input)?, JobId::decode(input)?);
        Ok(Self::new(job, read_string(input)?.parse().map_err(invalid)?, index))
    }
}

impl Fields for TaskAttemptId {
    fn format(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.task.format(f)?;
        write!(f, "_{}", self.attempt)
    }

    fn parse(fields: &[&str]) -> Option<Self> {
        let &[tracker, job, task_type, index, attempt] = fields else { return None };
        // Here, though not in a task's id, Hadoop looks only at the type's first letter.
        let task = TaskId::parse(&[tracker, job, task_type.get(..1)?, index])?;
        Some(Self::new(task, parse_number(attempt)?))
    }

    fn encode(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write_number(out, self.attempt)?;
        self.task.encode(out)
    }

    fn decode(input: &mut &[u8]) -> io::Result<Self> {
        let attempt = read_number(input)?;
        Ok(Self::new(TaskId::decode(input)?, attempt))
    }
}

macro_rules! id_traits {
    ($type:ty, $class:literal, $prefix:literal, $example:literal) => {
        impl Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str($prefix)?;
                self.format(f)
            }
        }

        impl FromStr for $type {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> Result<Self> {
                let fields = text.trim_end_matches('_').strip_prefix(concat!($prefix, "_"));
                let id = fields.and_then(|fields| Self::parse(&fields.split('_').collect::<Vec<_>>()));
                id.with_context(|| format!("{text:?} is not an id like {}", $example))
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl Writable for $type {
            fn java_class() -> &'static str {
                concat!("org.apache.hadoop.mapreduce.", $class)
            }

            fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
                self.encode(out)
            }

            fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
                Self::decode(input).map(|id| *self = id)
            }

            fn print(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(self.to_string().as_bytes());
            }
        }
    };
}

id_traits!(JobId, "JobID", "job", "job_1700000000000_0001");
id_traits!(TaskId, "TaskID", "task", "task_1700000000000_0001_m_000000");
id_traits!(TaskAttemptId, "TaskAttemptID", "attempt", "attempt_1700000000000_0001_m_000000_0");

/// Hadoop's numbers are Java `int`s.
fn parse_number(text: &str) -> Option<u32> {
    text.parse::<i32>().ok()?.try_into().ok()
}

fn write_number(out: &mut Vec<u8>, number: u32) -> io::Result<()> {
    let too_large = |_| invalid(format!("the number {number} is too large for an id"));
    out.write_i32::<BigEndian>(number.try_into().map_err(too_large)?)
}

fn read_number(input: &mut &[u8]) -> io::Result<u32> {
    let number = input.read_i32::<BigEndian>()?;
    number.try_into().map_err(|_| invalid(format!("an id holds the negative number {number}")))
}

/// The tracker's name is the second and nine random digits, as tools expect it to fit a Java `long`.
///
/// A process id would not do: containers that share a folder often have the same one.
pub(crate) fn new_job_id() -> JobId {
    static LAST: AtomicU32 = AtomicU32::new(0);
    let random = RandomState::new().hash_one(std::process::id()) % 1_000_000_000;
    let tracker = format!("{}{random:09}", now_micros() / 1_000_000);
    JobId::new(&tracker, LAST.fetch_add(1, Relaxed) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_second_and_process_id_make_different_trackers() {
        let trackers = [(); 3].map(|()| new_job_id().tracker().parse::<i64>().unwrap());
        assert!(trackers[0] != trackers[1] && trackers[1] != trackers[2], "{trackers:?}");
    }
}
