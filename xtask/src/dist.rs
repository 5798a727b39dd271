//! `cargo xtask dist`: an archive and a Python wheel, for a machine that has no Rust.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{build, python, shell};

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
    println!("{}\n{}", archive.display(), wheel(&binaries, &dist)?.display());
    Ok(())
}

/// Packs the programs in `binaries` into a wheel in `folder`. It holds no Python, so any version can install it.
pub(crate) fn wheel(binaries: &Path, folder: &Path) -> Result<PathBuf> {
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    let python = python::interpreter(&["wheel==0.45.1"])?;
    let platform = shell::output(
        Command::new(&python).args(["-c", "import sysconfig; print(sysconfig.get_platform())"]),
    )?;
    let (name, tag) =
        (format!("mr_mapred-{VERSION}"), format!("py3-none-{}", platform.trim().replace(['-', '.'], "_")));
    let tree = tempfile::tempdir()?;
    let [scripts, info] =
        ["data/scripts", "dist-info"].map(|part| tree.path().join(format!("{name}.{part}")));
    fs::create_dir_all(&scripts)?;
    PROGRAMS.iter().try_for_each(|program| copy(binaries, &scripts, program))?;
    let metadata = format!(
        "Metadata-Version: 2.1\nName: mr-mapred\nVersion: {VERSION}\nLicense: {}\n\
         Summary: The mr and mr-examples commands: Hadoop MapReduce without the JVM\n",
        env!("CARGO_PKG_LICENSE")
    );
    shell::write(&info.join("METADATA"), metadata)?;
    shell::write(
        &info.join("WHEEL"),
        format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n"),
    )?;
    copy(shell::root(), &info, "LICENSE")?;
    shell::output(
        Command::new(&python).args(["-m", "wheel", "pack", "--dest-dir"]).arg(folder).arg(tree.path()),
    )?;
    Ok(folder.join(format!("{name}-{tag}.whl")))
}

fn copy(from: &Path, to: &Path, name: impl AsRef<Path>) -> Result<()> {
    let source = from.join(&name);
    fs::copy(&source, to.join(name)).with_context(|| format!("cannot copy {}", source.display()))?;
    Ok(())
}
