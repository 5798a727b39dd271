//! Runs all of a job's maps, or all of its reduces: starts attempts, watches them and retries them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, bail, ensure};

use super::Tracker;
use super::attempt::Attempt;
use super::slots::Slot;
use super::unit::Unit;
use crate::base::error::STACK_BYTES;
use crate::base::error::catch_panic;
use crate::base::{AttemptReport, JobCounter, State, TaskAttemptId, TaskId, TaskType, now_micros};
use crate::exec::{Assignment, Finished, Outcome, Work};
use crate::runtime::handle::Event;
use crate::shuffle::run::Segment;
use crate::task::Receipt;

/// How often attempts are asked to report.
pub(crate) const TICK: Duration = Duration::from_millis(50);
/// How long a stopped attempt has to end before its thread is given up on.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// Less work than this is done before another attempt has filled its tables.
const WORTH_SHARING: Duration = Duration::from_millis(30);

struct Scheduler<'a> {
    tracker: &'a mut Tracker,
    task_type: TaskType,
    units: Vec<Unit>,
    pending: VecDeque<usize>,
    running: Vec<Attempt>,
    tasks: usize,
    tasks_done: usize,
}

/// Returns the runs that the tasks made, in input order. No attempt outlives the call, unless it hangs.
pub(super) fn run(tracker: &mut Tracker, task_type: TaskType, work: Vec<Work>) -> Result<Vec<Segment>> {
    let retries = tracker.job.settings().retries(task_type);
    let mut tasks = 0;
    let unit = |work: Work| {
        tasks += work.tasks();
        Unit::new(tasks - work.tasks(), work, retries)
    };
    let units: Vec<_> = work.into_iter().map(unit).collect();
    let pending = (0..units.len()).collect();
    let mut scheduler =
        Scheduler { tracker, task_type, units, pending, running: Vec::new(), tasks, tasks_done: 0 };
    let result = catch_panic(|| scheduler.complete());
    scheduler.stop_all();
    scheduler.publish();
    scheduler.units.sort_by_key(|unit| unit.first_task);
    result.map(|()| scheduler.units.into_iter().flat_map(|unit| unit.runs).collect())
}

