//! The time and memory of one whole process, with its children.
//!
//! Linux starts a child's peak memory at its parent's. So a fresh copy of xtask, which has touched almost
//! no memory, starts each command and reports on it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, io, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

use super::projection;
use crate::shell;

/// The argument that makes `xtask bench` call [`serve`].
pub(super) const FLAG: &str = "--measure";

/// How many threads a command is told to use, and how it is timed.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) enum Cores {
    Real(usize),
    Projected(usize),
}

impl Cores {
    pub(super) fn on_this_machine(count: usize) -> Result<Self> {
        Ok(if count <= thread::available_parallelism()?.get() {
            Self::Real(count)
        } else {
            Self::Projected(count)
        })
    }

    /// Real runs give their median. A disturbance only ever lengthens a projection, so the shortest counts.
    pub(super) fn sum_up(self, runs: &[Usage]) -> Usage {
        match self {
            Self::Real(_) => Usage::of_runs(runs),
            Self::Projected(_) => *runs.iter().min_by(|a, b| a.wall.total_cmp(&b.wall)).expect("it has run"),
        }
    }
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(super) struct Usage {
    /// Elapsed seconds, real or projected.
    pub(super) wall: f64,
    /// In a projection, the seconds with at most one runnable thread.
    pub(super) serial: Option<f64>,
    /// User and system seconds, children included.
    pub(super) cpu: f64,
    /// The part of `cpu` that the top process used itself.
    pub(super) own_cpu: f64,
    /// Peak resident bytes of the largest process.
    pub(super) peak: f64,
}

impl Usage {
    /// The median of each time, and the highest peak.
    fn of_runs(runs: &[Usage]) -> Usage {
        let median = |figure: fn(&Usage) -> f64| {
            let mut values: Vec<f64> = runs.iter().map(figure).collect();
            values.sort_by(f64::total_cmp);
            values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
        };
        Usage {
            wall: median(|run| run.wall),
            serial: None,
            cpu: median(|run| run.cpu),
            own_cpu: median(|run| run.own_cpu),
            peak: runs.iter().map(|run| run.peak).fold(0.0, f64::max),
        }
    }
}

/// Runs a shell command in `folder`. If it fails, the error ends with its last messages.
pub(super) fn run(command: &str, folder: &Path, cores: Cores) -> Result<Usage> {
    let mut meter = Command::new("taskset");
    meter.arg("--cpu-list").env_remove("HADOOP_CONF_DIR");
    let (Cores::Real(threads) | Cores::Projected(threads)) = cores;
    if let Cores::Real(_) = cores {
        meter.arg(format!("0-{}", threads - 1));
    } else {
        // On its one core, our program would choose one slot.
        let site = format!(
            "<configuration><property><name>mr.slots</name><value>{threads}</value></property></configuration>"
        );
        let conf =
            shell::cached("bench-conf", &site, |conf| shell::write(&conf.join("mapred-site.xml"), &site))?;
        meter.arg("1").env("HADOOP_CONF_DIR", conf);
    }
    meter.envs(["POLARS_MAX_THREADS", "DUCKDB_THREADS"].map(|name| (name, threads.to_string())));
    meter.arg(env::current_exe()?).args(["bench", FLAG, &serde_json::to_string(&cores)?, command]);
    let output = meter.current_dir(folder).output().context("cannot start taskset")?;
    let log = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = log.lines().collect();
    ensure!(output.status.success(), "{}", lines[lines.len().saturating_sub(12)..].join("\n    "));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The other end of [`run`]: prints the command's [`Usage`] as JSON.
pub(super) fn serve(cores: &str, command: &str) -> Result<()> {
    let cores = serde_json::from_str(cores)?;
    let confine = if let Cores::Projected(_) = cores { "taskset --cpu-list 0" } else { "" };
    let mut sh = Command::new("sh");
    sh.arg("-c").arg(format!("exec {confine} {command}")).stdin(Stdio::null()).stdout(io::stderr());
    let start = Instant::now();
    let mut child = sh.spawn()?;
    // Leave it unreaped for now: only then does /proc tell its own time from its children's.
    let (wall, serial) = match cores {
        Cores::Real(_) => {
            waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
            (start.elapsed().as_secs_f64(), None)
        }
        Cores::Projected(cores) => {
            let projection = projection::watch(Pid::from_child(&child), cores)?;
            (projection.seconds, Some(projection.serial))
        }
    };
    let own_share = own_share(&shell::read(format!("/proc/{}/stat", child.id()).as_ref())?)?;
    let used = child.wait4()?;
    ensure!(used.status.success(), "failed ({})", used.status);
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    let usage = Usage { wall, serial, cpu, own_cpu: cpu * own_share, peak: used.rusage.maxrss as f64 };
    Ok(serde_json::to_writer(io::stdout(), &usage)?)
}

/// Fields 14 to 17 of `/proc/PID/stat` are user and system ticks: the process's own, then its children's.
fn own_share(stat: &str) -> Result<f64> {
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let ticks = after_name.split_whitespace().skip(11).take(4).map(str::parse);
    let ticks: Vec<f64> = ticks.collect::<Result<_, _>>()?;
    Ok(ticks.iter().take(2).sum::<f64>() / ticks.iter().sum::<f64>().max(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_own_time_from_childrens() {
        assert_eq!(own_share("7 (a) b) Z 1 7 7 0 -1 4 9 9 0 0 15 10 70 5 20 0").unwrap(), 0.25);
    }

    #[test]
    fn takes_median_times_and_the_highest_peak() {
        let runs = [3.0, 9.0, 1.0, 4.0].map(|n| Usage { wall: n, peak: n, ..Usage::default() });
        assert_eq!(Usage::of_runs(&runs[..3]).wall, 3.0);
        assert_eq!((Usage::of_runs(&runs).wall, Usage::of_runs(&runs).peak), (3.5, 9.0));
    }
}
