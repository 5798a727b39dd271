//! The client's part of a job: it submits it, follows it on a thread, and commits its output.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_io::fs::FileSystem;

use super::bundle::{self, Spec};
use super::folder::{JobFolder, Note, Outline};
use super::placement::Placement;
use super::rest::{App, application_id};
use super::{Yarn, submit};
use crate::cluster::shutdown::ActiveJob;
use crate::cluster::zero_counters;
use crate::error::catch_panic;
use crate::job::Recipe;
use crate::output::FileOutputCommitter;
use crate::{AttemptReport, CounterEnum, Counters, Job, JobContext, JobCounter, JobHandle, JobId};
use crate::{OutputCommitter, State, TaskCounter};

/// How often the job's folder is looked at, which is cheap, and how often Hadoop is asked, which is not.
const TICK: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_secs(1);
/// How long the cluster may be out of reach, as in a failover, before the job is given up.
const OUTAGE: Duration = Duration::from_secs(15 * 60);
/// How long the history server may take to learn of a job that has ended.
const HISTORY_DELAY: Duration = Duration::from_secs(15);

pub(crate) fn start(yarn: &Arc<Yarn>, job: &Job, context: JobContext) -> Result<JobHandle> {
    let active = ActiveJob::begin()?;
    let skips = |task_type| context.settings().retries(task_type).skip_tolerance > 0;
    anyhow::ensure!(
        !skips(crate::TaskType::Map) && !skips(crate::TaskType::Reduce),
        "bad records cannot be skipped on YARN: unset mapreduce.map.skip.maxrecords and mapreduce.reduce.skip.maxgroups"
    );
    let recipe = Recipe::of(job)?;
    let containers = yarn.containers_for(job.conf())?;
    yarn.prepare_home()?;
    let (mut committer, splits) =
        catch_panic(|| Ok((job.plan.committer(&context)?, job.plan.splits(&context)?)))?;
    let (maps, reducers, folder) = (splits.len(), context.reducers(), yarn.folder(context.job_id())?);
    let submitted = catch_panic(|| {
        let standard = (committer.as_ref() as &dyn Any).downcast_ref::<FileOutputCommitter>();
        let (output, mark_success) = standard.map(FileOutputCommitter::target).unzip();
        let outline =
            Outline { tasks: maps + reducers, output, mark_success: mark_success.unwrap_or_default() };
        folder.write(&folder.outline(), &outline)?;
        committer.setup_job()?;
        let id = send(yarn, &context, recipe, &folder, &Placement::new(splits, containers))?;
        Ok(JobHandle::new(id, job.conf(), maps, reducers)?.0)
    });
    let handle = submitted.inspect_err(|_| abort(committer.as_mut(), &folder))?;
    let (yarn, failures) = (Arc::clone(yarn), HashMap::new());
    let driver = Driver { yarn, context, handle: handle.clone(), folder, committer, failures };
    std::thread::Builder::new().name("job".into()).spawn(move || {
        driver.drive();
        drop(active);
    })?;
    Ok(handle)
}

fn send(
    yarn: &Yarn,
    job: &JobContext,
    recipe: Recipe,
    folder: &JobFolder,
    placement: &Placement,
) -> Result<JobId> {
    let (id, resources) = (job.job_id().clone(), yarn.resources);
    let program = bundle::upload_program(&yarn.fs, &yarn.home()?.join("programs"), &id)?;
    let cache_names = job.cache().names().map(String::from).collect();
    let spec = Spec { recipe, id, resources, folder: folder.path.clone(), cache_names };
    bundle::upload(job, &spec, placement, &folder.bundle())?;
    folder.fs.mkdirs(&folder.failures())?;
    submit::submit(&submit::java_conf(job, resources, folder, &program, placement.source())?)
}

pub(super) fn abort(committer: &mut dyn OutputCommitter, folder: &JobFolder) {
    let _the_first_error_is_the_cause = catch_panic(|| {
        committer.abort_job();
        Ok(())
    });
    folder.remove();
}

