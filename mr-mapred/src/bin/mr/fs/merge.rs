//! Commands that join files: `-getmerge` and `-appendToFile`.

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use mr_io::fs::FileSystem;

use super::openness::{self, UNLIMITED};
use super::shell::{BUFFER_SIZE, IS_DIRECTORY, Item, Shell, drop_stale_checksums, fault};
use super::target::{Target, local_sources, real, split};
use super::{guard, whole_file};

pub(super) fn getmerge(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::local(shell, destination)?;
    check_is_file(&target)?;
    let (mut files, mut limit) = (Vec::new(), UNLIMITED);
    for source in shell.expand_all(args)? {
        if source.status.is_dir {
            limit &= openness::behind(openness::allowed(shell, &source.status, &target.path)?);
            files.extend(shell.children(&source)?.into_iter().filter(|file| !file.status.is_dir));
        } else {
            files.push(source);
        }
    }
    if shell.failures > 0 {
        return Ok(());
    }
    let allowed = limit & check_sources(shell, &files, &target)?;
    whole_file::write(&shell.fs, &target.path, target.status.as_ref(), allowed, |merged| {
        for file in &files {
            let len = io::copy(&mut shell.fs.open(&file.status.path)?, merged)?;
            if shell.has("-nl") && (len > 0 || !shell.has("-skip-empty-file")) {
                merged.write_all(b"\n")?;
            }
        }
        Ok(())
    })
}

pub(super) fn append(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let (args, destination) = split(args);
    let target = Target::remote(shell, destination)?;
    check_is_file(&target)?;
    let files = if args == ["-"] { Vec::new() } else { local_sources(shell, args)? };
    if shell.failures > 0 {
        return Ok(());
    }
    let allowed = check_sources(shell, &files, &target)?;
    let fill = |all: &mut BufWriter<&mut dyn Write>| {
        if files.is_empty() {
            io::copy(&mut io::stdin().lock(), all)?;
        }
        files.iter().try_for_each(|file| Ok(io::copy(&mut shell.open_stream(file)?, all).map(drop)?))
    };
    let Some(old) = &target.status else {
        return whole_file::write(&shell.fs, &target.path, None, allowed, fill);
    };
    guard::check_writable(&shell.fs, old)?;
    let mut file = shell.fs.append(&target.path)?;
    drop_stale_checksums(&shell.fs, &target.path);
    let mut buffered = BufWriter::with_capacity(BUFFER_SIZE, &mut file as &mut dyn Write);
    let filled: Result<()> = fill(&mut buffered).and_then(|()| Ok(buffered.flush()?));
    drop(buffered);
    // Even after a failure, or HDFS would hold the file open for an hour.
    let finished = file.finish();
    filled.and(Ok(finished?))
}

fn check_is_file(target: &Target) -> Result<()> {
    if target.is_dir() || target.ends_in_slash() {
        return Err(fault(&target.shown, IS_DIRECTORY));
    }
    Ok(())
}

/// Fails unless `files` can go into `target`. Gives the permissions that all of them allow.
fn check_sources(shell: &Shell, files: &[Item], target: &Target) -> Result<u32> {
    let real_target = real(&target.path);
    files.iter().try_fold(UNLIMITED, |allowed, Item { shown, status }| match status {
        _ if status.is_dir => Err(fault(shown, IS_DIRECTORY)),
        _ if real(&status.path) == real_target => Err(fault(&target.shown, "Is one of the files to merge")),
        _ => Ok(allowed & openness::allowed(shell, status, &target.path)?),
    })
}
