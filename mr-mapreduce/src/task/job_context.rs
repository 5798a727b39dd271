//! What all the tasks of a job share within one process.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use mr_conf::{Configuration, Source};
use mr_io::fs::{FileSystem, FileSystems};
use parking_lot::Mutex;

use super::cache::LocalCache;
use super::children::{ProcessGroup, Watchdog};
use super::{OwnedFolder, Splitting};
use crate::base::opaque_debug;
use crate::base::settings::{Resources, Settings};
use crate::base::{Budget, JobId, TaskAttemptId, new_job_id};
use crate::shuffle::memory::Pool;

/// A submitted job as its formats and tasks see it. Clones are handles to the same job.
#[derive(Clone)]
pub struct JobContext(Arc<JobParts>, Arc<Pool>, Splitting, Arc<dyn FileSystem>);

opaque_debug!(JobContext);

struct JobParts {
    id: JobId,
    conf: Configuration,
    settings: Settings,
    scratch: Scratch,
    cache: LocalCache,
    held_runs: Arc<Budget>,
}

/// What a process lends to a job.
#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) resources: Resources,
    pub(crate) held_runs: Arc<Budget>,
    /// In place of those that the job's settings name.
    pub(crate) fs: Option<Arc<dyn FileSystem>>,
    /// In a task's process: the scratch folder and the side files, which another process made and will remove.
    pub(crate) prepared: Option<(PathBuf, LocalCache)>,
}

impl Host {
    pub(crate) fn new(resources: Resources) -> Self {
        Self { resources, held_runs: Budget::new(resources.held_run_bytes()), fs: None, prepared: None }
    }
}

/// The file systems that `conf` names, for a driver that reads or removes files itself.
pub fn file_systems(conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    Ok(Arc::new(FileSystems::new(conf.expanded()?)))
}

impl JobContext {
    pub(crate) fn new(id: JobId, conf: &Configuration, host: Host) -> Result<Self> {
        let settings = Settings::read(conf, host.resources)?;
        let fs = host.fs.map_or_else(|| file_systems(conf), Ok)?;
        let (scratch, cache) = match host.prepared {
            Some((folder, cache)) => {
                (Scratch(Mutex::new(ScratchState::Borrowed(folder, OnceLock::new()))), cache)
            }
            None => {
                let scratch = Scratch::plan(conf, &id)?;
                let cache = match LocalCache::is_wanted(conf) {
                    true => LocalCache::prepare(conf, fs.as_ref(), &scratch.dir()?.join("cache"))?,
                    false => LocalCache::default(),
                };
                (scratch, cache)
            }
        };
        let held_runs = if settings.always_spill { Budget::new(0) } else { host.held_runs };
        let parts = JobParts { id, conf: conf.clone(), settings, scratch, cache, held_runs };
        Ok(Self(Arc::new(parts), Arc::default(), Splitting::Hadoop, fs))
    }

    /// A job that no cluster runs, for listing and reading input in the driver.
    pub(crate) fn standalone(conf: &Configuration) -> Result<Self> {
        Self::new(new_job_id(), conf, Host::new(Resources::read(conf)?))
    }

    /// Names the job.
    pub fn job_id(&self) -> &JobId {
        &self.0.id
    }

    /// The job's settings.
    pub fn conf(&self) -> &Configuration {
        &self.0.conf
    }

    /// Reaches every path that the job can name.
    pub fn fs(&self) -> &dyn FileSystem {
        self.3.as_ref()
    }

    /// The number of reduce tasks.
    pub fn reducers(&self) -> usize {
        self.0.settings.reducers
    }

    /// The local copy of a file given with `-files`, or the unpacked folder of one given with `-archives`.
    pub fn cache_file(&self, name: &str) -> Result<&std::path::Path> {
        self.cache().path(name).map_err(crate::base::permanent)
    }

    /// Starts `command` in a process group of its own, which cannot outlive this process, even after SIGKILL.
    pub fn spawn(&self, command: &mut Command) -> std::io::Result<ProcessGroup> {
        self.0.scratch.watchdog().map_err(std::io::Error::other)?.spawn(command)
    }

