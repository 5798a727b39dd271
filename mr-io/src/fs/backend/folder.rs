//! A local folder in the place of HDFS.
//!
//! Scripts written for a cluster count on HDFS being apart from the local disk: they delete `input` there and
//! then upload the local `input`, and they write to `/output`.

use std::io;

use super::{Access, Backend, Change};
use crate::fs::{FileStatus, FileSystem, LocalFileSystem, Path, ReadFile, Version, WriteFile, invalid};

/// The setting that names the folder.
pub(super) const KEY: &str = "fs.hdfs.folder";

/// Every NameNode's paths are the same files, so that renames work between them.
pub(super) struct Folder {
    disk: LocalFileSystem,
    root: Path,
    home: Path,
}

impl Folder {
    pub(super) fn new(folder: &str) -> io::Result<Self> {
        let folder = std::path::Path::new(folder.trim());
        if !folder.is_absolute() || !folder.is_dir() {
            return Err(invalid(format!("{KEY} is {folder:?}, not the absolute path of a folder")));
        }
        let user = ["HADOOP_USER_NAME", "USER"].iter().find_map(std::env::var_os).unwrap_or("hadoop".into());
        let home = Path::new("hdfs://localhost/user").join(user);
        let hdfs = Self { disk: LocalFileSystem::new(), root: folder.into(), home };
        hdfs.mkdirs(&hdfs.home)?;
        Ok(hdfs)
    }

    fn on_disk(&self, path: &Path) -> io::Result<Path> {
        // A qualified path has no `..` left, so it stays below the root.
        let mut below = std::ffi::OsString::from(".");
        below.push(self.qualify(path)?.path());
        Ok(self.root.join(below))
    }
}

impl FileSystem for Folder {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        Ok(self.home.join(path.non_empty()?.path()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        self.disk.open(&self.on_disk(path)?)
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        self.disk.open_version(&self.on_disk(path)?, version)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.disk.create(&self.on_disk(path)?)
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        Ok(FileStatus { path: self.qualify(path)?, ..self.disk.status(&self.on_disk(path)?)? })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        let (directory, mut entries) = (self.qualify(path)?, self.disk.list(&self.on_disk(path)?)?);
        entries.iter_mut().for_each(|entry| entry.path = directory.join(entry.path.name()));
        Ok(entries)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.disk.mkdirs(&self.on_disk(path)?)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.disk.rename(&self.on_disk(from)?, &self.on_disk(to)?)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.disk.replace(&self.on_disk(from)?, &self.on_disk(to)?)
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.disk.delete(&self.on_disk(path)?, recursive)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.disk.sync_dir(&self.on_disk(path)?)
    }
}

impl Backend for Folder {
    fn home(&self) -> io::Result<Path> {
        Ok(self.home.clone())
    }

    fn mkdirs_with(&self, path: &Path, permissions: u32) -> io::Result<()> {
        self.disk.mkdirs_with(&self.on_disk(path)?, permissions)
    }

    fn create_with(&self, path: &Path, permissions: u32) -> io::Result<Box<dyn WriteFile>> {
        self.disk.create_with(&self.on_disk(path)?, permissions)
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.disk.append(&self.on_disk(path)?)
    }

    fn check_access(&self, path: &Path, access: Access) -> io::Result<()> {
        self.disk.check_access(&self.on_disk(path)?, access)
    }

    fn change(&self, path: &Path, change: Change) -> io::Result<()> {
        self.disk.change(&self.on_disk(path)?, change)
    }
}
