//! `mr job`: this user's jobs, from another terminal, by way of their records, and a YARN cluster's jobs.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use mr_mapreduce::history::{AttemptBrief, Finding, History};
use mr_mapreduce::internal::OneLine;
use mr_mapreduce::{Cluster, Counters, JobId, JobPriority, JobStatus, State, Yarn};

use crate::monitor::{self, percent, word};
use crate::print;

pub(crate) const USAGE: &str = "\
Usage: mr job COMMAND

  -list [all]                     The jobs that are running, or all on record
  -status JOB-ID                  Progress, failed attempts, what slows it, and counters
  -counter JOB-ID GROUP COUNTER   One counter's value
  -kill JOB-ID                    Stop the job; it publishes nothing
  -set-priority JOB-ID PRIORITY   VERY_HIGH, HIGH, NORMAL, LOW or VERY_LOW";

/// How long a job has to act on a request.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (conf, args) = monitor::arguments(args)?;
    let (history, cluster) = (History::from_env()?, Cluster::new(&conf)?);
    let yarn = cluster.yarn();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["-list"] => list(&history, yarn, false),
        ["-list", "all"] => list(&history, yarn, true),
        ["-status", id] => print(status(&find(&history, yarn, &id.parse()?)?)),
        ["-counter", id, group, name] => counter(&find(&history, yarn, &id.parse()?)?, group, name),
        ["-kill", id] => kill(&history, yarn, &id.parse()?),
        ["-set-priority", id, priority] => {
            set_priority(&history, yarn, &id.parse()?, priority.parse().map_err(|hint| anyhow!("{hint}"))?)
        }
        _ => monitor::usage(&args, USAGE),
    }
}

/// What a record and YARN can both say of a job.
struct Job {
    status: JobStatus,
    failures: Vec<AttemptBrief>,
    findings: Vec<Finding>,
    counters: Counters,
    /// Why a counter that is absent may not be zero.
    doubt: Option<String>,
}

fn find(history: &History, yarn: Option<&Yarn>, id: &JobId) -> Result<Job> {
    if let Some(yarn) = authority(history, yarn, id)?
        && let Some(job) = yarn.job(id)?
    {
        let doubt = (job.counters.is_empty() && job.status.state != State::Prep)
            .then(|| format!("neither an application master nor the history server has counters for {id}"));
        return Ok(Job {
            status: job.status,
            failures: Vec::new(),
            findings: Vec::new(),
            counters: job.counters,
            doubt,
        });
    }
    let job = history.job(id)?.with_context(|| format!("Could not find job {}", OneLine(&id.to_string())))?;
    let findings = job.findings();
    let failures = [job.maps.failures, job.reduces.failures].concat();
    let doubt = (job.counters_omitted > 0)
        .then(|| format!("the job's record lacks {} counters, and this may be one", job.counters_omitted));
    Ok(Job { status: job.status, failures, findings, counters: job.counters, doubt })
}

/// YARN speaks for the jobs that have no record here, and for those that outlived their clients.
fn authority<'a>(history: &History, yarn: Option<&'a Yarn>, id: &JobId) -> Result<Option<&'a Yarn>> {
    let record = history.job(id)?;
    Ok(yarn.filter(|_| record.is_none_or(|job| job.lost && job.cluster.is_none())))
}

fn list(history: &History, yarn: Option<&Yarn>, all: bool) -> Result<ExitCode> {
    let records = monitor::list(history)?.jobs;
    let mut jobs: BTreeMap<_, _> =
        records.iter().map(|job| (job.status.id.clone(), job.status.clone())).collect();
    let remote = yarn.map_or(Ok(Vec::new()), Yarn::jobs);
    for status in remote.iter().flatten() {
        if records.iter().all(|job| job.lost || job.status.id != status.id) {
            jobs.insert(status.id.clone(), status.clone());
        }
    }
    let mut jobs: Vec<_> = jobs.into_values().filter(|status| all || !status.state.is_complete()).collect();
    jobs.sort_by_key(|status| Reverse(status.submitted));
    let row = |[id, name, state, start, priority, map, reduce]: [&str; 7]| {
        format!("\n{id:>28}\t{name:>20}\t{state:>10}\t{start:>14}\t{priority:>10}\t{map:>5}\t{reduce:>6}")
    };
    let mut text = format!("Total jobs:{}", jobs.len());
    text += &row(["JobId", "JobName", "State", "StartTime", "Priority", "Map", "Reduce"]);
    for status in &jobs {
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
    let code = print(text)?;
    remote.map(|_| code).context("listed only the jobs on record here")
}

fn status(job: &Job) -> String {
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
    for attempt in &job.failures {
        text += &format!("{} failed: {}\n", OneLine(&attempt.id.to_string()), OneLine(&attempt.message));
    }
    for finding in &job.findings {
        text += &format!("{}\n", OneLine(&finding.to_string()));
    }
    text + &job.counters.to_string()
}

/// As in Hadoop, a counter that nothing has counted is zero.
fn counter(job: &Job, group: &str, name: &str) -> Result<ExitCode> {
    match (job.counters.value((group, name)), &job.doubt) {
        (0, Some(doubt)) => bail!("{doubt}"),
        (value, _) => print(value),
    }
}

fn kill(history: &History, yarn: Option<&Yarn>, id: &JobId) -> Result<ExitCode> {
    let state = match authority(history, yarn, id)? {
        Some(yarn) => yarn.kill(id)?,
        None => ask(history, id, || history.kill(id), |_| false)?.state,
    };
    ensure!(
        state == State::Killed,
        "Could not kill the job {id}, as it has already {}.",
        word(state).to_lowercase()
    );
    print(format_args!("Killed job {id}"))
}

fn set_priority(
    history: &History,
    yarn: Option<&Yarn>,
    id: &JobId,
    priority: JobPriority,
) -> Result<ExitCode> {
    if let Some(yarn) = authority(history, yarn, id)? {
        yarn.set_priority(id, priority)?;
    } else {
        let status = ask(history, id, || history.set_priority(id, priority), |now| now.priority == priority)?;
        ensure!(status.priority == priority, "Could not change the priority of {id}, as it has ended.");
    }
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
        return Some(find(history, None, id)?.status)
            .filter(|status| status.state.is_complete())
            .ok_or(error);
    }
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let status = find(history, None, id)?.status;
        if status.state.is_complete() || is_obeyed(&status) {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("{id} has not answered in {} s; the request stands. Is its process suspended?", PATIENCE.as_secs())
}
