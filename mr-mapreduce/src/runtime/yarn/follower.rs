//! Follows a job that has been submitted, and commits its output.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_io::fs::FileSystem;

use super::folder::{JobFolder, Note};
use super::rest::{App, application_id, patiently};
use super::{Yarn, report};
use crate::base::error::{OrLog, catch_panic};
use crate::base::{AttemptReport, Counters, State};
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::runtime::JobHandle;
use crate::task::JobContext;

/// How often the job's folder is looked at, which is cheap, and how often Hadoop is asked, which is not.
const TICK: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_secs(1);
/// How long the cluster may be out of reach, as in a failover, before the job is given up.
const OUTAGE: Duration = Duration::from_secs(15 * 60);

pub(super) struct Follower {
    yarn: Arc<Yarn>,
    context: JobContext,
    handle: JobHandle,
    folder: JobFolder,
    committer: Box<dyn OutputCommitter>,
    /// The failure notes that have been read, by Hadoop's name for the attempt.
    failures: HashMap<String, AttemptReport>,
}

impl Follower {
    pub(super) fn new(
        yarn: Arc<Yarn>,
        context: JobContext,
        handle: JobHandle,
        folder: JobFolder,
        committer: Box<dyn OutputCommitter>,
    ) -> Self {
        Self { yarn, context, handle, folder, committer, failures: HashMap::new() }
    }

    pub(super) fn run(mut self) {
        let claimed = catch_panic(|| self.follow().and_then(|()| self.folder.claim())).or_else(|error| {
            self.yarn.give_up(&self.handle.id(), self.handle.conf(), &error);
            if self.folder.withdraw() { Err(error) } else { Ok(false) }
        });
        let result = match claimed {
            // The staging folder is no longer ours to remove.
            Ok(false) => self.await_publisher(),
            ours => ours
                .and_then(|_| catch_panic(|| self.commit()))
                .inspect_err(|_| self.folder.abort(self.committer.as_mut())),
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
                && let Ok(Note { report: attempt, permanent, .. }) = self.folder.read(&file.path)
            {
                self.failures.insert(name, attempt.clone());
                self.handle.update(|job| report::add_attempts(job, [attempt.clone()]));
                ensure!(
                    !permanent,
                    "{} failed: {}",
                    attempt.current.task(),
                    attempt.error.unwrap_or_default()
                );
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
        self.read_failures().or_log("reading failed attempts");
        self.folder.remove();

        let counters = report::counters(&attempts, &self.hadoops_counters(), self.context.reducers() > 0);
        self.handle.update(|job| {
            job.partition_bytes = report::partition_bytes(&attempts);
            report::add_attempts(job, attempts);
        });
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
