//! The operands of the commands that have a destination.

use std::ffi::{OsStr, OsString};

use anyhow::Result;
use mr_io::fs::{FileStatus, FileSystem, Path};

use super::guard;
use super::shell::{EXISTS, Item, MISSING, NOT_DIRECTORY, Shell, fault, shown_child};

/// A destination, which need not exist.
#[derive(Clone)]
pub(super) struct Target {
    pub(super) shown: OsString,
    pub(super) path: Path,
    pub(super) status: Option<FileStatus>,
}

impl Target {
    fn new(shell: &Shell, shown: OsString, path: Path) -> Result<Self> {
        let target = Self { status: shell.status(&path)?, shown, path };
        if target.ends_in_slash() && target.status.is_some() && !target.is_dir() {
            return Err(fault(&target.shown, NOT_DIRECTORY));
        }
        Ok(target)
    }

    /// A destination on this machine, unless `arg` has a scheme.
    pub(super) fn local(shell: &Shell, arg: &OsStr) -> Result<Self> {
        guard::check_dots(shell, arg, local_path)?;
        Self::new(shell, arg.to_owned(), shell.fs.qualify(&local_path(arg))?)
    }

    /// A destination that may be a pattern for one directory. It is never a pattern for a file,
    /// or `-put -f x 'a[1]'` would replace `a1`.
    pub(super) fn remote(shell: &Shell, arg: &OsStr) -> Result<Self> {
        let path = guard::exact_path(shell, arg)?;
        let mut matches = match guard::expand_exactly(shell, arg) {
            Err(_) if !arg.as_encoded_bytes().contains(&b'*') => Vec::new(), // A name such as `{x`.
            matches => matches?,
        };
        matches.retain(|item| item.status.is_dir);
        match matches.pop() {
            Some(_) if !matches.is_empty() => Err(fault(arg, "Too many matches")),
            Some(Item { shown, status }) => {
                Ok(Self { shown, path: status.path.clone(), status: Some(status) })
            }
            None if arg.as_encoded_bytes().contains(&b'*') && !shell.fs.exists(&path)? => {
                Err(fault(arg, MISSING))
            }
            None => Self::new(shell, arg.to_owned(), path),
        }
    }

    pub(super) fn ends_in_slash(&self) -> bool {
        guard::names_directory(&self.shown)
    }

    pub(super) fn is_dir(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.is_dir)
    }

    pub(super) fn child(&self, shell: &Shell, source: &Item) -> Result<Self> {
        let name = source.status.path.name();
        Self::new(shell, shown_child(&self.shown, name), self.path.join(name))
    }

    /// Fails unless this can take `count` sources.
    pub(super) fn check(&self, shell: &Shell, count: usize) -> Result<()> {
        match &self.status {
            None if count > 1 => Err(fault(&self.shown, MISSING)),
            None => shell.require_parent(&self.shown, &self.path),
            Some(status) if status.is_dir => Ok(()),
            Some(_) if count > 1 => Err(fault(&self.shown, NOT_DIRECTORY)),
            Some(_) if shell.has("-f") => Ok(()),
            Some(_) => Err(fault(&self.shown, EXISTS)),
        }
    }
}

pub(super) fn local_path(arg: &OsStr) -> Path {
    let path = Path::new(arg);
    if path.scheme().is_some() { path } else { std::path::Path::new(arg).into() }
}

/// The sources and the destination, which is `.` after a lone source.
pub(super) fn split(args: &[OsString]) -> (&[OsString], &OsStr) {
    match args {
        [sources @ .., last] if !sources.is_empty() => (sources, last),
        _ => (args, ".".as_ref()),
    }
}

/// `path` with the local links in its existing part resolved.
pub(super) fn real(path: &Path) -> Path {
    match (path.to_local().map(std::fs::canonicalize), path.parent()) {
        (Some(Ok(real)), _) => real.into(),
        (Some(Err(_)), Some(parent)) => real(&parent).join(path.name()),
        _ => path.clone(),
    }
}

/// Everything that the arguments name on this machine, unless they have a scheme.
pub(super) fn local_sources(shell: &mut Shell, args: &[OsString]) -> Result<Vec<Item>> {
    shell.gather(args, |shell, arg| {
        let mut found = shell.expand(&local_path(arg).to_os_string())?;
        if let [only] = &mut found[..]
            && only.status.path == local_path(arg)
        {
            only.shown = arg.to_owned();
        }
        Ok(found)
    })
}
