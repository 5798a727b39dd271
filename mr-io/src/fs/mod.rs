//! Paths and the file systems they name.
//!
//! ```
//! use std::io::{Read, Write};
//! use mr_io::fs::{FileSystem, FileSystems, Path};
//!
//! # let folder = tempfile::tempdir()?;
//! let fs = FileSystems::default();
//! let path = Path::from(folder.path()).join("notes/a.txt");
//! let mut file = fs.create(&path)?;
//! file.write_all(b"hello")?;
//! file.finish()?;
//!
//! let mut text = String::new();
//! fs.open(&path)?.read_to_string(&mut text)?;
//! assert_eq!(text, "hello");
//! # Ok::<(), std::io::Error>(())
//! ```

mod backend;
mod file_systems;
mod glob;
#[cfg(feature = "hdfs")]
mod hdfs;
mod local;
mod path;
mod pattern;
#[cfg(feature = "s3")]
mod s3;
mod trash;
mod uploads;
mod version;

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::error::at as named;

pub use backend::{Access, Backend, Change, Connect, register_scheme};
pub use file_systems::FileSystems;
pub use glob::glob;
pub use local::LocalFileSystem;
pub use path::Path;
pub use pattern::Pattern;
pub use uploads::{TEMPORARY, Upload, Uploads};
pub use version::{Extent, Version};

/// A tree of files. Every error names its path and keeps its [`io::ErrorKind`].
///
/// Jobs retry what failed, unless the kind is `InvalidData` or `InvalidInput`, so a failing network
/// or disk must not give those. [`register_scheme`] adds a file system to a program.
pub trait FileSystem: Send + Sync {
    /// The absolute form of `path`, with its scheme. The path need not exist.
    fn qualify(&self, path: &Path) -> io::Result<Path>;

    /// Opens a file to read.
    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>>;

