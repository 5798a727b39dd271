//! The file lists of `-files`, `-archives` and `-libjars`.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::parse::local_path;

/// Applies [`qualify`] to each item of a comma-separated list.
pub(super) fn qualify_list(list: &str) -> Result<String> {
    Ok(items(list).map(qualify).collect::<Result<Vec<_>>>()?.join(","))
}

/// Like [`qualify_list`], with a local `DIR/*` standing for the jars in that folder.
pub(super) fn qualify_jars(list: &str) -> Result<String> {
    let mut uris = Vec::new();
    for item in items(list) {
        match item.strip_suffix('*').and_then(local_path) {
            Some(dir) => uris.extend(jars_in(&Path::new(".").join(dir)).with_context(|| item.to_owned())?),
            None => uris.push(qualify(item)?),
        }
    }
    ensure!(!uris.is_empty(), "{list} holds no jars");
    Ok(uris.join(","))
}

/// Turns a local `PATH` or `PATH#NAME`, which must exist, into an absolute `file:` URI.
/// A URI of another file system is left for that file system to check.
pub(super) fn qualify(item: &str) -> Result<String> {
    let Some(local) = local_path(item) else { return Ok(item.to_owned()) };
    let (path, link_name) = local.split_at(local.find('#').unwrap_or(local.len()));
    ensure!(!path.is_empty(), "a file name is empty");
    Ok(file_uri(Path::new(path)).with_context(|| path.to_owned())? + link_name)
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.trim_end_matches(',').split(',')
}

fn jars_in(dir: &Path) -> Result<Vec<String>> {
    let mut paths = dir.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar")));
    paths.sort();
    paths.iter().map(|path| file_uri(path)).collect()
}

fn file_uri(path: &Path) -> Result<String> {
    path.metadata()?;
    let absolute: PathBuf = path::absolute(path)?.components().collect();
    let text = absolute.to_str().context("its full path is not UTF-8")?;
    ensure!(
        !text.contains([',', '#']),
        "its full path {text} has a ',' or '#', which a file list cannot hold"
    );
    Ok(format!("file:{text}"))
}
