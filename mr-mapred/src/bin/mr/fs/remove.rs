//! Commands that delete: `-rm`, `-rmdir` and `-expunge`.

use std::ffi::OsString;
use std::io::stdin;

use anyhow::{Result, anyhow};
use jiff::civil::DateTime;
use jiff::{SignedDuration, Zoned};
use mr_io::fs::FileSystem;

use super::guard::{self, PROTECTED};
use super::shell::{IS_DIRECTORY, Item, MISSING, NOT_DIRECTORY, Shell, drop_stale_checksums, fault};
use super::sizes;
use crate::complain;

pub(super) fn rm(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    shell.each(args, |shell, arg| {
        let items = guard::expand_to_remove(shell, arg, guard::any_path)?;
        if items.is_empty() && !shell.has("-f") {
            return Err(fault(arg, MISSING));
        }
        shell.each(items, remove)
    })
}

fn remove(shell: &mut Shell, item: Item) -> Result<()> {
    let Item { shown, status } = &item;
    let (path, recursive) = (&status.path, shell.has("-r") || shell.has("-R"));
    if status.is_dir && !status.is_symlink && !recursive {
        return Err(fault(shown, IS_DIRECTORY));
    }
    if path.parent().is_none() {
        return Err(fault(shown, "Cannot delete the root directory"));
    }
    if !shell.has("-skipTrash") {
        let moved = shell.fs.move_to_trash(path);
        let moved = moved.map_err(|error| anyhow!("{error}. Consider using -skipTrash option"))?;
        if let Some(trashed) = moved {
            complain(format_args!("Moved: '{path}' to trash at: {trashed}"));
            return Ok(());
        }
    }
    if !shell.has("-f") {
        check_unprotected(shell, &item)?;
    }
    if shell.has("-safely") && !is_confirmed(shell, &item)? {
        return Err(fault(shown, "Delete aborted at user request"));
    }
    shell.fs.delete(path, recursive)?;
    drop_stale_checksums(&shell.fs, path);
    shell.report("Deleted ", shown);
    Ok(())
}

/// Looks at the whole tree first, so that a refusal leaves all of it.
fn check_unprotected(shell: &Shell, item: &Item) -> Result<()> {
    match &item.status {
        status if status.is_symlink => Ok(()),
        status if guard::is_protected(&shell.fs, status) => {
            Err(fault(&item.shown, format_args!("{PROTECTED}; -f deletes it all the same")))
        }
        // An object store has no permissions, and listing a tree there is slow.
        status if status.is_dir && matches!(status.path.scheme(), Some("file" | "hdfs")) => {
            shell.children(item)?.iter().try_for_each(|child| check_unprotected(shell, child))
        }
        _ => Ok(()),
    }
}

fn is_confirmed(shell: &Shell, item: &Item) -> Result<bool> {
    let limit: u64 = shell.conf.get_parsed("hadoop.shell.safely.delete.limit.num.files")?.unwrap_or(100);
    let files = sizes::total(shell, item)?.files;
    if limit == 0 || files <= limit {
        return Ok(true);
    }
    complain(format_args!("Proceed deleting {files} files? (Y or N)"));
    let answer = stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(["y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

pub(super) fn rmdir(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.gather(args, |shell, arg| guard::expand_to_remove(shell, arg, guard::any_path))?;
    shell.each(items, |shell, Item { shown, status }| match &status.path {
        _ if !status.is_dir || status.is_symlink => Err(fault(&shown, NOT_DIRECTORY)),
        path if shell.fs.list(path)?.is_empty() => Ok(shell.fs.delete(path, false)?),
        _ if shell.has("--ignore-fail-on-non-empty") => Ok(()),
        _ => Err(fault(&shown, "Directory is not empty")),
    })
}

/// The trash holds `Current` and checkpoints, which are earlier `Current`s named by their local time.
pub(super) fn expunge(shell: &mut Shell, _: &[OsString]) -> Result<()> {
    const NAME: &str = "%y%m%d%H%M%S";
    let trash = shell.fs.home(&shell.qualify("/")?)?.join(".Trash");
    let (current, now) = (trash.join("Current"), Zoned::now().datetime());
    let minutes = shell.conf.get_double("fs.trash.interval", 0.0)?;
    let kept_for = SignedDuration::try_from_secs_f64(minutes * 60.0)?;
    // A NameNode may have an interval of its own, and deletes its checkpoints by that.
    let has_expired = |made| trash.scheme() != Some("hdfs") && now.duration_since(made) > kept_for;
    let entries = if shell.fs.exists(&trash)? { shell.fs.list(&trash)? } else { Vec::new() };
    let is_immediate = shell.has("-immediate");
    shell.each(entries, |shell, entry| {
        let made = DateTime::strptime(NAME, entry.path.name().as_encoded_bytes()).ok();
        if is_immediate && (made.is_some() || entry.path == current) || made.is_some_and(has_expired) {
            shell.fs.delete(&entry.path, true)?;
        } else if entry.path == current {
            shell.fs.rename(&current, &trash.join(now.strftime(NAME).to_string()))?;
        }
        Ok(())
    })
}
