//! `cargo xtask dist`: an archive to unpack on a machine that has no Rust.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{build, shell};

const PROGRAMS: [&str; 2] = ["mr", "mr-examples"];

/// With `docs`, these are all the pages that the README leads to.
const DOCUMENTS: [&str; 5] = ["LICENSE", "README.md", "CHANGELOG.md", "mr-conf/README.md", "mr-io/README.md"];

/// Each shell, and where it looks below an installation prefix for the completions of program `{}`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/{}"),
    ("zsh", "share/zsh/site-functions/_{}"),
    ("fish", "share/fish/vendor_completions.d/{}.fish"),
];

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "usage: cargo xtask dist");
    let binaries = build::release()?;
    let name = format!("mr-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let dist = shell::target_dir().join("dist");
    let tree = dist.join(&name);
    shell::fresh_dir(&tree)?;
    for folder in ["bin", "docs", "mr-conf", "mr-io"] {
        fs::create_dir(tree.join(folder))?;
    }
    for document in DOCUMENTS {
        copy(shell::root(), &tree, document)?;
    }
    let docs = shell::root().join("docs");
    for page in fs::read_dir(&docs)? {
        copy(&docs, &tree.join("docs"), page?.file_name())?;
    }
    for program in PROGRAMS {
        copy(&binaries, &tree.join("bin"), program)?;
        for (dialect, place) in COMPLETIONS {
            let script = shell::output(Command::new(binaries.join(program)).args(["completions", dialect]))?;
            ensure!(!script.is_empty(), "`{program} completions {dialect}` printed nothing");
            shell::write(&tree.join(place.replace("{}", program)), script)?;
        }
    }
    let archive = dist.join(format!("{name}.tar.gz"));
    shell::run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(&dist).arg(&name))?;
    println!("{}", archive.display());
    Ok(())
}

fn copy(from: &Path, to: &Path, name: impl AsRef<Path>) -> Result<()> {
    let source = from.join(&name);
    fs::copy(&source, to.join(name)).with_context(|| format!("cannot copy {}", source.display()))?;
    Ok(())
}
