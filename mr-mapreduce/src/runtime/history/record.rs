//! A job's record, field for field as its JSON has it. `docs/monitoring.md` gives the rules for changing it.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::{ClusterMetrics, Counters, JobId, JobStatus, Phase, State, TaskAttemptId};

/// What a job says of itself. Its size is bounded whatever the job's, and it holds no known secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobRecord {
    /// The format's version.
    pub version: u32,
    /// The job in brief.
    pub status: JobStatus,
    /// Whether its process died before it ended. Its state is then [`State::Failed`].
    #[serde(skip)]
    pub lost: bool,
    /// When this was written, in microseconds since 1970.
    pub updated: u64,
    /// The cluster on this machine that runs it, if it runs here.
    pub cluster: Option<ClusterLoad>,
    /// Its counters, those of running attempts included.
    pub counters: Counters,
    /// How many counters were too many or too long-named to keep.
    pub counters_omitted: usize,
    /// The map attempts.
    pub maps: Attempts,
    /// The reduce attempts.
    pub reduces: Attempts,
    /// What each slot did when.
    pub timeline: Timeline,
    /// The map output bound for each reducer, known once the maps are done.
    pub partitions: Partitions,
    /// The first of its stages, if it is a pipeline. The attempts and counters are those of all of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<StageReport>,
    /// Its settings, by key.
    pub settings: Vec<Setting>,
    /// How many settings were too many to keep.
    pub settings_omitted: usize,
}

/// A cluster as one of its jobs last saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClusterLoad {
    /// The same for all jobs that share its slots.
    pub id: String,
    /// The load of all those jobs.
    pub metrics: ClusterMetrics,
}

/// The attempts at one type of task: totals, and the few worth a look.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempts {
    /// How many have started.
    pub started: usize,
    /// How many have failed.
    pub failed: usize,
    /// The time that those took, in microseconds.
    pub failed_micros: u64,
    /// The median time of those that succeeded.
    pub median_micros: u64,
    /// Those that have run longest of the ones still running.
    pub running: Vec<AttemptBrief>,
    /// The slowest of those that succeeded.
    pub slowest: Vec<AttemptBrief>,
    /// The latest of those that failed.
    pub failures: Vec<AttemptBrief>,
}

/// One attempt, which may cover several consecutive map tasks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AttemptBrief {
    /// The attempt at the task that was running last.
    pub id: TaskAttemptId,
    /// How many tasks it covers.
    pub tasks: usize,
    /// Which slot ran it.
    pub slot: usize,
    /// How long it has run, in microseconds.
    pub micros: u64,
    /// Of the task that was running last, from 0 to 1.
    pub progress: f32,
    /// The records it has read.
    pub records: i64,
    /// Its error if it failed, and otherwise its last status text.
    pub message: String,
}

/// What each slot did when.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline {
    /// How many slots the job has used. There may be fewer lanes.
    pub slots: usize,
    /// A slot's number and its spans, in order.
    pub lanes: Vec<(usize, Vec<Span>)>,
    /// The exact microseconds that all slots spent in each phase.
    pub totals: Vec<(Phase, u64)>,
}

/// A stretch of one slot's time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// What the slot was doing.
    pub phase: Phase,
    /// The start, in microseconds since the job was submitted.
    pub from: u64,
    /// The end, likewise.
    pub to: u64,
    /// Whether the attempt failed or was killed, so that the time went for nothing.
    pub wasted: bool,
    /// The attempt, such as `m_000003_0`. Without one, the span gives what most of many short ones were doing.
    pub attempt: Option<String>,
}

/// How map output is shared among the reducers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partitions {
    /// The bytes for all reducers.
    pub total_bytes: u64,
    /// The median reducer's bytes.
    pub median_bytes: u64,
    /// How many consecutive reducers each entry of `largest` stands for.
    pub group: usize,
    /// The number and bytes of the largest reducer in each group.
    pub largest: Vec<(usize, u64)>,
    /// If the largest reducer is skewed, its key with the most values, as a quoted excerpt, and their number.
    pub hottest_key: Option<(String, u64)>,
}

/// The stages of a pipeline that have one name: a single stage, or the rounds of a loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StageReport {
    /// What the pipeline calls it.
    pub name: String,
    /// Where its latest round stands.
    pub state: State,
    /// How many times it has run, the running round included.
    pub rounds: usize,
    /// The microseconds that they have taken.
    pub micros: u64,
    /// The records that their mappers have read.
    pub records: i64,
}

/// One setting.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    /// Its current name.
    pub key: String,
    /// Its value as written, with `${variables}` unexpanded and secrets replaced by `<redacted>`.
    pub value: String,
    /// Where it was set.
    pub source: String,
}

impl JobRecord {
    /// The version that this release writes, and the newest that it reads.
    pub const VERSION: u32 = 2;

    /// The microseconds from the job's submission to its end, or to this record if it had not ended.
    pub fn micros(&self) -> u64 {
        self.status.ended.unwrap_or(self.updated).saturating_sub(self.status.submitted)
    }

    pub(super) fn parse(json: &[u8], id: &JobId) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Header { version } = serde_json::from_slice(json).context("damaged")?;
        ensure!(version <= Self::VERSION, "written by a newer release (record version {version})");
        let record: Self = serde_json::from_slice(json).context("damaged")?;
        ensure!(record.status.id == *id, "it is the record of another job");
        Ok(record)
    }

    pub(super) fn mark_lost(&mut self) {
        self.lost = true;
        self.status.state = State::Failed;
        self.status.ended = Some(self.updated);
        self.status.error = Some(match self.cluster {
            Some(_) => "lost: its process ended before the job did".into(),
            None => "lost: the process that followed it has ended, but its cluster may still run it".into(),
        });
        self.maps.running.clear();
        self.reduces.running.clear();
    }
}
