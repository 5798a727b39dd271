//! The files in the state folder. Each is named `<job id>.<kind>`.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::base::JobId;
use crate::base::error::OrLog;

pub(super) const RECORD: &str = "json";
/// Locked by the job for as long as it runs. A process id could be reused; a lock dies with its holder.
pub(super) const LOCK: &str = "lock";
pub(super) const KILL: &str = "kill";
pub(super) const PRIORITY: &str = "priority";

const KEPT_JOBS: usize = 200;
/// Pruning looks at every file's age, so it waits until there is this much to remove.
const SPARE_JOBS: usize = 50;
/// Far more than any record we write.
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(super) struct Folder(pub(super) PathBuf);

impl Folder {
    pub(super) fn path(&self, id: &JobId, kind: &str) -> PathBuf {
        // An id that a user typed must not lead out of the folder.
        self.0.join(format!("{id}.{kind}").replace('/', "%2F"))
    }

    /// Makes the folder, private, and takes the job's lock.
    pub(super) fn claim(&self, id: &JobId) -> io::Result<File> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        let status = fs::metadata(&self.0)?;
        if status.uid() != rustix::process::geteuid().as_raw() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if status.mode() & 0o077 != 0 {
            fs::set_permissions(&self.0, Permissions::from_mode(status.mode() & 0o700))?;
        }
        let lock = create(&self.path(id, LOCK))?;
        lock.try_lock()?;
        Ok(lock)
    }

    pub(super) fn is_locked(&self, id: &JobId) -> bool {
        File::open(self.path(id, LOCK))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Readers see the old contents or the new. Nothing is synced: a record is not worth the wait.
    pub(super) fn write(&self, id: &JobId, kind: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.path(id, &format!("{kind}.new"));
        let written = create(&draft)?.write_all(bytes).and_then(|()| fs::rename(&draft, self.path(id, kind)));
        written.inspect_err(|_| drop(fs::remove_file(draft)))
    }

    pub(super) fn read(&self, id: &JobId, kind: &str) -> io::Result<Vec<u8>> {
        let path = self.path(id, kind);
        let status = fs::metadata(&path)?;
        if !status.is_file() || status.len() > MAX_FILE_BYTES {
            return Err(io::Error::other("not a job record"));
        }
        fs::read(path)
    }

    /// Whether there was such a file.
    pub(super) fn remove(&self, id: &JobId, kind: &str) -> bool {
        fs::remove_file(self.path(id, kind)).is_ok()
    }

    /// The files that belong to jobs. Others are not ours to read or remove.
    pub(super) fn files(&self) -> io::Result<Vec<(JobId, PathBuf)>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let of_job = |entry: fs::DirEntry| {
            Some((entry.file_name().to_str()?.split_once('.')?.0.parse().ok()?, entry.path()))
        };
        Ok(entries.flatten().filter_map(of_job).collect())
    }

    /// Removes the files of the jobs that ended longest ago, without reading any.
    pub(super) fn prune(&self) -> io::Result<()> {
        let mut jobs = HashMap::<_, Vec<_>>::new();
        self.files()?.into_iter().for_each(|(id, path)| jobs.entry(id).or_default().push(path));
        if jobs.len() <= KEPT_JOBS + SPARE_JOBS {
            return Ok(());
        }
        let mut jobs = Vec::from_iter(jobs);
        let modified = |path: &PathBuf| fs::metadata(path).and_then(|status| status.modified()).ok();
        jobs.sort_by_cached_key(|(_, paths)| paths.iter().map(modified).max());
        jobs.truncate(jobs.len() - KEPT_JOBS);
        for path in jobs.iter().filter(|(id, _)| !self.is_locked(id)).flat_map(|(_, paths)| paths) {
            fs::remove_file(path).or_log("removing an old job record");
        }
        Ok(())
    }
}

fn create(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}
