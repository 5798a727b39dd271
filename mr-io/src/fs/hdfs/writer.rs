//! Writes HDFS files, whatever happens to a DataNode.
//!
//! The native client cannot steer round a dead DataNode, and may wait for ever on one. So what HDFS has yet to
//! confirm is also kept on the local disk. When the native client fails or stalls, Hadoop's own writes the file
//! again beside it: the finished blocks, what was kept, and all that follows. That copy then takes its place.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use hdfs_native::WriteOptions;
use hdfs_native::file::FileWriter;

use super::reader::Reader;
use super::shell::{Running, Shell};
use super::{Hdfs, convert};
use crate::fs::{FileSystem, Path, WriteFile, named};
use crate::rpc::RUNTIME;

/// How long one step may take before Hadoop's client takes over. A false alarm only costs time.
const STALL: Duration = Duration::from_secs(15);
/// How much longer it may take where that client is not installed.
const LAST_CHANCE: Duration = Duration::from_secs(120);
const STEP_BYTES: usize = 1 << 20;
const PIECE_BYTES: u64 = 32 << 20;

pub(super) struct Writer {
    hdfs: Hdfs,
    path: Path,
    route: Route,
    written: u64,
    /// The end of the file, in pieces of up to [`PIECE_BYTES`], each with its offset.
    kept: VecDeque<(u64, File)>,
}

enum Route {
    Native(Box<FileWriter>),
    Shell { put: Running, copy: Path },
    Closed,
}

impl Writer {
    /// The file has `written` bytes already.
    pub(super) fn new(hdfs: Hdfs, path: Path, native: FileWriter, written: u64) -> Self {
        Self { hdfs, path, route: Route::Native(Box::new(native)), written, kept: VecDeque::new() }
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.route {
            Route::Native(native) => {
                let sent = limited(STALL, native.write_bytes(Bytes::copy_from_slice(bytes)));
                self.keep(bytes)?;
                sent.map(drop).or_else(|cause| self.hand_over(cause))
            }
            Route::Shell { put, .. } => feed(put, bytes),
            Route::Closed => Err(io::Error::other("an earlier write failed")),
        }
    }

    fn keep(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.kept.back().is_none_or(|(start, _)| self.written - start >= PIECE_BYTES) {
            if self.kept.len() > 1 {
                let stored =
                    self.hdfs.at(&self.path, async |name| self.hdfs.client.read(name).await)?.file_length();
                while self.kept.get(1).is_some_and(|&(next, _)| next <= stored as u64) {
                    self.kept.pop_front();
                }
            }
            self.kept.push_back((self.written, tempfile::tempfile().map_err(cannot_keep)?));
        }
        self.written += bytes.len() as u64;
        self.kept.back_mut().expect("there is a piece").1.write_all(bytes).map_err(cannot_keep)
    }

    fn hand_over(&mut self, cause: io::Error) -> io::Result<()> {
        self.route = Route::Closed;
        if matches!(
            cause.kind(),
            ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::QuotaExceeded
        ) {
            return Err(cause);
        }
        log::warn!("{}: {cause}; writing it with Hadoop's client", self.path);
        self.write_again().map_err(|error| io::Error::other(format!("{cause}; then {error}")))
    }

    fn write_again(&mut self) -> io::Result<()> {
        let Self { hdfs, path, route, kept, written } = self;
        let permissions = hdfs.status(path)?.permissions;
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), &*path);
        let copy = path.parent().unwrap_or_else(|| path.clone()).join(format!(".{unique:016x}._COPYING_"));
        let options = WriteOptions::default().permission(permissions).create_parent(false);
        hdfs.at(&copy, async |name| hdfs.client.create(name, options).await?.close().await)?;
        let put = hdfs.shell.put(&copy, permissions).inspect_err(|_| remove(hdfs, &copy))?;
        *route = Route::Shell { put, copy };
        let Route::Shell { put, .. } = route else { unreachable!("it has just been set") };

        let stored = kept.front().map_or(*written, |&(start, _)| start);
        let blocks =
            Reader::new(path.clone(), hdfs.at(path, async |name| hdfs.client.read(name).await)?, None)?;
        let mut blocks = blocks.take(stored);
        feed(put, &mut blocks)?;
        if blocks.limit() > 0 {
            return Err(io::Error::other("its finished blocks have gone"));
        }
        kept.drain(..).try_for_each(|(_, mut piece)| piece.rewind().and_then(|()| feed(put, piece)))
    }

    fn close(&mut self) -> io::Result<()> {
        // Up to 13 MB may still be queued.
        let patience = if self.written > STEP_BYTES as u64 { 4 * STALL } else { STALL };
        if let Route::Native(native) = &mut self.route {
            limited(patience, native.close()).or_else(|cause| self.hand_over(cause))?;
        }
        match &mut self.route {
            Route::Native(_) => Ok(()),
            Route::Shell { put, copy } => {
                put.wait().and_then(|()| self.hdfs.replace(copy, &self.path))?;
                self.route = Route::Closed;
                Ok(())
            }
            Route::Closed => Err(io::Error::other("an earlier write failed")),
        }
    }

    /// After a failure, part of the data may be missing, so nothing more may succeed.
    fn abandon(&mut self) {
        if let Route::Shell { put, copy } = std::mem::replace(&mut self.route, Route::Closed) {
            drop(put);
            remove(&self.hdfs, &copy);
        }
    }
}

fn limited<T>(patience: Duration, step: impl Future<Output = hdfs_native::Result<T>>) -> io::Result<T> {
    RUNTIME.block_on(async {
        let mut step = pin!(step);
        let mut outcome = tokio::time::timeout(patience, &mut step).await;
        if outcome.is_err() && !Shell::is_installed() {
            outcome = tokio::time::timeout(LAST_CHANCE, step).await;
        }
        outcome
            .map_err(|_| io::Error::new(ErrorKind::TimedOut, "HDFS has stopped taking data"))?
            .map_err(convert)
    })
}

fn feed(put: &mut Running, mut data: impl Read) -> io::Result<()> {
    let input = put.child.stdin.as_mut().ok_or(ErrorKind::BrokenPipe)?;
    match io::copy(&mut data, input) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => put.wait().and(Err(io::Error::other(error))),
        copied => copied.map(drop),
    }
}

fn cannot_keep(error: io::Error) -> io::Error {
    io::Error::other(format!("cannot keep its last block in {}: {error}", std::env::temp_dir().display()))
}

fn remove(hdfs: &Hdfs, copy: &Path) {
    if let Err(error) = hdfs.delete(copy, false) {
        log::warn!("cannot remove a partial copy: {error}");
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let step = &bytes[..bytes.len().min(STEP_BYTES)];
        self.send(step).inspect_err(|_| self.abandon()).map_err(|error| named(&self.path, error))?;
        Ok(step.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Writer {
    /// As in Hadoop, the file is safe once its replicas are complete. An erasure-coded one cannot be synced.
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.close().map_err(|error| named(&self.path, error))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.abandon();
    }
}
