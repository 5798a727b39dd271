//! The settings that list a job's cache: URIs with commas between, each with an optional `#name`.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::str::Utf8Chunk;

use anyhow::{Context, Result, bail, ensure};
use mr_conf::Configuration;
use mr_io::fs::{FileStatus, FileSystem, Path, is_missing};
use percent_encoding::{CONTROLS, percent_decode_str, percent_encode};

const FILES: &str = "mapreduce.job.cache.files";
const ARCHIVES: &str = "mapreduce.job.cache.archives";
/// Each key, and whether it lists archives.
pub(super) const KEYS: [(&str, bool); 4] =
    [("tmpfiles", false), (FILES, false), ("tmparchives", true), (ARCHIVES, true)];

/// Adds a file or directory to the job's side files.
///
/// `uri` is a path or URI and may end in `#name`. Unless it exists as typed, `%20` and the like are decoded.
pub fn add_cache_file(conf: &mut Configuration, uri: impl Into<Path>) {
    append(conf, FILES, &uri.into());
}

/// Adds an archive to unpack into the job's side files.
///
/// `uri` is as for [`add_cache_file`].
pub fn add_cache_archive(conf: &mut Configuration, uri: impl Into<Path>) {
    append(conf, ARCHIVES, &uri.into());
}

fn append(conf: &mut Configuration, key: &str, uri: &Path) {
    let escape = |chunk: Utf8Chunk| {
        format!("{}{}", chunk.valid().replace(',', "%2C"), percent_encode(chunk.invalid(), CONTROLS))
    };
    let uri: String = uri.to_os_string().as_bytes().utf8_chunks().map(escape).collect();
    conf.append(key, &uri);
}

#[derive(Debug)]
pub(super) struct Entry {
    pub(super) source: FileStatus,
    pub(super) is_archive: bool,
}

/// Everything that `conf` puts in the cache, by name. Each source exists.
pub(super) fn list(conf: &Configuration, fs: &dyn FileSystem) -> Result<BTreeMap<String, Entry>> {
    let mut entries = BTreeMap::<String, Entry>::new();
    for (key, is_archive) in KEYS {
        let uris = conf.get(key)?.unwrap_or_default();
        for uri in uris.split(',').map(str::trim).filter(|uri| !uri.is_empty()) {
            let (name, source) = resolve(uri, fs).with_context(|| format!("cannot cache {uri} ({key})"))?;
            if let Some(other) = entries.get(&name)
                && (&other.source.path, other.is_archive) != (&source.path, is_archive)
            {
                let (first, second) = (&other.source.path, &source.path);
                bail!("{first} and {second} are both called {name:?} in the cache; rename one with #name");
            }
            entries.insert(name, Entry { source, is_archive });
        }
    }
    Ok(entries)
}

fn resolve(uri: &str, fs: &dyn FileSystem) -> Result<(String, FileStatus)> {
    let (location, alias) = uri.split_once('#').unwrap_or((uri, ""));
    let decoded: Vec<u8> = percent_decode_str(location).collect();
    // A `%20` may be part of the file's real name, so the name as typed comes first.
    let source = match fs.status(&Path::new(location)) {
        Err(error) if is_missing(&error) => fs.status(&Path::new(OsStr::from_bytes(&decoded)))?,
        status => status?,
    };
    let name = match alias {
        "" => source.path.name().to_str().map(String::from),
        _ => percent_decode_str(alias).decode_utf8().ok().map(String::from),
    };
    let name = name.context("its name is not UTF-8; give it another with #name")?;
    ensure!(
        !matches!(&*name, "" | "." | "..") && !name.contains(['/', '\0']),
        "{name:?} is not a plain file name; give it one with #name"
    );
    Ok((name, source))
}
