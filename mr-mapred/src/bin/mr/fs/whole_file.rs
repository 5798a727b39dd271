//! Writes a file under a hidden name, so that its real name only ever holds all of it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use mr_io::fs::{FileStatus, FileSystem, FileSystems, Path};
use mr_mapreduce::Application;
use parking_lot::Mutex;
use signal_hook::iterator::Signals;

use super::shell::{BUFFER_SIZE, drop_stale_checksums, special_file};
use super::target::real;
use super::{guard, openness};

/// Makes `target` hold what `fill` writes or, on any failure, leaves it as it was.
///
/// `old` is the file to replace, if there is one. At no time has the new one a permission beyond `allowed`.
pub(crate) fn write(
    fs: &FileSystems,
    target: &Path,
    old: Option<&FileStatus>,
    allowed: u32,
    fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> Result<()>,
) -> Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(BUFFER_SIZE, file);
        fill(&mut buffered).and_then(|()| Ok(buffered.flush()?))
    };
    // An object appears only when it is finished, and a rename would copy it.
    if old.is_none() && fs.uploads(target)?.is_some() {
        let mut object = fs.create(target)?;
        return fill(&mut object).and_then(|()| Ok(object.finish()?));
    }
    let mut target = target.clone();
    if let Some(old) = old {
        // A rename would put a plain file in the place of a pipe, a device or a link.
        if let Some(special) = special_file(&target) {
            return fill(&mut File::options().append(true).open(special).context(target.clone())?);
        }
        guard::check_writable(fs, old)?;
        target = real(&target);
    }

    let partial = hidden_beside(&target);
    watch_signals(fs)?;
    let at_first = if old.is_some() { 0o600 } else { allowed & 0o666 };
    let mut file = fs.create_with(UNFINISHED.lock().insert(partial.clone()), at_first)?;
    let publish = || {
        fill(&mut file)?;
        file.finish()?;
        let Some(old) = old else { return Ok(fs.rename(&partial, &target)?) };
        openness::inherit(fs, &partial, old, allowed)?;
        Ok(fs.replace(&partial, &target)?)
    };
    let result: Result<()> = publish();
    if result.is_err() {
        discard(fs, &partial);
    } else {
        drop_stale_checksums(fs, &target);
    }
    *UNFINISHED.lock() = None;
    result
}

/// A name that nothing has, in the directory of `target`.
pub(super) fn hidden_beside(target: &Path) -> Path {
    target.join(format!("../.{:016x}._COPYING_", RandomState::new().hash_one(target)))
}

fn discard(fs: &FileSystems, partial: &Path) {
    fs.delete(partial, false).unwrap_or_else(|error| log::warn!("an unfinished copy may remain: {error}"));
}

/// The file that Ctrl-C or `kill` must not leave behind.
static UNFINISHED: Mutex<Option<Path>> = Mutex::new(None);

fn watch_signals(fs: &FileSystems) -> io::Result<()> {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if WATCHING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let (mut signals, fs) = (Signals::new(Application::stop_signals())?, fs.clone());
    std::thread::spawn(move || {
        for signal in &mut signals {
            let unfinished = UNFINISHED.lock();
            if let Some(path) = &*unfinished {
                discard(&fs, path);
            }
            if let Err(error) = signal_hook::low_level::emulate_default_handler(signal) {
                log::error!("cannot end on signal {signal}: {error}");
            }
        }
    });
    Ok(())
}
