//! What a job's containers are given: its program, and an archive that YARN unpacks once on each node.
//!
//! ```text
//! mr-job/launch      starts the program
//! mr-job/spec.json   how to rebuild the job
//! mr-job/splits      the list of splits
//! mr-job/cache/      the side files, as a local job would have them
//! ```

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context as _, Result};
use mr_io::fs::{FileSystem, Path};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::placement::Placement;
use crate::base::JobId;
use crate::base::settings::Resources;
use crate::exec::Recipe;
use crate::task::JobContext;

/// The archive's name in a container's folder.
pub(super) const BUNDLE: &str = "mr-job";
pub(super) const LAUNCH: &str = "launch";
pub(super) const SPEC: &str = "spec.json";
pub(super) const SPLITS: &str = "splits";
pub(super) const CACHE: &str = "cache";

const BUFFER_BYTES: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Spec {
    pub(super) recipe: Recipe,
    /// The id that the committer and the tasks know. Hadoop's does not exist until they have been set up.
    pub(super) id: JobId,
    pub(super) resources: Resources,
    pub(super) folder: Path,
    pub(super) cache_names: Vec<String>,
}

pub(super) fn upload(job: &JobContext, spec: &Spec, placement: &Placement, to: &Path) -> Result<()> {
    let mut splits = Vec::new();
    placement.write_split_list(&mut splits)?;
    let mut archive = tar::Builder::new(BufWriter::with_capacity(BUFFER_BYTES, job.fs().create(to)?));
    archive.follow_symlinks(false);
    archive.sparse(false);
    let spec = serde_json::to_vec(spec)?;
    for (name, bytes) in [(LAUNCH, &include_bytes!("launch.sh")[..]), (SPEC, &spec), (SPLITS, &splits)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o755);
        archive.append_data(&mut header, name, bytes)?;
    }
    if !job.cache().is_empty() {
        archive.append_dir_all(CACHE, job.scratch_dir()?.join("cache"))?;
    }
    Ok(archive.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?)
}

/// Puts the running program into `folder` under the hash of its bytes, unless it is there already.
///
/// As its path and time then stay the same, each node also fetches it only once.
pub(super) fn upload_program(fs: &dyn FileSystem, folder: &Path, job: &JobId) -> Result<Path> {
    let program = crate::task::this_program()?;
    let bytes = std::fs::read(&program).with_context(|| format!("cannot read {}", program.display()))?;
    let path = folder.join(format!("{:x}", Sha256::digest(&bytes)));
    if !fs.exists(&path)? {
        let partial = folder.join(format!(".{job}"));
        write_file(fs, &partial, &bytes)?;
        match fs.rename(&partial, &path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => fs.delete(&partial, false)?,
            renamed => renamed?,
        }
    }
    Ok(path)
}

pub(super) fn write_file(fs: &dyn FileSystem, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = fs.create(path)?;
    file.write_all(bytes)?;
    Ok(file.finish()?)
}

/// Opens a file of the archive, in a container.
pub(super) fn open(name: &str) -> Result<io::BufReader<File>> {
    let file =
        File::open(format!("{BUNDLE}/{name}")).with_context(|| format!("cannot open {BUNDLE}/{name}"))?;
    Ok(io::BufReader::with_capacity(BUFFER_BYTES, file))
}
