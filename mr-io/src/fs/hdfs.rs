//! HDFS, through the `hdfs-native` client.

mod name;
mod reader;
mod shell;
mod writer;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use hadoop_native::security::user::User;
use hdfs_native::acl::FsAction;
use hdfs_native::{Client, ClientBuilder, HdfsError, WriteOptions};

use self::name::Name;
use self::reader::Reader;
use self::shell::Shell;
use self::writer::Writer;
use super::backend::{Access, Backend, Change};
use super::{FileStatus, FileSystem, Owner, Path, ReadFile, Version, WriteFile};
use super::{invalid, named, rename_failed};
use crate::rpc::{self, RUNTIME, Service};

/// One NameNode or name service.
#[derive(Clone)]
pub(super) struct Hdfs {
    client: Client,
    /// For the one question that `client` cannot ask.
    name_node: Arc<Service>,
    shell: Arc<Shell>,
    home: Path,
}

#[derive(prost::Message)]
struct IsFileClosedRequest {
    #[prost(string, required, tag = 1)]
    path: String,
}

impl Hdfs {
    pub(super) fn new(authority: &str, settings: &HashMap<String, String>) -> io::Result<Self> {
        let mut settings = rpc::tidy(settings);
        let name = Name::of(authority, &settings);
        let home = name.root(&settings).join(home_directory(&settings));
        let shell = Arc::new(Shell::new(&settings));
        let name_node = Arc::new(Service::new(name.endpoint(&settings), &settings, None)?);
        if let Name::Address(_) = name {
            // With no other NameNode to fail over to, the default is minutes of silent retries.
            settings.entry("dfs.client.failover.max.attempts".into()).or_insert("2".into());
        }
        let client = ClientBuilder::new().with_url(name.url()).with_config_dir(rpc::NO_SITE_FILES);
        let client = client.with_config(settings).with_io_runtime(RUNTIME.handle().clone()).build();
        Ok(Self { client: client.map_err(convert)?, name_node, shell, home })
    }

    /// Runs `call` on the absolute name of `path`, naming the path in any error.
    fn at<T>(&self, path: &Path, call: impl AsyncFnOnce(&str) -> Result<T, HdfsError>) -> io::Result<T> {
        let path = self.qualify(path)?;
        RUNTIME.block_on(call(utf8(&path)?)).map_err(|error| named(&path, convert(error)))
    }

    /// The NameNode does not know the length of an open file's last block, and leaves it out.
    fn is_open(&self, path: &Path) -> io::Result<bool> {
        let request = IsFileClosedRequest { path: utf8(path)?.into() };
        let ask = || self.name_node.call::<bool>("isFileClosed", &request).map(|closed| !closed);
        // `status` waits out a failover, and tells a directory from a missing file.
        ask().or_else(|_| match self.status(path)?.is_dir {
            true => Err(named(path, ErrorKind::IsADirectory.into())),
            false => ask().map_err(|error| named(path, error)),
        })
    }

    fn reader(&self, path: Path, is_open: bool) -> io::Result<Box<dyn ReadFile>> {
        let file = self.at(&path, async |name| self.client.read(name).await)?;
        let tail = is_open.then(|| self.shell.tail(&path, file.file_length() as u64)).transpose();
        let tail = tail.map_err(|error| named(format_args!("{path} is still open for writing"), error))?;
        Ok(Box::new(Reader::new(path, file, tail)?))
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
            tag: None,
        }
    }

    fn move_to(&self, from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
        let (from, to) = (self.qualify(from)?, self.qualify(to)?);
        let result = RUNTIME.block_on(self.client.rename(utf8(&from)?, utf8(&to)?, overwrite));
        result.map_err(|error| rename_failed(&from, &to, convert(error)))
    }
}

