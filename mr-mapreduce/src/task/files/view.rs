//! The job's file system, as its listing or one of its tasks sees it.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use mr_io::fs::{Extent, FileStatus, FileSystem, Path, ReadFile, Uploads, Version, WriteFile};
use parking_lot::Mutex;

use super::written::AttemptFolder;
use crate::task::{JobContext, Live, Split};

/// Whichever format does the work, input is read in the version that was listed, and output gets a receipt.
pub(crate) struct View {
    job: JobContext,
    versions: Mutex<HashMap<Path, Version>>,
    is_listing: bool,
    output: Option<AttemptFolder>,
}

impl View {
    /// Notes the version in which it first sees each file.
    pub(crate) fn for_listing(job: &JobContext) -> Self {
        Self { job: job.clone(), versions: Mutex::default(), is_listing: true, output: None }
    }

    pub(crate) fn for_task(
        job: &JobContext,
        split: Option<&Split>,
        output: Option<&Path>,
        live: &Arc<Live>,
    ) -> Self {
        let extents = split.into_iter().flat_map(Split::extents);
        let versions = extents.map(|extent| (extent.path.clone(), extent.version.clone())).collect();
        let output = output.map(|folder| AttemptFolder::new(folder, live));
        Self { job: job.clone(), versions: Mutex::new(versions), is_listing: false, output }
    }

    pub(crate) fn version(&self, path: &Path) -> Option<Version> {
        self.versions.lock().get(path).cloned()
    }

    fn note(&self, statuses: &[FileStatus]) {
        for file in statuses.iter().filter(|status| self.is_listing && !status.is_dir) {
            self.versions.lock().entry(file.path.clone()).or_insert_with(|| file.version());
        }
    }

    fn output_holding(&self, path: &Path) -> Option<&AttemptFolder> {
        self.output.as_ref().filter(|folder| folder.holds(path))
    }

    /// Stops expecting what the task itself has moved or removed. What is left is found in the folder.
    fn forget(&self, paths: &[&Path]) {
        for path in paths {
            self.output_holding(path).inspect(|folder| folder.forget(path));
        }
    }
}

impl FileSystem for View {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        self.job.fs().qualify(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        match self.version(path) {
            Some(version) => self.open_version(path, &version),
            None => self.job.fs().open(path),
        }
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        self.job.fs().open_version(path, version)
    }

    fn expect_reads(&self, extents: &[Extent], memory: usize) {
        self.job.fs().expect_reads(extents, memory);
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        match self.output_holding(path) {
            Some(folder) => folder.create(self.job.fs(), path),
            None => self.job.fs().create(path),
        }
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        self.job.fs().status(path).inspect(|status| self.note(std::slice::from_ref(status)))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        self.job.fs().list(path).inspect(|entries| self.note(entries))
    }

    fn list_prefixed(&self, path: &Path, prefix: &[u8]) -> io::Result<Vec<FileStatus>> {
        self.job.fs().list_prefixed(path, prefix).inspect(|entries| self.note(entries))
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        // In an object store a file needs no folder, and a marker would be seen before the commit.
        match self.output_holding(path).is_some() && self.uploads(path)?.is_some() {
            true => Ok(()),
            false => self.job.fs().mkdirs(path),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.job.fs().rename(from, to).map(|()| self.forget(&[from]))
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.job.fs().replace(from, to).map(|()| self.forget(&[from, to]))
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.job.fs().delete(path, recursive).map(|()| self.forget(&[path]))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.job.fs().sync_dir(path)
    }

    fn uploads(&self, path: &Path) -> io::Result<Option<Arc<dyn Uploads>>> {
        self.job.fs().uploads(path)
    }
}
