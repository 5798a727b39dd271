//! Commands that make and remove names: `-mkdir`, `-touchz` and `-rm`.

use std::ffi::OsString;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use mr_io::fs::{FileStatus, FileSystem};

use super::shell::{EXISTS, IS_DIRECTORY, Item, MISSING, NOT_DIRECTORY, Shell, fault, special_file};
use crate::complain;

pub(super) fn mkdir(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    shell.each(args, |shell, arg| {
        let path = shell.qualify(arg)?;
        match shell.status(&path)? {
            Some(status) if !status.is_dir => Err(fault(arg, NOT_DIRECTORY)),
            Some(_) if !shell.has("-p") => Err(fault(arg, EXISTS)),
            None if !shell.has("-p") && !shell.fs.exists(&path.join(".."))? => {
                Err(fault(&path.join("..").to_os_string(), MISSING))
            }
            _ => Ok(shell.fs.mkdirs(&path)?),
        }
    })
}

pub(super) fn touchz(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    shell.each(args, |shell, arg| {
        let path = shell.qualify(arg)?;
        match shell.status(&path)? {
            Some(status) if status.is_dir => Err(fault(arg, IS_DIRECTORY)),
            Some(_) if special_file(&path).is_some() => Err(fault(arg, "Is a pipe or device")),
            Some(status) if status.len > 0 => Err(fault(arg, "Not a zero-length file")),
            Some(status) => {
                let now = SystemTime::now();
                let touched = FileStatus { modified: now, accessed: now, ..status };
                Ok(shell.fs.copy_attributes(&touched, &path)?)
            }
            None => {
                shell.require_parent(arg, &path)?;
                Ok(shell.fs.create(&path)?.finish()?)
            }
        }
    })
}

pub(super) fn rm(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    shell.each(args, |shell, arg| {
        let items = shell.expand(arg)?;
        if items.is_empty() && !shell.has("-f") {
            return Err(fault(arg, MISSING));
        }
        shell.each(items, remove)
    })
}

fn remove(shell: &mut Shell, Item { shown, status }: Item) -> Result<()> {
    let (path, recursive) = (&status.path, shell.has("-r") || shell.has("-R"));
    if status.is_dir && !status.is_symlink && !recursive {
        return Err(fault(&shown, IS_DIRECTORY));
    }
    if path.parent().is_none() {
        return Err(fault(&shown, "Cannot delete the root directory"));
    }
    if !shell.has("-skipTrash") {
        let moved = shell.fs.move_to_trash(path);
        let moved = moved.map_err(|error| anyhow!("{error}. Consider using -skipTrash option"))?;
        if let Some(trashed) = moved {
            complain(format_args!("Moved: '{path}' to trash at: {trashed}"));
            return Ok(());
        }
    }
    shell.fs.delete(path, recursive)?;
    // Whether anyone reads the report must not decide how much is deleted.
    let _ = shell.print("Deleted ", &shown);
    Ok(())
}
