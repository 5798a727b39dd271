//! `mr job`: this user's jobs, from another terminal, by way of their records.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mr_mapreduce::history::{History, JobRecord};
use mr_mapreduce::{JobId, JobPriority, JobStatus, OneLine, State};

use crate::monitor::{self, percent, word};
use crate::print;

const USAGE: &str = "\
Usage: mr job COMMAND

  -list [all]                     The jobs that are running, or all on record
  -status JOB-ID                  Progress, failed attempts and counters
  -counter JOB-ID GROUP COUNTER   One counter's value
  -kill JOB-ID                    Stop the job; it publishes nothing
  -set-priority JOB-ID PRIORITY   VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW";

/// How long a job has to act on a request.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (_, args) = monitor::arguments(args)?;
    let history = History::from_env()?;
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["-list"] => list(&history, false),
        ["-list", "all"] => list(&history, true),
        ["-status", id] => print(status(&find(&history, &id.parse()?)?)),
        ["-counter", id, group, name] => counter(&find(&history, &id.parse()?)?, group, name),
        ["-kill", id] => kill(&history, &id.parse()?),
        ["-set-priority", id, priority] => {
            set_priority(&history, &id.parse()?, priority.parse().map_err(|hint| anyhow!("{hint}"))?)
        }
        _ => monitor::usage(&args, USAGE),
    }
}

fn find(history: &History, id: &JobId) -> Result<JobRecord> {
    history.job(id)?.with_context(|| format!("Could not find job {}", OneLine(&id.to_string())))
}

fn list(history: &History, all: bool) -> Result<ExitCode> {
    let mut jobs = monitor::list(history)?.jobs;
    jobs.retain(|job| all || !job.status.state.is_complete());
    let row = |[id, name, state, start, priority, map, reduce]: [&str; 7]| {
        format!("\n{id:>26}\t{name:>20}\t{state:>10}\t{start:>14}\t{priority:>10}\t{map:>5}\t{reduce:>6}")
    };
    let mut text = format!("Total jobs:{}", jobs.len());
    text += &row(["JobId", "JobName", "State", "StartTime", "Priority", "Map", "Reduce"]);
    for JobRecord { status, .. } in &jobs {
        text += &row([
            &status.id.to_string(),
            &OneLine(&status.name).to_string(),
            &word(status.state),
            &(status.submitted / 1000).to_string(),
            &word(status.priority),
            &percent(status.map_progress.into()),
            &percent(status.reduce_progress.into()),
        ]);
    }
    print(text)
}

fn status(job: &JobRecord) -> String {
    let JobStatus { id, maps, reduces, map_progress, reduce_progress, .. } = &job.status;
    let mut text = format!(
        "\nJob: {id}\nJob name: {}\nNumber of maps: {maps}\nNumber of reduces: {reduces}\n\
         map() completion: {map_progress:?}\nreduce() completion: {reduce_progress:?}\n\
         Job state: {}\nJob priority: {}\nreason for failure: {}\n",
        OneLine(&job.status.name),
        word(job.status.state),
        word(job.status.priority),
        OneLine(job.status.error.as_deref().unwrap_or_default()),
    );
    for attempt in job.maps.failures.iter().chain(&job.reduces.failures) {
        text += &format!("{} failed: {}\n", OneLine(&attempt.id.to_string()), OneLine(&attempt.message));
    }
    text + &job.counters.to_string()
}

/// As in Hadoop, a counter that nothing has counted is zero.
fn counter(job: &JobRecord, group: &str, name: &str) -> Result<ExitCode> {
    let value = job.counters.value((group, name));
    let omitted = job.counters_omitted;
    ensure!(value != 0 || omitted == 0, "the job's record lacks {omitted} counters, and this may be one");
    print(value)
}

fn kill(history: &History, id: &JobId) -> Result<ExitCode> {
    let state = ask(history, id, || history.kill(id), |_| false)?.state;
    ensure!(
        state == State::Killed,
        "Could not kill the job {id}, as it has already {}.",
        word(state).to_lowercase()
    );
    print(format_args!("Killed job {id}"))
}

fn set_priority(history: &History, id: &JobId, priority: JobPriority) -> Result<ExitCode> {
    let status = ask(history, id, || history.set_priority(id, priority), |now| now.priority == priority)?;
    ensure!(status.priority == priority, "Could not change the priority of {id}, as it has ended.");
    print("Changed job priority.")
}

/// Makes a request, and waits until the job has obeyed it or ended.
fn ask(
    history: &History,
    id: &JobId,
    request: impl Fn() -> Result<()>,
    is_obeyed: impl Fn(&JobStatus) -> bool,
) -> Result<JobStatus> {
    if let Err(error) = request() {
        return Some(find(history, id)?.status).filter(|status| status.state.is_complete()).ok_or(error);
    }
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let status = find(history, id)?.status;
        if status.state.is_complete() || is_obeyed(&status) {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("{id} has not answered in {} s; the request stands. Is its process suspended?", PATIENCE.as_secs())
}
