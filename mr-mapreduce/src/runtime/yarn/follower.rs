//! Follows a job that has been submitted, and commits its output.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Error, Result, anyhow, ensure};
use mr_io::fs::{FileSystem, is_missing};

use super::app::application_id;
use super::client::patiently;
use super::folder::{JobFolder, Note, Outline};
use super::messages::App;
use super::{Yarn, report};
use crate::base::error::{OrLog, catch_panic};
use crate::base::{AttemptReport, State};
use crate::commit::OutputCommitter;
use crate::runtime::JobHandle;
use crate::task::JobContext;

/// How often the job's folder is looked at, which is cheap, and how often Hadoop is asked, which is not.
const TICK: Duration = Duration::from_millis(100);
const POLL: Duration = Duration::from_secs(1);
/// How long the cluster may be out of reach, as in a failover, before the job is given up.
const OUTAGE: Duration = Duration::from_secs(15 * 60);
/// A ResourceManager that is starting does not know its jobs until it has read them back.
const RECOVERY: Duration = Duration::from_secs(120);
const COMMIT_TRIES: usize = 3;

pub(super) struct Follower {
    yarn: Arc<Yarn>,
    context: JobContext,
    handle: JobHandle,
    folder: JobFolder,
    outline: Outline,
    committer: Box<dyn OutputCommitter>,
    /// The failure notes that have been read, by Hadoop's name for the attempt.
    failures: HashMap<String, AttemptReport>,
}

/// Says that the job may go on without its client, which therefore must not call it killed.
#[derive(Debug)]
struct Unsettled(String);

impl std::fmt::Display for Unsettled {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Follower {
    pub(super) fn new(
        yarn: Arc<Yarn>,
        context: JobContext,
        handle: JobHandle,
        folder: JobFolder,
        outline: Outline,
        committer: Box<dyn OutputCommitter>,
    ) -> Self {
        Self { yarn, context, handle, folder, outline, committer, failures: HashMap::new() }
    }

    pub(super) fn run(mut self) {
        let result = match catch_panic(|| self.follow()) {
            Ok(()) => self.commit(),
            Err(cause) => self.give_up(cause),
        };
        self.context.remove_scratch();
        let is_settled = !result.as_ref().is_err_and(|error| error.is::<Unsettled>());
        self.handle.finish_as(result, is_settled && self.handle.is_killed());
    }

    /// Ends a job that has failed or is to be killed, unless another process has found it complete first.
    fn give_up(&mut self, cause: Error) -> Result<()> {
        let id = self.handle.id();
        let stopped = self.yarn.give_up(&id, self.handle.conf(), &cause);
        match self.folder.withdraw() {
            Ok(true) => {}
            Ok(false) => return self.commit(),
            Err(error) => return Err(self.unsettled(error.context(cause))),
        }
        if self.is_published().map_err(|error| self.unsettled(error))? {
            return self.conclude(Vec::new());
        }
        if let Err(error) = stopped {
            // Its tasks go on writing, so a later command has to clear it away.
            let warning =
                format!("{id} will publish nothing ({cause:#}), but may still be running: cannot kill it");
            return Err(error.context(Unsettled(warning)));
        }
        self.folder.abort(self.committer.as_mut());
        Err(cause)
    }

    /// Returns when all tasks have succeeded.
    fn follow(&mut self) -> Result<()> {
        let (mut polled, mut reached) = (Instant::now(), Instant::now());
        let (mut pause, mut known) = (POLL, Instant::now());
        let mut priority = self.handle.status().priority;
        loop {
            ensure!(!self.handle.is_killed(), "killed by its client");
            if self.folder.is_ready().unwrap_or(false) {
                return Ok(());
            }
            sleep(TICK);
            if polled.elapsed() < pause {
                continue;
            }
            let asked = Instant::now();
            let wanted = self.handle.status().priority;
            if wanted != priority && self.yarn.set_priority(&self.handle.id(), wanted).is_ok() {
                priority = wanted;
            }
            let app = self.yarn.client.app(&self.handle.id());
            self.read_failures()?;
            match app {
                Ok(None) => {
                    ensure!(known.elapsed() < RECOVERY, "the ResourceManager no longer knows the job");
                    reached = Instant::now();
                }
                Ok(Some(app)) => {
                    match app.state() {
                        State::Succeeded => return Ok(()),
                        State::Failed => return Err(self.cause(&app)),
                        State::Killed => self.handle.kill(),
                        State::Prep | State::Running => self.show(&app),
                    }
                    (known, reached) = (Instant::now(), Instant::now());
                }
                Err(error) if reached.elapsed() > OUTAGE => return Err(error),
                Err(error) => {
                    log::warn!("{error:#}");
                    known = Instant::now();
                }
            }
            // The answers grow with the job, and must not keep its application master busy.
            (polled, pause) = (Instant::now(), (asked.elapsed() * 4).clamp(POLL, 10 * POLL));
        }
    }

