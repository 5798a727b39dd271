//! Commands that make and shorten files: `-mkdir`, `-touch`, `-touchz` and `-truncate`.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use mr_io::fs::{Change, FileSystem, Path};

use super::guard;
use super::shell::{EXISTS, IS_DIRECTORY, Item, MISSING, Mistake, NOT_DIRECTORY, Shell};
use super::shell::{drop_stale_checksums, fault, number, special_file};

pub(super) fn mkdir(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    shell.each(args, |shell, arg| {
        let path = guard::exact_path(shell, arg)?;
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
        let (path, now) = (guard::exact_path(shell, arg)?, SystemTime::now());
        match shell.status(&path)? {
            Some(status) if status.is_dir => Err(fault(arg, IS_DIRECTORY)),
            Some(_) if special_file(&path).is_some() => Err(fault(arg, "Is a pipe or device")),
            Some(status) if status.len > 0 => Err(fault(arg, "Not a zero-length file")),
            Some(_) => {
                super::openness::set_if_any(&shell.fs, &path, Change::Times { modified: now, accessed: now })
                    .map_err(Into::into)
            }
            None => create_empty(shell, arg, &path),
        }
    })
}

pub(super) fn touch(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let time = shell.value("-t").map_or(Ok(SystemTime::now()), |text| {
        let time =
            DateTime::strptime("%Y%m%d:%H%M%S", text).and_then(|time| time.to_zoned(TimeZone::system()));
        time.map(SystemTime::from)
            .map_err(|_| anyhow!(Mistake(format!("{text:?} is not a time as yyyyMMdd:HHmmss"))))
    })?;
    shell.each(args, |shell, arg| {
        let mut files: Vec<_> =
            guard::expand_exactly(shell, arg)?.into_iter().map(|item| item.status).collect();
        if files.is_empty() && !shell.has("-c") {
            let path = shell.qualify(arg)?;
            create_empty(shell, arg, &path)?;
            files.extend(shell.status(&path)?.filter(|_| shell.has("-t")));
        }
        shell.each(files, |shell, file| {
            let modified = if shell.has("-a") && !shell.has("-m") { file.modified } else { time };
            let accessed = if shell.has("-m") && !shell.has("-a") { file.accessed } else { time };
            Ok(shell.fs.change(&file.path, Change::Times { modified, accessed })?)
        })
    })
}

fn create_empty(shell: &Shell, shown: &OsStr, path: &Path) -> Result<()> {
    shell.require_parent(shown, path)?;
    Ok(shell.fs.create(path)?.finish()?)
}

pub(super) fn truncate(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let length: u64 = number("length", &args[0])?;
    let items = shell.gather(&args[1..], guard::expand_exactly)?;
    shell.each(items, |shell, Item { shown, status }| {
        let local = match status.path.to_local() {
            _ if status.is_dir => return Err(fault(&shown, IS_DIRECTORY)),
            Some(local) if local.is_file() => local,
            _ => return Err(fault(&shown, "mr truncates only files on a local disk")),
        };
        let sizes = format!("Current size: {}, truncate size: {length}.", status.len);
        ensure!(length <= status.len, Mistake(format!("Cannot truncate to a larger file size. {sizes}")));
        guard::check_writable(&shell.fs, &status)?;
        let file = File::options().write(true).open(local);
        file.and_then(|file| file.set_len(length)).map_err(|error| fault(&shown, error))?;
        drop_stale_checksums(&shell.fs, &status.path);
        shell.report(format_args!("Truncated {} to length: {length}", shown.display()), "".as_ref());
        Ok(())
    })
}
