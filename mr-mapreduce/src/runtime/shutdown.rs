//! Ctrl-C, SIGTERM and SIGHUP: while jobs run they kill the jobs, and otherwise they end the process as usual.

use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::flag;

use crate::base::error::OrLog;

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static ACTIVE: Mutex<usize> = Mutex::new(0);
static ALL_ENDED: Condvar = Condvar::new();

/// Only the program's entry point calls this: a library leaves signals to its host.
pub(crate) fn install_handlers() -> Result<()> {
    for signal in stop_signals() {
        flag::register_conditional_default(signal, Arc::clone(&IDLE))?;
        flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
        // Only a person repeats Ctrl-C. A closing terminal and `timeout` send their signals twice unasked.
        if signal == SIGINT {
            let was_pressed = Arc::default();
            flag::register_conditional_default(signal, Arc::clone(&was_pressed))?;
            flag::register(signal, was_pressed)?;
        }
    }
    Ok(())
}

/// `nohup`, and a shell's `&`, ask for a signal to be ignored.
pub(crate) fn stop_signals() -> Vec<i32> {
    [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)).collect()
}

/// Catches the signals whose inherited handling would break a task, in whichever process it runs.
pub(crate) fn protect_tasks() -> Result<()> {
    // A file size limit then fails the write, with the file's name, where it would end the process.
    flag::register(SIGXFSZ, Arc::default())?;
    // While this one is ignored, children vanish without leaving their exit status.
    if is_ignored(SIGCHLD) {
        flag::register(SIGCHLD, Arc::default())?;
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process by the signal that stopped its jobs, if one did. That makes a calling shell script stop too.
pub(crate) fn pass_signal_on() {
    if let Some(signal) = signal() {
        std::io::stdout().flush().or_log("flushing standard output");
        signal_hook::low_level::emulate_default_handler(signal.into()).or_log("ending by a signal");
    }
}

/// The signal that has told the jobs to stop.
pub(crate) fn signal() -> Option<u8> {
    Some(SIGNAL.load(SeqCst) as u8).filter(|&signal| signal != 0)
}

/// Returns when every job has ended and cleaned up.
pub(crate) fn wait_for_jobs() {
    ALL_ENDED.wait_while(&mut ACTIVE.lock(), |active| *active > 0);
}

/// Lives as long as a job has something to clean up.
pub(crate) struct ActiveJob(());

impl ActiveJob {
    pub(crate) fn begin() -> Result<Self> {
        ensure!(signal().is_none(), "interrupted");
        let mut active = ACTIVE.lock();
        *active += 1;
        IDLE.store(false, SeqCst);
        Ok(Self(()))
    }
}

impl Drop for ActiveJob {
    fn drop(&mut self) {
        let mut active = ACTIVE.lock();
        *active -= 1;
        IDLE.store(*active == 0, SeqCst);
        ALL_ENDED.notify_all();
    }
}
