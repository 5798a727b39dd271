//! File systems that a path's scheme can name, and how a program adds one.

mod folder;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::RwLock;

use super::{FileSystem, Owner, Path, WriteFile, named};

/// A use of a file that permissions may forbid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reading it.
    Read,
    /// Changing it.
    Write,
}

/// A new value for something that a [`FileStatus`](super::FileStatus) tells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The Unix permission bits.
    Permissions(u32),
    /// The user who owns it: a number on a local disk, and a name elsewhere.
    Owner(Owner),
    /// The group that owns it, likewise.
    Group(Owner),
    /// How many copies of each block are kept.
    Replication(u32),
    /// Both of its times.
    Times {
        /// When it was last changed.
        modified: SystemTime,
        /// When it was last read.
        accessed: SystemTime,
    },
}

/// What commands such as `mr fs` ask of a file system, beyond the needs of a job.
///
/// The defaults suit one that has no users and no permissions.
pub trait Backend: FileSystem {
    /// The user's home directory, which holds the trash.
    fn home(&self) -> io::Result<Path> {
        self.qualify(&Path::new("/"))
    }

    /// Like [`mkdirs`](FileSystem::mkdirs), but what it creates has at most these permissions.
    fn mkdirs_with(&self, path: &Path, _permissions: u32) -> io::Result<()> {
        self.mkdirs(path)
    }

    /// Like [`create`](FileSystem::create), but the file has at most these permissions from the start.
    fn create_with(&self, path: &Path, _permissions: u32) -> io::Result<Box<dyn WriteFile>> {
        self.create(path)
    }

    /// Opens a file that exists, to add to its end.
    fn append(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        Err(named(path, ErrorKind::Unsupported.into()))
    }

    /// Moves `path` to the trash if the server's own settings turn it on, and says where.
    fn server_trash(&self, _path: &Path) -> io::Result<Option<Path>> {
        Ok(None)
    }

    /// Fails, usually with `PermissionDenied`, unless this user may use `path` in that way.
    fn check_access(&self, path: &Path, _access: Access) -> io::Result<()> {
        self.status(path).map(drop)
    }

    /// Changes an attribute. One that this file system does not keep is `Unsupported`.
    fn change(&self, path: &Path, _change: Change) -> io::Result<()> {
        Err(named(path, ErrorKind::Unsupported.into()))
    }
}

/// Makes the file system whose root is given, such as `vault://archive/`, from Hadoop's settings.
pub type Connect = fn(&Path, &HashMap<String, String>) -> io::Result<Arc<dyn Backend>>;

/// Process-wide because a task process has exactly one `main`, which fills it.
static SCHEMES: RwLock<BTreeMap<String, Connect>> = RwLock::new(BTreeMap::new());

/// Lets every [`FileSystems`](super::FileSystems) of this process reach the paths of `scheme`.
///
/// Call it first thing in `main`, so that task processes know the scheme too. `connect` is called
/// when a path first needs it, once for each authority. It replaces any other file system of that
/// scheme except `file`, the built-in ones included.
pub fn register_scheme(scheme: &str, connect: Connect) {
    SCHEMES.write().insert(scheme.to_ascii_lowercase(), connect);
}

pub(super) fn connect(root: &Path, settings: &HashMap<String, String>) -> io::Result<Arc<dyn Backend>> {
    let scheme = root.scheme().unwrap_or_default();
    let registered = SCHEMES.read().get(scheme).copied();
    match (registered, scheme) {
        (Some(connect), _) => connect(root, settings),
        (None, "hdfs") if let Some(path) = settings.get(folder::KEY) => {
            Ok(Arc::new(folder::Folder::new(path)?))
        }
        #[cfg(feature = "hdfs")]
        (None, "hdfs") => match root.authority() {
            Some(authority) => Ok(Arc::new(super::hdfs::Hdfs::new(authority, settings)?)),
            None => Err(super::invalid(
                "no NameNode is named; write hdfs://HOST:PORT/... or set fs.defaultFS".into(),
            )),
        },
        #[cfg(feature = "s3")]
        (None, "s3" | "s3a" | "s3n") => super::s3::connect(root, settings),
        (None, _) => {
            let message = format!("this build has no \"{scheme}\" file system");
            Err(io::Error::new(ErrorKind::Unsupported, message))
        }
    }
}