impl FileSystem for Hdfs {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        Ok(self.home.join(path.non_empty()?.path()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        let path = self.qualify(path)?;
        self.reader(path.clone(), self.is_open(&path)?)
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        let path = self.qualify(path)?;
        if self.is_open(&path)? {
            return Err(invalid(format!(
                "{path} is still open for writing, so its length is not known; leave it out, copy it with \
                 `mr fs -cp`, or if its writer has died close it with `hdfs debug recoverLease -path`"
            )));
        }
        let file = self.reader(path.clone(), false)?;
        if self.status(&path)?.version() == *version { Ok(file) } else { Err(version.outdated(&path)) }
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.create_with(path, 0o666)
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        self.at(path, async |name| self.client.get_file_info(name).await).map(|status| self.describe(status))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        let path = self.qualify(path)?;
        let entries = self.at(&path, async |name| self.client.list_status(name, false).await)?;
        let mut entries: Vec<_> = entries.into_iter().map(|entry| self.describe(entry)).collect();
        // A file is listed as itself.
        if entries.first().is_some_and(|first| first.path == path) {
            return Err(named(&path, ErrorKind::NotADirectory.into()));
        }
        entries.sort_unstable_by(|a, b| a.path.path().cmp(b.path.path()));
        Ok(entries)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.at(path, async |name| self.client.mkdirs(name, 0o777, true).await)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, false)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, true)
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.at(path, async |name| match self.client.delete(name, recursive).await? {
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

    fn mkdirs_with(&self, path: &Path, permissions: u32) -> io::Result<()> {
        self.at(path, async |name| self.client.mkdirs(name, permissions, true).await)
    }

    fn create_with(&self, path: &Path, permissions: u32) -> io::Result<Box<dyn WriteFile>> {
        let options = WriteOptions::default().permission(permissions);
        let native = self.at(path, async |name| self.client.create(name, &options).await)?;
        Ok(Box::new(Writer::new(self.clone(), self.qualify(path)?, native, 0)))
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        let native = self.at(path, async |name| self.client.append(name).await)?;
        Ok(Box::new(Writer::new(self.clone(), self.qualify(path)?, native, self.status(path)?.len)))
    }

    fn server_trash(&self, path: &Path) -> io::Result<Option<Path>> {
        self.at(path, async |name| match self.client.trash(name).await {
            Err(HdfsError::TrashNotEnabled) => Ok(None),
            result => Ok(result?.map(|moved| self.home.join(moved))),
        })
    }

    fn check_access(&self, path: &Path, access: Access) -> io::Result<()> {
        let action = if access == Access::Read { FsAction::Read } else { FsAction::Write };
        self.at(path, async |name| self.client.check_access(name, action).await)
    }

    fn change(&self, path: &Path, change: Change) -> io::Result<()> {
        let millis =
            |time: &SystemTime| time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
        let client = &self.client;
        self.at(path, async |name| match &change {
            Change::Permissions(bits) => client.set_permission(name, *bits).await,
            Change::Owner(Owner::Name(user)) => client.set_owner(name, Some(user), None).await,
            Change::Group(Owner::Name(group)) => client.set_owner(name, None, Some(group)).await,
            Change::Replication(copies) => client.set_replication(name, *copies).await.map(drop),
            Change::Times { modified, accessed } => {
                client.set_times(name, millis(modified), millis(accessed)).await
            }
            _ => Err(io::Error::new(ErrorKind::Unsupported, "users and groups have no numbers").into()),
        })
    }
}

fn home_directory(settings: &HashMap<String, String>) -> String {
    let setting = |key| settings.get(key).map(String::as_str);
    let kerberos = setting("hadoop.security.authentication").is_some_and(|method| method != "simple");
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
        HdfsError::IOError(error) => {
            let error = rpc::unreachable_server(error);
            (error.kind(), format!("cannot talk to HDFS: {error}"))
        }
        HdfsError::RPCError(class, message) | HdfsError::FatalRPCError(class, message) => {
            return rpc::remote(&class, &message);
        }
        HdfsError::GSSAPIError(_, _, cause) => return rpc::no_login(&cause),
        // What follows is every field of every DataNode.
        HdfsError::DataTransferError(message) if message.starts_with("All DataNodes failed") => {
            (ErrorKind::Other, "no DataNode that has this block answers".into())
        }
        error => (ErrorKind::Other, error.to_string()),
    };
    io::Error::new(kind, message.lines().next().unwrap_or_default())
}
