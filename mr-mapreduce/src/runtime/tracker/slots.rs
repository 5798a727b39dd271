//! The queue for slots, shared by a cluster's jobs.

use std::cmp::Reverse;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::base::{ClusterMetrics, TaskType};
use crate::runtime::JobHandle;
use crate::runtime::handle::Event;
use crate::runtime::history::ClusterLoad;

pub(crate) struct Slots(Mutex<Pool>);

struct Pool {
    /// What each slot is running.
    slots: Vec<Option<TaskType>>,
    /// Jobs that have tasks ready to start.
    waiting: Vec<JobHandle>,
    submissions: i32,
}

/// A slot in use, freed when dropped.
pub(super) struct Slot {
    slots: Arc<Slots>,
    pub(super) index: usize,
}

impl Slots {
    pub(crate) fn new(count: usize) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Pool { slots: vec![None; count], waiting: Vec::new(), submissions: 0 })))
    }

    pub(super) fn count_submission(&self) {
        self.0.lock().submissions += 1;
    }

    /// Puts `job` in the queue or takes it out.
    pub(super) fn set_waiting(&self, job: &JobHandle, waiting: bool) {
        let mut pool = self.0.lock();
        pool.waiting.retain(|other| !other.is(job));
        pool.waiting.extend(waiting.then(|| job.clone()));
        pool.wake_first_unless(Some(job));
    }

    /// A free slot, if no other job in the queue comes before `job`.
    pub(super) fn take(self: &Arc<Self>, job: &JobHandle, task_type: TaskType) -> Option<Slot> {
        let mut pool = self.0.lock();
        let index = pool.slots.iter().position(Option::is_none)?;
        if !pool.first()?.is(job) {
            pool.wake_first_unless(None);
            return None;
        }
        pool.slots[index] = Some(task_type);
        Some(Slot { slots: Arc::clone(self), index })
    }

    pub(super) fn load(&self) -> ClusterLoad {
        ClusterLoad { id: format!("{}-{self:p}", std::process::id()), metrics: self.metrics() }
    }

    pub(crate) fn metrics(&self) -> ClusterMetrics {
        let pool = self.0.lock();
        let running = |task_type| pool.slots.iter().filter(|slot| **slot == Some(task_type)).count() as i32;
        let (maps, reduces) = (running(TaskType::Map), running(TaskType::Reduce));
        ClusterMetrics {
            running_maps: maps,
            running_reduces: reduces,
            occupied_map_slots: maps,
            occupied_reduce_slots: reduces,
            map_slots: pool.slots.len() as i32,
            reduce_slots: pool.slots.len() as i32,
            total_job_submissions: pool.submissions,
            trackers: 1,
            // A task needs only one slot, so none is held back, and the only machine is never shunned.
            ..ClusterMetrics::default()
        }
    }
}

impl Pool {
    fn first(&self) -> Option<&JobHandle> {
        self.waiting
            .iter()
            .min_by_key(|job| job.update(|r| (Reverse(r.status.priority), r.status.id.number())))
    }

    fn wake_first_unless(&self, awake: Option<&JobHandle>) {
        if self.slots.contains(&None)
            && let Some(first) = self.first()
            && awake.is_none_or(|awake| !awake.is(first))
        {
            first.send(Event::Look);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut pool = self.slots.0.lock();
        pool.slots[self.index] = None;
        pool.wake_first_unless(None);
    }
}
