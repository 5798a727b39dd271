//! Finding and ending exactly the processes that a daemon started.
//!
//! A process id proves nothing, since ids are reused, and containers leave their parent's session and
//! may outlive it. So each daemon gets a unique mark in its environment, which its descendants inherit.

use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

/// The environment variable that holds the mark.
pub(super) const MARK: &str = "MR_CLUSTER_DAEMON";

/// Whether process `pid` is alive and carries `mark`.
pub(super) fn has_mark(pid: i32, mark: &str) -> bool {
    let wanted = format!("{MARK}={mark}");
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|block| block.split(|&byte| byte == 0).any(|entry| entry == wanted.as_bytes()))
}

/// Kills every process that carries `mark`, and waits until none is left.
pub(super) fn kill_marked(mark: &str) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        let pids = marked(mark)?;
        if pids.is_empty() {
            return Ok(());
        }
        ensure!(Instant::now() < deadline, "processes {pids:?} survive SIGKILL");
        for pid in pids.into_iter().filter_map(Pid::from_raw) {
            match kill_process(pid, Signal::KILL) {
                Ok(()) | Err(Errno::SRCH) => {}
                Err(error) => return Err(error.into()),
            }
        }
        thread::sleep(Duration::from_millis(50));
    }
}

fn marked(mark: &str) -> Result<Vec<i32>> {
    let pids = fs::read_dir("/proc")?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    Ok(pids.filter(|&pid| has_mark(pid, mark)).collect())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Child, Command, Stdio};

    use super::*;

    /// Runs a script under `mark` until it has printed a line.
    fn start(mark: &str, script: &str) -> (Child, String) {
        let mut shell = Command::new("sh");
        let mut child = shell.args(["-c", script]).env(MARK, mark).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        (child, line)
    }

    #[test]
    fn kills_orphans_and_spares_a_similar_mark() {
        let mark = format!("test-{}-node1", std::process::id());
        let (mut bystander, _) = start(&format!("{mark}0"), "echo; exec sleep 60");
        let (mut parent, orphan) = start(&mark, "sh -c 'echo $$; while :; do sleep 1; done' &");
        parent.wait().unwrap();
        let orphan = orphan.trim().parse().unwrap();
        assert!(has_mark(orphan, &mark));

        kill_marked(&mark).unwrap();

        let spared = bystander.try_wait().unwrap().is_none();
        bystander.kill().unwrap();
        bystander.wait().unwrap();
        assert!(spared);
        assert!(!has_mark(orphan, &mark));
    }
}
