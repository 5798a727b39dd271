//! Commands that copy and move: `-put`, `-get`, `-cp`, `-mv` and `-moveFromLocal`.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};

use anyhow::{Result, bail, ensure};
use mr_io::fs::{Change, FileStatus, FileSystem};

use super::openness::{self, UNLIMITED};
use super::shell::{EXISTS, IS_DIRECTORY, Item, NOT_DIRECTORY, Shell};
use super::shell::{drop_stale_checksums, fault, special_file};
use super::target::{Target, local_path, local_sources, real, split};
use super::{attributes, guard, whole_file};

pub(super) fn put(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    if args == ["-"] {
        target.check(shell, 1)?;
        return write(shell, &mut io::stdin().lock(), &target, UNLIMITED);
    }
    let sources = local_sources(shell, args)?;
    transfer(shell, sources, &target, copy)
}

pub(super) fn move_from_local(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    let sources = shell.gather(args, |shell, arg| guard::expand_to_remove(shell, arg, local_path))?;
    transfer(shell, sources, &target, |shell, source, target| {
        let (from, to) = (&source.shown.display(), &target.path);
        ensure!(real(&source.status.path) != real(to), "`{from}' to `{to}': are identical");
        // Links in a directory that is there already could lead back into the source.
        if source.status.is_dir && target.status.is_some() {
            return Err(fault(&target.shown, EXISTS));
        }
        if copy_all(shell, source, target)? {
            shell.fs.delete(&source.status.path, true)?;
        }
        Ok(())
    })
}

pub(super) fn get(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::local(shell, destination)?;
    let sources = shell.expand_all(args)?;
    transfer(shell, sources, &target, copy)
}

pub(super) fn cp(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    if shell.value("-p").is_some_and(|kept| kept.contains(['a', 'x'])) {
        bail!("mr cannot keep access control lists (-pa) or extended attributes (-px)");
    }
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    let sources = shell.expand_all(args)?;
    transfer(shell, sources, &target, copy)
}

pub(super) fn mv(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    let sources = shell.gather(args, |shell, arg| guard::expand_to_remove(shell, arg, guard::any_path))?;
    transfer(shell, sources, &target, rename)
}

type Action = fn(&mut Shell, &Item, &Target) -> Result<()>;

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

/// Copies, and says whether nothing was left out.
fn copy_all(shell: &mut Shell, source: &Item, target: &Target) -> Result<bool> {
    let failures = shell.failures;
    shell.attempt(|shell| copy(shell, source, target))?;
    Ok(shell.failures == failures)
}

fn copy(shell: &mut Shell, source: &Item, target: &Target) -> Result<()> {
    let reader = (!source.status.is_dir).then(|| shell.open_stream(source)).transpose()?;
    copy_opened(shell, source, reader, target, UNLIMITED)
}

/// Copies a file from its `reader`, or a directory, which has none. The copy gets no permission beyond `limit`.
fn copy_opened(
    shell: &mut Shell,
    source: &Item,
    reader: Option<Box<dyn Read + Send>>,
    target: &Target,
    limit: u32,
) -> Result<()> {
    let allowed = limit & openness::allowed(shell, &source.status, &target.path)?;
    if let Some(mut reader) = reader {
        write(shell, &mut reader, target, allowed)?;
        if special_file(&target.path).is_some() {
            return Ok(()); // A pipe or device keeps its own attributes.
        }
    } else if target.status.is_some() && !target.is_dir() {
        return Err(fault(&target.shown, NOT_DIRECTORY));
    } else {
        let children = shell.children(source)?;
        shell.fs.mkdirs_with(&target.path, allowed)?;
        // A directory that was there may be more open, and then does not shield what goes into it.
        let limit = if target.is_dir() { openness::behind(allowed) } else { UNLIMITED };
        shell.each(children, |shell, child| {
            let FileStatus { path, is_dir, .. } = &child.status;
            // A pipe that merely lies in the tree is an error, not something to wait for.
            let reader = if *is_dir { None } else { Some(shell.fs.open(path)? as _) };
            copy_opened(shell, &child, reader, &target.child(shell, &child)?, limit)
        })?;
    }
    keep_attributes(shell, &source.status, target, limit)
}

/// Does what `-p` asks for. Only a superuser can give a file away, so owners are kept where that is allowed.
fn keep_attributes(shell: &Shell, source: &FileStatus, target: &Target, limit: u32) -> Result<()> {
    let keeps = |letter| shell.value("-p").is_some_and(|kept| kept.is_empty() || kept.contains(letter));
    let path = &target.path;
    if keeps('o') {
        let group = attributes::set_group(shell, path, &shell.group_name(source));
        let owner = attributes::set_owner(shell, path, &shell.owner_name(source));
        group.and(owner).unwrap_or_else(|error| log::info!("the owners are not kept: {error:#}"));
    }
    if keeps('p') {
        let same_group = shell.group_name(&shell.fs.status(path)?) == shell.group_name(source);
        let permissions = openness::for_group(source.permissions & limit, same_group);
        openness::set_if_any(&shell.fs, path, Change::Permissions(permissions))?;
    }
    if keeps('t') {
        let FileStatus { modified, accessed, .. } = *source;
        openness::set_if_any(&shell.fs, path, Change::Times { modified, accessed })?;
    }
    Ok(())
}

fn write(shell: &Shell, reader: &mut dyn Read, target: &Target, allowed: u32) -> Result<()> {
    match &target.status {
        Some(status) if status.is_dir => Err(fault(&target.shown, IS_DIRECTORY)),
        Some(_) if !shell.has("-f") => Err(fault(&target.shown, EXISTS)),
        old => whole_file::write(&shell.fs, &target.path, old.as_ref(), allowed, |file| {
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
        Err(error) if error.kind() == ErrorKind::CrossesDevices => move_between_disks(shell, source, target),
        result => Ok(result.map(|()| drop_stale_checksums(&shell.fs, &target.path))?),
    }
}

/// The target appears whole, as after a rename, since workflows take its existence to mean that it is done.
fn move_between_disks(shell: &mut Shell, source: &Item, target: &Target) -> Result<()> {
    if target.status.is_some() {
        return Err(fault(&target.shown, EXISTS));
    }
    let partial = Target { path: whole_file::hidden_beside(&target.path), ..target.clone() };
    shell.flags.insert("-p", String::new());
    if copy_all(shell, source, &partial)? {
        shell.fs.rename(&partial.path, &target.path)?;
        shell.fs.sync_dir(&target.path.join(".."))?;
        drop_stale_checksums(&shell.fs, &target.path);
        shell.fs.delete(&source.status.path, true)?;
    } else if shell.fs.exists(&partial.path)? {
        shell.fs.delete(&partial.path, true)?;
    }
    Ok(())
}
