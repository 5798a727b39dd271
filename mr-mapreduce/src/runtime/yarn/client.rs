//! Calls to the ResourceManager, application masters and the history server.
//!
//! They are the RPCs that Hadoop's own client makes, so they work wherever that does.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use mr_io::rpc::{Endpoint, Service, Token};
use parking_lot::Mutex;
use prost::Message;

use super::messages::{self, App, AppId, AppQuery, Keyed, Many, One, Task, Within};
use crate::base::{Counters, JobId, JobPriority, JobStatus, State, TaskId, TaskType};

/// A server that takes longer would hold up progress and Ctrl-C. It is asked again later.
const TIMEOUTS: [(&str, &str); 2] =
    [("ipc.client.rpc-timeout.ms", "30000"), ("ipc.client.connect.timeout", "10000")];
/// How long the cluster may take to act on a request, or the history server to learn of a job that has ended.
const DELAY: Duration = Duration::from_secs(15);

pub(super) struct Client {
    settings: HashMap<String, String>,
    manager: Service,
    history: Arc<Service>,
    /// The application master that was asked last.
    master: Mutex<Option<(AppId, Arc<Service>)>>,
}

impl Client {
    pub(super) fn new(conf: &Configuration) -> Result<Self> {
        let mut settings: HashMap<_, _> = conf.expanded()?.into_iter().collect();
        settings.extend(TIMEOUTS.map(|(key, value)| (key.into(), value.into())));
        let address = |key: &str, host: &str, port: u16| -> Result<String> {
            let address = conf.get_trimmed(key)?.unwrap_or_else(|| host.trim().into());
            Ok(if address.contains(':') { address } else { format!("{address}:{port}") })
        };
        let manager = |suffix: &str| {
            let host = conf.get_or(&format!("yarn.resourcemanager.hostname{suffix}"), "0.0.0.0")?;
            address(&format!("yarn.resourcemanager.address{suffix}"), &host, 8032)
        };
        let ids = conf.get_trimmed_strings("yarn.resourcemanager.ha.rm-ids")?;
        let managers: Vec<_> = match conf.get_bool("yarn.resourcemanager.ha.enabled", false)? {
            true => ids.iter().map(|id| manager(&format!(".{id}"))).collect::<Result<_>>()?,
            false => vec![manager("")?],
        };
        let manager = Endpoint {
            protocol: "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB",
            principal_key: "yarn.resourcemanager.principal",
            delegation: ("RM_DELEGATION_TOKEN", managers.join(",")),
            addresses: managers,
        };
        let history = Endpoint {
            protocol: "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB",
            principal_key: "mapreduce.jobhistory.principal",
            delegation: ("MR_DELEGATION_TOKEN", String::new()),
            addresses: vec![address("mapreduce.jobhistory.address", "0.0.0.0", 10020)?],
        };
        let (manager, history) =
            (Service::new(manager, &settings, None)?, Service::new(history, &settings, None)?);
        Ok(Self { settings, manager, history: Arc::new(history), master: Mutex::default() })
    }

    pub(super) fn node_counts(&self) -> Result<messages::NodeCounts> {
        Ok(self.ask_manager::<One<_>>("getClusterMetrics", &())?.item.unwrap_or_default())
    }

    pub(super) fn total_mb(&self) -> Result<usize> {
        let nodes: Many<messages::Node> = self.ask_manager("getClusterNodes", &messages::NODE_RUNNING)?;
        Ok(nodes.items.iter().map(|node| usize::try_from(node.capacity).unwrap_or(0)).sum())
    }

    /// The MapReduce applications that the ResourceManager remembers: all, or those with a tag.
    pub(super) fn apps(&self, tag: Option<String>) -> Result<Vec<App>> {
        let query = AppQuery { types: vec!["MAPREDUCE".into()], tags: tag.into_iter().collect() };
        Ok(self.ask_manager::<Many<_>>("getApplications", &query)?.items)
    }

