//! What every file command shares: finding its paths, printing, and carrying on after an error.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, StdoutLock, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::{Error, Result, anyhow};
use mr_conf::Configuration;
use mr_io::fs::{FileStatus, FileSystem, FileSystems, Owner, Path, glob, is_missing};
use uzers::{Groups, Users, UsersCache};

use crate::{complain, is_closed_pipe};

pub(super) const BUFFER_SIZE: usize = 1 << 20;

pub(super) const MISSING: &str = "No such file or directory";
pub(super) const EXISTS: &str = "File exists";
pub(super) const IS_DIRECTORY: &str = "Is a directory";
pub(super) const NOT_DIRECTORY: &str = "Is not a directory";

/// The flags given, each with its value or empty text.
pub(super) type Flags = HashMap<&'static str, String>;

/// A wrong command line, which ends the command with its usage.
#[derive(Debug)]
pub(super) struct Mistake(pub(super) String);

impl Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// One run of one command.
pub(super) struct Shell {
    name: String,
    pub(super) flags: Flags,
    pub(super) conf: Configuration,
    pub(super) fs: FileSystems,
    pub(super) accounts: UsersCache,
    pub(super) out: BufWriter<StdoutLock<'static>>,
    pub(super) failures: usize,
}

/// A path that exists.
pub(super) struct Item {
    /// The path in the style it was typed in: relative, absolute or as a URI.
    pub(super) shown: OsString,
    pub(super) status: FileStatus,
}

impl Shell {
    pub(super) fn new(name: &str, flags: Flags, conf: Configuration) -> Result<Self> {
        let out = BufWriter::with_capacity(BUFFER_SIZE, io::stdout().lock());
        let fs = FileSystems::new(conf.expanded()?);
        Ok(Self { name: name.to_owned(), flags, conf, fs, accounts: UsersCache::new(), out, failures: 0 })
    }

    pub(super) fn run(
        mut self,
        command: fn(&mut Self, &[OsString]) -> Result<()>,
        operands: &[OsString],
    ) -> Result<ExitCode> {
        match self.attempt(|shell| command(shell, operands).and_then(|()| Ok(shell.out.flush()?))) {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(if self.failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        }
    }

    pub(super) fn has(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    pub(super) fn value(&self, flag: &str) -> Option<&str> {
        self.flags.get(flag).map(String::as_str)
    }

    /// Runs `step` and reports its error, so that the command can go on to the next path.
    pub(super) fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match step(self) {
            Err(error) if !is_closed_pipe(&error) && !error.is::<Mistake>() => {
                self.failures += 1;
                self.flush_report(); // Keeps the order on a terminal.
                complain(format_args!("{}: {error:#}", self.name));
                Ok(())
            }
            result => result,
        }
    }

    /// Everything the arguments name. One that names nothing is reported.
    pub(super) fn expand_all(&mut self, args: &[OsString]) -> Result<Vec<Item>> {
        self.gather(args, Self::expand)
    }

    /// Like [`Self::expand_all`], with `.` for no arguments.
    pub(super) fn expand_or_here(&mut self, args: &[OsString]) -> Result<Vec<Item>> {
        if args.is_empty() { self.expand_all(&[".".into()]) } else { self.expand_all(args) }
    }

    /// What `expand` finds for each argument. One that names nothing is reported.
    pub(super) fn gather(
        &mut self,
        args: &[OsString],
        expand: impl Fn(&Self, &OsStr) -> Result<Vec<Item>>,
    ) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        self.each(args, |shell, arg| {
            let found = expand(shell, arg)?;
            if found.is_empty() {
                return Err(fault(arg, MISSING));
            }
            items.extend(found);
            Ok(())
        })?;
        Ok(items)
    }

    /// Calls `step` on `item` and on all below it. Links inside the tree are neither followed nor visited.
    pub(super) fn walk(
        &mut self,
        item: &Item,
        step: &mut dyn FnMut(&mut Self, &Item) -> Result<()>,
    ) -> Result<()> {
        self.attempt(|shell| step(shell, item))?;
        if !item.status.is_dir {
            return Ok(());
        }
        let children = self.children(item)?.into_iter().filter(|child| !child.status.is_symlink);
        self.each(children, |shell, child| shell.walk(&child, step))
    }

