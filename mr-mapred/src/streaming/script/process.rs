//! A running command and its three pipes, served by one thread.

use std::io::{ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::process::{ChildStderr, ChildStdout, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use mr_mapreduce::{ProcessGroup, Task};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::command::CommandLine;

/// The longest wait before looking whether the attempt was killed or the command has ended.
const TICK: Duration = Duration::from_millis(20);
const READ_BYTES: usize = 128 << 10;

/// After this many small reads in a row, each wait starts with a [`NAP`], so that a script which prints
/// line by line does not wake us for each.
const SMALL_READS: u32 = 32;
const NAP: Duration = Duration::from_millis(1);

/// Takes what a command prints. The bytes that a call does not use are offered again, with more.
pub(super) trait Listener {
    fn task(&self) -> &Task;
    /// Returns how many bytes of standard output it used.
    fn output(&mut self, bytes: &[u8], is_last: bool) -> Result<usize>;
    /// Returns how many bytes of standard error it used.
    fn messages(&mut self, bytes: &[u8], is_last: bool) -> Result<usize>;
    /// The command has read more: `bytes` in all.
    fn consumed(&mut self, bytes: u64);
    fn warn(&mut self, warning: &str);
}

/// A child that leads its own process group. Dropping it kills the group.
pub(super) struct Process {
    group: ProcessGroup,
    stdin: Option<PipeWriter>,
    /// The command's end of `stdin`, which tells how much it has yet to read.
    unread: PipeReader,
    stdout: Inbox<ChildStdout>,
    stderr: Inbox<ChildStderr>,
    may_nap: bool,
    small_reads: u32,
    /// The bytes written to the command, and how many of them it was last seen to have read.
    sent: u64,
    consumed: u64,
}

impl Process {
    pub(super) fn start(command: &CommandLine, task: &Task) -> Result<Self> {
        let (unread, stdin) = std::io::pipe()?;
        let mut group = command.spawn(task, &unread)?;
        let (stdout, stderr) = group.take_outputs();
        let may_nap = enlarge(&stdin) & stdout.as_ref().is_some_and(enlarge);
        let (stdout, stderr) = (Inbox::new(stdout), Inbox::new(stderr));
        let process = Self {
            group,
            stdin: Some(stdin),
            unread,
            stdout,
            stderr,
            may_nap,
            small_reads: 0,
            sent: 0,
            consumed: 0,
        };
        for (pipe, _) in process.open_pipes() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(process)
    }

    /// False once the command has ended.
    pub(super) fn is_reading(&self) -> bool {
        self.stdin.is_some()
    }

    /// Writes `input`, or as much as the command cares to read.
    pub(super) fn send(&mut self, mut input: &[u8], listener: &mut dyn Listener) -> Result<()> {
        while let Some(stdin) = &mut self.stdin
            && !input.is_empty()
        {
            let written = match stdin.write(input) {
                Ok(written) => written,
                Err(error) if is_try_again(&error) => 0,
                Err(error) => return Err(error).context("cannot write to the command"),
            };
            input = &input[written..];
            self.sent += written as u64;
            self.watch_reading(listener)?;
            let received = self.receive(listener)?;
            if written + received > 0 {
                listener.task().progress()?;
            } else if self.group.has_ended()? {
                self.stdin = None;
                break;
            }
            if !input.is_empty() && received < READ_BYTES / 2 {
                // A command that has closed its output is most often about to end.
                self.wait(listener.task(), if self.stdout.pipe.is_some() { TICK } else { 2 * NAP })?;
            }
        }
        Ok(())
    }

    /// Closes the input and serves the command until it ends. Returns the output that is still unused.
    pub(super) fn finish(
        &mut self,
        linger: Duration,
        listener: &mut dyn Listener,
    ) -> Result<(ExitStatus, &[u8])> {
        self.stdin = None;
        let mut quiet_since = None;
        let mut pause = Duration::from_micros(50);
        loop {
            let has_ended = self.group.has_ended()?;
            self.watch_reading(listener)?;
            let received = self.receive(listener)?;
            if received > 0 && !has_ended {
                listener.task().progress()?;
            }
            quiet_since = (has_ended && received == 0).then(|| quiet_since.unwrap_or_else(Instant::now));
            let is_open = self.stdout.pipe.is_some();
            if has_ended && !is_open {
                break;
            }
            if quiet_since.is_some_and(|since| since.elapsed() >= linger) {
                listener.warn("left a process holding its output, which was killed");
                break;
            }
            if received >= READ_BYTES / 2 {
                listener.task().check_killed()?;
            } else if is_open {
                self.wait(listener.task(), TICK)?;
            } else {
                // No pipe will announce the end, which is most often a moment away.
                self.wait(listener.task(), pause)?;
                pause = TICK.min(pause * 2);
            }
        }
        let status = self.group.end().context("cannot wait for the command")?;
        // The bound is for a process that has left the group and never stops printing.
        for _ in 0..64 {
            if self.stderr.fill(|bytes| listener.messages(bytes, false))? == 0 {
                break;
            }
        }
        listener.messages(self.stderr.unused(), true)?;
        Ok((status, self.stdout.unused()))
    }

    /// A command that takes bytes from its pipe is alive, though we may have nothing more to write.
    fn watch_reading(&mut self, listener: &mut dyn Listener) -> Result<()> {
        let consumed = self.sent.saturating_sub(rustix::io::ioctl_fionread(&self.unread)?);
        if consumed > std::mem::replace(&mut self.consumed, consumed) {
            listener.consumed(consumed);
            listener.task().progress()?;
        }
        Ok(())
    }

    /// Reads once from both outputs, and returns how much standard output there was.
    fn receive(&mut self, listener: &mut dyn Listener) -> Result<usize> {
        let messages = self.stderr.fill(|bytes| listener.messages(bytes, false))?;
        let received = self.stdout.fill(|bytes| listener.output(bytes, false))?;
        match received + messages {
            0 => {}
            1..0x8000 => self.small_reads = self.small_reads.saturating_add(1),
            _ => self.small_reads = 0,
        }
        Ok(received)
    }

    fn wait(&self, task: &Task, limit: Duration) -> Result<()> {
        if self.may_nap && self.small_reads >= SMALL_READS {
            std::thread::sleep(NAP);
        }
        let mut pipes: Vec<_> =
            self.open_pipes().map(|(pipe, event)| PollFd::from_borrowed_fd(pipe, event)).collect();
        match poll(&mut pipes, Some(&Timespec::try_from(limit)?)) {
            Ok(_) | Err(Errno::INTR) => task.check_killed(),
            Err(error) => Err(error).context("cannot wait for the command"),
        }
    }

    fn open_pipes(&self) -> impl Iterator<Item = (std::os::fd::BorrowedFd<'_>, PollFlags)> {
        let stdin = self.stdin.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::OUT));
        let stdout = self.stdout.pipe.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        let stderr = self.stderr.pipe.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN));
        [stdin, stdout, stderr].into_iter().flatten()
    }
}

