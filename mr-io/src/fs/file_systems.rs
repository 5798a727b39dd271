//! Chooses a file system by a path's scheme.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::backend::{Access, Backend};
#[cfg(feature = "hdfs")]
use super::hdfs::Hdfs;
use super::{FileStatus, FileSystem, LocalFileSystem, Path, ReadFile, WriteFile};
use super::{invalid, rename_failed, trash};

/// Every file system this build can reach, as one [`FileSystem`].
///
/// A path without a scheme is on `fs.defaultFS`. Nothing connects, and no setting is checked,
/// until a path needs it. `hdfs:` needs the crate feature `hdfs`; a scheme that cannot be reached
/// is an error. Clones share their connections.
#[derive(Clone, Default)]
pub struct FileSystems {
    settings: Arc<HashMap<String, String>>,
    /// One client for each authority used so far.
    #[cfg(feature = "hdfs")]
    clusters: Arc<parking_lot::Mutex<HashMap<String, Arc<Hdfs>>>>,
}

impl FileSystems {
    /// Takes Hadoop's settings, with variables already expanded.
    pub fn new(settings: impl IntoIterator<Item = (String, String)>) -> Self {
        Self {
            settings: Arc::new(settings.into_iter().collect()),
            #[cfg(feature = "hdfs")]
            clusters: Arc::default(),
        }
    }

    /// Moves `path` to the user's trash and says where it went. Does nothing if it is there
    /// already, or if neither `fs.trash.interval` nor the NameNode turns the trash on.
    pub fn move_to_trash(&self, path: &Path) -> io::Result<Option<Path>> {
        let value = self.setting("fs.trash.interval").unwrap_or("0");
        let minutes = value.parse::<f64>().ok().filter(|minutes| *minutes >= 0.0);
        let minutes = minutes
            .ok_or_else(|| invalid(format!("fs.trash.interval is {value:?}, not a number of minutes")))?;
        let fs = self.route(path)?;
        if minutes > 0.0 { trash::move_to_trash(&*fs, &fs.qualify(path)?) } else { fs.server_trash(path) }
    }

    /// Fails, usually with `PermissionDenied`, unless this user may use `path` in that way.
    pub fn check_access(&self, path: &Path, access: Access) -> io::Result<()> {
        self.route(path)?.check_access(path, access)
    }

    /// Gives `to` the permissions and times of `from`.
    pub fn copy_attributes(&self, from: &FileStatus, to: &Path) -> io::Result<()> {
        self.route(to)?.copy_attributes(from, to)
    }

    /// Like [`mkdirs`](FileSystem::mkdirs), but only this user may enter what it creates.
    pub fn mkdirs_private(&self, path: &Path) -> io::Result<()> {
        self.route(path)?.mkdirs_private(path)
    }

    /// The user's home directory on the file system that holds `path`.
    pub fn home(&self, path: &Path) -> io::Result<Path> {
        self.route(path)?.home()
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

    #[cfg(feature = "hdfs")]
    fn hdfs(&self, path: &Path) -> io::Result<Arc<Hdfs>> {
        let root = if path.authority().is_some() { path } else { &self.default_root()? };
        let Some(authority) = root.authority().filter(|_| root.scheme() == Some("hdfs")) else {
            return Err(invalid(format!(
                "{path}: no NameNode is named; write hdfs://HOST:PORT/... or set fs.defaultFS"
            )));
        };
        let mut clusters = self.clusters.lock();
        if !clusters.contains_key(authority) {
            clusters.insert(authority.to_owned(), Arc::new(Hdfs::new(authority, &self.settings)?));
        }
        Ok(clusters[authority].clone())
    }

    fn route(&self, path: &Path) -> io::Result<Arc<dyn Backend>> {
        let root = if path.scheme().is_some() { path } else { &self.default_root()? };
        match root.scheme().unwrap_or_default() {
            "file" => Ok(Arc::new(self.local()?)),
            #[cfg(feature = "hdfs")]
            "hdfs" => Ok(self.hdfs(path)?),
            scheme => {
                let origin = if path.scheme().is_none() { ", which fs.defaultFS names" } else { "" };
                let message = format!("{path}: this build has no \"{scheme}\" file system{origin}");
                Err(io::Error::new(ErrorKind::Unsupported, message))
            }
        }
    }

    /// The one file system that holds both ends of a rename.
    fn route_both(&self, from: &Path, to: &Path) -> io::Result<Arc<dyn Backend>> {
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
