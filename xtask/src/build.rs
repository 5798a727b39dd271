//! `cargo xtask build`: the release binaries.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::shell;

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "usage: cargo xtask build");
    println!("mr and mr-examples are in {}", release()?.display());
    Ok(())
}

/// Builds `mr` and `mr-examples` for release, and returns the folder that holds them.
pub(crate) fn release() -> Result<PathBuf> {
    shell::run(&mut shell::cargo("build --release --package mr-mapred --package mr-examples"))?;
    Ok(shell::target_dir().join("release"))
}
