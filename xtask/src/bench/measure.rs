//! The time and memory of one whole process, with its children.
//!
//! Linux starts a child's peak memory at its parent's. So a fresh copy of xtask, which has touched almost
//! no memory, starts each command and reports on it.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde::{Deserialize, Serialize};
use wait4::Wait4;

use crate::shell;

/// The argument that makes `xtask bench` call [`serve`].
pub(super) const FLAG: &str = "--measure";

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub(super) struct Usage {
    /// Elapsed seconds.
    pub(super) wall: f64,
    /// User and system seconds, children included.
    pub(super) cpu: f64,
    /// The part of `cpu` that the top process used itself.
    pub(super) own_cpu: f64,
    /// Peak resident bytes of the largest process.
    pub(super) peak: f64,
}

impl Usage {
    /// The median of each time, and the highest peak.
    pub(super) fn of_runs(runs: &[Usage]) -> Usage {
        let median = |figure: fn(&Usage) -> f64| {
            let mut values: Vec<f64> = runs.iter().map(figure).collect();
            values.sort_by(f64::total_cmp);
            values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
        };
        Usage {
            wall: median(|run| run.wall),
            cpu: median(|run| run.cpu),
            own_cpu: median(|run| run.own_cpu),
            peak: runs.iter().map(|run| run.peak).fold(0.0, f64::max),
        }
    }
}

/// Runs a shell command in `folder` on two cores. If it fails, the error ends with its last messages.
pub(super) fn run(command: &str, folder: &Path) -> Result<Usage> {
    let mut meter = Command::new("taskset");
    meter.args(["--cpu-list", "0,1"]).arg(env::current_exe()?).args(["bench", FLAG, command]);
    let output = meter.current_dir(folder).output().context("cannot start taskset")?;
    let log = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = log.lines().collect();
    ensure!(output.status.success(), "{}", lines[lines.len().saturating_sub(12)..].join("\n    "));
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// The other end of [`run`]: prints the command's [`Usage`] as JSON.
pub(super) fn serve(command: &str) -> Result<()> {
    let mut sh = Command::new("sh");
    sh.arg("-c").arg(format!("exec {command}")).stdin(Stdio::null()).stdout(io::stderr());
    let start = Instant::now();
    let mut child = sh.spawn()?;
    // Leave it unreaped for now: only then does /proc tell its own time from its children's.
    waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
    let wall = start.elapsed().as_secs_f64();
    let own_share = own_share(&shell::read(format!("/proc/{}/stat", child.id()).as_ref())?)?;
    let used = child.wait4()?;
    ensure!(used.status.success(), "failed ({})", used.status);
    let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
    let usage = Usage { wall, cpu, own_cpu: cpu * own_share, peak: used.rusage.maxrss as f64 };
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