/// A pipe from the command, and the bytes read from it that have not been used.
struct Inbox<P> {
    pipe: Option<P>,
    buffer: Vec<u8>,
    filled: usize,
    /// A long record is looked at again only when it has grown by an eighth.
    offer_at: usize,
}

impl<P: Read> Inbox<P> {
    fn new(pipe: Option<P>) -> Self {
        Self { pipe, buffer: Vec::new(), filled: 0, offer_at: 0 }
    }

    /// Reads once without waiting, offers the unused bytes to `take`, and returns how many came.
    fn fill(&mut self, take: impl FnOnce(&[u8]) -> Result<usize>) -> Result<usize> {
        let Some(pipe) = &mut self.pipe else { return Ok(0) };
        let room = self.filled..self.filled + READ_BYTES;
        if self.buffer.len() < room.end {
            self.buffer.resize(room.end, 0);
        }
        let received = match pipe.read(&mut self.buffer[room]) {
            Ok(received) => received,
            Err(error) if is_try_again(&error) => return Ok(0),
            Err(error) => return Err(error).context("cannot read from the command"),
        };
        self.filled += received;
        if received == 0 {
            self.pipe = None;
        } else if self.filled >= self.offer_at {
            let used = take(self.unused())?;
            self.buffer.copy_within(used..self.filled, 0);
            self.filled -= used;
            self.offer_at = if self.filled > READ_BYTES { self.filled + self.filled / 8 } else { 0 };
        }
        Ok(received)
    }

    fn unused(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }
}

fn is_try_again(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Larger pipes mean fewer switches between us and the command. A user's quota may refuse them.
#[cfg(target_os = "linux")]
fn enlarge(pipe: &impl AsFd) -> bool {
    rustix::pipe::fcntl_setpipe_size(pipe, 512 << 10).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn enlarge(_: &impl AsFd) -> bool {
    false
}
