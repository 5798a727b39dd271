//! Ctrl-C and SIGTERM: while jobs run they kill the jobs, and otherwise they end the process as usual.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));
static ACTIVE: Mutex<usize> = Mutex::new(0);
static ALL_ENDED: Condvar = Condvar::new();

/// Only the program's entry point calls this: a library leaves signals to its host.
pub(crate) fn install_handlers() -> Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&IDLE))?;
        signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)?;
    }
    Ok(())
}

/// Makes a file size limit fail the write, with the file's name, where it would end the process.
pub(crate) fn survive_size_limit() -> Result<()> {
    Ok(signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop)?)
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