    pub(crate) fn cache(&self) -> &LocalCache {
        &self.0.cache
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The same job, for cutting its input in this way.
    pub(crate) fn with_splitting(&self, splitting: Splitting) -> Self {
        Self(Arc::clone(&self.0), Arc::clone(&self.1), splitting, Arc::clone(&self.3))
    }

    /// The same job, seeing its files through `fs`.
    pub(super) fn with_fs(&self, fs: Arc<dyn FileSystem>) -> Self {
        Self(Arc::clone(&self.0), Arc::clone(&self.1), self.2, fs)
    }

    pub(crate) fn is_in_task_process(&self) -> bool {
        matches!(*self.0.scratch.0.lock(), ScratchState::Borrowed(..))
    }

    pub(crate) fn splitting(&self) -> Splitting {
        self.2
    }

    pub(crate) fn held_runs(&self) -> &Arc<Budget> {
        &self.0.held_runs
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.1
    }

    pub(crate) fn scratch_dir(&self) -> Result<PathBuf> {
        self.0.scratch.dir()
    }

    pub(crate) fn spill_dir(&self, attempt: &TaskAttemptId) -> Result<PathBuf> {
        Ok(self.scratch_dir()?.join(format!("{attempt}.spills")))
    }

    pub(crate) fn remove_spills(&self, attempt: &TaskAttemptId) {
        let has_scratch = matches!(*self.0.scratch.0.lock(), ScratchState::Owned(..));
        if has_scratch && let Ok(folder) = self.spill_dir(attempt) {
            _ = std::fs::remove_dir_all(folder);
        }
    }

    pub(crate) fn remove_scratch(&self) {
        *self.0.scratch.0.lock() = ScratchState::Removed;
    }
}

/// A job's private local folder, made when first needed.
struct Scratch(Mutex<ScratchState>);

enum ScratchState {
    Planned { parent: PathBuf, job: String },
    Owned(OwnedFolder, Arc<Watchdog>),
    Borrowed(PathBuf, OnceLock<Arc<Watchdog>>),
    Removed,
}

/// Whether this user can make `folder`, if need be, and files in it.
fn can_create_in(folder: &std::path::Path) -> bool {
    use rustix::fs::{Access, access};
    let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(".".as_ref());
    nearest.is_dir() && access(nearest, Access::WRITE_OK | Access::EXEC_OK).is_ok()
}

impl Scratch {
    fn plan(conf: &Configuration, job: &JobId) -> Result<Self> {
        let mut local = None;
        for key in ["hadoop.tmp.dir", "mapreduce.cluster.local.dir"] {
            let first = conf.get_trimmed_strings(key)?.into_iter().next();
            // Hadoop's defaults for these name Java properties, which stay unexpanded here.
            let usable = first.filter(|folder| !folder.is_empty() && !folder.contains("${"));
            let folder = usable.and_then(|folder| Some(mr_io::fs::Path::new(folder).to_local()?.to_owned()));
            // A site file names the daemons' folders, which a client may lack or be kept out of.
            let is_sites = matches!(conf.source(key), Some(Source::Resource { .. }));
            local = folder.filter(|folder| !is_sites || can_create_in(folder)).or(local);
        }
        let parent = std::path::absolute(local.unwrap_or_else(std::env::temp_dir))?;
        Ok(Self(Mutex::new(ScratchState::Planned { parent, job: job.to_string() })))
    }

    fn dir(&self) -> Result<PathBuf> {
        let mut state = self.0.lock();
        match &*state {
            ScratchState::Planned { parent, job } => {
                let folder = OwnedFolder::claim(parent, "mr-scratch-".as_ref(), job)?;
                let path = folder.path().to_owned();
                *state = ScratchState::Owned(folder, Watchdog::start(Some(&path)));
                Ok(path)
            }
            ScratchState::Owned(folder, _) => Ok(folder.path().to_owned()),
            ScratchState::Borrowed(folder, _) => Ok(folder.clone()),
            ScratchState::Removed => anyhow::bail!("the job has ended"),
        }
    }

    fn watchdog(&self) -> Result<Arc<Watchdog>> {
        self.dir()?;
        match &*self.0.lock() {
            ScratchState::Owned(_, watchdog) => Ok(Arc::clone(watchdog)),
            ScratchState::Borrowed(_, watchdog) => {
                Ok(Arc::clone(watchdog.get_or_init(|| Watchdog::start(None))))
            }
            _ => anyhow::bail!("the job has ended"),
        }
    }
}
