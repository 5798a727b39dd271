//! HDFS, through the `hdfs-native` client.

mod file;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hadoop_native::security::user::User;
use hdfs_native::acl::FsAction;
use hdfs_native::sync::{Client, ClientBuilder};
use hdfs_native::{HdfsError, WriteOptions};

use super::backend::{Access, Backend};
use super::{FileStatus, FileSystem, Owner, Path, ReadFile, WriteFile};
use super::{invalid, named, rename_failed};

const DEFAULT_PORT: u16 = 8020;

/// One NameNode or name service. Making one starts the client's threads.
pub(super) struct Hdfs {
    client: Client,
    home: Path,
}

impl Hdfs {
    pub(super) fn new(authority: &str, settings: &HashMap<String, String>) -> io::Result<Self> {
        let root = Path::new(format!("hdfs://{authority}/"));
        let home = root.join(home_directory(settings));
        let mut settings = settings.clone();
        let mut url = format!("hdfs://{authority}");
        if !settings.contains_key(&format!("dfs.ha.namenodes.{authority}")) {
            // With no other NameNode to fail over to, the default is minutes of silent retries.
            settings.entry("dfs.client.failover.max.attempts".into()).or_insert("2".into());
            if let Some(address) = settings.get(&format!("dfs.namenode.rpc-address.{authority}")) {
                url = format!("hdfs://{}", address.trim());
            } else if !authority.contains(':') {
                url = format!("{url}:{DEFAULT_PORT}");
            }
        }
        let client = ClientBuilder::new().with_url(url).with_config(settings).build();
        Ok(Self { client: client.map_err(|error| named(&root, convert(error)))?, home })
    }

    /// Runs `call` on the absolute name of `path`, naming the path in any error.
    fn at<T>(&self, path: &Path, call: impl FnOnce(&str) -> Result<T, HdfsError>) -> io::Result<T> {
        let path = self.qualify(path)?;
        call(utf8(&path)?).map_err(|error| named(&path, convert(error)))
    }

    fn describe(&self, status: hdfs_native::client::FileStatus) -> FileStatus {
        FileStatus {
            path: self.home.join(status.path),
            len: status.length as u64,
            is_dir: status.isdir,
            is_symlink: false,
            block_size: status.blocksize.unwrap_or(0),
            replication: status.replication.unwrap_or(0),
            modified: UNIX_EPOCH + Duration::from_millis(status.modification_time),
            accessed: UNIX_EPOCH + Duration::from_millis(status.access_time),
            permissions: u32::from(status.permission) & 0o1777,
            owner: Owner::Name(status.owner),
            group: Owner::Name(status.group),
        }
    }

    fn move_to(&self, from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
        let (from, to) = (self.qualify(from)?, self.qualify(to)?);
        let result = self.client.rename(utf8(&from)?, utf8(&to)?, overwrite);
        result.map_err(|error| rename_failed(&from, &to, convert(error)))
    }
}

impl FileSystem for Hdfs {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        Ok(self.home.join(path.non_empty()?.path()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        match self.at(path, |name| self.client.read(name)) {
            Ok(reader) => Ok(Box::new(file::Reader::new(self.qualify(path)?, reader))),
            // The NameNode reports a directory as a missing file.
            Err(error) if error.kind() == ErrorKind::NotFound && self.status(path)?.is_dir => {
                Err(named(&self.qualify(path)?, ErrorKind::IsADirectory.into()))
            }
            Err(error) => Err(error),
        }
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        let writer = self.at(path, |name| self.client.create(name, WriteOptions::default()))?;
        Ok(Box::new(file::Writer { path: self.qualify(path)?, writer }))
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        self.at(path, |name| self.client.get_file_info(name)).map(|status| self.describe(status))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        let path = self.qualify(path)?;
        let entries = self.at(&path, |name| self.client.list_status(name, false))?;
        let mut entries: Vec<_> = entries.into_iter().map(|entry| self.describe(entry)).collect();
        // A file is listed as itself.
        if entries.first().is_some_and(|first| first.path == path) {
            return Err(named(&path, ErrorKind::NotADirectory.into()));
        }
        entries.sort_unstable_by(|a, b| a.path.path().cmp(b.path.path()));
        Ok(entries)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.at(path, |name| self.client.mkdirs(name, 0o777, true))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, false)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, true)
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.at(path, |name| match self.client.delete(name, recursive)? {
            true => Ok(()),
            false => Err(HdfsError::FileNotFound(name.to_owned())),
        })
    }

    fn sync_dir(&self, _path: &Path) -> io::Result<()> {
        Ok(()) // The NameNode logs each change before it answers.
    }
}

