//! A task process. Its standard input is a socket to the tracker, with one JSON message on each line.

use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use anyhow::{Context as _, Result};
use mr_io::fs::Path;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::base::error::catch_panic;
use crate::base::settings::Resources;
use crate::base::{JobId, TaskAttemptId, permanent};
use crate::exec::{Assignment, Job, Outcome, Recipe};
use crate::runtime::tracker::GRACE;
use crate::task::cache::LocalCache;
use crate::task::{Host, JobContext, Live, LiveState};

/// The only argument of a task process.
pub(crate) const TASK_FLAG: &str = "--mr-task-process";

/// The tracker's first message.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub(super) recipe: Recipe,
    pub(super) id: JobId,
    pub(super) resources: Resources,
    pub(super) scratch: Path,
    pub(super) cache: LocalCache,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Run(Arc<Assignment>),
    Report,
    Cancel,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub(super) attempt: TaskAttemptId,
    pub(super) state: LiveState,
    pub(super) beats: u32,
    pub(super) outcome: Option<Outcome>,
}

pub(super) fn send(mut socket: &UnixStream, message: &impl Serialize) -> Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(socket.write_all(&line)?)
}

type Running = (Arc<Assignment>, Arc<Live>);

/// Runs attempts until the tracker goes away.
pub(crate) fn serve() -> Result<()> {
    let socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
    let mut lines = BufReader::new(socket.try_clone()?).lines().map_while(Result::ok);
    let greeting: Greeting = serde_json::from_str(&lines.next().context("no tracker on standard input")?)?;
    let socket = Arc::new(Mutex::new(socket));
    let (sender, attempts) = channel();
    let listener_socket = Arc::clone(&socket);
    std::thread::spawn(move || listen(lines, &listener_socket, &sender));

    let job = catch_panic(|| rebuild(greeting)).map_err(|error| format!("cannot rebuild the job: {error:#}"));
    for running in attempts {
        let outcome = match &job {
            Ok((job, context)) => running.0.run(job.plan.as_ref(), context, &running.1),
            Err(message) => Err(permanent(message).into()),
        };
        // The process may be killed as soon as it has replied.
        std::io::stdout().flush()?;
        reply(&socket, &running, Some(outcome))?;
    }
    Ok(())
}

fn rebuild(greeting: Greeting) -> Result<(Job, JobContext)> {
    let job = greeting.recipe.build()?;
    let prepared = Some((greeting.scratch.path().into(), greeting.cache));
    let context =
        JobContext::new(greeting.id, job.conf(), Host { prepared, ..Host::new(greeting.resources) })?;
    Ok((job, context))
}

fn listen(lines: impl Iterator<Item = String>, socket: &Mutex<UnixStream>, attempts: &Sender<Running>) {
    let mut current: Option<Running> = None;
    for request in lines.map_while(|line| serde_json::from_str(&line).ok()) {
        match (request, &current) {
            (Request::Run(assignment), _) => {
                let _ = attempts.send(current.insert((assignment, Arc::default())).clone());
            }
            (Request::Report, Some(running)) => {
                running.1.request_report();
                let _ = reply(socket, running, None);
            }
            (Request::Cancel, Some((_, live))) => live.cancel(),
            (_, None) => {}
        }
    }
    // The tracker has died. The attempt gets a moment to end its own children.
    current.inspect(|(_, live)| live.cancel());
    std::thread::sleep(GRACE / 4);
    std::process::exit(1);
}

fn reply(socket: &Mutex<UnixStream>, (assignment, live): &Running, outcome: Option<Outcome>) -> Result<()> {
    let socket = socket.lock();
    let state = live.state.lock().clone();
    send(&socket, &Reply { attempt: assignment.first.clone(), state, beats: live.beats(), outcome })
}
