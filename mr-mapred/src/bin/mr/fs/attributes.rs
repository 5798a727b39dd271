//! Commands that change what is known about files: `-chmod`, `-chown`, `-chgrp` and `-setrep`.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, ensure};
use mr_io::fs::{Change, Owner, Path};
use uzers::{Groups, Users};

use super::guard;
use super::shell::{Item, Mistake, Shell, number};

pub(super) fn chmod(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let mode = args[0].to_string_lossy();
    let wrong = || anyhow!(Mistake(format!("chmod : mode '{mode}' does not match the expected pattern.")));
    apply_mode(&mode, 0, false).ok_or_else(wrong)?;
    change_all(shell, &args[1..], shell.has("-R"), &mut |shell, Item { status, .. }| {
        let permissions = apply_mode(&mode, status.permissions, status.is_dir).ok_or_else(wrong)?;
        Ok(shell.fs.change(&status.path, Change::Permissions(permissions))?)
    })
}

/// What `old` becomes under an octal mode such as `1777`, or a symbolic one such as `u+x,go=rX`.
fn apply_mode(mode: &str, old: u32, is_dir: bool) -> Option<u32> {
    if let Ok(octal) = u32::from_str_radix(mode, 8) {
        return (octal <= 0o1777 && mode.len() >= 3).then_some(octal);
    }
    let bits = |letters: &str, table: &[(char, u32)]| {
        letters.chars().try_fold(0, |all, letter| Some(all | table.iter().find(|row| row.0 == letter)?.1))
    };
    let searchable = if is_dir || old & 0o111 != 0 { 0o111 } else { 0 };
    mode.split(',').try_fold(old, |permissions, clause| {
        let (who, rest) = clause.trim().split_at(clause.trim().find(['+', '-', '='])?);
        let (operator, what) = rest.split_at(1);
        let who = if who.is_empty() { "a" } else { who };
        let who = bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o1007), ('a', 0o1777)])?;
        let what = bits(what, &[('r', 0o444), ('w', 0o222), ('x', 0o111), ('X', searchable), ('t', 0o1000)])?;
        Some(match operator {
            "+" => permissions | who & what,
            "-" => permissions & !(who & what),
            _ => permissions & !who | who & what,
        })
    })
}

pub(super) fn chown(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let both = args[0].to_string_lossy();
    let (owner, group) = both.split_once(':').unwrap_or((&both, ""));
    ensure!(both != ":", Mistake("':' does not specify owner or group.".into()));
    change_all(shell, &args[1..], shell.has("-R"), &mut |shell, Item { status, .. }| {
        if !group.is_empty() {
            set_group(shell, &status.path, group)?;
        }
        if owner.is_empty() { Ok(()) } else { set_owner(shell, &status.path, owner) }
    })
}

pub(super) fn chgrp(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let group = args[0].to_string_lossy();
    change_all(shell, &args[1..], shell.has("-R"), &mut |shell, item| {
        set_group(shell, &item.status.path, &group)
    })
}

pub(super) fn set_owner(shell: &Shell, path: &Path, name: &str) -> Result<()> {
    let owner = account(path, name, || Some(shell.accounts.get_user_by_name(name)?.uid()));
    Ok(shell.fs.change(path, Change::Owner(owner.with_context(|| format!("there is no user `{name}'"))?))?)
}

pub(super) fn set_group(shell: &Shell, path: &Path, name: &str) -> Result<()> {
    let group = account(path, name, || Some(shell.accounts.get_group_by_name(name)?.gid()));
    Ok(shell.fs.change(path, Change::Group(group.with_context(|| format!("there is no group `{name}'"))?))?)
}

/// A local disk knows users and groups by number, and other file systems by name.
fn account(path: &Path, name: &str, look_up: impl FnOnce() -> Option<u32>) -> Option<Owner> {
    match path.to_local() {
        Some(_) => look_up().or(name.parse().ok()).map(Owner::Id),
        None => Some(Owner::Name(name.to_owned())),
    }
}

pub(super) fn setrep(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let copies: u16 = number("number of copies", &args[0])?;
    ensure!(copies > 0, Mistake("replication must be >= 1".into()));
    change_all(shell, &args[1..], true, &mut |shell, Item { shown, status }| {
        if !status.is_dir {
            super::openness::set_if_any(&shell.fs, &status.path, Change::Replication(copies.into()))?;
            shell.report(format_args!("Replication {copies} set: "), shown);
        }
        Ok(())
    })
}

fn change_all(
    shell: &mut Shell,
    args: &[OsString],
    recursive: bool,
    change: &mut dyn FnMut(&mut Shell, &Item) -> Result<()>,
) -> Result<()> {
    let items = shell.gather(args, guard::expand_exactly)?;
    shell.each(items, |shell, item| if recursive { shell.walk(&item, change) } else { change(shell, &item) })
}
