//! What a real file system offers beyond the needs of a job.

use std::io;

use super::{FileStatus, FileSystem, Path};

/// A use of a file that permissions may forbid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reading it.
    Read,
    /// Changing it.
    Write,
}

pub(super) trait Backend: FileSystem {
    /// The user's home directory, which holds the trash.
    fn home(&self) -> io::Result<Path>;

    /// Creates directories that only their owner may enter.
    fn mkdirs_private(&self, path: &Path) -> io::Result<()>;

    /// Moves `path` to the trash if the server's own settings turn it on, and says where.
    fn server_trash(&self, _path: &Path) -> io::Result<Option<Path>> {
        Ok(None)
    }

    fn check_access(&self, path: &Path, access: Access) -> io::Result<()>;

    fn copy_attributes(&self, from: &FileStatus, to: &Path) -> io::Result<()>;
}