struct Driver {
    yarn: Arc<Yarn>,
    context: JobContext,
    handle: JobHandle,
    folder: JobFolder,
    committer: Box<dyn OutputCommitter>,
    /// The failure notes that have been read, by Hadoop's name for the attempt.
    failures: HashMap<String, AttemptReport>,
}

impl Driver {
    fn drive(mut self) {
        let result = match catch_panic(|| self.follow().and_then(|()| self.folder.claim())) {
            Ok(true) => {
                catch_panic(|| self.commit()).inspect_err(|_| abort(self.committer.as_mut(), &self.folder))
            }
            // The staging folder is no longer ours to remove.
            Ok(false) => self.await_publisher(),
            Err(error) => {
                let _it_can_publish_nothing_anyway = self.yarn.stop(&self.handle.id(), &format!("{error:#}"));
                abort(self.committer.as_mut(), &self.folder);
                Err(error)
            }
        };
        self.context.remove_scratch();
        self.handle.finish(result);
    }

    /// Returns when all tasks have succeeded.
    fn follow(&mut self) -> Result<()> {
        let (mut polled, mut reached) = (Instant::now(), Instant::now());
        let mut priority = self.handle.status().priority;
        loop {
            ensure!(!self.handle.is_killed(), "killed by its client");
            if self.folder.is_ready().unwrap_or(false) {
                return Ok(());
            }
            sleep(TICK);
            if polled.elapsed() < POLL {
                continue;
            }
            let wanted = self.handle.status().priority;
            if wanted != priority && self.yarn.set_priority(&self.handle.id(), wanted).is_ok() {
                priority = wanted;
            }
            let app = self.yarn.rest.app(&self.handle.id());
            self.read_failures()?;
            match app {
                Ok(app) => {
                    let app = app.context("the ResourceManager no longer knows the job")?;
                    match app.state() {
                        State::Succeeded => return Ok(()),
                        State::Failed => return Err(self.cause(&app)),
                        State::Killed => self.handle.kill(),
                        State::Prep | State::Running => self.show(&app),
                    }
                    reached = Instant::now();
                }
                Err(error) if reached.elapsed() > OUTAGE => return Err(error),
                Err(_) => {}
            }
            polled = Instant::now();
        }
    }

    fn show(&self, app: &App) {
        let mut seen = self.handle.status();
        if self.yarn.rest.update(app, &mut seen).is_some() {
            let counters = self.yarn.rest.counters(app);
            self.handle.update(|report| {
                report.status.state = State::Running;
                (report.status.map_progress, report.status.reduce_progress) =
                    (seen.map_progress, seen.reduce_progress);
                report.counters = counters.unwrap_or_else(|| report.counters.clone());
            });
        }
    }

    /// Adds new failures to the report, and fails on one that no retry can mend.
    fn read_failures(&mut self) -> Result<()> {
        for file in self.folder.fs.list(&self.folder.failures()).unwrap_or_default() {
            let name = file.path.name().to_string_lossy().into_owned();
            // A note that is still being written is read next time.
            if !self.failures.contains_key(&name)
                && let Ok(Note { report, permanent, .. }) = self.folder.read(&file.path)
            {
                self.failures.insert(name, report.clone());
                self.handle.update(|job| job.attempts.push(report.clone()));
                ensure!(!permanent, "{} failed: {}", report.current.task(), report.error.unwrap_or_default());
            }
        }
        Ok(())
    }

