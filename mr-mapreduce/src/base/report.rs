//! What can be known of a job while it runs and after.

use std::str::FromStr;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Counters, JobId, TaskAttemptId, TaskId, TaskType};

/// Where a job, a task or an attempt stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    /// Waiting for a slot.
    Prep,
    /// Started and not ended.
    Running,
    /// Ended well.
    Succeeded,
    /// Ended by an error of its own.
    Failed,
    /// Stopped from outside.
    Killed,
}

impl State {
    /// Whether it has ended, one way or another.
    pub fn is_complete(self) -> bool {
        !matches!(self, Self::Prep | Self::Running)
    }
}

/// What an attempt is spending its time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// In a mapper's or reducer's `setup`, if that takes a millisecond or more.
    Setup,
    /// Reading input and running the mapper.
    Map,
    /// Sorting and combining map output.
    Sort,
    /// Writing sorted map output to disk.
    Spill,
    /// Merging runs into fewer runs, when a reducer cannot read them all at once.
    Merge,
    /// The last merge, running the reducer and writing output.
    Reduce,
}

/// Which waiting job gets the next free slot. `mapreduce.job.priority` sets it at first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum JobPriority {
    VeryLow,
    Low,
    #[default]
    Normal,
    High,
    VeryHigh,
}

impl JobPriority {
    /// Hadoop's client numbers these from 1, and a job that asks for none gets 0.
    const NUMBERED: [Self; 5] = [Self::VeryLow, Self::Low, Self::Normal, Self::High, Self::VeryHigh];

    /// The closest to one of YARN's priorities, which may be any integer.
    pub(crate) fn nearest(number: i32) -> Self {
        if number == 0 { Self::default() } else { Self::NUMBERED[number.clamp(1, 5) as usize - 1] }
    }

    #[cfg(feature = "yarn")]
    pub(crate) fn number(self) -> i32 {
        Self::NUMBERED.partition_point(|&lower| lower <= self) as i32
    }
}

impl FromStr for JobPriority {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_uppercase().as_str() {
            "VERY_LOW" => Ok(Self::VeryLow),
            "LOW" => Ok(Self::Low),
            "NORMAL" | "DEFAULT" => Ok(Self::Normal),
            "HIGH" => Ok(Self::High),
            "VERY_HIGH" => Ok(Self::VeryHigh),
            _ => Err("the priorities are VERY_LOW, LOW, NORMAL, HIGH and VERY_HIGH"),
        }
    }
}

/// A job in brief. Times are microseconds since 1970.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobStatus {
    /// Names the job.
    pub id: JobId,
    /// Its `mapreduce.job.name`.
    pub name: String,
    /// Where it stands.
    pub state: State,
    /// Its place in the queue.
    pub priority: JobPriority,
    /// The number of map tasks.
    pub maps: usize,
    /// The number of reduce tasks.
    pub reduces: usize,
    /// From 0 to 1.
    pub map_progress: f32,
    /// From 0 to 1.
    pub reduce_progress: f32,
    /// When it was submitted.
    pub submitted: u64,
    /// When it ended.
    pub ended: Option<u64>,
    /// Why it failed or was killed.
    pub error: Option<String>,
}

/// A job in full.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobReport {
    /// The job in brief.
    pub status: JobStatus,
    /// The counters of the attempts that succeeded and, until the job ends, of those that are running.
    pub counters: Counters,
    /// Every attempt so far, in the order they started.
    pub attempts: Vec<AttemptReport>,
    /// The bytes of map output bound for each reducer, known once the maps are done.
    pub partition_bytes: Vec<u64>,
}

/// One slot's try at a reduce task, or at consecutive map tasks that succeed or fail together.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AttemptReport {
    /// The attempt at the first task.
    pub id: TaskAttemptId,
    /// How many tasks it covers.
    pub tasks: usize,
    /// The attempt at the task that is running, or that was when it ended.
    pub current: TaskAttemptId,
    /// Which slot ran it.
    pub slot: usize,
    /// Where it stands.
    pub state: State,
    /// Of the current task, from 0 to 1.
    pub progress: f32,
    /// The last text given to [`Task::set_status`](crate::Task::set_status).
    pub status: String,
    /// When it started, in microseconds since 1970.
    pub started: u64,
    /// When it ended.
    pub ended: Option<u64>,
    /// When it entered each phase.
    pub phases: Vec<(Phase, u64)>,
    /// For a reducer, the key with the most values so far, as a quoted excerpt, and their number.
    pub largest_group: Option<(String, u64)>,
    /// The counters of all its tasks.
    pub counters: Counters,
    /// Why it failed.
    pub error: Option<String>,
}

impl AttemptReport {
    pub(crate) fn starting(id: &TaskAttemptId, tasks: usize, slot: usize) -> Self {
        Self {
            id: id.clone(),
            tasks,
            current: id.clone(),
            slot,
            state: State::Running,
            progress: 0.0,
            status: String::new(),
            started: now_micros(),
            ended: None,
            phases: Vec::new(),
            largest_group: None,
            counters: Counters::new(),
            error: None,
        }
    }
}

/// One task, by its latest attempt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TaskReport {
    /// Names the task.
    pub id: TaskId,
    /// Where it stands.
    pub state: State,
    /// From 0 to 1.
    pub progress: f32,
    /// Its latest attempt's place in [`JobReport::attempts`], which has the times, status and counters.
    pub attempt: Option<usize>,
    /// The errors of its failed attempts.
    pub diagnostics: Vec<String>,
}

impl JobReport {
    /// A report for each of the job's map tasks, or each of its reduce tasks.
    pub fn task_reports(&self, task_type: TaskType) -> Vec<TaskReport> {
        let count = match task_type {
            TaskType::Map => self.status.maps,
            TaskType::Reduce => self.status.reduces,
            _ => 0,
        };
        let waiting = |index| TaskReport {
            id: TaskId::new(self.status.id.clone(), task_type, index as u32),
            state: State::Prep,
            progress: 0.0,
            attempt: None,
            diagnostics: Vec::new(),
        };
        let mut reports: Vec<_> = (0..count).map(waiting).collect();
        for (place, attempt) in
            self.attempts.iter().enumerate().filter(|(_, a)| a.id.task_type() == task_type)
        {
            let (first, current) =
                (attempt.id.task().index() as usize, attempt.current.task().index() as usize);
            for (index, report) in reports.iter_mut().enumerate().take(current + 1).skip(first) {
                let is_current = index == current;
                report.attempt = Some(place);
                report.progress = if is_current { attempt.progress } else { 1.0 };
                report.state =
                    if attempt.state == State::Failed && !is_current { State::Killed } else { attempt.state };
                report.diagnostics.extend(attempt.error.clone().filter(|_| is_current));
            }
        }
        reports
    }
}

pub(crate) fn now_micros() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_micros() as u64)
}
