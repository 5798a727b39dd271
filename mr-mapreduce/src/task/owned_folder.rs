//! Local folders that a live process owns, and that the next one clears away if it dies.
//!
//! A lock on the folder shows that its owner lives, but on NFS and most other shared mounts only to the
//! same host. So a folder that is not on a local disk says where it was locked, and is left alone elsewhere.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::base::JobId;
use crate::base::error::OrLog;

const LOCKED_ON: &str = ".locked-on";

/// A private folder, locked for as long as this value lives and removed with it.
pub(crate) struct OwnedFolder {
    path: PathBuf,
    _lock: File,
}

impl OwnedFolder {
    /// Creates `parent/<prefix><job>`, after removing this user's unlocked folders of other jobs.
    pub(crate) fn claim(parent: &Path, prefix: &OsStr, job: &str) -> Result<Self> {
        let mut name = prefix.to_owned();
        name.push(job);
        let path = parent.join(name);
        let claimed = fs::create_dir_all(parent).and_then(|()| {
            remove_abandoned(parent, prefix);
            create_locked(&path)
        });
        let lock = claimed.with_context(|| format!("cannot create a folder in {}", parent.display()))?;
        Ok(Self { path, _lock: lock })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes a tree, also where its folders have been made read-only.
    pub(crate) fn remove(tree: &Path) -> io::Result<()> {
        match fs::remove_dir_all(tree) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                open_up(tree)?;
                fs::remove_dir_all(tree)
            }
            removed => removed,
        }
    }
}

impl Drop for OwnedFolder {
    fn drop(&mut self) {
        Self::remove(&self.path).or_log("removing the job's folder");
    }
}

fn create_locked(path: &Path) -> io::Result<File> {
    // Until it is locked the folder looks abandoned, so another process may remove it.
    loop {
        DirBuilder::new().mode(0o700).create(path)?;
        let folder = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            opened => opened?,
        };
        let reach = folder.lock().ok().and_then(|()| lock_reach(&folder));
        let noted = match reach.as_deref() {
            Some("") => fs::metadata(path).map(drop),
            reach => fs::write(path.join(LOCKED_ON), reach.unwrap_or("nowhere")),
        };
        match noted {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            noted => return noted.map(|()| folder),
        }
    }
}

fn remove_abandoned(parent: &Path, prefix: &OsStr) {
    let user = rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let job = name.as_encoded_bytes().strip_prefix(prefix.as_encoded_bytes());
        if job.and_then(|job| str::from_utf8(job).ok()?.parse::<JobId>().ok()).is_some()
            && entry.metadata().is_ok_and(|status| status.is_dir() && status.uid() == user)
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
            && lock_reach(&folder).is_some_and(|reach| Some(reach) == noted_reach(&entry.path()))
        {
            OwnedFolder::remove(&entry.path()).or_log("removing a dead job's folder");
        }
    }
}

fn noted_reach(folder: &Path) -> Option<String> {
    match fs::read_to_string(folder.join(LOCKED_ON)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Some(String::new()),
        noted => noted.ok().filter(|reach| !reach.is_empty()),
    }
}

/// Who sees a lock on `folder`: this kernel's users of this mount or, if empty, all who find it on a local disk.
fn lock_reach(folder: &File) -> Option<String> {
    if is_local_disk(&rustix::fs::fstatfs(folder).ok()?) {
        return Some(String::new());
    }
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{} {}", boot.trim(), folder.metadata().ok()?.dev()))
}

#[cfg(target_os = "linux")]
fn is_local_disk(mount: &rustix::fs::StatFs) -> bool {
    // ext2 to ext4, XFS, Btrfs, F2FS, ZFS, tmpfs and overlayfs.
    [0xef53, 0x5846_5342, 0x9123_683e, 0xf2f5_2010, 0x2fc1_2fc1, 0x0102_1994, 0x794c_7630]
        .contains(&(mount.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_local_disk(mount: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    u64::from(mount.f_flags) & MNT_LOCAL != 0
}

/// Lets the owner change every folder in `tree`. Links are not followed.
fn open_up(tree: &Path) -> io::Result<()> {
    let mut folders = vec![tree.to_owned()];
    while let Some(folder) = folders.pop() {
        if fs::symlink_metadata(&folder)?.is_dir() {
            fs::set_permissions(&folder, fs::Permissions::from_mode(0o700))?;
            for entry in fs::read_dir(folder)? {
                folders.push(entry?.path());
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_whose_lock_would_be_seen_here_is_taken_for_dead() -> Result<()> {
        let parent = tempfile::tempdir()?;
        let here = lock_reach(&File::open(parent.path())?).context("locks have no known reach")?;
        let live = OwnedFolder::claim(parent.path(), "f-".as_ref(), "job_1_0001")?;
        for (job, reach) in
            [("job_1_0002", "another-boot 7"), ("job_1_0003", "nowhere"), ("job_1_0004", &here)]
        {
            let folder = parent.path().join(format!("f-{job}"));
            fs::create_dir(&folder)?;
            if !reach.is_empty() {
                fs::write(folder.join(LOCKED_ON), reach)?;
            }
        }
        let _next = OwnedFolder::claim(parent.path(), "f-".as_ref(), "job_1_0005")?;
        let is_kept = |job| parent.path().join(format!("f-job_1_000{job}")).exists();
        assert!(live.path().exists());
        assert_eq!([2, 3, 4].map(is_kept), [true, true, false]);
        Ok(())
    }

    #[test]
    fn read_only_folders_are_opened_up_but_not_through_links() -> Result<()> {
        let parent = tempfile::tempdir()?;
        let [tree, inner, outside] = ["tree", "tree/a/b", "outside"].map(|name| parent.path().join(name));
        let mode = |folder: &Path| fs::metadata(folder).map(|status| status.mode() & 0o777).ok();
        for folder in [&inner, &outside] {
            fs::create_dir_all(folder)?;
            fs::set_permissions(folder, fs::Permissions::from_mode(0o500))?;
        }
        std::os::unix::fs::symlink(&outside, tree.join("link"))?;
        open_up(&tree)?;
        assert_eq!([mode(&inner), mode(&outside)], [Some(0o700), Some(0o500)]);
        Ok(())
    }
}
