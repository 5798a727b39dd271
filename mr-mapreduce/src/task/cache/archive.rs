//! Reads zip and tar files into a [`Tree`].

use std::ffi::OsStr;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::tree::Tree;

/// Linux's `PATH_MAX`. A target cut off here is too long to link to.
const MAX_LINK_LENGTH: u64 = 4096;

#[derive(Debug, Clone, Copy)]
pub(super) enum Format {
    Zip,
    Tar,
    TarGzip,
}

impl Format {
    /// The format that a file's name promises.
    pub(super) fn of(name: &OsStr) -> Option<Self> {
        let name = name.as_bytes().to_ascii_lowercase();
        let endings = [
            (".zip", Self::Zip),
            (".jar", Self::Zip),
            (".tar", Self::Tar),
            (".tar.gz", Self::TarGzip),
            (".tgz", Self::TarGzip),
        ];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending.as_bytes())).map(|(_, format)| format)
    }
}

/// Creates `folder` and fills it from `file`.
pub(super) fn unpack(format: Format, file: impl Read + Seek, folder: &Path) -> Result<()> {
    let file = BufReader::with_capacity(64 << 10, file);
    let mut tree = Tree::create(folder)?;
    match format {
        Format::Zip => unzip(file, &mut tree)?,
        Format::Tar => untar(&mut { file }, &mut tree)?,
        Format::TarGzip => {
            let mut plain = MultiGzDecoder::new(file);
            untar(&mut plain, &mut tree)?;
            // The checksum comes after the last entry. What follows it without a header is padding.
            if let Err(error) = io::copy(&mut plain, &mut io::sink())
                && plain.header().is_some()
            {
                return Err(error.into());
            }
        }
    }
    tree.finish()
}

fn unzip(file: impl Read + Seek, tree: &mut Tree) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        // Some Windows tools store backslashes.
        let name = PathBuf::from(entry.name()?.replace('\\', "/"));
        let added = if entry.is_dir() {
            tree.add_directory(&name)
        } else if entry.is_symlink() {
            let target = io::read_to_string(entry.take(MAX_LINK_LENGTH));
            target.map_err(Into::into).and_then(|target| tree.add_symlink(&name, target.as_ref()))
        } else {
            tree.add_file(&name, &mut entry, None).map(drop)
        };
        added.with_context(|| format!("entry {name:?}"))?;
    }
    Ok(())
}

fn untar(file: &mut dyn Read, tree: &mut Tree) -> Result<()> {
    for entry in tar::Archive::new(file).entries()? {
        let mut entry = entry?;
        let name = entry.path()?.into_owned();
        add_tar_entry(&mut entry, &name, tree).with_context(|| format!("entry {name:?}"))?;
    }
    Ok(())
}

fn add_tar_entry(entry: &mut tar::Entry<&mut dyn Read>, name: &Path, tree: &mut Tree) -> Result<()> {
    let target = || anyhow::Ok(entry.link_name()?.context("it is a link to nothing")?);
    match entry.header().entry_type() {
        EntryType::XGlobalHeader => Ok(()),
        EntryType::Symlink => tree.add_symlink(name, &target()?),
        EntryType::Link => tree.add_hard_link(name, &target()?),
        kind if kind.is_dir() || entry.path_bytes().ends_with(b"/") => tree.add_directory(name),
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
            // The tar crate would hand over such a file's map of holes as if it were data.
            let mut extensions = entry.pax_extensions()?.into_iter().flatten().flatten();
            ensure!(
                !extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")),
                "it is a sparse file in the pax format; make the archive without --sparse"
            );
            let seconds = entry.header().mtime().ok();
            let modified = seconds.and_then(|seconds| UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
            ensure!(tree.add_file(name, entry, modified)? == entry.size(), "the archive ends inside it");
            Ok(())
        }
        _ => bail!("it is not a file, a directory or a link"),
    }
}
