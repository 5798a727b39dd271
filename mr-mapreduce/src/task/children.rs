//! Child processes that cannot outlive their job, however its process ends.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::base::error::OrLog;

/// Keeps a list of process groups from lines of `+ ID` and `- ID`. Any other line ends it, as our death does.
const WATCHDOG: &str = r#"
trap '' HUP INT QUIT TERM
groups=' '
while read -r change id && [ -n "$id" ]; do
    if [ "$change" = + ]; then groups="$groups$id "; else groups="${groups%% "$id" *} ${groups#* "$id" }"; fi
done
for id in $groups; do kill -s KILL -- "-$id"; done
if [ -d "$1" ]; then
    rm -rf "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf "$1"; }
fi"#;

/// A shell that waits for this value's end, or the process's, and then kills what is left of a job's
/// children and removes its scratch folder. Nothing inside a process can do that after SIGKILL.
#[derive(Debug)]
pub(crate) struct Watchdog(Option<(Child, PipeWriter)>);

impl Watchdog {
    /// `folder` must be absolute. On a system without a shell, the job runs unwatched.
    pub(crate) fn start(folder: Option<&Path>) -> Arc<Self> {
        let started = io::pipe().and_then(|(theirs, ours)| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", WATCHDOG, "mr-watchdog"]).args(folder).env_clear().current_dir("/");
            shell.env("PATH", std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into()));
            shell.process_group(0).stdin(theirs).stdout(Stdio::null()).stderr(Stdio::null());
            Ok((shell.spawn()?, ours))
        });
        Arc::new(Self(started.inspect_err(|error| log::warn!("cannot start the watchdog: {error}")).ok()))
    }

    pub(crate) fn spawn(self: Arc<Self>, command: &mut Command) -> io::Result<ProcessGroup> {
        let leader = command.process_group(0).spawn()?;
        self.tell('+', &leader);
        Ok(ProcessGroup { leader, status: None, watchdog: self })
    }

    fn tell(&self, change: char, leader: &Child) {
        // One short write, so that the lines of several threads cannot mix.
        if let Some((_, pipe)) = &self.0 {
            (&*pipe)
                .write_all(format!("{change} {}\n", leader.id()).as_bytes())
                .or_log("telling the watchdog");
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((shell, pipe)) = &mut self.0 {
            pipe.write_all(b"end\n").or_log("ending the watchdog");
            shell.wait().or_log("waiting for the watchdog");
        }
    }
}

/// A child process and all that it starts, from [`JobContext::spawn`](crate::JobContext::spawn).
///
/// They are killed when this is dropped, or when our own process ends in any way.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Child,
    status: Option<ExitStatus>,
    watchdog: Arc<Watchdog>,
}

impl ProcessGroup {
    /// The child's standard output and error, where those are piped.
    pub fn take_outputs(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.leader.stdout.take(), self.leader.stderr.take())
    }

    /// Whether the child itself has ended.
    pub fn has_ended(&self) -> io::Result<bool> {
        // It stays unreaped, so that its id cannot pass to another group before `end`.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(self.status.is_some() || waitid(WaitId::Pid(Pid::from_child(&self.leader)), options)?.is_some())
    }

    /// Kills whatever of the group still runs, and returns how the child ended.
    pub fn end(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        if let Err(error) = kill_process_group(Pid::from_child(&self.leader), Signal::KILL) {
            log::debug!("cannot kill process group {}: {error}", self.leader.id());
        }
        // It may have left its group.
        self.leader.kill()?;
        self.watchdog.tell('-', &self.leader);
        Ok(*self.status.insert(self.leader.wait()?))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end().or_log("ending a child process");
    }
}

/// The file of the running program. On Linux it stays that, even if an upgrade replaces or removes its path.
pub(crate) fn this_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
