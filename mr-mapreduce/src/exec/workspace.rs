//! An attempt as the shuffle sees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use mr_io::fs::{Path, ReadFile, WriteFile};

use crate::base::settings::Settings;
use crate::base::{Budget, Phase, TaskCounter};
use crate::shuffle::{Space, Workspace};
use crate::task::Task;

pub(crate) fn workspace(task: &Task) -> Space {
    Arc::new(Attempt(task.clone()))
}

struct Attempt(Task);

impl Workspace for Attempt {
    fn limits(&self) -> &Settings {
        self.0.settings()
    }

    fn held_runs(&self) -> &Arc<Budget> {
        self.0.held_runs()
    }

    fn create_spill(&self) -> Result<(Path, Box<dyn WriteFile>)> {
        static FILES: AtomicU64 = AtomicU64::new(0);
        let path = self.0.scratch_path(&format!("{}.spill", FILES.fetch_add(1, Relaxed)))?;
        self.0.create(&path).map(|file| (path, file))
    }

    fn open_spill(&self, path: &Path) -> Result<Box<dyn ReadFile>> {
        self.0.open(path)
    }

    /// All that the shuffle does for a reducer counts as merging.
    fn enter(&self, phase: Phase) -> Result<()> {
        self.0.enter(if self.0.is_map() { phase } else { Phase::Merge })
    }

    fn count(&self, counter: TaskCounter, amount: u64) {
        self.0.increment(counter, amount as i64);
    }

    fn count_merge_pass(&self) {
        self.0.increment(("Engine", "Intermediate merge passes"), 1);
    }
}