impl Backend for Hdfs {
    fn home(&self) -> io::Result<Path> {
        Ok(self.home.clone())
    }

    fn mkdirs_private(&self, path: &Path) -> io::Result<()> {
        self.at(path, |name| self.client.mkdirs(name, 0o700, true))
    }

    fn server_trash(&self, path: &Path) -> io::Result<Option<Path>> {
        self.at(path, |name| match self.client.trash(name) {
            Err(HdfsError::TrashNotEnabled) => Ok(None),
            result => Ok(result?.map(|moved| self.home.join(moved))),
        })
    }

    fn check_access(&self, path: &Path, access: Access) -> io::Result<()> {
        let action = if access == Access::Read { FsAction::Read } else { FsAction::Write };
        self.at(path, |name| self.client.check_access(name, action))
    }

    fn copy_attributes(&self, from: &FileStatus, to: &Path) -> io::Result<()> {
        let millis =
            |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        self.at(to, |name| {
            self.client.set_times(name, millis(from.modified), millis(from.accessed))?;
            self.client.set_permission(name, from.permissions)
        })
    }
}

fn home_directory(settings: &HashMap<String, String>) -> String {
    let setting = |key| settings.get(key).map(|value| value.trim());
    let kerberos = setting("hadoop.security.authentication")
        .is_some_and(|method| !method.eq_ignore_ascii_case("simple"));
    let user = User::get_user_info(None, kerberos);
    let name = user.effective_user.or(user.real_user).unwrap_or_default();
    format!("{}/{name}", setting("dfs.user.home.dir.prefix").unwrap_or("/user"))
}

fn utf8(path: &Path) -> io::Result<&str> {
    path.path().to_str().ok_or_else(|| invalid(format!("{path}: HDFS names must be UTF-8")))
}

/// Keeps the kind and the first line; the rest is the server's stack trace.
fn convert(error: HdfsError) -> io::Error {
    let (kind, message) = match error {
        HdfsError::FileNotFound(_) => (ErrorKind::NotFound, "No such file or directory".into()),
        HdfsError::AlreadyExists(_) => (ErrorKind::AlreadyExists, "File exists".into()),
        // How the NameNode tells an ordinary user that a path runs through a file.
        HdfsError::PermissionDenied(message) if message.contains("(is not a directory)") => {
            (ErrorKind::NotADirectory, message)
        }
        HdfsError::PermissionDenied(message) => (ErrorKind::PermissionDenied, message),
        HdfsError::IOError(error) => (error.kind(), format!("cannot talk to HDFS: {error}")),
        HdfsError::RPCError(class, message) => match class.rsplit('.').next().unwrap_or_default() {
            "ParentNotDirectoryException" => (ErrorKind::NotADirectory, message),
            "PathIsNotEmptyDirectoryException" => (ErrorKind::DirectoryNotEmpty, message),
            "InvalidPathException" => (ErrorKind::InvalidFilename, message),
            quota if quota.ends_with("QuotaExceededException") => (ErrorKind::QuotaExceeded, message),
            _ => (ErrorKind::Other, message),
        },
        error => (ErrorKind::Other, error.to_string()),
    };
    io::Error::new(kind, message.lines().next().unwrap_or_default())
}
