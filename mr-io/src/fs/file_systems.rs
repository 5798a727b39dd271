//! Chooses a file system by a path's scheme.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::local::rename_failed;
use super::{FileStatus, FileSystem, LocalFileSystem, Path, ReadFile, WriteFile, invalid};

/// Every file system this build can reach, as one [`FileSystem`].
///
/// A path without a scheme is on `fs.defaultFS`. Nothing connects, and no setting is checked,
/// until a path needs it. A scheme that cannot be reached is an error.
#[derive(Clone, Default)]
pub struct FileSystems {
    settings: Arc<HashMap<String, String>>,
}

impl FileSystems {
    /// Takes Hadoop's settings, with variables already expanded.
    pub fn new(settings: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { settings: Arc::new(settings.into_iter().collect()) }
    }

    fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(|value| value.trim())
    }

    fn default_root(&self) -> io::Result<Path> {
        let value = self.setting("fs.defaultFS").or(self.setting("fs.default.name"));
        let uri = value.filter(|value| *value != "local").unwrap_or("file:///");
        Some(Path::new(uri)).filter(|root| root.scheme().is_some()).ok_or_else(|| {
            invalid(format!("fs.defaultFS is {uri:?}, not a URI like file:/// or hdfs://host:8020"))
        })
    }

    fn local(&self) -> io::Result<LocalFileSystem> {
        let Some(value) = self.setting("fs.local.block.size") else {
            return Ok(LocalFileSystem::new());
        };
        match value.parse() {
            Ok(block_size @ 1..) => Ok(LocalFileSystem { block_size }),
            _ => Err(invalid(format!("fs.local.block.size is {value:?}, not a count of bytes"))),
        }
    }

    fn route(&self, path: &Path) -> io::Result<Arc<dyn FileSystem>> {
        let root = if path.scheme().is_some() { path } else { &self.default_root()? };
        match root.scheme().unwrap_or_default() {
            "file" => Ok(Arc::new(self.local()?)),
            scheme => {
                let origin = if path.scheme().is_none() { ", which fs.defaultFS names" } else { "" };
                let message = format!("{path}: this build has no \"{scheme}\" file system{origin}");
                Err(io::Error::new(ErrorKind::Unsupported, message))
            }
        }
    }

    /// The one file system that holds both ends of a rename.
    fn route_both(&self, from: &Path, to: &Path) -> io::Result<Arc<dyn FileSystem>> {
        if self.qualify(from)?.join("/") != self.qualify(to)?.join("/") {
            let cause = io::Error::new(ErrorKind::CrossesDevices, "different file systems");
            return Err(rename_failed(from, to, cause));
        }
        self.route(from)
    }
}

impl std::fmt::Debug for FileSystems {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // The settings may hold passwords.
        f.debug_struct("FileSystems").finish_non_exhaustive()
    }
}

impl FileSystem for FileSystems {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        self.route(path)?.qualify(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        self.route(path)?.open(path)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.route(path)?.create(path)
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        self.route(path)?.status(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        self.route(path)?.list(path)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.route(path)?.mkdirs(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.route_both(from, to)?.rename(from, to)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.route_both(from, to)?.replace(from, to)
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.route(path)?.delete(path, recursive)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.route(path)?.sync_dir(path)
    }
}