    /// Calls `step` on each item, carrying on after errors.
    pub(super) fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut step: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        items.into_iter().try_for_each(|item| self.attempt(|shell| step(shell, item)))
    }

    /// Everything one argument names, which may be nothing.
    pub(super) fn expand(&self, arg: &OsStr) -> Result<Vec<Item>> {
        let typed = Path::new(arg);
        let mut found = glob(&self.fs, &typed)?;
        found.retain(|status| status.path.name() == typed.name() || !is_checksum(&status.path));
        let relative_to = if typed.is_absolute() { None } else { Some(self.qualify(".")?) };
        let item = |status: FileStatus| {
            let shown = match (&relative_to, typed.scheme()) {
                (Some(base), _) => relative(base, &status.path),
                (None, None) => status.path.path().to_owned(),
                (None, Some(_)) => uri(&typed.join(status.path.path())),
            };
            Item { shown, status }
        };
        Ok(found.into_iter().map(item).collect())
    }

    pub(super) fn children(&self, directory: &Item) -> Result<Vec<Item>> {
        directory.status.refuse_loop()?;
        let mut entries = self.fs.list(&directory.status.path)?;
        entries.retain(|status| !is_checksum(&status.path));
        let item =
            |status: FileStatus| Item { shown: shown_child(&directory.shown, status.path.name()), status };
        Ok(entries.into_iter().map(item).collect())
    }

    pub(super) fn qualify(&self, arg: impl AsRef<OsStr>) -> io::Result<Path> {
        self.fs.qualify(&Path::new(arg))
    }

    pub(super) fn status(&self, path: &Path) -> io::Result<Option<FileStatus>> {
        match self.fs.status(path) {
            Err(error) if is_missing(&error) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Fails unless the directory that would hold `path` exists. A final slash makes that `path`.
    pub(super) fn require_parent(&self, shown: &OsStr, path: &Path) -> Result<()> {
        let directory = path.join(if shown.as_bytes().ends_with(b"/") { "." } else { ".." });
        let (cause, culprit) = match self.status(&directory)? {
            Some(status) if status.is_dir => return Ok(()),
            Some(_) => (NOT_DIRECTORY, directory.to_os_string()),
            // In an object store a folder is only the start of its files' names.
            None if self.fs.uploads(path)?.is_some() => return Ok(()),
            None => (MISSING, path.to_os_string()),
        };
        Err(if culprit == shown {
            fault(shown, cause)
        } else {
            fault(shown, format!("{cause}: `{}'", culprit.display()))
        })
    }

    /// Opens a file that the user named to read it once, so it may also be a pipe.
    pub(super) fn open_stream(&self, item: &Item) -> Result<Box<dyn Read + Send>> {
        match special_file(&item.status.path) {
            _ if item.status.is_dir => Err(fault(&item.shown, IS_DIRECTORY)),
            Some(pipe) => Ok(Box::new(File::open(pipe).map_err(|error| fault(&item.shown, error))?)),
            None => Ok(self.fs.open(&item.status.path)?),
        }
    }

    pub(super) fn owner_name(&self, status: &FileStatus) -> String {
        account_name(&status.owner, |id| Some(self.accounts.get_user_by_uid(id)?.name().into()))
    }

    pub(super) fn group_name(&self, status: &FileStatus) -> String {
        account_name(&status.group, |id| Some(self.accounts.get_group_by_gid(id)?.name().into()))
    }

    /// Tells of a change that is made. Whether anyone reads that must not decide how much is changed.
    pub(super) fn report(&mut self, start: impl Display, path: &OsStr) {
        if let Err(error) = self.print(start, path) {
            log::debug!("cannot print a report: {error}");
        }
    }

    fn flush_report(&mut self) {
        if let Err(error) = self.out.flush() {
            log::debug!("cannot print a report: {error}");
        }
    }

    /// Prints a line that ends in a path, whose bytes are left as they are.
    pub(super) fn print(&mut self, start: impl Display, path: &OsStr) -> Result<()> {
        write!(self.out, "{start}")?;
        self.out.write_all(path.as_bytes())?;
        Ok(self.out.write_all(b"\n")?)
    }
}

fn account_name(account: &Owner, look_up: impl Fn(u32) -> Option<OsString>) -> String {
    match account {
        Owner::Name(name) => name.clone(),
        Owner::Id(id) => look_up(*id).map_or(id.to_string(), |name| name.display().to_string()),
    }
}

/// A number on the command line.
pub(super) fn number<T: std::str::FromStr>(what: &str, text: impl AsRef<OsStr>) -> Result<T> {
    let text = text.as_ref().to_string_lossy();
    text.parse().map_err(|_| anyhow!(Mistake(format!("{text:?} is not a valid {what}"))))
}

/// An error about a path, quoted as Hadoop quotes it.
pub(super) fn fault(shown: &OsStr, cause: impl Display) -> Error {
    anyhow!("`{}': {cause}", shown.display())
}

pub(super) fn shown_child(directory: &OsStr, name: &OsStr) -> OsString {
    if directory == "." { name.to_owned() } else { std::path::Path::new(directory).join(name).into() }
}

/// The local form of `path`, if something other than a plain file is there or it names an open descriptor.
pub(super) fn special_file(path: &Path) -> Option<&std::path::Path> {
    let local = path.to_local().filter(|local| local.exists())?;
    (!local.is_file() || local == "/dev/stdout" || local.starts_with("/dev/fd")).then_some(local)
}

/// Hadoop would find the new bytes at `path` corrupt by an older file's checksums.
pub(super) fn drop_stale_checksums(fs: &FileSystems, path: &Path) {
    let name: OsString = [".".as_ref(), path.name(), ".crc".as_ref()].into_iter().collect();
    let checksums = path.join("..").join(name);
    if is_checksum(&checksums)
        && let Err(error) = fs.delete(&checksums, false)
    {
        log::warn!("stale checksums remain: {error}");
    }
}

/// The long form of a qualified path: `file:///a`, not `file:/a`.
fn uri(path: &Path) -> OsString {
    let (scheme, authority) = (path.scheme().unwrap_or("file"), path.authority().unwrap_or(""));
    let mut uri = OsString::from(format!("{scheme}://{authority}"));
    uri.push(path.path());
    uri
}

/// Whether this is one of the `.NAME.crc` files that Hadoop writes, and hides, on a local disk.
///
/// Hadoop goes by the name alone, and so leaves a user's own file of such a name out of a copy.
fn is_checksum(path: &Path) -> bool {
    let (name, mut magic) = (path.name().as_bytes(), [0; 4]);
    let is_named_so = name.starts_with(b".") && name.ends_with(b".crc");
    let file = path.to_local().filter(|local| is_named_so && local.is_file());
    file.is_some_and(|file| File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok())
        && magic == *b"crc\0"
}

fn relative(base: &Path, path: &Path) -> OsString {
    let mut up = Path::new(".");
    for ancestor in std::path::Path::new(base.path()).ancestors() {
        if let Ok(down) = std::path::Path::new(path.path()).strip_prefix(ancestor) {
            return up.join(down).to_os_string();
        }
        up = up.join("..");
    }
    path.to_os_string()
}
