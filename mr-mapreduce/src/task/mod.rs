//! A running task, and what it knows of its job.

pub(crate) mod cache;
mod children;
mod file_split;
mod files;
mod job_context;
mod live;
mod owned_folder;
pub(crate) mod receipt;
mod skipped;
mod split;
mod splitting;

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::{Context as _, Result};
pub use cache::{add_cache_archive, add_cache_file};
pub use children::ProcessGroup;
pub(crate) use children::{Watchdog, this_program};
pub use file_split::FileSplit;
pub(crate) use job_context::Host;
pub use job_context::{JobContext, file_systems};
pub(crate) use live::{Live, LiveState, Pulse, Selection};
use mr_conf::Configuration;
use mr_io::fs::Path;
pub(crate) use owned_folder::OwnedFolder;
use parking_lot::Mutex;
pub use receipt::{Receipt, StagedFile};
pub use skipped::BadRecords;
pub(crate) use skipped::{MalformedLimit, SkipFile};
pub use split::{InputSplit, Split};
pub(crate) use splitting::Splitting;

use crate::base::error::OrLog;
use crate::base::opaque_debug;
use crate::base::{CounterName, Counters, Phase, TaskAttemptId, TaskId, TaskType};

/// One attempt at a map or reduce task: Hadoop's `TaskAttemptContext`. Clones are handles to the same attempt.
///
/// It dereferences to the [`JobContext`], which has the settings and the side files.
#[derive(Clone)]
pub struct Task(Arc<TaskParts>);

opaque_debug!(Task);

struct TaskParts {
    job: JobContext,
    fs: files::View,
    id: TaskAttemptId,
    split: Option<Arc<Split>>,
    output_dir: Option<Path>,
    spare_threads: usize,
    live: Arc<Live>,
    work_dir: OnceLock<PathBuf>,
    /// How much input has been read, once a stage reports the progress in its place.
    input_progress: Mutex<Option<f32>>,
}

impl Task {
    pub(crate) fn new(
        job: &JobContext,
        id: TaskAttemptId,
        split: Option<Arc<Split>>,
        output_dir: Option<Path>,
        spare_threads: usize,
        live: &Arc<Live>,
    ) -> Self {
        let fs = files::View::for_task(job, split.as_deref(), output_dir.as_ref(), live);
        let (job, live, work_dir) = (job.clone(), Arc::clone(live), OnceLock::new());
        let input_progress = Mutex::default();
        Self(Arc::new(TaskParts {
            fs,
            job,
            id,
            split,
            output_dir,
            spare_threads,
            live,
            work_dir,
            input_progress,
        }))
    }

    /// A stand-in that no tracker knows of, for reading `split` in the driver.
    pub(crate) fn untracked(job: &JobContext, split: Split) -> Self {
        let id = TaskAttemptId::new(TaskId::new(job.job_id().clone(), TaskType::Map, 0), 0);
        Self::new(job, id, Some(Arc::new(split)), None, 0, &Arc::default())
    }

    /// Names this attempt, its task and its job.
    pub fn attempt_id(&self) -> &TaskAttemptId {
        &self.0.id
    }

    /// The task's number among the job's maps, or among its reduces.
    pub fn partition(&self) -> usize {
        self.0.id.task().index() as usize
    }

    /// Whether this is a map task. A combiner runs in one.
    pub fn is_map(&self) -> bool {
        self.0.id.task_type() == TaskType::Map
    }

    /// What a map task reads.
    pub fn split(&self) -> Option<&Split> {
        self.0.split.as_deref()
    }

    /// The file that a map task reads, or an error if its split is not part of one file.
    pub fn input_file(&self) -> Result<&Path> {
        let file = self.split().and_then(Split::file);
        Ok(&file.ok_or_else(|| crate::base::permanent("this task does not read a single file"))?.path)
    }

    /// How many more threads the task may keep busy, because the job has fewer tasks than slots.
    pub fn spare_threads(&self) -> usize {
        self.0.spare_threads
    }

    /// The spare threads whose slots' memory has room for a codec's tables and blocks.
    pub(crate) fn codec_threads(&self) -> usize {
        // What bzip2, the hungriest, takes for each thread.
        const THREAD_BYTES: usize = 12 << 20;
        self.spare_threads() * self.settings().task_bytes.min(THREAD_BYTES) / THREAD_BYTES
    }

