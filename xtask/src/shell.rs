//! What every command needs: the project's folders, a cache, and child processes that must succeed.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::{env, path};

use anyhow::{Context, Result, ensure};

/// The workspace's top folder.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the workspace")
}

/// Cargo's output folder.
pub(crate) fn target_dir() -> PathBuf {
    folder_from_env("CARGO_TARGET_DIR").unwrap_or_else(|| root().join("target"))
}

/// Where downloads and generated data go. It may not exist yet.
pub(crate) fn cache_dir() -> PathBuf {
    folder_from_env("MR_XTASK_CACHE").unwrap_or_else(|| target_dir().join("xtask"))
}

fn folder_from_env(variable: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(variable)?).ok()
}

/// A folder in the cache that `fill` has completed, now or on an earlier run with an equal `key`.
pub(crate) fn cached(name: &str, key: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let name = format!("{name}-{:016x}", hasher.finish());
    let _lock = lock(&name)?;
    let folder = cache_dir().join(name);
    let marker = folder.join(".complete");
    if !marker.exists() {
        fresh_dir(&folder)?;
        fill(&folder)?;
        write(&marker, "")?;
    }
    Ok(folder)
}

/// Waits until no other xtask holds the lock `name`, and holds it until the file is dropped.
pub(crate) fn lock(name: &str) -> Result<File> {
    let path = cache_dir().join("locks").join(name);
    write(&path, "")?;
    let file = File::open(path)?;
    file.lock()?;
    Ok(file)
}

/// Makes `folder` exist and be empty.
pub(crate) fn fresh_dir(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// Reads a text file, naming it on failure.
pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a file, creating the folders above it.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, contents))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The paths in `folder`, sorted.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Our `PATH` with `folder` in front.
pub(crate) fn path_with(folder: &Path) -> OsString {
    let mut path = OsString::from(folder);
    path.extend(env::var_os("PATH").iter().flat_map(|rest| [":".as_ref(), rest.as_os_str()]));
    path
}

/// `cargo` with the words of `args`, in the workspace's top folder.
pub(crate) fn cargo(args: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(args.split_whitespace()).current_dir(root()).env("CARGO_TARGET_DIR", target_dir());
    cargo
}

/// Runs a command on our own standard streams, and fails unless it succeeds.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| cannot_start(command))?;
    check(command, status)
}

/// Like [`run`], but returns the command's standard output.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| cannot_start(command))?;
    check(command, output.status)?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

fn check(command: &Command, status: ExitStatus) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    ensure!(status.success(), "`{line}` failed ({status})");
    Ok(())
}
