//! The permissions of a copy, which is never more open than its source.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use mr_io::fs::{Change, FileStatus, FileSystem, FileSystems, Owner, Path};

use super::shell::{Shell, special_file};

/// Every permission, and the sticky bit.
pub(crate) const UNLIMITED: u32 = 0o1777;

/// The permissions that a copy of `source` at `target` may have. The umask narrows them further.
pub(super) fn allowed(shell: &Shell, source: &FileStatus, target: &Path) -> Result<u32> {
    let permissions = match source.permissions {
        permissions if source.is_dir => permissions,
        // A pipe's own permissions say nothing of the data in it.
        _ if special_file(&source.path).is_some() => return Ok(UNLIMITED),
        // Whoever can read a file can run a copy of it.
        permissions => permissions & 0o666 | (permissions & 0o444) >> 2,
    } | 0o700;
    let narrowed = for_group(permissions, false);
    let keeps_group = narrowed != permissions && group_of_new(shell, target)?.as_ref() == Some(&source.group);
    Ok(if keeps_group { permissions } else { narrowed })
}

/// The group that a file made at `path` gets.
fn group_of_new(shell: &Shell, path: &Path) -> Result<Option<Owner>> {
    const SET_GROUP_ID: u32 = 0o2000;
    let directory = path.join("..");
    if let Some(local) = directory.to_local().filter(|_| cfg!(target_os = "linux"))
        && local.metadata().is_ok_and(|metadata| metadata.mode() & SET_GROUP_ID == 0)
    {
        return Ok(Some(Owner::Id(rustix::process::getegid().as_raw())));
    }
    Ok(shell.status(&directory)?.map(|status| status.group))
}

/// `permissions` for a file of the same group or, if not, with only what the old group and the rest both had.
pub(super) fn for_group(permissions: u32, is_same_group: bool) -> u32 {
    let common = permissions & (permissions >> 3) & 0o7;
    if is_same_group { permissions } else { permissions & !0o77 | common << 3 | common }
}

/// The permissions that make a file as closed as a directory with `permissions` makes those in it.
pub(super) fn behind(permissions: u32) -> u32 {
    0o1700 | ((permissions & 0o011) * 0o7)
}

/// Gives `path` the group and the permissions of the file that it replaces, as far as they are `allowed`.
pub(super) fn inherit(fs: &FileSystems, path: &Path, old: &FileStatus, allowed: u32) -> io::Result<()> {
    let has_group = fs.status(path)?.group == old.group;
    // What is allowed was worked out for the group that a new file gets.
    let allowed = for_group(allowed, has_group);
    let has_group = has_group || fs.change(path, Change::Group(old.group.clone())).is_ok();
    set_if_any(fs, path, Change::Permissions(for_group(old.permissions, has_group) & allowed))
}

/// Makes a change, unless the file system has no such attribute.
pub(super) fn set_if_any(fs: &FileSystems, path: &Path, change: Change) -> io::Result<()> {
    match fs.change(path, change) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
        result => result,
    }
}