    /// The job's settings with those that Hadoop adds for a task, such as `mapreduce.map.input.file`.
    pub fn task_conf(&self) -> Configuration {
        let mut conf = self.conf().clone();
        conf.set("mapreduce.job.id", self.job_id());
        conf.set("mapreduce.task.id", self.attempt_id().task());
        conf.set("mapreduce.task.attempt.id", self.attempt_id());
        conf.set("mapreduce.task.ismap", self.is_map());
        conf.set("mapreduce.task.partition", self.partition());
        conf.set(crate::base::settings::REDUCES, self.reducers());
        if let Ok(folder) = self.output_dir() {
            conf.set("mapreduce.task.output.dir", folder);
        }
        if let Some(maps) = self.split().and_then(|split| split.of_job) {
            conf.set("mapreduce.job.maps", maps);
        }
        if let Some(file) = self.split().and_then(Split::file) {
            conf.set("mapreduce.map.input.file", &file.path);
            conf.set("mapreduce.map.input.start", file.start);
            conf.set("mapreduce.map.input.length", file.length);
        }
        conf
    }

    /// Adds to a counter. This takes a lock; per record, [`Context::increment`](crate::Context::increment) is faster.
    pub fn increment(&self, counter: impl CounterName, amount: i64) {
        self.0.live.state.lock().counters.increment(counter, amount);
    }

    pub(crate) fn add_counters(&self, counters: &Counters) {
        self.0.live.state.lock().counters.merge(counters);
    }

    /// Sets the text that task reports show. It counts as a sign of life.
    pub fn set_status(&self, status: impl Into<String>) {
        self.0.live.state.lock().status = status.into();
        self.0.live.beat();
    }

    /// Tells the tracker that the task is alive, and fails if it was killed.
    pub fn progress(&self) -> Result<()> {
        self.0.live.beat();
        self.check_killed()
    }

    /// Reports progress for a stage that works on its records later than it gets them, as a script does.
    ///
    /// `done` takes the share of the input that the stage has been given, and returns the share that is
    /// dealt with. From the first call on, only these calls move the task's progress, and never back.
    pub fn advance(&self, done: impl FnOnce(f32) -> f32) {
        let given = *self.0.input_progress.lock().get_or_insert(0.0);
        let done = done(given).min(1.0);
        let mut state = self.0.live.state.lock();
        state.progress = state.progress.max(done);
    }

    /// Fails if the attempt was killed or timed out. Unlike [`progress`](Self::progress), it is no sign of life.
    pub fn check_killed(&self) -> Result<()> {
        anyhow::ensure!(!self.0.live.is_cancelled(), "the attempt was stopped");
        Ok(())
    }

    /// A private local folder that has the side files under their names. It is removed with the attempt.
    pub fn work_dir(&self) -> Result<&std::path::Path> {
        if let Some(folder) = self.0.work_dir.get() {
            return Ok(folder);
        }
        let folder = self.scratch_dir()?.join(self.attempt_id().to_string());
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        self.cache().link_into(&folder)?;
        Ok(self.0.work_dir.get_or_init(|| folder))
    }

    pub(crate) fn live(&self) -> &Live {
        &self.0.live
    }

    pub(crate) fn pulse(&self) -> Pulse<'_> {
        self.0.live.pulse()
    }

    pub(crate) fn set_progress(&self, fraction: f32) {
        self.update_progress(|_| fraction);
    }

    /// Changes the share of the input that has been read.
    pub(crate) fn update_progress(&self, change: impl FnOnce(f32) -> f32) {
        match &mut *self.0.input_progress.lock() {
            Some(read) => *read = change(*read),
            None => {
                let mut state = self.0.live.state.lock();
                state.progress = change(state.progress).clamp(0.0, 1.0);
            }
        }
    }

    pub(crate) fn enter(&self, phase: Phase) -> Result<()> {
        self.0.live.state.lock().enter(phase);
        self.progress()
    }
}

impl Deref for Task {
    type Target = JobContext;

    fn deref(&self) -> &JobContext {
        &self.0.job
    }
}

impl Drop for TaskParts {
    fn drop(&mut self) {
        if let Some(folder) = self.work_dir.get() {
            OwnedFolder::remove(folder).or_log("removing a task's folder");
        }
    }
}
