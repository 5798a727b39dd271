//! Writes a file under a hidden name, so that its real name only ever holds all of it.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use mr_io::fs::{FileSystem, FileSystems, Path};
use parking_lot::Mutex;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::shell::{BUFFER_SIZE, drop_stale_checksums, special_file};

/// Makes `target` hold what `fill` writes or, on any failure, leaves it as it was.
pub(crate) fn write(
    fs: &FileSystems,
    target: &Path,
    overwrite: bool,
    fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> Result<()>,
) -> Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut buffered = BufWriter::with_capacity(BUFFER_SIZE, file);
        fill(&mut buffered).and_then(|()| Ok(buffered.flush()?))
    };
    let (mut target, mut permissions) = (target.clone(), None);
    if overwrite
        && let Some(local) = target.to_local()
        && let Ok(old) = local.metadata()
    {
        // A rename would put a plain file in the place of a pipe, a device or a link.
        if special_file(&target).is_some() {
            return fill(&mut File::options().append(true).open(local).context(target.clone())?);
        }
        (target, permissions) = (local.canonicalize()?.into(), Some(old.permissions()));
    }

    let partial = target.join(format!("../.{:016x}._COPYING_", RandomState::new().hash_one(&target)));
    watch_signals(fs)?;
    let mut file = fs.create(UNFINISHED.lock().insert(partial.clone()))?;
    let publish = || {
        if let Some(permissions) = permissions {
            std::fs::set_permissions(partial.path(), permissions).context(partial.clone())?;
        }
        fill(&mut file)?;
        file.finish()?;
        if overwrite {
            fs.replace(&partial, &target)?
        } else {
            fs.rename(&partial, &target)?
        }
        Ok(())
    };
    let result: Result<()> = publish();
    if result.is_err() {
        let _ = fs.delete(&partial, false);
    } else {
        drop_stale_checksums(fs, &target);
    }
    *UNFINISHED.lock() = None;
    result
}

/// The file that Ctrl-C or `kill` must not leave behind.
static UNFINISHED: Mutex<Option<Path>> = Mutex::new(None);

fn watch_signals(fs: &FileSystems) -> io::Result<()> {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if WATCHING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let (mut signals, fs) = (Signals::new([SIGINT, SIGTERM])?, fs.clone());
    std::thread::spawn(move || {
        for signal in &mut signals {
            let unfinished = UNFINISHED.lock();
            if let Some(path) = &*unfinished {
                let _ = fs.delete(path, false);
            }
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
