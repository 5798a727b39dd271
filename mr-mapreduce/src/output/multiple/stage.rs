//! Opens a task's extra outputs before a stage, and closes them after it.
//!
//! Record writers cannot move between threads and stages must, so the files stay with the task's thread.

use std::cell::RefCell;
use std::thread::{self, ThreadId};

use anyhow::{Result, ensure};

use super::files::Files;
use crate::{Context, Mapper, PerTask, Reducer, Task, Values, permanent};

thread_local! {
    /// The files of the task on this thread, and how many of its stages have yet to clean up.
    static OPEN: RefCell<Option<(Files, usize)>> = const { RefCell::new(None) };
}

/// Wraps a mapper or reducer that writes to [`MultipleOutputs`](super::MultipleOutputs), and closes them
/// after its `cleanup`.
#[derive(Clone)]
pub struct WithOutputs<S> {
    stage: S,
    lease: PerTask<Lease>,
}

impl<S> WithOutputs<S> {
    /// Wraps `stage`.
    pub fn new(stage: S) -> Self {
        Self { stage, lease: PerTask::default() }
    }
}

fn is_of(files: &Files, task: &Task) -> bool {
    std::ptr::eq(files.task.attempt_id(), task.attempt_id())
}

pub(super) fn with_files(task: &Task, write: impl FnOnce(&mut Files) -> Result<()>) -> Result<()> {
    OPEN.with_borrow_mut(|open| match open {
        Some((files, _)) if is_of(files, task) => write(files),
        _ => Err(permanent(
            "MultipleOutputs are not open here: wrap the stage in WithOutputs::new, and write on its thread",
        )),
    })
}

/// One stage's use of the files. Dropped without `end`, as when an attempt fails, it abandons them.
struct Lease {
    task: Task,
    thread: ThreadId,
    ended: bool,
}

impl Lease {
    fn begin(task: &Task) -> Self {
        OPEN.with_borrow_mut(|open| match open {
            Some((files, stages)) if is_of(files, task) => *stages += 1,
            _ => *open = Some((Files::new(task, suffix(task)), 1)),
        });
        Self { task: task.clone(), thread: thread::current().id(), ended: false }
    }

    fn end(mut self) -> Result<()> {
        self.ended = true;
        let open = OPEN.take().filter(|(files, _)| is_of(files, &self.task));
        let lost = || permanent("WithOutputs was not set up and cleaned up on one thread");
        ensure!(self.thread == thread::current().id(), lost());
        match open.ok_or_else(lost)? {
            (files, 1) => files.close(counter_group(&self.task)?),
            (files, stages) => {
                OPEN.set(Some((files, stages - 1)));
                Ok(())
            }
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.ended {
            drop(OPEN.with_borrow_mut(|open| open.take_if(|(files, _)| is_of(files, &self.task))));
        }
    }
}

/// Unlike part files, these say `m` or `r` in the old API too: a job's maps and reduces may both write them.
fn suffix(task: &Task) -> String {
    format!("-{}-{:05}", task.attempt_id().task_type().letter(), task.partition())
}

fn counter_group(task: &Task) -> Result<Option<&'static str>> {
    let (setting, group) = match task.settings().old_api {
        true => ("mo.counters", "org.apache.hadoop.mapred.lib.MultipleOutputs"),
        false => {
            ("mapreduce.multipleoutputs.counters", "org.apache.hadoop.mapreduce.lib.output.MultipleOutputs")
        }
    };
    Ok(task.conf().get_bool(setting, false)?.then_some(group))
}

impl<K, V, M: Mapper<K, V>> Mapper<K, V> for WithOutputs<M> {
    type KeyOut = M::KeyOut;
    type ValueOut = M::ValueOut;

    fn setup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.lease.set(Lease::begin(cx));
        self.stage.setup(cx)
    }

    #[inline(always)]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.stage.map(key, value, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.stage.cleanup(cx)?;
        self.lease.take()?.end()
    }

    #[inline(always)]
    fn is_done(&self) -> bool {
        self.stage.is_done()
    }
}

impl<K, V, R: Reducer<K, V>> Reducer<K, V> for WithOutputs<R> {
    type KeyOut = R::KeyOut;
    type ValueOut = R::ValueOut;

    fn setup(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.lease.set(Lease::begin(cx));
        self.stage.setup(cx)
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        key: &K,
        values: &mut Values<K, V>,
        cx: &mut Context<R::KeyOut, R::ValueOut>,
    ) -> Result<()> {
        self.stage.reduce(key, values, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<R::KeyOut, R::ValueOut>) -> Result<()> {
        self.stage.cleanup(cx)?;
        self.lease.take()?.end()
    }
}
