//! Commands that print what files hold: `-cat`, `-text`, `-head` and `-tail`.

use std::ffi::OsString;
use std::io::{self, Read, SeekFrom, Write};
use std::time::Duration;

use anyhow::Result;
use mr_io::fs::FileSystem;

use super::shell::{Item, Shell, fault, number};
use crate::as_text::{self, UnknownClass};
use crate::is_closed_pipe;

/// How many bytes `-head` and `-tail` print.
const EXCERPT: u64 = 1024;

pub(super) fn cat(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        io::copy(&mut open(shell, &item)?, &mut shell.out)?;
        Ok(())
    })
}

pub(super) fn text(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        let text = as_text::decode(open(shell, &item)?, &shell.fs, &item.status.path, UnknownClass::Refuse);
        match text.and_then(|mut text| Ok(io::copy(&mut text, &mut shell.out)?)) {
            Err(error) if !is_closed_pipe(&error) => Err(fault(&item.shown, format_args!("{error:#}"))),
            result => result.map(drop),
        }
    })
}

pub(super) fn head(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let Some(item) = only_file(shell, args)? else { return Ok(()) };
    io::copy(&mut open(shell, &item)?.take(EXCERPT), &mut shell.out)?;
    Ok(())
}

pub(super) fn tail(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let pause = Duration::from_millis(number("number of milliseconds", shell.value("-s").unwrap_or("5000"))?);
    let Some(item) = only_file(shell, args)? else { return Ok(()) };
    drop(open(shell, &item)?);
    let mut position = item.status.len.saturating_sub(EXCERPT);
    loop {
        let mut file = shell.fs.open(&item.status.path)?;
        position = file.seek(SeekFrom::Start(position.min(file.size())))?;
        position += io::copy(&mut file, &mut shell.out)?;
        if !shell.has("-f") {
            return Ok(());
        }
        shell.out.flush()?;
        std::thread::sleep(pause);
    }
}

fn only_file(shell: &mut Shell, args: &[OsString]) -> Result<Option<Item>> {
    let mut items = shell.expand_all(args)?;
    if items.len() > 1 { Err(fault(&args[0], "Too many matches")) } else { Ok(items.pop()) }
}

/// Refuses the file that standard output goes to, which would grow as fast as it is read.
fn open(shell: &Shell, item: &Item) -> Result<Box<dyn Read + Send>> {
    if let Some(local) = item.status.path.to_local().filter(|local| local.is_file())
        && let (Ok(input), Ok(output)) = (rustix::fs::stat(local), rustix::fs::fstat(io::stdout()))
        && (input.st_dev, input.st_ino) == (output.st_dev, output.st_ino)
    {
        return Err(fault(&item.shown, "Is also the output"));
    }
    shell.open_stream(item)
}
