//! What the ResourceManager, application masters and the history server say over HTTP.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mr_conf::Configuration;
use serde::Deserialize;
use serde_json::{Value, json};

use super::TAG_PREFIX;
use crate::base::{Counters, JobId, JobPriority, JobStatus, State};

const TIMEOUT: Duration = Duration::from_secs(20);
/// How long the cluster may take to act on a request, or the history server to learn of a job that has ended.
const DELAY: Duration = Duration::from_secs(15);
/// Hadoop's client numbers these from 1, and a job that asks for none gets 0.
const PRIORITIES: [JobPriority; 5] =
    [JobPriority::VeryLow, JobPriority::Low, JobPriority::Normal, JobPriority::High, JobPriority::VeryHigh];

pub(super) struct Rest {
    agent: ureq::Agent,
    /// More than one where the ResourceManager has standbys.
    managers: Vec<String>,
    history: String,
}

/// A job as the ResourceManager knows it. Times are in milliseconds.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct App {
    id: String,
    name: String,
    pub(super) user: String,
    state: String,
    final_status: String,
    #[serde(default)]
    pub(super) diagnostics: String,
    #[serde(default)]
    application_tags: String,
    #[serde(default)]
    tracking_url: String,
    #[serde(default)]
    priority: i32,
    started_time: u64,
    finished_time: u64,
}

impl App {
    pub(super) fn job_id(&self) -> Result<JobId> {
        self.id.replacen("application", "job", 1).parse()
    }

    /// The id that our client made for the job, if it is one of ours.
    pub(super) fn our_id(&self) -> Option<JobId> {
        let id = |tag: &str| tag.strip_prefix(TAG_PREFIX)?.parse().ok().filter(is_numeric);
        self.application_tags.split(',').find_map(id)
    }

    pub(super) fn state(&self) -> State {
        match (self.final_status.as_str(), self.state.as_str()) {
            ("SUCCEEDED", _) => State::Succeeded,
            ("KILLED", _) => State::Killed,
            ("UNDEFINED", "RUNNING") => State::Running,
            ("UNDEFINED", _) => State::Prep,
            _ => State::Failed,
        }
    }

    /// The job's status, as far as the ResourceManager knows it.
    pub(super) fn status(&self) -> Result<JobStatus> {
        let state = self.state();
        let progress = if state == State::Succeeded { 1.0 } else { 0.0 };
        Ok(JobStatus {
            id: self.job_id()?,
            name: self.name.clone(),
            state,
            priority: match self.priority {
                ..=0 => JobPriority::default(),
                number => PRIORITIES[(number as usize).min(PRIORITIES.len()) - 1],
            },
            maps: 0,
            reduces: 0,
            map_progress: progress,
            reduce_progress: progress,
            submitted: self.started_time * 1000,
            ended: (self.finished_time > 0).then_some(self.finished_time * 1000),
            error: matches!(state, State::Failed | State::Killed).then(|| self.diagnostics.trim().to_owned()),
        })
    }
}

