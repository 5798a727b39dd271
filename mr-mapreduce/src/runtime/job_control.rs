//! Jobs that wait for other jobs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::channel;

use anyhow::{Result, bail, ensure};

use super::Cluster;
use crate::base::JobReport;
use crate::base::error::catch_panic;
use crate::base::opaque_debug;
use crate::base::settings::JOB_NAME;
use crate::exec::{IntoJob, Job};

/// Runs jobs on one cluster, each as soon as those that it depends on have succeeded.
///
/// A job's input is listed only then, so it can be the output of another. A job can depend only on jobs
/// that were added before it, so there can be no cycle.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = |name| folder.path().join(name);
/// let count = |input, output| {
///     let mut conf = Configuration::new();
///     add_input_path(&mut conf, path(input));
///     set_output_path(&mut conf, path(output));
///     let stages = Job::builder(&conf, output).input(TextInputFormat).mapper(TokenCounter).reducer(Sum);
///     stages.output(TextOutputFormat).build()
/// };
/// std::fs::write(path("in"), "a b\n")?;
///
/// let mut control = JobControl::new(Cluster::new(&Configuration::new())?);
/// let first = control.add(count("in", "once")?, &[])?;
/// control.add(count("once", "twice")?, &[first])?;
/// control.run().check()?;
/// assert_eq!(std::fs::read_to_string(path("twice/part-r-00000"))?, "1\t2\na\t1\nb\t1\n");
/// # anyhow::Ok(())
/// ```
pub struct JobControl<'a> {
    id: u64,
    cluster: Cluster,
    jobs: Vec<Entry<'a>>,
}

opaque_debug!(JobControl<'a>);

/// Stands for a job that was added to a [`JobControl`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ControlledJob {
    control: u64,
    index: usize,
}

type Build<'a> = Box<dyn FnOnce(&[&JobReport]) -> Result<Job> + 'a>;

struct Entry<'a> {
    name: String,
    dependencies: Vec<usize>,
    /// Taken when the job's turn has come.
    build: Option<Build<'a>>,
}

/// How a job of a [`JobControl`] ended.
#[derive(Debug)]
pub enum JobOutcome {
    /// It ran and its output is published.
    Succeeded(Box<JobReport>),
    /// It could not be submitted, failed or was killed.
    Failed(anyhow::Error),
    /// It never ran, because it depends, directly or not, on the failed job of this name.
    DependentFailed(String),
}

/// How each job of a [`JobControl`] ended.
#[derive(Debug)]
#[must_use = "a job may have failed: call `check`"]
pub struct JobOutcomes {
    control: u64,
    jobs: Vec<(String, JobOutcome)>,
}

impl<'a> JobControl<'a> {
    /// Its jobs will share the slots and memory of `cluster`.
    pub fn new(cluster: Cluster) -> Self {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Self { id: LAST.fetch_add(1, Relaxed), cluster, jobs: Vec::new() }
    }

    /// Adds a job of either API, which will run when all of `dependencies` have succeeded.
    pub fn add(&mut self, job: impl IntoJob, dependencies: &[ControlledJob]) -> Result<ControlledJob> {
        let job = job.into_job()?;
        self.add_later(&job.conf().get_or(JOB_NAME, "")?, dependencies, |_| Ok(job))
    }

    /// Adds a job that is built only when its turn comes, from the reports of its `dependencies`.
    pub fn add_later<J: IntoJob>(
        &mut self,
        name: &str,
        dependencies: &[ControlledJob],
        build: impl FnOnce(&[&JobReport]) -> Result<J> + 'a,
    ) -> Result<ControlledJob> {
        let are_ours = dependencies.iter().all(|job| job.control == self.id);
        ensure!(are_ours, "the job {name:?} depends on a job of another JobControl");
        self.jobs.push(Entry {
            name: name.to_owned(),
            dependencies: dependencies.iter().map(|job| job.index).collect(),
            build: Some(Box::new(|reports| build(reports)?.into_job())),
        });
        Ok(ControlledJob { control: self.id, index: self.jobs.len() - 1 })
    }

    /// Returns when every job has ended or can never run. A failure stops only the jobs that depend on it.
    pub fn run(mut self) -> JobOutcomes {
        let mut outcomes: Vec<Option<JobOutcome>> = self.jobs.iter().map(|_| None).collect();
        let (sender, ended) = channel();
        loop {
            // Dependencies come first, so one pass carries a failure to all its dependents.
            for index in 0..self.jobs.len() {
                let sender = sender.clone();
                let on_end = move |outcome| drop(sender.send((index, outcome)));
                if let Some(outcome) = self.start_if_ready(index, &outcomes, on_end) {
                    outcomes[index] = Some(outcome);
                }
            }
            let is_running = outcomes.iter().any(Option::is_none);
            let Some(Ok((index, outcome))) = is_running.then(|| ended.recv()) else { break };
            outcomes[index] = Some(outcome);
        }
        let names = self.jobs.into_iter().map(|job| job.name);
        JobOutcomes { control: self.id, jobs: names.zip(outcomes.into_iter().flatten()).collect() }
    }

    /// Returns the job's outcome if it turns out that it will not run.
    fn start_if_ready(
        &mut self,
        index: usize,
        outcomes: &[Option<JobOutcome>],
        on_end: impl FnOnce(JobOutcome) + Send + 'static,
    ) -> Option<JobOutcome> {
        self.jobs[index].build.as_ref()?;
        let mut reports = Vec::new();
        for &dependency in &self.jobs[index].dependencies {
            let cause = match outcomes[dependency].as_ref()? {
                JobOutcome::Succeeded(report) => {
                    reports.push(&**report);
                    continue;
                }
                JobOutcome::Failed(_) => &self.jobs[dependency].name,
                JobOutcome::DependentFailed(cause) => cause,
            };
            return Some(JobOutcome::DependentFailed(cause.clone()));
        }
        let build = self.jobs[index].build.take()?;
        let started = catch_panic(|| {
            let handle = self.cluster.submit(&build(&reports)?)?;
            let awaited = handle.clone();
            let waiter = std::thread::Builder::new().name("job control".into()).spawn(move || {
                on_end(match awaited.wait_for_completion(false) {
                    Ok(report) => JobOutcome::Succeeded(Box::new(report)),
                    Err(error) => JobOutcome::Failed(error),
                });
            });
            Ok(waiter.inspect_err(|_| handle.kill())?)
        });
        started.err().map(JobOutcome::Failed)
    }
}

impl JobOutcomes {
    /// How `job` ended, or `None` if it belongs to another `JobControl`.
    pub fn get(&self, job: ControlledJob) -> Option<&JobOutcome> {
        (job.control == self.control).then(|| &self.jobs[job.index].1)
    }

    /// Fails, with a line for each job that did not succeed, unless all did.
    pub fn check(&self) -> Result<()> {
        let describe = |(name, outcome): &(String, JobOutcome)| match outcome {
            JobOutcome::Succeeded(_) => None,
            JobOutcome::Failed(error) => Some(format!("the job {name:?} failed: {error:#}")),
            JobOutcome::DependentFailed(cause) => {
                Some(format!("the job {name:?} did not run, as {cause:?} failed"))
            }
        };
        let problems: Vec<_> = self.jobs.iter().filter_map(describe).collect();
        if !problems.is_empty() {
            bail!("{}", problems.join("\n"));
        }
        Ok(())
    }
}