    /// Why Hadoop failed the job: in the task's own words if it left any.
    fn cause(&self, app: &App) -> anyhow::Error {
        let logs = format!("see `yarn logs -applicationId {}`", application_id(&self.handle.id()));
        let Some(task) = app.diagnostics.split_whitespace().find(|word| word.starts_with("task_")) else {
            return anyhow!("{} failed: {}; {logs}", self.handle.id(), gist(&app.diagnostics));
        };
        let prefix = task.replacen("task", "attempt", 1);
        let notes: Vec<_> = self.failures.iter().filter(|(name, _)| name.starts_with(&prefix)).collect();
        match notes.iter().map(|note| note.1).max_by_key(|report| report.id.attempt()) {
            Some(last) => {
                let times = if notes.len() > 1 { format!(" {} times", notes.len()) } else { String::new() };
                anyhow!(
                    "{} failed{times}: {}",
                    last.current.task(),
                    last.error.as_deref().unwrap_or_default()
                )
            }
            None => match patiently(|| self.yarn.rest.diagnostics(app, task)) {
                Some(diagnostics) => anyhow!("{task} failed: {}; {logs}", gist(&diagnostics)),
                None => anyhow!("{task} failed; {logs}"),
            },
        }
    }

    fn commit(&mut self) -> Result<()> {
        let attempts = self.folder.commit_tasks(self.committer.as_mut())?;
        ensure!(!self.handle.is_killed(), "killed");
        self.committer.commit_job()?;
        let _only_for_the_report = self.read_failures();
        self.folder.remove();

        let mut counters = zero_counters(self.context.reducers() > 0);
        attempts.iter().for_each(|attempt| counters.merge(&attempt.counters));
        // Only Hadoop knows where tasks ran, how many it started and what they used.
        for group in self.hadoops_counters().groups() {
            let ours = counters.group(group.name());
            let is_ours =
                |name| ours.as_ref().is_some_and(|ours| ours.counters().iter().any(|it| it.name() == name));
            if [JobCounter::group_name(), TaskCounter::group_name()].contains(&group.name()) {
                for counter in group.counters().iter().filter(|counter| !is_ours(counter.name())) {
                    counters.set((group.name(), counter.name()), counter.value());
                }
            }
        }
        self.handle.update(|report| report.attempts.extend(attempts));
        self.conclude(counters);
        Ok(())
    }

    /// Waits for the process that took this client for dead, and is publishing the job in its place.
    fn await_publisher(&self) -> Result<()> {
        let started = Instant::now();
        while self.folder.fs.exists(&self.folder.path)? {
            ensure!(
                !self.handle.is_killed() && started.elapsed() < OUTAGE,
                "another process is publishing the job"
            );
            sleep(POLL);
        }
        match (self.committer.as_ref() as &dyn Any).downcast_ref::<FileOutputCommitter>() {
            Some(standard) if self.folder.fs.exists(&standard.target().0)? => {
                self.conclude(self.hadoops_counters())
            }
            _ => bail!("{} was removed before the job's output was published", self.folder.path),
        }
        Ok(())
    }

    /// The final ones if they can be had, or else the last that were seen.
    fn hadoops_counters(&self) -> Counters {
        let rest = &self.yarn.rest;
        patiently(|| rest.counters(&rest.app(&self.handle.id()).ok()??))
            .unwrap_or_else(|| self.handle.counters())
    }

    fn conclude(&self, counters: Counters) {
        self.handle.update(|report| {
            report.counters = counters;
            report.status.map_progress = 1.0;
            report.status.reduce_progress = if report.status.reduces > 0 { 1.0 } else { 0.0 };
        });
    }
}

pub(super) fn patiently<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match ask() {
            None if started.elapsed() < HISTORY_DELAY => sleep(TICK),
            answer => return answer,
        }
    }
}

/// The line of Hadoop's diagnostics that tells the most.
fn gist(diagnostics: &str) -> String {
    let mut lines = diagnostics.lines().map(str::trim).filter(|line| !line.is_empty());
    if let Some(launcher) = lines.clone().find_map(|line| line.strip_prefix("mr: ")) {
        format!("{launcher}; build it for the nodes' processor and C library")
    } else if diagnostics.contains("pipe child exception") || diagnostics.contains("Broken pipe") {
        "its process ended without a word, as when it crashes or is killed".into()
    } else {
        lines.next().unwrap_or("Hadoop gives no reason").into()
    }
}