impl Scheduler<'_> {
    fn complete(&mut self) -> Result<()> {
        let mut next_tick = Instant::now() + TICK;
        while self.tasks_done < self.tasks {
            ensure!(!self.tracker.handle.is_killed(), "killed");
            self.rebalance();
            self.launch_pending()?;
            let event = self.tracker.events.recv_timeout(next_tick.saturating_duration_since(Instant::now()));
            if let Ok(Event::Ended(place, outcome)) = event {
                self.settle(place, outcome)?;
            }
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                self.watch()?;
                self.publish();
                // A counter for each key would fill the memory long before its attempt ended.
                let settings = self.tracker.job.settings();
                self.tracker.handle.update(|report| {
                    report.counters.check_limits(settings.max_counters, settings.max_counter_groups)
                })?;
            }
        }
        Ok(())
    }

    /// If a slot would stand idle, queues some tasks of the attempt that has the most left to do.
    fn rebalance(&mut self) {
        let settings = self.tracker.job.settings();
        let is_idle = self.pending.is_empty() && self.running.len() < settings.slots;
        if is_idle
            && !settings.in_processes
            && self.tracker.has_batch_per_slot()
            && let Some(donor) = self.running.iter().max_by_key(|attempt| attempt.backlog())
            && donor.backlog() > WORTH_SHARING
            && let Some(kept) = donor.give_half_away()
        {
            self.tracker.handle.update(|report| report.attempts[donor.place].tasks = kept);
            let unit = self.units[donor.unit].split_off(kept);
            self.pending.push_back(self.units.len());
            self.units.push(unit);
        }
    }

    /// An inexact combiner's memory does not shrink with more slots, so fewer of its tasks may run at once.
    fn wants_slot(&self) -> bool {
        let settings = self.tracker.job.settings();
        let is_limited = self.task_type == TaskType::Map
            && self.tracker.plan.combining().is_some()
            && !(self.tracker.plan.is_exact() && settings.combine_passes <= 1);
        let fitting = (settings.slots * settings.task_bytes / settings.combine_bytes).max(1);
        !self.pending.is_empty() && (!is_limited || self.running.len() < fitting)
    }

    fn launch_pending(&mut self) -> Result<()> {
        let (slots, handle) = (Arc::clone(&self.tracker.slots), self.tracker.handle.clone());
        slots.set_waiting(&handle, self.wants_slot());
        while let Some(&unit) = self.pending.front()
            && self.wants_slot()
            && let Some(slot) = slots.take(&handle, self.task_type)
        {
            self.pending.pop_front();
            self.launch(unit, slot)?;
        }
        slots.set_waiting(&handle, self.wants_slot());
        Ok(())
    }

    fn launch(&mut self, unit: usize, slot: Slot) -> Result<()> {
        let Tracker { job, handle, executor, committer, buckets, .. } = &*self.tracker;
        let spare_threads = (job.settings().slots / self.units.len()).saturating_sub(1);
        let selection = self.units[unit].selection();
        let Unit { first_task, work, attempts, .. } = &mut self.units[unit];
        let first = TaskAttemptId::new(
            TaskId::new(job.job_id().clone(), self.task_type, *first_task as u32),
            *attempts,
        );
        *attempts += 1;
        let mut assignment = Assignment {
            first,
            work: Arc::clone(work),
            output_dirs: Vec::new(),
            spare_threads,
            selection,
            buckets: *buckets,
        };
        assignment.output_dirs =
            (0..work.tasks()).map(|n| committer.attempt_dir(&assignment.attempt_id(n))).collect();
        let place = handle.update(|report| {
            report.status.state = State::Running;
            report.attempts.push(AttemptReport::starting(&assignment.first, work.tasks(), slot.index));
            report.attempts.len() - 1
        });
        let attempt = Attempt::new(unit, place, assignment, slot);
        let thread = (
            Arc::clone(executor),
            Arc::clone(&attempt.assignment),
            Arc::clone(&attempt.live),
            handle.clone(),
        );
        std::thread::Builder::new()
            .name("task".into())
            .stack_size(STACK_BYTES)
            .spawn(move || {
                let (executor, assignment, live, handle) = thread;
                handle.send(Event::Ended(place, executor.run(&assignment, &live)));
            })
            .context("cannot start a thread for a task")?;
        self.running.push(attempt);
        Ok(())
    }

    /// Commits an attempt that has ended, or queues its tasks again, or fails the job.
    fn settle(&mut self, place: usize, outcome: Outcome) -> Result<()> {
        let Some(attempt) = self.take_running(place) else { return Ok(()) };
        let outcome = match outcome {
            _ if attempt.timed_out => Err(anyhow!(self.timed_out()).into()),
            outcome => outcome,
        };
        let (task, record) = attempt.whereabouts();
        let is_verdict = !outcome.as_ref().is_err_and(|failure| failure.from_system);
        if is_verdict && self.units[attempt.unit].concludes_trial(outcome.is_err().then_some(record)) {
            self.close(&attempt, State::Killed, None);
        } else {
            match outcome {
                Ok(Finished { runs, receipts }) => {
                    self.close(&attempt, State::Succeeded, None);
                    self.units[attempt.unit].runs = runs;
                    return self.commit(&attempt, &receipts);
                }
                Err(mut failure) => {
                    failure.message = self.fail(&attempt, &failure.message);
                    let others = self.units[attempt.unit].break_up(attempt.live.state.lock().current);
                    self.pending.extend(self.units.len()..self.units.len() + others.len());
                    self.units.extend(others);
                    self.units[attempt.unit].count_failure(&task, failure, record)?;
                }
            }
        }
        self.pending.push_front(attempt.unit);
        Ok(())
    }

    fn commit(&mut self, attempt: &Attempt, receipts: &[Receipt]) -> Result<()> {
        let Tracker { job, committer, counters, .. } = &mut *self.tracker;
        counters.merge(&attempt.live.state.lock().counters);
        counters.check_limits(job.settings().max_counters, job.settings().max_counter_groups)?;
        let tasks = self.units[attempt.unit].work.tasks();
        self.tasks_done += tasks;
        receipts.iter().try_for_each(|receipt| committer.accept(receipt))
    }

    /// Records a failure, and returns its message with the input that the task was reading.
    fn fail(&mut self, attempt: &Attempt, message: &str) -> String {
        let message = attempt.assignment.work.explain(attempt.live.state.lock().current, message);
        self.close(attempt, State::Failed, Some(message.clone()));
        message
    }

    /// Writes an attempt's end into the report and the job's counters.
    fn close(&mut self, attempt: &Attempt, state: State, error: Option<String>) {
        let Tracker { job, handle, committer, counters, .. } = &mut *self.tracker;
        let (started, millis) = handle.update(|report| {
            let report = &mut report.attempts[attempt.place];
            let started = attempt.copy_to(report) + 1;
            (report.state, report.error, report.ended) = (state, error, Some(now_micros()));
            if state == State::Succeeded {
                report.progress = 1.0;
            }
            (started, now_micros().saturating_sub(report.started) / 1000)
        });
        use JobCounter::*;
        let [launched, failed, killed, time] = match self.task_type {
            TaskType::Map => [TotalLaunchedMaps, NumFailedMaps, NumKilledMaps, MillisMaps],
            _ => [TotalLaunchedReduces, NumFailedReduces, NumKilledReduces, MillisReduces],
        };
        // The tasks that a batch had finished before one failed are thrown away, as if killed.
        let failures = usize::from(state == State::Failed);
        let kills = if state == State::Succeeded { 0 } else { started - failures };
        for (counter, amount) in
            [(launched, started), (failed, failures), (killed, kills), (time, millis as usize)]
        {
            counters.increment(counter, amount as i64);
        }
        let splits = (0..started).filter_map(|offset| attempt.assignment.work.split(offset));
        let local =
            splits.filter(|split| split.file().is_some_and(|file| file.path.to_local().is_some())).count();
        if self.task_type == TaskType::Map {
            for (counter, amount) in
                [(DataLocalMaps, local), (RackLocalMaps, 0), (OtherLocalMaps, started - local)]
            {
                counters.increment(counter, amount as i64);
            }
        }
        if state != State::Succeeded || self.task_type != TaskType::Map {
            job.remove_spills(&attempt.assignment.first);
        }
        if state != State::Succeeded {
            (0..started).for_each(|offset| committer.abort_task(&attempt.assignment.attempt_id(offset)));
        }
    }

    /// Asks for reports, and stops attempts that have been silent for too long.
    fn watch(&mut self) -> Result<()> {
        let timeout = self.tracker.job.settings().timeout;
        self.running.iter_mut().for_each(|attempt| attempt.watch(timeout));
        let hung = self.running.iter().find(|attempt| attempt.is_overdue()).map(|attempt| attempt.place);
        let Some(attempt) = hung.and_then(|place| self.take_running(place)) else { return Ok(()) };
        let advice =
            "a thread cannot be ended, but with -D mr.task.isolation=process such an attempt is retried";
        let error = self.fail(&attempt, &format!("{}; {advice}", self.timed_out()));
        bail!("{} hangs: {error}", attempt.whereabouts().0)
    }

    fn timed_out(&self) -> String {
        let millis = self.tracker.job.settings().timeout.unwrap_or_default().as_millis();
        format!("timed out after {millis} ms without progress (mapreduce.task.timeout)")
    }

    fn stop_all(&mut self) {
        self.tracker.slots.set_waiting(&self.tracker.handle, false);
        self.running.iter_mut().for_each(Attempt::stop);
        while !self.running.is_empty() {
            let ended = match self.tracker.events.recv_timeout(TICK) {
                Ok(Event::Ended(place, _)) => Some(place),
                _ => self.running.iter().find(|attempt| attempt.is_overdue()).map(|attempt| attempt.place),
            };
            if let Some(attempt) = ended.and_then(|place| self.take_running(place)) {
                self.close(&attempt, State::Killed, None);
            }
        }
    }

    fn take_running(&mut self, place: usize) -> Option<Attempt> {
        Some(self.running.swap_remove(self.running.iter().position(|attempt| attempt.place == place)?))
    }

    /// Brings the job's report up to date.
    fn publish(&self) {
        self.tracker.handle.update(|report| {
            let mut done = self.tasks_done as f32;
            report.counters.clone_from(&self.tracker.counters);
            for attempt in &self.running {
                let running = &mut report.attempts[attempt.place];
                done += attempt.copy_to(running) as f32 + running.progress;
                report.counters.merge(&running.counters);
            }
            let progress = if self.tasks == 0 { 1.0 } else { done / self.tasks as f32 };
            match self.task_type {
                TaskType::Map => report.status.map_progress = progress,
                _ => report.status.reduce_progress = progress,
            }
        });
    }
}
