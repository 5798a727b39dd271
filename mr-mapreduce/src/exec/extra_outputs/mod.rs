//! Opens a task's extra outputs before its stage's `setup`, and closes them after its `cleanup`.
//!
//! Record writers cannot move between threads and stages must, so the files stay with the task's thread.

mod files;
mod spool;

use std::cell::RefCell;

use anyhow::Result;

pub(crate) use self::files::{Files, Format};
use crate::base::permanent;
use crate::task::Task;

thread_local! {
    static OPEN: RefCell<Option<Files>> = const { RefCell::new(None) };
}

/// Decides where this thread's extra output goes. Dropped without `close`, it abandons the files.
pub(crate) struct OutputScope {
    outer: Option<Files>,
}

impl OutputScope {
    pub(crate) fn open(task: &Task) -> Self {
        Self { outer: OPEN.replace(Some(Files::new(task, suffix(task)))) }
    }

    /// For a combiner: how often it runs, and on what, must not show in the output.
    pub(crate) fn refusing() -> Self {
        Self { outer: OPEN.take() }
    }

    pub(crate) fn is_unused(&self) -> bool {
        OPEN.with_borrow(|open| open.as_ref().is_none_or(Files::is_empty))
    }

    pub(crate) fn close(self) -> Result<()> {
        let Some(files) = OPEN.take() else { return Ok(()) };
        let group = counter_group(&files.task)?;
        files.close(group)
    }
}

impl Drop for OutputScope {
    fn drop(&mut self) {
        OPEN.set(self.outer.take());
    }
}

pub(crate) fn with_files(task: &Task, write: impl FnOnce(&mut Files) -> Result<()>) -> Result<()> {
    OPEN.with_borrow_mut(|open| match open {
        Some(files) if std::ptr::eq(files.task.attempt_id(), task.attempt_id()) => write(files),
        _ => Err(permanent(
            "only a mapper or reducer can write to MultipleOutputs, not a combiner or another thread",
        )),
    })
}

/// Unlike part files, these always say `m` or `r`: a job's maps and reduces may both write them.
fn suffix(task: &Task) -> String {
    format!("-{}-{:05}", task.attempt_id().task_type().letter(), task.partition())
}

fn counter_group(task: &Task) -> Result<Option<&'static str>> {
    let (setting, group) = task.settings().conventions.output_counters;
    Ok(task.conf().get_bool(setting, false)?.then_some(group))
}