    /// Opens a file whose reads give the bytes of `version` or fail with [`Version::outdated`].
    ///
    /// By default the version is compared once, which is enough where an open file keeps its contents.
    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        let file = self.open(path)?;
        if self.status(path)?.version() == *version { Ok(file) } else { Err(version.outdated(path)) }
    }

    /// Says that these extents will be read, about in this order. A file system with long delays
    /// fetches them ahead of their readers, into at most `memory` bytes.
    fn expect_reads(&self, _extents: &[Extent], _memory: usize) {}

    /// Creates a file and its missing parents. A taken name is `AlreadyExists`.
    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>>;

    /// Describes a file or directory, following symbolic links.
    fn status(&self, path: &Path) -> io::Result<FileStatus>;

    /// Whether `path` names anything.
    fn exists(&self, path: &Path) -> io::Result<bool> {
        match self.status(path) {
            Ok(_) => Ok(true),
            Err(error) if is_missing(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A directory's entries, sorted by the bytes of their names. A file is `NotADirectory`.
    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>>;

    /// Those of a directory's entries whose names start with `prefix`.
    fn list_prefixed(&self, path: &Path, prefix: &[u8]) -> io::Result<Vec<FileStatus>> {
        let mut entries = self.list(path)?;
        entries.retain(|entry| entry.path.name().as_encoded_bytes().starts_with(prefix));
        Ok(entries)
    }

    /// Creates a directory and its missing parents. It may exist already.
    fn mkdirs(&self, path: &Path) -> io::Result<()>;

    /// Gives `from` the name `to` in one step. It never replaces data: that is `AlreadyExists`.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Gives the file `from` the name `to` in one step, replacing any file of that name.
    fn replace(&self, _from: &Path, to: &Path) -> io::Result<()> {
        Err(named(to, io::ErrorKind::Unsupported.into()))
    }

    /// Deletes a file, a link, an empty directory or, if `recursive`, a whole tree.
    /// A missing path is `NotFound`.
    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()>;

    /// Makes a directory's entries, or a file that another program wrote, survive a power cut.
    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// How to publish at `path` if it is in an object store, where a rename is a slow copy in many
    /// steps, and a file that is [created](Self::create) appears only when it is finished.
    fn uploads(&self, _path: &Path) -> io::Result<Option<Arc<dyn Uploads>>> {
        Ok(None)
    }
}

/// A file open for reading. It is not buffered.
pub trait ReadFile: Read + Seek + Send {
    /// The length in bytes when the file was opened. Ending sooner is an error.
    fn size(&self) -> u64;

    /// Says that only these ranges will be read next, as the columns of a table are. A file system
    /// with long delays fetches them together, and from now on reads ahead no further.
    fn will_read(&mut self, _ranges: &[Range<u64>]) {}
}

/// A file open for writing. It is not buffered.
pub trait WriteFile: Write + Send {
    /// Starts storing what has been written, without waiting, so that [`finish`](Self::finish) has less to do.
    fn start_sync(&mut self) {}

    /// Syncs and closes the file. Until this succeeds, the data may not be stored.
    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// What a file system knows about a file or directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStatus {
    /// The qualified path.
    pub path: Path,
    /// The length in bytes.
    pub len: u64,
    /// Whether it is, or links to, a directory.
    pub is_dir: bool,
    /// Whether the path itself is a symbolic link.
    pub is_symlink: bool,
    /// The block size in bytes, which is the default size of an input split.
    pub block_size: u64,
    /// How many copies of each block are kept.
    pub replication: u32,
    /// When it was last changed.
    pub modified: SystemTime,
    /// When it was last read.
    pub accessed: SystemTime,
    /// The Unix permission bits, the sticky bit included.
    pub permissions: u32,
    /// The user who owns it.
    pub owner: Owner,
    /// The group that owns it.
    pub group: Owner,
    /// What tells its contents from earlier and later ones better than `modified` does, such as an ETag.
    pub tag: Option<String>,
}

impl FileStatus {
    /// A file that anyone may use, with 32 MB blocks and no times. Set whatever else is known.
    pub fn file(path: Path, len: u64) -> Self {
        Self {
            path,
            len,
            is_dir: false,
            is_symlink: false,
            block_size: 32 << 20,
            replication: 1,
            modified: UNIX_EPOCH,
            accessed: UNIX_EPOCH,
            permissions: 0o666,
            owner: Owner::Name(String::new()),
            group: Owner::Name(String::new()),
            tag: None,
        }
    }

    /// Like [`file`](Self::file), for a directory.
    pub fn directory(path: Path) -> Self {
        Self { is_dir: true, permissions: 0o777, ..Self::file(path, 0) }
    }

    /// Fails if this is a link to a directory above it, which a recursive walk must not enter.
    pub fn refuse_loop(&self) -> io::Result<()> {
        let Some(link) = self.path.to_local().filter(|_| self.is_symlink) else { return Ok(()) };
        let target = link.canonicalize().ok();
        let is_target = |above: &std::path::Path| above.canonicalize().ok() == target;
        if target.is_some() && link.ancestors().skip(1).any(is_target) {
            return Err(invalid(format!("{}: links to a directory that holds it", self.path)));
        }
        Ok(())
    }
}

/// A user or group, in the form the file system stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A numeric id on this machine.
    Id(u32),
    /// A name.
    Name(String),
}

/// Whether `error` says that a path leads nowhere, be it through a missing name or a file.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

fn rename_failed(from: &Path, to: &Path, error: io::Error) -> io::Error {
    named(format_args!("cannot rename {from} to {to}"), error)
}

fn seek_target(path: &Path, to: SeekFrom, position: u64, size: u64) -> io::Result<u64> {
    match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(delta) => position.checked_add_signed(delta),
        SeekFrom::End(delta) => size.checked_add_signed(delta),
    }
    .ok_or_else(|| invalid(format!("{path}: cannot seek outside the file")))
}
