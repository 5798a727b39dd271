//! `cargo xtask build`: the release binaries.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::shell;

/// Always both packages, so that dependencies get the same features and are built once.
const BUILD: &str = "build --release --package mr-mapred --package mr-examples";

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "usage: cargo xtask build");
    println!("mr and mr-examples are in {}", release()?.display());
    Ok(())
}

/// Builds `mr` and `mr-examples` for release, and returns the folder that holds them.
pub(crate) fn release() -> Result<PathBuf> {
    shell::run(&mut shell::cargo(BUILD))?;
    Ok(shell::target_dir().join("release"))
}

/// Builds one of `mr-examples/examples` for release, and returns its path.
pub(crate) fn release_example(name: &str) -> Result<PathBuf> {
    shell::run(&mut shell::cargo(&format!("{BUILD} --example {name}")))?;
    Ok(shell::target_dir().join("release/examples").join(name))
}
