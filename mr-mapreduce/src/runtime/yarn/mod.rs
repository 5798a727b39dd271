//! Runs jobs on Hadoop's MapReduce on YARN, with this program as the Pipes task.
//!
//! Hadoop schedules, retries and moves blocks of sorted records; everything done to a record is done
//! here. The client's side starts in [`mod@start`], and a container's in [`task`].

mod app;
mod bundle;
mod client;
mod folder;
mod follower;
mod jobs;
mod messages;
mod orphans;
mod pipes;
mod placement;
mod publish;
mod report;
mod shuffle;
mod start;
mod submit;
mod task;

use anyhow::{Result, ensure};
use client::Client;
use folder::JobFolder;
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, FileSystems, Path};
pub(crate) use task::serve;

use crate::base::opaque_debug;
use crate::base::settings::{Resources, number};
use crate::base::{ClusterMetrics, JobId, State, TaskType};

/// The arguments with which `launch.sh` checks that the program can start, and then runs it.
pub(crate) const PROBE_FLAG: &str = "--mr-yarn-probe";
pub(crate) const TASK_FLAG: &str = "--mr-yarn-task";

const HOME: &str = "mr.yarn.dir";
const TAG_PREFIX: &str = "mr-";
const DEFAULT_MEMORY: usize = 1 << 30;
/// A container's room for the JVM and for the program itself.
const OVERHEAD_MB: usize = 512;

/// The MapReduce jobs of a Hadoop cluster, by their ids. See [`Cluster::yarn`](crate::Cluster::yarn).
pub struct Yarn {
    conf: Configuration,
    /// One container's.
    pub(crate) resources: Resources,
    fs: FileSystems,
    client: Client,
}

opaque_debug!(Yarn);

impl Yarn {
    pub(crate) fn new(conf: &Configuration) -> Result<Self> {
        let memory = if conf.contains("mr.memory") { Resources::read(conf)?.memory } else { DEFAULT_MEMORY };
        let (fs, client) = (FileSystems::new(conf.expanded()?), Client::new(conf)?);
        Ok(Self { conf: conf.clone(), resources: Resources { slots: 1, memory }, fs, client })
    }

    /// A slot is the memory of one container of ours.
    pub(crate) fn metrics(&self) -> Result<ClusterMetrics> {
        let (nodes, total_mb, apps) =
            (self.client.node_counts()?, self.client.total_mb()?, self.client.apps(None)?);
        let count = |number: usize| number.try_into().unwrap_or(i32::MAX);
        let slots = |key| container_mb(&self.conf, key, self.resources).map(|mb| count(total_mb / mb));
        let running = apps.iter().filter(|app| app.state() == State::Running);
        let [maps, reduces] = [TaskType::Map, TaskType::Reduce].map(|task_type| {
            let tasks = running.clone().filter_map(|app| self.client.tasks(app, task_type)).flatten();
            count(tasks.map(|task| task.running_attempts.len()).sum())
        });
        Ok(ClusterMetrics {
            running_maps: maps,
            running_reduces: reduces,
            occupied_map_slots: maps,
            occupied_reduce_slots: reduces,
            // YARN does not say what a reservation is for.
            reserved_map_slots: running.map(|app| app.usage.reserved_containers.max(0)).sum(),
            reserved_reduce_slots: 0,
            map_slots: slots("mapreduce.map.memory.mb")?,
            reduce_slots: slots("mapreduce.reduce.memory.mb")?,
            total_job_submissions: count(apps.len()),
            trackers: nodes.active,
            blacklisted_trackers: nodes.unhealthy + nodes.lost,
            graylisted_trackers: 0,
            decommissioned_trackers: nodes.decommissioned,
        })
    }

    /// How many maps of a job should be able to run at once.
    fn containers_for(&self, conf: &Configuration) -> Result<usize> {
        let slots = self.client.total_mb()? / container_mb(conf, "mapreduce.map.memory.mb", self.resources)?;
        // The application master takes one.
        number(conf, "mr.slots", slots.saturating_sub(1).max(1), 1..=usize::MAX)
    }

    /// The user's folder for programs and running jobs.
    fn home(&self) -> Result<Path> {
        Ok(self.fs.qualify(&Path::new(self.conf.get_or(HOME, ".mr")?))?)
    }

    fn prepare_home(&self) -> Result<()> {
        let home = self.home()?;
        ensure!(
            home.to_local().is_none() || self.conf.contains(HOME),
            "a job on YARN needs a folder that the nodes can reach: set fs.defaultFS or {HOME}"
        );
        ensure!(
            placement::is_plain(&home),
            "Hadoop would misread the path {home}: set {HOME} to one of letters, digits and /._-=+@ only"
        );
        // Jobs' settings may hold secrets.
        self.fs.mkdirs_private(&home.join("jobs"))?;
        self.fs.mkdirs_private(&home.join("manifests"))?;
        self.settle_all()
    }

    fn folder(&self, job: &JobId) -> Result<JobFolder> {
        Ok(JobFolder { fs: self.fs.clone(), path: self.home()?.join("jobs").join(job.to_string()) })
    }
}

/// The size of a container: room for our budget, or what `key` asks for if that is more.
fn container_mb(conf: &Configuration, key: &str, resources: Resources) -> Result<usize> {
    let asked = usize::try_from(conf.get_long(key, 0)?).unwrap_or(0);
    Ok(asked.max(resources.memory.div_ceil(1 << 20) + OVERHEAD_MB))
}

/// Ties Hadoop's job to ours, whose id names its folder.
fn tag(job: &JobId) -> String {
    format!("{TAG_PREFIX}{job}")
}
