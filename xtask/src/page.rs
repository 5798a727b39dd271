//! `cargo xtask page`: the status page in headless Chromium, during a live job.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::{build, python, shell};

/// It drives the `chromium` on `PATH`, and downloads no browser.
pub(crate) const PLAYWRIGHT: &str = "playwright==1.66.1";

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "usage: cargo xtask page");
    let screenshots = shell::cache_dir().join("page");
    shell::fresh_dir(&screenshots)?;
    let mut test = Command::new(python::interpreter(&[PLAYWRIGHT])?);
    test.arg(shell::root().join("xtask/python/status_page.py")).arg(&screenshots);
    shell::run(test.env("PATH", shell::path_with(&build::release()?)).env_remove("HADOOP_CONF_DIR"))?;
    println!("Screenshots are in {}", screenshots.display());
    Ok(())
}
