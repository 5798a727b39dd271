//! Shows a pipeline as one job, whose report takes in those of its stages.

use std::io::{Write, stderr};
use std::time::Duration;

use crate::base::error::OrLog;
use crate::base::settings::JOB_NAME;
use crate::base::{Counters, JobReport, State, TaskCounter, now_micros};
use crate::runtime::JobHandle;
use crate::runtime::history::StageReport;
use crate::task::JobContext;
use anyhow::{Error, Result, anyhow, ensure};

const TICK: Duration = Duration::from_millis(100);

pub(super) struct Progress {
    handle: JobHandle,
    verbose: bool,
    /// What the stages that have ended add up to.
    done: Totals,
    last_stage: Counters,
}

#[derive(Default)]
struct Totals {
    counters: Counters,
    stages: Vec<StageReport>,
    attempts: usize,
    maps: usize,
    reduces: usize,
}

impl Progress {
    pub(super) fn start(name: &str, job: &JobContext, verbose: bool) -> Result<Self> {
        let mut conf = job.conf().clone();
        conf.set_if_unset(JOB_NAME, name);
        let (handle, _) = JobHandle::new(job.job_id().clone(), &conf, 0, 0)?;
        handle.update(|report| report.status.state = State::Running);
        let progress = Self { handle, verbose, done: Totals::default(), last_stage: Counters::new() };
        progress.say(format_args!("Running job: {}", job.job_id()));
        Ok(progress)
    }

    pub(super) fn name(&self) -> String {
        self.handle.status().name
    }

    /// What messages call the next stage of this name.
    pub(super) fn next_round(&self, name: &str) -> String {
        match self.done.stages.iter().find(|stage| stage.name == name) {
            Some(stage) => format!("stage {name:?}, round {}", stage.rounds + 1),
            None => format!("stage {name:?}"),
        }
    }

    /// Waits for a stage's job, passing requests on to it, and returns its counters.
    pub(super) fn follow(&mut self, name: &str, job: &JobHandle) -> Result<Counters> {
        let round = self.next_round(name);
        self.handle.recorder().watch_cluster_of(job.recorder());
        let stages = loop {
            if self.handle.is_killed() {
                job.kill();
            }
            job.set_priority(self.handle.status().priority);
            let has_ended = job.wait_timeout(TICK);
            let stages = self.show(name, job.report());
            if has_ended {
                break stages;
            }
        };
        let JobReport { status, counters, .. } = job.wait_for_completion(false)?;
        ensure!(!self.handle.is_killed(), "killed");
        for attempt in job.failed_attempts() {
            self.say(format_args!("{} failed: {}", attempt.current, attempt.error.unwrap_or_default()));
        }
        let seconds = status.ended.unwrap_or_default().saturating_sub(status.submitted) as f64 / 1e6;
        self.say(format_args!("Finished {round} in {seconds:.3} s"));
        self.done = self.handle.update(|report| Totals {
            counters: report.counters.clone(),
            stages,
            attempts: report.attempts.len(),
            maps: report.status.maps,
            reduces: report.status.reduces,
        });
        self.last_stage.clone_from(&counters);
        Ok(counters)
    }

    /// Counts a stage that an earlier run finished.
    pub(super) fn add_kept(&mut self, name: &str, counters: &Counters) {
        self.say(format_args!("Kept {} from an earlier run", self.next_round(name)));
        self.done.counters.merge(counters);
        add_round(&mut self.done.stages, name, State::Succeeded, 0, counters);
        self.handle.update(|report| report.counters.clone_from(&self.done.counters));
        self.handle.recorder().show_stages(&self.done.stages);
    }

    pub(super) fn stages(&self) -> Vec<StageReport> {
        self.done.stages.clone()
    }

    pub(super) fn forget_stages(&mut self) {
        (self.done.counters, self.done.stages) = Default::default();
    }

    pub(super) fn finish(&self, error: Option<&Error>) -> JobReport {
        if error.is_none() {
            self.handle
                .update(|report| (report.status.map_progress, report.status.reduce_progress) = (1.0, 1.0));
        }
        self.handle.finish(error.map_or(Ok(()), |error| Err(anyhow!("{error:#}"))));
        let report = self.handle.report();
        if error.is_none() {
            let (id, seconds) =
                (&report.status.id, now_micros().saturating_sub(report.status.submitted) as f64 / 1e6);
            self.say(format_args!("Job {id} completed successfully in {seconds:.3} s\n{}", report.counters));
            // After Hadoop's chains of jobs, scripts read the size of the result from the last such line.
            let mut written = Counters::new();
            for counter in [TaskCounter::MapOutputRecords, TaskCounter::ReduceOutputRecords] {
                written.set(counter, self.last_stage.value(counter));
            }
            self.say(format_args!("Of the last stage alone:\n{written}"));
        }
        report
    }

    /// Progress is the running stage's, since nobody knows how many will follow.
    fn show(&self, name: &str, stage: JobReport) -> Vec<StageReport> {
        let (done, status) = (&self.done, &stage.status);
        let micros = status.ended.unwrap_or_else(now_micros).saturating_sub(status.submitted);
        let mut stages = self.stages();
        add_round(&mut stages, name, status.state, micros, &stage.counters);
        self.handle.recorder().show_stages(&stages);
        self.handle.update(|report| {
            report.counters.clone_from(&done.counters);
            report.counters.merge(&stage.counters);
            report.attempts.truncate(done.attempts);
            report.attempts.extend(stage.attempts);
            report.partition_bytes = stage.partition_bytes;
            (report.status.maps, report.status.reduces) =
                (done.maps + status.maps, done.reduces + status.reduces);
            (report.status.map_progress, report.status.reduce_progress) =
                (status.map_progress, status.reduce_progress);
        });
        stages
    }

    fn say(&self, line: std::fmt::Arguments) {
        if self.verbose {
            writeln!(stderr(), "{line}").or_log("printing progress");
        }
    }
}

fn add_round(stages: &mut Vec<StageReport>, name: &str, state: State, micros: u64, counters: &Counters) {
    let place = stages.iter().position(|stage| stage.name == name).unwrap_or_else(|| {
        stages.push(StageReport { name: name.to_owned(), state, rounds: 0, micros: 0, records: 0 });
        stages.len() - 1
    });
    let stage = &mut stages[place];
    stage.state = state;
    stage.rounds += 1;
    stage.micros += micros;
    stage.records += counters.value(TaskCounter::MapInputRecords);
}