    pub(super) fn app(&self, job: &JobId) -> Result<Option<App>> {
        let Some(id) = AppId::of(job) else { return Ok(None) };
        match self.ask_manager::<One<_>>("getApplicationReport", &One { item: Some(id) }) {
            Err(error) if error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::NotFound) => Ok(None),
            reply => Ok(reply?.item),
        }
    }

    /// Asks for the job to be killed. Every user of the cluster can read `reason`.
    pub(super) fn kill(&self, app: &App, reason: &str) -> Result<()> {
        self.ask_manager("forceKillApplication", &messages::Kill { app: app.id, reason: reason.into() })
    }

    pub(super) fn set_priority(&self, app: &App, priority: JobPriority) -> Result<()> {
        let request = messages::SetPriority { app: app.id, priority: priority.number() };
        self.ask_manager("updateApplicationPriority", &request)
    }

    /// Brings the progress in `status` up to date.
    pub(super) fn update_progress(&self, app: &App, status: &mut JobStatus) -> Option<()> {
        let progress: messages::Progress = self.ask_job::<One<_>>(app, "getJobReport", &about(app))?.item?;
        (status.map_progress, status.reduce_progress) = (progress.maps, progress.reduces);
        // Hadoop takes a reducer of ours for complete once it has its input, when its work has yet to start.
        if app.our_id().is_some() && progress.reduces > 0.0 {
            status.reduce_progress =
                progress.reduces.midpoint(share_done(&self.tasks(app, TaskType::Reduce)?));
        }
        Some(())
    }

    /// Brings the task counts and the progress in `status` up to date.
    pub(super) fn update(&self, app: &App, status: &mut JobStatus) -> Option<()> {
        let (maps, reduces) = (self.tasks(app, TaskType::Map)?, self.tasks(app, TaskType::Reduce)?);
        (status.maps, status.reduces) = (maps.len(), reduces.len());
        // Hadoop shows a job that has failed as complete.
        (status.map_progress, status.reduce_progress) = (share_done(&maps), share_done(&reduces));
        if app.state() == State::Running { self.update_progress(app, status) } else { Some(()) }
    }

    pub(super) fn tasks(&self, app: &App, task_type: TaskType) -> Option<Vec<Task>> {
        let number = if task_type == TaskType::Map { 1 } else { 2 };
        Some(self.ask_job::<Many<_>>(app, "getTaskReports", &Within { parent: job_id(app), number })?.items)
    }

    pub(super) fn counters(&self, app: &App) -> Option<Counters> {
        let reply: One<Many<Keyed<messages::CounterGroup>>> =
            self.ask_job(app, "getCounters", &about(app))?;
        let mut counters = Counters::new();
        for group in reply.item?.items {
            for counter in group.value.counters {
                counters.set((group.key.as_str(), counter.key.as_str()), counter.value.value);
            }
        }
        Some(counters)
    }

    /// What Hadoop has to say of the last failed attempt at `task`.
    pub(super) fn diagnostics(&self, app: &App, task: &TaskId) -> Option<String> {
        let tasks = self.tasks(app, task.task_type())?;
        Some(tasks.into_iter().find(|it| it.id.index == task.index())?.diagnostics.join("\n"))
    }

    fn ask_manager<R: Message + Default>(&self, method: &str, request: &impl Message) -> Result<R> {
        self.manager.call(method, request).with_context(|| {
            let addresses = self.manager.endpoint().addresses.join(" or ");
            format!("cannot use the ResourceManager at {addresses} (yarn.resourcemanager.address)")
        })
    }

    /// Asks the job's application master while that runs, and then the history server.
    ///
    /// Neither answers while the job is starting, or for a moment after it ends.
    fn ask_job<R: Message + Default>(&self, app: &App, method: &str, request: &impl Message) -> Option<R> {
        let service = match app.state() {
            State::Prep => return None,
            // The ResourceManager hides the address from a user who may not see the job.
            State::Running if app.port <= 0 => return None,
            State::Running => self.master(app),
            _ => Ok(Arc::clone(&self.history)),
        };
        let reply = service.and_then(|service| service.call(method, request));
        reply.inspect_err(|error| log::info!("{method} for {}: {error}", app.job_id())).ok()
    }

    fn master(&self, app: &App) -> io::Result<Arc<Service>> {
        let address = format!("{}:{}", app.host, app.port);
        let endpoint = Endpoint {
            protocol: "org.apache.hadoop.mapreduce.v2.api.MRClientProtocolPB",
            addresses: vec![address.clone()],
            ..Endpoint::default()
        };
        let mut last = self.master.lock();
        if let Some((_, known)) = last.as_ref().filter(|(id, it)| *id == app.id && *it.endpoint() == endpoint)
        {
            return Ok(Arc::clone(known));
        }
        let token = app
            .token
            .as_ref()
            .map(|it| Token::new(it.identifier.clone(), it.password.clone(), &it.kind, address));
        let service = Arc::new(Service::new(endpoint, &self.settings, token)?);
        *last = Some((app.id, Arc::clone(&service)));
        Ok(service)
    }
}

fn job_id(app: &App) -> Within<AppId> {
    Within { parent: app.id, number: app.id.number }
}

fn about(app: &App) -> One<Within<AppId>> {
    One { item: Some(job_id(app)) }
}

fn share_done(tasks: &[Task]) -> f32 {
    tasks.iter().filter(|task| task.state == messages::TASK_SUCCEEDED).count() as f32
        / tasks.len().max(1) as f32
}

/// Asks until there is an answer, or the cluster has had time enough.
pub(super) fn patiently<T>(mut ask: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match ask() {
            None if started.elapsed() < DELAY => sleep(Duration::from_millis(200)),
            answer => return answer,
        }
    }
}
