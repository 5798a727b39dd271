//! Chooses a file system by a path's scheme.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::{self, Access, Backend, Change};
use super::{Extent, FileStatus, FileSystem, LocalFileSystem, Path, ReadFile, Uploads, Version, WriteFile};
use super::{invalid, rename_failed, trash};

/// Every file system this build can reach, as one [`FileSystem`].
///
/// A path without a scheme is on `fs.defaultFS`. Nothing connects, and no setting is checked,
/// until a path needs it. `hdfs:` and `s3:` need the crate features of those names, and others are
/// added with [`register_scheme`](super::register_scheme). Clones share their connections.
#[derive(Clone, Default)]
pub struct FileSystems {
    settings: Arc<HashMap<String, String>>,
    /// The file systems used so far, by their roots.
    connected: Arc<Mutex<HashMap<Path, Arc<dyn Backend>>>>,
}

impl FileSystems {
    /// Takes Hadoop's settings, with variables already expanded.
    pub fn new(settings: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { settings: Arc::new(settings.into_iter().collect()), connected: Arc::default() }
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
        self.change(to, Change::Times { modified: from.modified, accessed: from.accessed })?;
        self.change(to, Change::Permissions(from.permissions))
    }

    /// Changes an attribute. One that the file system does not keep is `Unsupported`.
    pub fn change(&self, path: &Path, change: Change) -> io::Result<()> {
        self.route(path)?.change(path, change)
    }

    /// Opens a file that exists, to add to its end.
    pub fn append(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.route(path)?.append(path)
    }

    /// Like [`create`](FileSystem::create), but the file has at most these permissions from the start.
    pub fn create_with(&self, path: &Path, permissions: u32) -> io::Result<Box<dyn WriteFile>> {
        self.route(path)?.create_with(path, permissions)
    }

    /// Like [`mkdirs`](FileSystem::mkdirs), but what it creates has at most these permissions.
    pub fn mkdirs_with(&self, path: &Path, permissions: u32) -> io::Result<()> {
        self.route(path)?.mkdirs_with(path, permissions)
    }

    /// Like [`mkdirs`](FileSystem::mkdirs), but only this user may enter what it creates.
    pub fn mkdirs_private(&self, path: &Path) -> io::Result<()> {
        self.mkdirs_with(path, 0o700)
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

    /// The root of the file system that holds `path`. What the path leaves out is that of `fs.defaultFS`.
    fn root_of(&self, path: &Path) -> io::Result<Path> {
        if path.authority().is_some() {
            return Ok(path.join("/"));
        }
        let default = self.default_root()?;
        let is_default = path.scheme().is_none() || path.scheme() == default.scheme();
        Ok(if is_default { &default } else { path }.join("/"))
    }

    fn route(&self, path: &Path) -> io::Result<Arc<dyn Backend>> {
        if path.scheme() == Some("file") {
            return Ok(Arc::new(self.local()?));
        }
        let root = self.root_of(path)?;
        if root.scheme() == Some("file") {
            return Ok(Arc::new(self.local()?));
        }
        if let Some((user, host)) = root.authority().and_then(|authority| authority.rsplit_once('@'))
            && user.contains(':')
        {
            return Err(invalid(format!("a path on {host} has a password in it; give that as a setting")));
        }
        let mut connected = self.connected.lock();
        if let Some(fs) = connected.get(&root) {
            return Ok(Arc::clone(fs));
        }
        let fs = backend::connect(&root, &self.settings).map_err(|error| {
            let is_unknown_default = path.scheme().is_none() && error.kind() == ErrorKind::Unsupported;
            let origin = if is_unknown_default { ", which fs.defaultFS names" } else { "" };
            io::Error::new(error.kind(), format!("{path}: {error}{origin}"))
        })?;
        connected.insert(root, Arc::clone(&fs));
        Ok(fs)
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

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        self.route(path)?.open_version(path, version)
    }

    fn expect_reads(&self, extents: &[Extent], memory: usize) {
        let mut by_root = HashMap::<Path, Vec<Extent>>::new();
        for extent in extents.iter().filter(|extent| extent.path.scheme() != Some("file")) {
            by_root.entry(extent.path.join("/")).or_default().push(extent.clone());
        }
        for (root, extents) in &by_root {
            // Opening the files reports one that cannot be reached.
            if let Ok(fs) = self.route(root) {
                fs.expect_reads(extents, memory / by_root.len());
            }
        }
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

    fn list_prefixed(&self, path: &Path, prefix: &[u8]) -> io::Result<Vec<FileStatus>> {
        self.route(path)?.list_prefixed(path, prefix)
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

    fn uploads(&self, path: &Path) -> io::Result<Option<Arc<dyn Uploads>>> {
        self.route(path)?.uploads(path)
    }
}
