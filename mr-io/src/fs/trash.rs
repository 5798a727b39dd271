//! Hadoop's trash: `/a/b` moves to `~/.Trash/Current/a/b`.

use std::ffi::OsStr;
use std::io;
use std::time::UNIX_EPOCH;

use super::backend::Backend;
use super::{Path, invalid};

/// Moves the qualified `path` to the trash and says where, unless it is there already.
pub(super) fn move_to_trash(fs: &dyn Backend, path: &Path) -> io::Result<Option<Path>> {
    let trash = fs.home()?.join(".Trash");
    if path.starts_with(&trash) {
        return Ok(None);
    }
    if trash.starts_with(path) {
        return Err(invalid(format!("Cannot move \"{path}\" to the trash, as it contains the trash")));
    }
    let mut directory = trash.join("Current");
    let parent = path.join("..");
    for name in std::path::Path::new(parent.path()).iter().skip(1) {
        directory = usable_name(fs, &directory, name, true)?;
    }
    fs.mkdirs_with(&directory, 0o700)?;
    let target = usable_name(fs, &directory, path.name(), false)?;
    fs.rename(path, &target)?;
    Ok(Some(target))
}

/// `name` in `directory`, with the time appended if something trashed earlier is in the way.
fn usable_name(fs: &dyn Backend, directory: &Path, name: &OsStr, shared: bool) -> io::Result<Path> {
    let mut path = directory.join(name);
    while fs.exists(&path)? {
        let taken = fs.status(&path)?;
        if shared && taken.is_dir && !taken.is_symlink {
            break;
        }
        let mut name = name.to_owned();
        name.push(UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().to_string());
        path = directory.join(name);
    }
    Ok(path)
}