    fn show(&self, app: &App) {
        let mut seen = self.handle.status();
        if self.yarn.client.update_progress(app, &mut seen).is_some() {
            let counters = self.yarn.client.counters(app);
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
    fn cause(&self, app: &App) -> Error {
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
            None => match task
                .parse()
                .ok()
                .and_then(|task| patiently(|| self.yarn.client.diagnostics(app, &task)))
            {
                Some(diagnostics) => anyhow!("{task} failed: {}; {logs}", gist(&diagnostics)),
                None => anyhow!("{task} failed; {logs}"),
            },
        }
    }

    fn commit(&mut self) -> Result<()> {
        let mut tries = if self.outline.output.is_some() { COMMIT_TRIES } else { 1 };
        let cause = loop {
            self.await_file_system().map_err(|error| self.unsettled(error))?;
            tries -= 1;
            match catch_panic(|| self.publish()) {
                Ok(attempts) => return self.conclude(attempts),
                Err(error) if tries == 0 || self.handle.is_killed() => break error,
                Err(error) => log::warn!("committing {}: {error:#}", self.handle.id()),
            }
            sleep(POLL);
        };
        // Once nothing is staged, no other process can publish, so the answer is final.
        self.await_file_system().map_err(|error| self.unsettled(error))?;
        self.folder.abort(self.committer.as_mut());
        match self.is_published().map_err(|error| self.unsettled(error))? {
            true => self.conclude(Vec::new()),
            false => {
                self.remove_manifest();
                Err(cause)
            }
        }
    }

    /// Returns the attempts' reports, unless another process has published the job and removed them.
    fn publish(&mut self) -> Result<Vec<AttemptReport>> {
        if !self.folder.claim()? {
            ensure!(self.is_published()?, "{} was removed before the job was published", self.folder.path);
            return Ok(Vec::new());
        }
        let notes = self.folder.notes(&self.outline)?;
        ensure!(!self.handle.is_killed(), "killed");
        // A new one each time, as it keeps count of what it has been given.
        match self.yarn.standard_committer(self.context.job_id(), &self.outline)? {
            Some(mut standard) => self.folder.publish(&notes, &mut standard)?,
            None => {
                self.folder.commit_tasks(&notes, self.committer.as_mut())?;
                ensure!(!self.handle.is_killed(), "killed");
                self.committer.commit_job()?;
            }
        }
        Ok(notes.into_iter().map(|note| note.report).collect())
    }

    fn is_published(&self) -> Result<bool> {
        self.outline.output.as_ref().map_or(Ok(false), |output| self.folder.is_published(output))
    }

    fn await_file_system(&self) -> Result<()> {
        let started = Instant::now();
        // A change, as a NameNode that has just started answers questions before it takes any.
        while let Err(error) = self.folder.fs.mkdirs(&self.folder.manifest().join("..")) {
            let is_refused = error.kind() == ErrorKind::PermissionDenied;
            if is_refused || self.handle.is_killed() || started.elapsed() > OUTAGE {
                return Err(error.into());
            }
            sleep(POLL);
        }
        Ok(())
    }

    /// For when the job's folder cannot be reached. All is left as it is.
    fn unsettled(&self, error: Error) -> Error {
        let id = self.handle.id();
        let advice = format!("`mr job -status {id}` will publish it or clear it away");
        error.context(Unsettled(format!("how {id} ends is not known; {advice}")))
    }

    fn remove_manifest(&self) {
        match self.folder.fs.delete(&self.folder.manifest(), false) {
            Err(error) if is_missing(&error) => {}
            removed => removed.or_log("removing the job's manifest"),
        }
    }

    /// Clears up after a job that has been published, and completes its report.
    fn conclude(&mut self, attempts: Vec<AttemptReport>) -> Result<()> {
        self.read_failures().or_log("reading failed attempts");
        self.folder.remove();
        self.remove_manifest();
        // Hadoop's final ones if they can be had, or else the last that were seen.
        let (client, id) = (&self.yarn.client, self.handle.id());
        let mut counters =
            patiently(|| client.counters(&client.app(&id).ok()??)).unwrap_or_else(|| self.handle.counters());
        if !attempts.is_empty() {
            counters = report::counters(&attempts, &counters, self.context.reducers() > 0);
        }
        self.handle.update(|job| {
            job.counters = counters;
            job.partition_bytes = report::partition_bytes(&attempts);
            job.status.map_progress = 1.0;
            job.status.reduce_progress = if job.status.reduces > 0 { 1.0 } else { 0.0 };
            report::add_attempts(job, attempts);
        });
        Ok(())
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
