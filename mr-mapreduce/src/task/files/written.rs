//! Keeps track of the files that an attempt makes in its output folder.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mr_io::fs::{FileSystem, Path, TEMPORARY, Upload, WriteFile};
use parking_lot::Mutex;

use crate::task::Live;

/// The output files of the tasks that share a [`Live`].
#[derive(Default)]
pub(crate) struct Written {
    files: Mutex<BTreeMap<Path, State>>,
    /// Whether the job's code has learnt where an attempt's folder is, and so may have put anything there.
    is_disclosed: AtomicBool,
}

#[derive(Clone)]
pub(crate) enum State {
    Open,
    Synced(u64),
    Uploaded(Upload),
}

impl Written {
    pub(crate) fn disclose(&self) {
        self.is_disclosed.store(true, Relaxed);
    }

    pub(crate) fn is_disclosed(&self) -> bool {
        self.is_disclosed.load(Relaxed)
    }

    pub(crate) fn within(&self, folder: &Path) -> BTreeMap<Path, State> {
        let files = self.files.lock();
        let near = files.range(folder..).take_while(|(path, _)| {
            path.path().as_encoded_bytes().starts_with(folder.path().as_encoded_bytes())
        });
        near.filter(|(path, _)| path.starts_with(folder))
            .map(|(path, state)| (path.clone(), state.clone()))
            .collect()
    }

    /// The bytes of the finished files in `folder`.
    pub(crate) fn bytes_within(&self, folder: &Path) -> u64 {
        let len = |state| match state {
            State::Open => 0,
            State::Synced(len) | State::Uploaded(Upload { len, .. }) => len,
        };
        self.within(folder).into_values().map(len).sum()
    }

    fn set(&self, path: &Path, state: State) {
        // A file that was renamed while it was open is no longer expected under this name.
        if let Some(known) = self.files.lock().get_mut(path) {
            *known = state;
        }
    }
}

pub(super) struct AttemptFolder {
    path: Path,
    live: Arc<Live>,
}

impl AttemptFolder {
    pub(super) fn new(path: &Path, live: &Arc<Live>) -> Self {
        Self { path: path.clone(), live: Arc::clone(live) }
    }

    pub(super) fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.path)
    }

    pub(super) fn forget(&self, path: &Path) {
        self.live.written.files.lock().retain(|file, _| !file.starts_with(path));
    }

    pub(super) fn create(&self, fs: &dyn FileSystem, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        let (live, staged) = (Arc::clone(&self.live), path.clone());
        if live.written.files.lock().contains_key(path) {
            return Err(io::Error::new(ErrorKind::AlreadyExists, format!("{path}: File exists")));
        }
        // In an object store the folder is `OUTPUT/_temporary/JOB/ATTEMPT`, and files go straight to `OUTPUT`.
        let file = match fs.uploads(path)?.filter(|_| self.path.join("../..").name() == TEMPORARY) {
            Some(store) => {
                let target = self.path.join("../../..").join(name_in(&self.path, path).path());
                store.upload(
                    &target,
                    Box::new(move |upload| live.written.set(&staged, State::Uploaded(upload))),
                )?
            }
            None => Box::new(Measured { file: fs.create(path)?, path: staged, live, len: 0 }),
        };
        self.live.written.files.lock().insert(path.clone(), State::Open);
        Ok(file)
    }
}

/// The relative path that leads from `folder` to `path`, which is in it.
pub(crate) fn name_in(folder: &Path, path: &Path) -> Path {
    let path = std::path::Path::new(path.path());
    Path::new(".").join(path.strip_prefix(folder.path()).unwrap_or(path))
}

struct Measured {
    file: Box<dyn WriteFile>,
    path: Path,
    live: Arc<Live>,
    len: u64,
}

impl Write for Measured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|written| self.len += *written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl WriteFile for Measured {
    fn start_sync(&mut self) {
        self.file.start_sync();
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.finish().map(|()| self.live.written.set(&self.path, State::Synced(self.len)))
    }
}
