//! What kept work was made from.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use anyhow::{Context as _, Result};
use mr_io::fs::{FileSystem, Path};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Digest, digest};
use crate::task::{JobContext, Split};

/// Local files besides the side files that tasks depend on. Streaming adds those that its commands name.
const WATCHED_FILES: &str = "mr.resume.files";

/// Settings that cannot change what a task writes. The input paths count through each task's splits, and the
/// side files by their contents.
const HARMLESS: &[&str] = &[
    "hadoop.tmp.dir",
    "mapreduce.cluster.local.dir",
    "mapreduce.input.fileinputformat.inputdir",
    "mapreduce.job.cache.archives",
    "mapreduce.job.cache.files",
    "mapreduce.job.name",
    "mapreduce.job.priority",
    "mapreduce.map.maxattempts",
    "mapreduce.reduce.maxattempts",
    "mapreduce.task.timeout",
    "mr.history",
    "mr.memory",
    "mr.slots",
    "mr.task.isolation",
    "tmparchives",
    "tmpfiles",
];

/// A digest of each thing that every task may depend on, under the name that messages give it.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity(BTreeMap<String, Digest>);

impl Identity {
    pub(super) fn of(job: &JobContext) -> Result<Self> {
        let program = std::env::current_exe()?.metadata().context("cannot find this program's file")?;
        let version = format!("{} {:?}", program.len(), program.modified()?);
        let mut parts = BTreeMap::from([("the program".to_owned(), digest(version.as_bytes()))]);
        for (key, value) in job.conf().expanded()? {
            if !HARMLESS.contains(&key.as_str()) {
                parts.insert(format!("the setting {key}"), digest(value.as_bytes()));
            }
        }
        for name in job.cache().names() {
            parts.insert(format!("the side file {name}"), contents_digest(job.cache_file(name)?, &|| ())?);
        }
        for path in job.conf().get_trimmed_strings(WATCHED_FILES)? {
            let path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
            let contents =
                contents_digest(path.as_ref(), &|| ()).with_context(|| format!("{WATCHED_FILES}: {path}"))?;
            parts.insert(format!("the file {path}"), contents);
        }
        Ok(Self(parts))
    }

    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let gone = earlier.0.keys().filter(|name| !self.0.contains_key(*name));
        let changed = self.0.keys().filter(|name| self.0.get(*name) != earlier.0.get(*name));
        changed.chain(gone).cloned().collect()
    }
}

/// Of a file's bytes, or the names, contents and links' targets in a folder. It calls `beat` as it goes.
pub(super) fn contents_digest(path: &std::path::Path, beat: &dyn Fn()) -> Result<Digest> {
    let mut digests = Vec::new();
    if path.is_dir() {
        let mut entries = std::fs::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            digests.push(digest(entry.file_name().as_encoded_bytes()));
            digests.push(match entry.path().read_link() {
                Ok(target) => digest(target.as_os_str().as_encoded_bytes()),
                Err(_) => contents_digest(&entry.path(), beat)?,
            });
        }
    } else {
        let (mut file, mut chunk) = (File::open(path)?, Vec::new());
        while file.by_ref().take(1 << 20).read_to_end(&mut chunk)? > 0 {
            digests.push(digest(&chunk));
            chunk.clear();
            beat();
        }
    }
    Ok(digest(digests.as_flattened()))
}

/// Of the splits as their format made them, and the size and time of each file that they name.
pub(crate) fn splits_digest(splits: &[impl Borrow<Split>], fs: &dyn FileSystem) -> Result<Digest> {
    let mut digests = Vec::new();
    for split in splits.iter().map(Borrow::borrow) {
        let described: Described = split.decode()?;
        let mut paths: Vec<_> = split.file().map(|file| file.path.clone()).into_iter().collect();
        if paths.is_empty() {
            find_paths(&described.0, &mut paths);
        }
        let version = |path: &Path| fs.status(path).ok().map(|status| (status.len, status.modified));
        let versions: Vec<_> = paths.iter().map(version).collect();
        digests.push(digest(format!("{} {versions:?}", described.0).as_bytes()));
    }
    Ok(digest(digests.as_flattened()))
}

/// A split of any format.
#[derive(Serialize, Deserialize)]
struct Described(Value);

impl crate::task::InputSplit for Described {
    fn length(&self) -> u64 {
        0
    }
}

/// Finds the [`FileSplit`](crate::task::FileSplit)s in a split of several files.
fn find_paths(json: &Value, paths: &mut Vec<Path>) {
    paths.extend(json.get("path").and_then(Value::as_str).map(Path::unescape));
    match json {
        Value::Array(items) => items.iter().for_each(|item| find_paths(item, paths)),
        Value::Object(fields) => fields.values().for_each(|field| find_paths(field, paths)),
        _ => {}
    }
}
