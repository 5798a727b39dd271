//! The operating system's own files.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::time::UNIX_EPOCH;

use rustix::fs::{CWD, RenameFlags};
use rustix::io::Errno;

use super::backend::{Access, Backend, Change};
use super::{FileStatus, FileSystem, Owner, Path, ReadFile, Version, WriteFile};
use super::{invalid, named, rename_failed};

mod file;

use file::{Reader, Writer};

/// The file system of `file:` paths. It neither writes nor reads `.crc` side files.
#[derive(Clone, Debug)]
pub struct LocalFileSystem {
    pub(super) block_size: u64,
}

impl Default for LocalFileSystem {
    fn default() -> Self {
        Self { block_size: 32 << 20 }
    }
}

impl LocalFileSystem {
    /// The local file system, with Hadoop's block size of 32 MB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Completes `own`, the metadata of `path` itself. A broken link is described as a file, so
    /// that it can be deleted and reading it is an error.
    fn describe(&self, path: Path, own: Metadata) -> FileStatus {
        let is_symlink = own.is_symlink();
        let metadata = if is_symlink { fs::metadata(path.path()).unwrap_or(own) } else { own };
        FileStatus {
            path,
            len: metadata.len(),
            is_dir: metadata.is_dir(),
            is_symlink,
            block_size: self.block_size,
            replication: 1,
            modified: metadata.modified().unwrap_or(UNIX_EPOCH),
            accessed: metadata.accessed().unwrap_or(UNIX_EPOCH),
            permissions: metadata.mode() & 0o1777,
            owner: Owner::Id(metadata.uid()),
            group: Owner::Id(metadata.gid()),
            tag: Some(file::tag(&metadata)),
        }
    }
}

impl FileSystem for LocalFileSystem {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        at(path, std::path::absolute).map(Path::from)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        Ok(Box::new(Reader::open(path, None)?))
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        Ok(Box::new(Reader::open(path, Some(version))?))
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.create_with(path, 0o666)
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        let path = self.qualify(path)?;
        let own = at(&path, fs::symlink_metadata)?;
        Ok(self.describe(path, own))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        let directory = self.qualify(path)?;
        let mut entries = Vec::new();
        for entry in at(&directory, fs::read_dir)? {
            let entry = entry.map_err(|error| named(&directory, error))?;
            let path = directory.join(entry.file_name());
            match entry.metadata() {
                Ok(own) => entries.push(self.describe(path, own)),
                Err(error) if error.kind() == ErrorKind::NotFound => {} // Deleted meanwhile.
                Err(error) => return Err(named(&path, error)),
            }
        }
        entries.sort_unstable_by(|a, b| a.path.path().cmp(b.path.path()));
        Ok(entries)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        at(path, fs::create_dir_all)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let (source, target) = (local(from)?, local(to)?);
        match rustix::fs::renameat_with(CWD, source, CWD, target, RenameFlags::NOREPLACE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => rename_without_flags(source, target),
            result => result.map_err(io::Error::from),
        }
        .map_err(|error| rename_failed(from, to, error))
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(local(from)?, local(to)?).map_err(|error| rename_failed(from, to, error))
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        at(path, |local| match (fs::symlink_metadata(local)?.is_dir(), recursive) {
            (true, true) => fs::remove_dir_all(local),
            (true, false) => fs::remove_dir(local),
            (false, _) => fs::remove_file(local),
        })
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        at(path, |local| {
            let synced = file::open_at_once(local).and_then(|file| file.sync_all());
            // Some mounts cannot sync a directory, and one that may only be written to cannot be opened.
            let cannot = [Errno::INVAL, Errno::NOTSUP, Errno::NOSYS, Errno::BADF, Errno::ACCESS, Errno::PERM];
            match synced.as_ref().err().and_then(Errno::from_io_error) {
                Some(errno) if cannot.contains(&errno) && !local.is_file() => Ok(()),
                _ => synced,
            }
        })
    }
}

impl Backend for LocalFileSystem {
    fn home(&self) -> io::Result<Path> {
        std::env::home_dir().map(Path::from).ok_or_else(|| invalid("HOME is not set".into()))
    }

    fn mkdirs_with(&self, path: &Path, permissions: u32) -> io::Result<()> {
        at(path, |local| fs::DirBuilder::new().recursive(true).mode(permissions).create(local))
    }

