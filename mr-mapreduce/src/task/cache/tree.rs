//! A folder that an archive fills and cannot write outside of.
//!
//! Symbolic links are made last, after every directory that holds one, so nothing is ever written
//! through a link. They may therefore point anywhere, as that of a Python environment's interpreter does.

use std::fs::{self, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

pub(super) struct Tree<'a> {
    root: &'a Path,
    /// Each link's place below the root, and its target.
    links: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Tree<'a> {
    pub(super) fn create(root: &'a Path) -> io::Result<Self> {
        fs::create_dir(root)?;
        Ok(Self { root, links: Vec::new() })
    }

    pub(super) fn add_directory(&self, name: &Path) -> Result<()> {
        Ok(fs::create_dir_all(self.root.join(inside(name)?))?)
    }

    /// Returns the number of bytes written.
    pub(super) fn add_file(
        &self,
        name: &Path,
        data: &mut dyn Read,
        modified: Option<SystemTime>,
    ) -> Result<u64> {
        Ok(write_file(&self.make_room(name)?, data, modified)?)
    }

    pub(super) fn add_hard_link(&self, name: &Path, target: &Path) -> Result<()> {
        let target = inside(target)?;
        // `tar` stores a file that it was given twice as a link to itself.
        if target != inside(name)? {
            fs::hard_link(self.root.join(&target), self.make_room(name)?)
                .with_context(|| format!("cannot link to {target:?}"))?;
        }
        Ok(())
    }

    pub(super) fn add_symlink(&mut self, name: &Path, target: &Path) -> Result<()> {
        let place = inside(name)?;
        self.make_room(&place)?;
        self.links.push((place, target.to_owned()));
        Ok(())
    }

    pub(super) fn finish(self) -> Result<()> {
        self.links.iter().try_for_each(|(place, target)| {
            symlink(target, self.root.join(place)).with_context(|| format!("entry {place:?}"))
        })
    }

    /// The path for `name`, with its directory made and any earlier file of that name removed.
    fn make_room(&self, name: &Path) -> Result<PathBuf> {
        let name = inside(name)?;
        self.add_directory(name.parent().context("it has no name")?)?;
        let path = self.root.join(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(path),
        }
    }
}

/// `name` relative to the root. A leading slash is dropped, as `tar` and `unzip` do.
fn inside(name: &Path) -> Result<PathBuf> {
    if name.components().any(|step| step == Component::ParentDir) {
        bail!("{name:?} may lead outside the archive's folder");
    }
    Ok(name.components().filter(|step| matches!(step, Component::Normal(_))).collect())
}

/// Creates a file that its owner can read and run, and returns its length.
pub(super) fn write_file(path: &Path, data: &mut dyn Read, modified: Option<SystemTime>) -> io::Result<u64> {
    let file = OpenOptions::new().write(true).create_new(true).mode(0o500).open(path)?;
    let mut writer = io::BufWriter::with_capacity(256 << 10, file);
    let length = io::copy(data, &mut writer)?;
    let file = writer.into_inner()?;
    modified.map_or(Ok(()), |time| file.set_modified(time))?;
    Ok(length)
}
