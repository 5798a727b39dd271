//! Commands with a destination: `-put`, `-get`, `-cp`, `-getmerge` and `-mv`.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Read, Write};

use anyhow::{Result, bail, ensure};
use mr_io::fs::{FileStatus, FileSystem, Path};

use super::shell::{EXISTS, IS_DIRECTORY, Item, MISSING, NOT_DIRECTORY, Shell};
use super::shell::{drop_stale_checksums, fault, shown_child, special_file};
use super::whole_file;

/// A destination, which need not exist.
#[derive(Clone)]
struct Target {
    shown: OsString,
    path: Path,
    status: Option<FileStatus>,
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
    fn local(shell: &Shell, arg: &OsStr) -> Result<Self> {
        Self::new(shell, arg.to_owned(), shell.fs.qualify(&local_path(arg))?)
    }

    /// A destination that may be a pattern for one directory. It is never a pattern for a file,
    /// or `-put -f x 'a[1]'` would replace `a1`.
    fn remote(shell: &Shell, arg: &OsStr) -> Result<Self> {
        let path = shell.qualify(arg)?;
        let mut matches = match shell.expand(arg) {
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

    fn ends_in_slash(&self) -> bool {
        self.shown.as_encoded_bytes().ends_with(b"/")
    }

    fn is_dir(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.is_dir)
    }

    fn child(&self, shell: &Shell, source: &Item) -> Result<Self> {
        let name = source.status.path.name();
        Self::new(shell, shown_child(&self.shown, name), self.path.join(name))
    }

    /// Fails unless this can take `count` sources.
    fn check(&self, shell: &Shell, count: usize) -> Result<()> {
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

fn local_path(arg: &OsStr) -> Path {
    let path = Path::new(arg);
    if path.scheme().is_some() { path } else { std::path::Path::new(arg).into() }
}

/// The sources and the destination, which is `.` after a lone source.
fn split(args: &[OsString]) -> (&[OsString], &OsStr) {
    match args {
        [sources @ .., last] if !sources.is_empty() => (sources, last),
        _ => (args, ".".as_ref()),
    }
}

pub(super) fn put(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    if args == ["-"] {
        target.check(shell, 1)?;
        return write(shell, &mut io::stdin().lock(), &target);
    }
    let mut sources = Vec::new();
    shell.each(args, |shell, arg| {
        let before = sources.len();
        sources.extend(shell.expand(&local_path(arg).to_os_string())?);
        match &mut sources[before..] {
            [] => return Err(fault(arg, MISSING)),
            [only] if only.status.path == local_path(arg) => only.shown.clone_from(arg),
            _ => {}
        }
        Ok(())
    })?;
    transfer(shell, sources, &target, copy)
}

pub(super) fn get(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::local(shell, destination)?;
    let sources = shell.expand_all(args)?;
    transfer(shell, sources, &target, copy)
}

pub(super) fn cp(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    between_any(shell, args, copy)
}

pub(super) fn mv(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    between_any(shell, args, rename)
}

type Action = fn(&mut Shell, &Item, &Target) -> Result<()>;

fn between_any(shell: &mut Shell, args: &[OsString], action: Action) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    let sources = shell.expand_all(args)?;
    transfer(shell, sources, &target, action)
}

/// Applies `action` to each source and its place at or in `destination`.
fn transfer(shell: &mut Shell, sources: Vec<Item>, destination: &Target, action: Action) -> Result<()> {
    // A missing source still counts: `-mv a missing b` must not turn into a rename of `a`.
    destination.check(shell, sources.len() + shell.failures)?;
    let mut taken = std::collections::HashSet::new();
    shell.each(sources, |shell, source| {
        let target =
            if destination.is_dir() { destination.child(shell, &source)? } else { destination.clone() };
        let (from, to) = (real(&source.status.path), real(&target.path));
        if source.status.is_dir && to.starts_with(&from) {
            let (from_shown, to_shown) = (source.shown.display(), target.shown.display());
            ensure!(to != from, "`{from_shown}' to `{}': are identical", target.path);
            bail!("`{from_shown}' to `{to_shown}': is a subdirectory of itself");
        }
        // Even with -f, one source does not replace another of the same name.
        if !taken.insert(target.path.clone()) {
            return Err(fault(&target.shown, EXISTS));
        }
        action(shell, &source, &target)
    })
}

/// `path` with the local links in its existing part resolved.
fn real(path: &Path) -> Path {
    match (path.to_local().map(std::fs::canonicalize), path.parent()) {
        (Some(Ok(real)), _) => real.into(),
        (Some(Err(_)), Some(parent)) => real(&parent).join(path.name()),
        _ => path.clone(),
    }
}

fn copy(shell: &mut Shell, source: &Item, target: &Target) -> Result<()> {
    let reader = (!source.status.is_dir).then(|| shell.open_stream(source)).transpose()?;
    copy_opened(shell, source, reader, target)
}

/// Copies a file from its `reader`, or a directory, which has none.
fn copy_opened(
    shell: &mut Shell,
    source: &Item,
    reader: Option<Box<dyn Read + Send>>,
    target: &Target,
) -> Result<()> {
    if let Some(mut reader) = reader {
        write(shell, &mut reader, target)?;
        if special_file(&target.path).is_some() {
            return Ok(()); // A pipe or device keeps its own attributes.
        }
    } else if target.status.is_some() && !target.is_dir() {
        return Err(fault(&target.shown, NOT_DIRECTORY));
    } else {
        let children = shell.children(source)?;
        shell.fs.mkdirs(&target.path)?;
        shell.each(children, |shell, child| {
            let FileStatus { path, is_dir, .. } = &child.status;
            // A pipe that merely lies in the tree is an error, not something to wait for.
            let reader = if *is_dir { None } else { Some(shell.fs.open(path)? as _) };
            copy_opened(shell, &child, reader, &target.child(shell, &child)?)
        })?;
    }
    if shell.has("-p") {
        shell.fs.copy_attributes(&source.status, &target.path)?;
    }
    Ok(())
}

fn write(shell: &Shell, reader: &mut dyn Read, target: &Target) -> Result<()> {
    match &target.status {
        Some(status) if status.is_dir => Err(fault(&target.shown, IS_DIRECTORY)),
        Some(_) if !shell.has("-f") => Err(fault(&target.shown, EXISTS)),
        old => whole_file::write(&shell.fs, &target.path, old.is_some(), |file| {
            io::copy(reader, file)?;
            Ok(())
        }),
    }
}

fn rename(shell: &mut Shell, source: &Item, target: &Target) -> Result<()> {
    if source.status.path.join("/") != target.path.join("/") {
        return Err(fault(&source.shown, "Does not match target filesystem"));
    }
    match shell.fs.rename(&source.status.path, &target.path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(fault(&target.shown, EXISTS)),
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            Err(fault(&source.shown, "Is on another disk than the target; use -cp -p, then -rm"))
        }
        result => Ok(result.map(|()| drop_stale_checksums(&shell.fs, &target.path))?),
    }
}

pub(super) fn getmerge(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::local(shell, destination)?;
    if target.is_dir() || target.ends_in_slash() {
        return Err(fault(&target.shown, IS_DIRECTORY));
    }
    let mut files = Vec::new();
    for source in shell.expand_all(args)? {
        files.extend(if source.status.is_dir { shell.children(&source)? } else { vec![source] });
    }
    if shell.failures > 0 {
        return Ok(());
    }
    files.retain(|file| !file.status.is_dir);
    let real_target = real(&target.path);
    if files.iter().any(|file| real(&file.status.path) == real_target) {
        return Err(fault(&target.shown, "Is one of the files to merge"));
    }
    whole_file::write(&shell.fs, &target.path, target.status.is_some(), |merged| {
        for file in &files {
            let len = io::copy(&mut shell.fs.open(&file.status.path)?, merged)?;
            if shell.has("-nl") && (len > 0 || !shell.has("-skip-empty-file")) {
                merged.write_all(b"\n")?;
            }
        }
        Ok(())
    })
}