    fn create_with(&self, path: &Path, permissions: u32) -> io::Result<Box<dyn WriteFile>> {
        at(path, |local| {
            // In append mode, a file that is cut short meanwhile ends up short, and not with a hole in it.
            let create = || File::options().append(true).create_new(true).mode(permissions).open(local);
            let file = match (create(), local.parent()) {
                (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
                    fs::create_dir_all(parent)?;
                    create()?
                }
                (result, _) => result?,
            };
            Ok(Box::new(Writer::new(file, path)) as _)
        })
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        at(path, |local| Ok(Box::new(Writer::new(File::options().append(true).open(local)?, path)) as _))
    }

    fn check_access(&self, path: &Path, access: Access) -> io::Result<()> {
        use rustix::fs::Access as Mode;
        let mode = if access == Access::Read { Mode::READ_OK } else { Mode::WRITE_OK };
        at(path, |local| Ok(rustix::fs::access(local, mode)?))
    }

    fn change(&self, path: &Path, change: Change) -> io::Result<()> {
        at(path, |local| match change {
            Change::Permissions(bits) => fs::set_permissions(local, fs::Permissions::from_mode(bits)),
            Change::Owner(Owner::Id(user)) => std::os::unix::fs::chown(local, Some(user), None),
            Change::Group(Owner::Id(group)) => std::os::unix::fs::chown(local, None, Some(group)),
            Change::Times { modified, accessed } => {
                let times = fs::FileTimes::new().set_modified(modified).set_accessed(accessed);
                file::open_at_once(local)?.set_times(times)
            }
            _ => Err(ErrorKind::Unsupported.into()),
        })
    }
}

fn local(path: &Path) -> io::Result<&std::path::Path> {
    let not_local = || invalid(format!("{path}: not a local path, which looks like file:///a/b"));
    path.non_empty()?.to_local().ok_or_else(not_local)
}

/// Runs `action` on the operating system's form of `path`, naming the path in any error.
fn at<'a, T>(path: &'a Path, action: impl FnOnce(&'a std::path::Path) -> io::Result<T>) -> io::Result<T> {
    action(local(path)?).map_err(|error| named(path, error))
}

/// For NFS and FUSE mounts, which lack `RENAME_NOREPLACE`. A directory can replace only an empty
/// directory, and a file replaces only the empty one that reserved its name.
fn rename_without_flags(from: &std::path::Path, to: &std::path::Path) -> io::Result<()> {
    if fs::symlink_metadata(to).is_ok() {
        Err(ErrorKind::AlreadyExists.into())
    } else if fs::symlink_metadata(from)?.is_dir() {
        fs::rename(from, to).map_err(|error| match error.kind() {
            ErrorKind::DirectoryNotEmpty => ErrorKind::AlreadyExists.into(),
            _ => error,
        })
    } else {
        match fs::hard_link(from, to) {
            Ok(()) => fs::remove_file(from),
            // There may be no hard links. Any other cause comes up again.
            Err(_) => rename_over_placeholder(from, to),
        }
    }
}

fn rename_over_placeholder(from: &std::path::Path, to: &std::path::Path) -> io::Result<()> {
    File::create_new(to)?;
    fs::rename(from, to).or_else(|error| fs::remove_file(to).and(Err(error)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renaming_without_flags_replaces_nothing() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let path = |name| root.path().join(name);
        for (directory, file) in [("a", "a/1"), ("b", "b/2")] {
            fs::create_dir(path(directory))?;
            fs::write(path(file), file)?;
        }
        for (from, to) in [("a", "b"), ("a/1", "b/2"), ("a", "b/2")] {
            let error = rename_without_flags(&path(from), &path(to)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        }
        let error = rename_over_placeholder(&path("a/1"), &path("b/2")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        assert!(rename_over_placeholder(&path("a/none"), &path("a/3")).is_err() && !path("a/3").exists());
        rename_over_placeholder(&path("a/1"), &path("a/3"))?;
        rename_without_flags(&path("a/3"), &path("b/1"))?;
        rename_without_flags(&path("b"), &path("c"))?;
        assert_eq!(fs::read(path("c/1"))?, b"a/1");
        assert_eq!(fs::read(path("c/2"))?, b"b/2");
        assert!(!path("a/1").exists());
        Ok(())
    }
}
