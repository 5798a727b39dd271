//! Commands that print what files hold: `-cat` and `-text`.

use std::ffi::OsString;
use std::io;

use anyhow::Result;

use super::shell::Shell;

pub(super) fn cat(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        io::copy(&mut shell.open_stream(&item)?, &mut shell.out)?;
        Ok(())
    })
}
