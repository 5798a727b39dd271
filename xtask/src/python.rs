//! Cached Python virtual environments.

use std::io;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::shell;

pub(crate) fn run(args: &[String]) -> Result<()> {
    let packages: Vec<&str> = args.iter().map(String::as_str).collect();
    println!("{}", interpreter(&packages)?.display());
    Ok(())
}

/// The `python` of a virtual environment that holds `packages`, each written as `name==version`.
pub(crate) fn interpreter(packages: &[&str]) -> Result<PathBuf> {
    for package in packages {
        ensure!(package.contains("=="), "Python package '{package}' is not pinned: write NAME==VERSION");
    }
    let folder = shell::cached("python", packages, |folder| {
        shell::run(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        if packages.is_empty() {
            return Ok(());
        }
        eprintln!("Installing {}", packages.join(" "));
        let mut pip = Command::new(folder.join("bin/pip"));
        pip.args(["install", "--quiet", "--disable-pip-version-check"]).args(packages);
        shell::run(pip.stdout(io::stderr()))
    })?;
    Ok(folder.join("bin/python"))
}
