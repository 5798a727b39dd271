//! The distributed cache: side files that are copied once per job and that tasks find by name.

#[cfg(feature = "archives")]
mod archive;
mod entry;
#[cfg_attr(not(feature = "archives"), allow(dead_code))]
mod tree;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use entry::Entry;
pub use entry::{add_cache_archive, add_cache_file};
use mr_conf::Configuration;
use mr_io::fs::{FileStatus, FileSystem};
use serde::{Deserialize, Serialize};

/// A job's cache files and unpacked archives on this machine.
///
/// They come from `-files`, `-archives`, [`add_cache_file`] and [`add_cache_archive`]. Each goes by
/// the name after its `#`, or else by its file name. As in Hadoop, every file is executable and
/// none is writable.
///
/// ```
/// use mr_conf::Configuration;
/// use mr_io::fs::LocalFileSystem;
/// use mr_mapreduce::{add_cache_file, internal::LocalCache};
///
/// # let scratch = tempfile::tempdir()?;
/// let list = scratch.path().join("stop-words-v2.txt");
/// std::fs::write(&list, "the\n")?;
/// let mut conf = Configuration::new();
/// add_cache_file(&mut conf, &format!("{}#stop", list.display()));
///
/// let cache = LocalCache::prepare(&conf, &LocalFileSystem::new(), &scratch.path().join("cache"))?;
/// assert_eq!(std::fs::read_to_string(cache.path("stop")?)?, "the\n");
/// # anyhow::Ok(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LocalCache {
    paths: BTreeMap<String, PathBuf>,
}

impl LocalCache {
    /// Whether `conf` has any of the keys that [`prepare`](Self::prepare) reads.
    pub(crate) fn is_wanted(conf: &Configuration) -> bool {
        entry::KEYS.iter().any(|(key, _)| conf.contains(key))
    }

    /// Copies the files and unpacks the archives that `conf` lists into `folder`, which the caller
    /// deletes afterwards. If `conf` lists nothing, `folder` is not even created.
    ///
    /// Archives are those named `.zip`, `.jar`, `.tar`, `.tar.gz` or `.tgz`; others are just copied.
    /// One with an entry that would be written outside its own folder is refused.
    pub fn prepare(conf: &Configuration, fs: &dyn FileSystem, folder: &Path) -> Result<Self> {
        let entries = entry::list(conf, fs)?;
        let mut cache = Self::default();
        if entries.is_empty() {
            return Ok(cache);
        }
        let folder = fs::create_dir_all(folder)
            .and_then(|()| folder.canonicalize())
            .with_context(|| format!("cannot create the cache folder {}", folder.display()))?;
        for (name, Entry { source, is_archive }) in entries {
            let target = folder.join(&name);
            let path = &source.path;
            match is_archive && !source.is_dir {
                #[cfg(feature = "archives")]
                true if let Some(format) = archive::Format::of(path.name()) => {
                    archive::unpack(format, fs.open(path)?, &target)
                        .with_context(|| format!("cannot unpack the cache archive {path}"))?;
                }
                true if cfg!(not(feature = "archives")) => {
                    bail!("cannot unpack {path}: build mr-mapreduce with its feature `archives`");
                }
                _ => copy(fs, &source, &target, &folder)
                    .with_context(|| format!("cannot copy {path} into the cache"))?,
            }
            cache.paths.insert(name, target);
        }
        Ok(cache)
    }

    /// A cache that was prepared elsewhere and copied to `folder`.
    #[cfg(feature = "yarn")]
    pub(crate) fn within(folder: &Path, names: Vec<String>) -> Self {
        Self { paths: names.into_iter().map(|name| (name.clone(), folder.join(name))).collect() }
    }

    /// Whether the job has no cache files or archives.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// The names of the files and archives, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.paths.keys().map(String::as_str)
    }

    /// The absolute path of the file, or the archive's folder, called `name`.
    pub fn path(&self, name: &str) -> Result<&Path> {
        match self.paths.get(name) {
            Some(path) => Ok(path),
            None if self.is_empty() => bail!("no cache file is called {name:?}; add one with -files"),
            None => {
                bail!("no cache file is called {name:?}; there are {:?}", self.names().collect::<Vec<_>>())
            }
        }
    }

    /// Makes a symbolic link to each file and archive in `work_dir`, unless that link is there already.
    pub fn link_into(&self, work_dir: &Path) -> Result<()> {
        for (name, path) in &self.paths {
            let link = work_dir.join(name);
            if let Err(error) = std::os::unix::fs::symlink(path, &link)
                && !link.read_link().is_ok_and(|existing| existing == *path)
            {
                return Err(error).with_context(|| format!("cannot link {} to the cache", link.display()));
            }
        }
        Ok(())
    }
}

fn copy(fs: &dyn FileSystem, source: &FileStatus, target: &Path, cache_folder: &Path) -> Result<()> {
    if !source.is_dir {
        return Ok(tree::write_file(target, &mut fs.open(&source.path)?, Some(source.modified)).map(drop)?);
    }
    source.refuse_loop()?;
    // A folder being copied may hold the cache itself, which would grow for ever.
    if source.path.to_local().is_some_and(|path| path.canonicalize().is_ok_and(|path| path == cache_folder)) {
        return Ok(());
    }
    fs::create_dir(target)?;
    let children = fs.list(&source.path)?;
    children.iter().try_for_each(|child| copy(fs, child, &target.join(child.path.name()), cache_folder))
}
