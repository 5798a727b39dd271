//! Ties a read to the contents that a listing saw.

use std::io;
use std::ops::Range;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::{FileStatus, Path};
use crate::error::{at, invalid};
use std::sync::Arc;

/// One state of a file's contents. Replacing the file, or writing to it, gives it another.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Version {
    /// The length in bytes.
    pub len: u64,
    /// The file's [`tag`](FileStatus::tag) or, if it has none, the time of its last change.
    pub tag: Arc<str>,
}

/// A range of bytes in one version of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    /// The file.
    pub path: Path,
    /// Its version when it was listed.
    pub version: Version,
    /// The offsets.
    pub range: Range<u64>,
}

impl FileStatus {
    /// The version that this describes, for [`open_version`](super::FileSystem::open_version).
    pub fn version(&self) -> Version {
        let time = || self.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().to_string();
        Version { len: self.len, tag: self.tag.clone().unwrap_or_else(time).into() }
    }
}

impl Version {
    /// The error for a file that no longer has this version. No retry can mend it.
    pub fn outdated(&self, path: &Path) -> io::Error {
        let advice = "run the job again when nothing is writing to it";
        at(path, invalid(format!("the file changed after it was listed with {} bytes; {advice}", self.len)))
    }
}