impl Rest {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        if conf.get_trimmed("yarn.http.policy")?.is_some_and(|policy| policy != "HTTP_ONLY") {
            bail!(conf.invalid("yarn.http.policy", "HTTP_ONLY, as jobs cannot be followed over HTTPS"));
        }
        let manager = |suffix: &str| {
            let host = conf.get_or(&format!("yarn.resourcemanager.hostname{suffix}"), "0.0.0.0")?;
            conf.get_or(
                &format!("yarn.resourcemanager.webapp.address{suffix}"),
                &format!("{}:8088", host.trim()),
            )
        };
        let ids = conf.get_trimmed_strings("yarn.resourcemanager.ha.rm-ids")?;
        let managers = match conf.get_bool("yarn.resourcemanager.ha.enabled", false)? {
            true => ids.iter().map(|id| manager(&format!(".{id}"))).collect::<Result<_, _>>()?,
            false => vec![manager("")?],
        };
        // Like Hadoop's client, it goes to the cluster directly whatever `http_proxy` says.
        let agent = ureq::Agent::config_builder().proxy(None).timeout_global(Some(TIMEOUT)).build().into();
        Ok(Self {
            agent,
            managers,
            history: conf.get_or("mapreduce.jobhistory.webapp.address", "0.0.0.0:19888")?,
        })
    }

    pub(super) fn metrics(&self) -> Result<Value> {
        Ok(self.ask_manager("metrics", |url| found(self.get(url)?))?["clusterMetrics"].take())
    }

    /// The MapReduce applications that match a query such as `states=RUNNING`.
    pub(super) fn apps(&self, query: &str) -> Result<Vec<App>> {
        let reply = self
            .ask_manager(&format!("apps?applicationTypes=MAPREDUCE&{query}"), |url| found(self.get(url)?))?;
        items(&reply["apps"]["app"]).iter().map(|app| Ok(App::deserialize(app)?)).collect()
    }

    pub(super) fn app(&self, job: &JobId) -> Result<Option<App>> {
        if !is_numeric(job) {
            return Ok(None);
        }
        let reply = self.ask_manager(&app_path(job), |url| self.get(url))?;
        Ok(Option::deserialize(&reply["app"])?)
    }

    /// Asks for the job to be killed. Every user of the cluster can read `reason`.
    pub(super) fn kill(&self, job: &JobId, user: &str, reason: &str) -> Result<()> {
        self.put(job, user, "state", &json!({ "state": "KILLED", "diagnostics": reason }))
    }

    pub(super) fn set_priority(&self, job: &JobId, user: &str, priority: JobPriority) -> Result<()> {
        let number = PRIORITIES.partition_point(|&lower| lower <= priority);
        self.put(job, user, "priority", &json!({ "priority": number }))
    }

    fn put(&self, job: &JobId, user: &str, resource: &str, body: &Value) -> Result<()> {
        let user = percent_encoding::utf8_percent_encode(user, percent_encoding::NON_ALPHANUMERIC);
        self.ask_manager(&format!("{}/{resource}?user.name={user}", app_path(job)), |url| {
            self.agent.put(url).content_type("application/json").send(body.to_string()).map_err(explain)?;
            Ok(())
        })
    }

    /// A resource under the job: from its application master while that runs, and then from the history server.
    ///
    /// Neither answers while the job is starting, or for a moment after it ends.
    pub(super) fn job_resource(&self, app: &App, path: &str) -> Option<Value> {
        let root = match app.state() {
            State::Prep => return None,
            State::Running => format!("{}/ws/v1", app.tracking_url.trim_end_matches('/')),
            _ => format!("http://{}/ws/v1/history", self.history.trim()),
        };
        let reply = self.get(&format!("{root}/mapreduce/jobs/{}{path}", app.job_id().ok()?));
        reply.ok().filter(Value::is_object)
    }

    /// Brings the task counts and progress in `status` up to date.
    pub(super) fn update(&self, app: &App, status: &mut JobStatus) -> Option<()> {
        let job = &self.job_resource(app, "")?["job"];
        let phase = |total: &str, done: &str, percent: &str| {
            let total = job[total].as_u64()?;
            let finished = job[done].as_f64()? / total.max(1) as f64;
            // Hadoop shows a job that has failed as complete.
            let percent = job[percent].as_f64().filter(|_| job["state"] == "RUNNING");
            Some((
                total as usize,
                finished as f32,
                percent.map_or(finished, |percent| percent / 100.0) as f32,
            ))
        };
        (status.maps, _, status.map_progress) = phase("mapsTotal", "mapsCompleted", "mapProgress")?;
        let (reduces, finished, progress) = phase("reducesTotal", "reducesCompleted", "reduceProgress")?;
        status.reduces = reduces;
        // Hadoop takes a reducer of ours for complete once it has its input, when its work has yet to start.
        status.reduce_progress = if app.our_id().is_some() { progress.midpoint(finished) } else { progress };
        Some(())
    }

    pub(super) fn counters(&self, app: &App) -> Option<Counters> {
        let reply = self.job_resource(app, "/counters")?;
        let mut counters = Counters::new();
        for group in items(&reply["jobCounters"]["counterGroup"]) {
            for counter in items(&group["counter"]) {
                let name = (group["counterGroupName"].as_str()?, counter["name"].as_str()?);
                counters.set(name, counter["totalCounterValue"].as_i64()?);
            }
        }
        Some(counters)
    }

    /// What Hadoop has to say of the last failed attempt at `task`.
    pub(super) fn diagnostics(&self, app: &App, task: &str) -> Option<String> {
        let reply = self.job_resource(app, &format!("/tasks/{task}/attempts"))?;
        let failed = items(&reply["taskAttempts"]["taskAttempt"]).iter().filter(|it| it["state"] == "FAILED");
        Some(failed.max_by_key(|it| it["finishTime"].as_u64())?["diagnostics"].as_str()?.to_owned())
    }

    fn ask_manager<T>(&self, path: &str, request: impl Fn(&str) -> Result<T>) -> Result<T> {
        let mut outcome = Err(anyhow!("yarn.resourcemanager.ha.rm-ids names no ResourceManager"));
        for address in self.managers.iter().map(|address| address.trim()) {
            outcome = request(&format!("http://{address}/ws/v1/cluster/{path}")).with_context(|| {
                format!("cannot use the ResourceManager at {address} (yarn.resourcemanager.webapp.address)")
            });
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    /// A resource that does not exist is `null`.
    fn get(&self, url: &str) -> Result<Value> {
        match self.agent.get(url).header("Accept", "application/json").call() {
            Err(ureq::Error::StatusCode(404)) => Ok(Value::Null),
            reply => {
                let body = std::io::BufReader::new(reply.map_err(explain)?.into_body().into_reader());
                serde_json::from_reader(body).context("its answer is not JSON")
            }
        }
    }
}

fn explain(error: ureq::Error) -> anyhow::Error {
    match error {
        ureq::Error::StatusCode(401) => anyhow!("it wants Kerberos over HTTP, which is not supported"),
        ureq::Error::StatusCode(403) => anyhow!("it does not let this user do that"),
        error => error.into(),
    }
}

/// For what every ResourceManager has, so that another server is not taken for an empty cluster.
fn found(reply: Value) -> Result<Value> {
    ensure!(reply.is_object(), "the server there is not a ResourceManager");
    Ok(reply)
}

/// Asks until there is an answer, or the cluster has had time enough.
pub(super) fn patiently<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match ask() {
            None if started.elapsed() < DELAY => sleep(Duration::from_millis(100)),
            answer => return answer,
        }
    }
}

/// YARN's ids are, and ours. Any other could change the meaning of a URL or a path.
pub(super) fn is_numeric(job: &JobId) -> bool {
    job.tracker().parse::<i64>().is_ok()
}

fn app_path(job: &JobId) -> String {
    format!("apps/{}", application_id(job))
}

pub(super) fn application_id(job: &JobId) -> String {
    job.to_string().replacen("job", "application", 1)
}

/// Some of Hadoop's servers write a list of one as the item alone.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        Value::Object(_) => std::slice::from_ref(list),
        _ => &[],
    }
}
