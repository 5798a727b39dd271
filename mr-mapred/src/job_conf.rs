//! An old-API job: its settings and its stages.

use std::ops::{Deref, DerefMut};

use anyhow::{Context as _, Result, bail};
use mr_conf::Configuration;
use mr_io::Writable;
use mr_mapreduce::input::{MultipleInputs, TextInputFormat};
use mr_mapreduce::output::TextOutputFormat;
use mr_mapreduce::stages::Identity;
use mr_mapreduce::{IntoJob, Job, JobFn, Task};

use crate::{InputStage, IntoInputFormat, Stages};
use mr_mapreduce::internal::opaque_debug;

const NAME: &str = "mapreduce.job.name";
const MAPS: &str = "mapreduce.job.maps";
const REDUCES: &str = "mapreduce.job.reduces";

/// A job of the old API. It dereferences to its [`Configuration`].
///
/// [`input_format`](Self::input_format) starts the list of its stages. One that is given none copies
/// lines of text with their offsets, as in Hadoop. The [crate's page](crate) has a whole example.
#[derive(Clone)]
pub struct JobConf {
    conf: Configuration,
    stages: Option<Job>,
    task: Option<Task>,
}

opaque_debug!(JobConf);

impl JobConf {
    /// A job with a copy of `conf`.
    pub fn new(conf: &Configuration) -> Self {
        Self { conf: conf.clone(), stages: None, task: None }
    }

    /// Calls a function that builds a job, and remembers which it was.
    ///
    /// Only a job made this way, from a function that `main` gave to
    /// [`Application::job`](mr_mapreduce::Application::job), can run its tasks in other processes.
    pub fn from_fn(function: impl JobFn<Self>, conf: &Configuration) -> Result<Self> {
        Job::from_fn(function, conf).map(Self::of_job)
    }

    /// Sets how input is split and read. The mapper comes next.
    pub fn input_format<F: IntoInputFormat<Api>, Api>(self, format: F) -> InputStage<F::Format> {
        InputStage(Job::builder(&self.conf, "").input(format.into_input_format()))
    }

    /// Sets the input paths, with a format and a mapper for each.
    pub fn inputs<K: Writable, V: Writable>(self, inputs: MultipleInputs<K, V>) -> Stages<K, V> {
        Stages(Job::builder(&self.conf, "").inputs(inputs))
    }

    /// The name that reports show.
    pub fn job_name(&self) -> Result<String> {
        Ok(self.get_or(NAME, "")?)
    }

    /// Sets the name that reports show.
    pub fn set_job_name(&mut self, name: &str) {
        self.set(NAME, name);
    }

    /// The number of map tasks that the job asks its input format for.
    pub fn num_map_tasks(&self) -> Result<usize> {
        Ok(self.get_parsed(MAPS)?.unwrap_or(1))
    }

    /// Asks for a number of map tasks. It is a hint: the input format decides.
    pub fn set_num_map_tasks(&mut self, count: usize) {
        self.set(MAPS, count);
    }

    /// The number of reduce tasks.
    pub fn num_reduce_tasks(&self) -> Result<usize> {
        Ok(self.get_parsed(REDUCES)?.unwrap_or(1))
    }

    /// Sets the number of reduce tasks. With none, map output is written unsorted.
    pub fn set_num_reduce_tasks(&mut self, count: usize) {
        self.set(REDUCES, count);
    }

    /// The running task, in `configure`. It has the side files, and serves `SideData::get`.
    pub fn task(&self) -> Result<&Task> {
        self.task.as_ref().context("only the JobConf that `configure` is given belongs to a task")
    }

    /// In `configure`, the local copy of a file given with `-files`, or the folder of one given with `-archives`.
    pub fn cache_file(&self, name: &str) -> Result<&std::path::Path> {
        self.task()?.cache_file(name)
    }

    pub(crate) fn of_job(job: Job) -> Self {
        Self { conf: job.conf().clone(), stages: Some(job), task: None }
    }

    pub(crate) fn of_task(task: &Task) -> Self {
        Self { conf: task.task_conf(), stages: None, task: Some(task.clone()) }
    }

    /// A job that names a JobTracker is meant for a cluster, and must not quietly run here instead.
    fn check_tracker(&self) -> Result<()> {
        const TRACKER: &str = "mapred.job.tracker";
        let is_remote = self.get_trimmed(TRACKER)?.is_some_and(|tracker| tracker != "local");
        if is_remote && !self.contains("mapreduce.framework.name") {
            bail!(self.invalid(TRACKER, "local; for a cluster, set mapreduce.framework.name=yarn"));
        }
        Ok(())
    }
}

impl IntoJob for JobConf {
    fn into_job(mut self) -> Result<Job> {
        self.check_tracker()?;
        let Some(mut job) = self.stages.take() else {
            return self
                .input_format(TextInputFormat)
                .mapper(Identity)
                .output_format(TextOutputFormat)?
                .into_job();
        };
        self.set("mr.api", "old");
        *job.conf_mut() = self.conf;
        Ok(job)
    }
}

impl Deref for JobConf {
    type Target = Configuration;

    fn deref(&self) -> &Configuration {
        &self.conf
    }
}

impl DerefMut for JobConf {
    fn deref_mut(&mut self) -> &mut Configuration {
        &mut self.conf
    }
}
