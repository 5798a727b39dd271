//! What a command checks before it deletes, replaces or changes anything.
//!
//! Hadoop resolves `..`, a final slash and an empty choice in braces as text, and a shell asks the disk.
//! Where the two would reach different files, the command does nothing.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use mr_io::fs::{Access, FileStatus, FileSystem, FileSystems, Path, Pattern};

use super::shell::{Item, MISSING, NOT_DIRECTORY, Shell, fault};

pub(super) const PROTECTED: &str = "Is write-protected";

/// How an operand becomes a path: [`any_path`], or [`super::target::local_path`].
type Parse = fn(&OsStr) -> Path;

pub(super) fn any_path(arg: &OsStr) -> Path {
    Path::new(arg)
}

/// The qualified path of an operand that is no pattern.
pub(super) fn exact_path(shell: &Shell, arg: &OsStr) -> Result<Path> {
    check_dots(shell, arg, any_path)?;
    Ok(shell.qualify(arg)?)
}

/// Everything that an operand names, if text and disk agree on that.
pub(super) fn expand_exactly(shell: &Shell, arg: &OsStr) -> Result<Vec<Item>> {
    expand(shell, arg, any_path, false)
}

/// Like [`expand_exactly`], for what is to be deleted or moved away.
pub(super) fn expand_to_remove(shell: &Shell, arg: &OsStr, parse: Parse) -> Result<Vec<Item>> {
    expand(shell, arg, parse, true)
}

fn expand(shell: &Shell, arg: &OsStr, parse: Parse, removes: bool) -> Result<Vec<Item>> {
    let is_literal = shell.fs.exists(&parse(arg)).unwrap_or(false);
    let spellings = if is_literal { vec![arg.to_owned()] } else { Pattern::alternatives(arg)? };
    let gaps = |text: &OsStr| names(text).filter(|name| name.is_empty()).count();
    for spelling in &spellings {
        if gaps(spelling) > gaps(arg) {
            return Err(fault(arg, "A choice in its braces leaves a name empty"));
        }
        check_dots(shell, spelling, parse)?;
        if removes && names(spelling).rfind(|name| !name.is_empty()).is_some_and(|last| dots(last) > 0) {
            return Err(fault(arg, "Ends in . or ..; name the directory itself"));
        }
    }
    let typed = parse(arg).to_os_string();
    let items = shell.expand(if parse(arg) == any_path(arg) { arg } else { &typed })?;
    for Item { shown, status } in items.iter().filter(|_| names_directory(arg)) {
        if !status.is_dir {
            return Err(fault(shown, NOT_DIRECTORY));
        }
        if removes && status.is_symlink {
            return Err(fault(shown, "Is a link; leave out the final slash, or name its target"));
        }
    }
    Ok(items)
}

/// Fails unless each `..` follows a directory whose parent on the disk is its parent in the text.
pub(super) fn check_dots(shell: &Shell, arg: &OsStr, parse: Parse) -> Result<()> {
    let mut start = 0;
    for name in names(arg) {
        if dots(name) == 2 && start > 0 {
            let before = OsStr::from_bytes(&arg.as_bytes()[..start]);
            let directory = shell.fs.qualify(&parse(before))?;
            let on_disk = |path: &Path, then| path.to_local().map(|path| path.join(then).canonicalize().ok());
            let cause = match shell.status(&directory)? {
                None => Some(MISSING),
                Some(status) if !status.is_dir => Some(NOT_DIRECTORY),
                _ if on_disk(&directory, "..") != on_disk(&directory.join(".."), ".") => {
                    Some("Is a link, so the .. after it has two meanings")
                }
                _ => None,
            };
            if let Some(cause) = cause {
                return Err(fault(arg, format_args!("`{}': {cause}", before.display())));
            }
        }
        start += name.len() + 1;
    }
    Ok(())
}

/// Whether the spelling of a path says that it is a directory.
pub(super) fn names_directory(arg: &OsStr) -> bool {
    names(arg).next_back().is_some_and(|last| last.is_empty() || dots(last) > 0)
}

fn names(path: &OsStr) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.as_bytes().split(|byte| *byte == b'/')
}

/// 1 for `.` and 2 for `..`, which a pattern may spell with backslashes. Otherwise 0.
fn dots(name: &[u8]) -> usize {
    match name {
        b"." | br"\." => 1,
        b".." | br"\.." | br".\." | br"\.\." => 2,
        _ => 0,
    }
}

/// Whether nobody may write the file or, on a local disk, this user may not.
pub(super) fn is_protected(fs: &FileSystems, file: &FileStatus) -> bool {
    let is_denied =
        || fs.check_access(&file.path, Access::Write).is_err_and(|e| e.kind() == ErrorKind::PermissionDenied);
    file.permissions & 0o222 == 0 || file.path.to_local().is_some() && is_denied()
}

pub(super) fn check_writable(fs: &FileSystems, file: &FileStatus) -> Result<()> {
    if is_protected(fs, file) { Err(fault(&file.path.to_os_string(), PROTECTED)) } else { Ok(()) }
}
