//! Where attempts run: on the calling thread, or in reused child processes that it talks to.

use std::io::{BufRead, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};

use super::child::{Greeting, Reply, Request, TASK_FLAG, send};
use super::phase::{GRACE, TICK};
use crate::job::{Plan, Recipe};
use crate::settings::Resources;
use crate::task::{Assignment, Live, Outcome};
use crate::{Job, JobContext};

pub(super) enum Executor {
    Threads { plan: Arc<dyn Plan>, job: JobContext },
    Processes { greeting: Box<Greeting>, attempts_each: usize, idle: Mutex<Vec<Worker>> },
}

impl Executor {
    pub(super) fn new(job: &Job, context: &JobContext, resources: Resources) -> Result<Self> {
        if !context.settings().in_processes {
            return Ok(Self::Threads { plan: Arc::clone(&job.plan), job: context.clone() });
        }
        let greeting = Greeting {
            recipe: Recipe::of(job)?,
            id: context.job_id().clone(),
            resources,
            scratch: context.scratch_dir()?.into(),
            cache: context.cache().clone(),
        };
        let attempts_each = context.settings().attempts_per_process;
        Ok(Self::Processes { greeting: Box::new(greeting), attempts_each, idle: Mutex::default() })
    }

    pub(super) fn run(&self, assignment: &Arc<Assignment>, live: &Arc<Live>) -> Outcome {
        match self {
            Self::Threads { plan, job } => assignment.run(plan.as_ref(), job, live),
            Self::Processes { greeting, attempts_each, idle } => {
                let reused = idle.lock().pop();
                let mut worker = reused.map_or_else(|| Worker::start(greeting), Ok)?;
                let runs = worker.run(assignment, live)??;
                // A process whose attempt failed may be in any state, so only this path keeps it.
                worker.attempts += 1;
                if worker.attempts < *attempts_each {
                    idle.lock().push(worker);
                }
                Ok(runs)
            }
        }
    }

    pub(super) fn shut_down(&self) {
        if let Self::Processes { idle, .. } = self {
            idle.lock().clear();
        }
    }
}

/// A child process, killed when dropped, along with what it started.
pub(super) struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
    attempts: usize,
    is_reaped: bool,
}

impl Worker {
    fn start(greeting: &Greeting) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        // In a group of its own, it hears of Ctrl-C from us, in good order.
        let process = Command::new(std::env::current_exe()?)
            .arg(TASK_FLAG)
            .stdin(OwnedFd::from(theirs))
            .process_group(0)
            .spawn()
            .context("cannot start a task process")?;
        let mut worker = Self { process, socket: BufReader::new(ours), attempts: 0, is_reaped: false };
        worker.send(greeting)?;
        Ok(worker)
    }

    /// Relays between the child and `live` until the attempt ends. An error means that the child died.
    fn run(&mut self, assignment: &Arc<Assignment>, live: &Live) -> Result<Outcome> {
        self.send(&Request::Run(Arc::clone(assignment)))?;
        let (mut line, mut beats, mut cancelled, mut asked) = (Vec::new(), 0, None, false);
        loop {
            match self.socket.read_until(b'\n', &mut line) {
                Ok(_) if line.ends_with(b"\n") => {
                    let reply: Reply = serde_json::from_slice(&std::mem::take(&mut line))?;
                    if reply.attempt != assignment.first {
                        continue;
                    }
                    asked = false;
                    *live.state.lock() = reply.state;
                    if std::mem::replace(&mut beats, reply.beats) != reply.beats {
                        live.beat();
                    }
                    if let Some(outcome) = reply.outcome {
                        return Ok(outcome);
                    }
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    if live.is_cancelled() && cancelled.get_or_insert_with(Instant::now).elapsed() > GRACE / 4
                    {
                        return Err(self.death());
                    }
                    // Unanswered requests to a suspended child would fill the socket, and block this thread.
                    if live.is_cancelled() {
                        self.send(&Request::Cancel)?;
                    } else if !std::mem::replace(&mut asked, true) {
                        self.send(&Request::Report)?;
                    }
                }
                _ => return Err(self.death()),
            }
        }
    }

    fn send(&mut self, message: &impl serde::Serialize) -> Result<()> {
        send(self.socket.get_ref(), message).map_err(|_| self.death())
    }

    fn death(&mut self) -> anyhow::Error {
        // Until the child is reaped, no other group can have its id.
        if !std::mem::replace(&mut self.is_reaped, true) {
            let _it_may_have_left_the_group =
                kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        }
        match self.process.kill().and_then(|()| self.process.wait()) {
            Ok(status) => anyhow!("the task's process ended ({status})"),
            Err(error) => error.into(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.death();
    }
}
