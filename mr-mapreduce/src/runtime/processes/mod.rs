//! The back end that runs attempts in child processes, which it reuses and talks to.

mod child;

use std::io::{BufRead, BufReader, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow};
pub(super) use child::{TASK_FLAG, serve};
use parking_lot::Mutex;

use self::child::{Greeting, Reply, Request, send};
use super::tracker::{self, Executor, GRACE, Slots, TICK};
use super::{Backend, JobHandle};
use crate::base::settings::Resources;
use crate::exec::{Assignment, Job, Outcome, Recipe};
use crate::task::{JobContext, Live, ProcessGroup, this_program};

pub(super) struct Processes<'a> {
    pub(super) slots: &'a Arc<Slots>,
    pub(super) resources: Resources,
}

impl Backend for Processes<'_> {
    fn start(&self, job: &Job, context: JobContext) -> Result<JobHandle> {
        let greeting = Greeting {
            recipe: Recipe::of(job)?,
            id: context.job_id().clone(),
            resources: self.resources,
            scratch: context.scratch_dir()?.into(),
            cache: context.cache().clone(),
        };
        let attempts_each = context.settings().attempts_per_process;
        let workers = Workers { job: context.clone(), greeting, attempts_each, idle: Mutex::default() };
        tracker::start(self.slots, Arc::new(workers), job, context)
    }
}

struct Workers {
    job: JobContext,
    greeting: Greeting,
    attempts_each: usize,
    idle: Mutex<Vec<Worker>>,
}

impl Executor for Workers {
    fn run(&self, assignment: &Arc<Assignment>, live: &Arc<Live>) -> Outcome {
        let reused = self.idle.lock().pop();
        let mut worker = reused.map_or_else(|| Worker::start(&self.job, &self.greeting), Ok)?;
        let finished = worker.run(assignment, live)??;
        // A process whose attempt failed may be in any state, so only this path keeps it.
        worker.attempts += 1;
        if worker.attempts < self.attempts_each {
            self.idle.lock().push(worker);
        }
        Ok(finished)
    }

    fn shut_down(&self) {
        self.idle.lock().clear();
    }
}

/// A child process, killed when dropped, along with what it started.
struct Worker {
    process: ProcessGroup,
    socket: BufReader<UnixStream>,
    attempts: usize,
}

impl Worker {
    fn start(job: &JobContext, greeting: &Greeting) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        // In a group of its own, it hears of Ctrl-C from us, in good order.
        let mut command = Command::new(this_program()?);
        command
            .arg0(std::env::args_os().next().unwrap_or_default())
            .arg(TASK_FLAG)
            .stdin(OwnedFd::from(theirs));
        let process = job.spawn(&mut command).context("cannot start a task process")?;
        // Its copy of the child's socket would hide the child's death.
        drop(command);
        let mut worker = Self { process, socket: BufReader::new(ours), attempts: 0 };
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
        match self.process.end() {
            Ok(status) => anyhow!("the task's process ended ({status})"),
            Err(error) => error.into(),
        }
    }
}
