//! Projects a command's time on more cores than the machine has. It runs on one core, with its many threads,
//! while another core counts the runnable ones. A moment with n of them would pass min(n, cores) times as fast.
//!
//! That shows serial phases, stragglers, and work that grows with the threads. It does not show the limits
//! of memory bandwidth or contended locks, and it takes a spinning thread for a useful one.

use std::collections::HashMap;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

const PAUSE: Duration = Duration::from_micros(500);
/// Long enough for the scheduler to give every thread its share.
const STRETCH_SECONDS: f64 = 0.5;

#[derive(Default)]
pub(super) struct Projection {
    cores: usize,
    /// The projected seconds of the stretches that have ended.
    pub(super) seconds: f64,
    /// Seconds with at most one runnable thread.
    pub(super) serial: f64,
    stretch: Stretch,
    /// The seconds that each thread had run when the stretch began, and has run now.
    threads: HashMap<String, (f64, f64)>,
}

#[derive(Default)]
struct Stretch {
    real: f64,
    projected: f64,
}

/// Watches a child until it exits, and leaves it unreaped.
pub(super) fn watch(child: Pid, cores: usize) -> Result<Projection> {
    let mut projection = Projection { cores, ..Projection::default() };
    let (id, mut last) = (child.as_raw_nonzero().to_string(), Instant::now());
    let has_exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | WaitIdOptions::NOHANG;
    while waitid(WaitId::Pid(child), has_exited)?.is_none() {
        let runnable = projection.count_runnable(&id);
        thread::sleep(PAUSE);
        let now = Instant::now();
        projection.pass((now - last).as_secs_f64(), runnable);
        last = now;
    }
    projection.end_stretch();
    Ok(projection)
}

impl Projection {
    /// Counts in a process and its descendants. A thread or process that ends meanwhile has just been running.
    fn count_runnable(&mut self, process: &str) -> usize {
        let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else { return 1 };
        threads.flatten().map(|thread| self.count_under(&thread).unwrap_or(1)).sum()
    }

    fn count_under(&mut self, thread: &fs::DirEntry) -> Option<usize> {
        let read = |name| fs::read_to_string(thread.path().join(name)).ok();
        let is_runnable = read("stat")?.rsplit_once(") ")?.1.starts_with('R');
        let nanoseconds: f64 = read("schedstat")?.split(' ').next()?.parse().ok()?;
        self.threads.entry(thread.file_name().into_string().ok()?).or_default().1 = nanoseconds / 1e9;
        let below: usize = read("children")?.split_whitespace().map(|child| self.count_runnable(child)).sum();
        Some(usize::from(is_runnable) + below)
    }

    fn pass(&mut self, seconds: f64, runnable: usize) {
        if runnable <= 1 {
            self.serial += seconds;
        }
        self.stretch.real += seconds;
        self.stretch.projected += seconds / runnable.clamp(1, self.cores) as f64;
        if self.stretch.real >= STRETCH_SECONDS {
            self.end_stretch();
        }
    }

    /// No stretch is shorter than its busiest thread's work in it.
    fn end_stretch(&mut self) {
        let work = self.threads.values_mut().map(|(before, now)| *now - std::mem::replace(before, *now));
        self.seconds += work.fold(std::mem::take(&mut self.stretch).projected, f64::max);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_time_that_threads_share_shrinks() {
        let mut projection = Projection { cores: 4, ..Projection::default() };
        [(1.0, 0), (1.0, 1), (1.0, 2), (1.0, 16)].into_iter().for_each(|(time, n)| projection.pass(time, n));
        assert_eq!((projection.seconds, projection.serial), (2.75, 2.0));

        projection.threads.insert("busy".into(), (0.0, 0.75));
        projection.pass(1.0, 16);
        assert_eq!(projection.seconds, 3.5);
        projection.pass(1.0, 16);
        assert_eq!(projection.seconds, 3.75);
    }
}
