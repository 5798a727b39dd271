//! A place for what one job hands to the next.

use std::sync::Arc;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::fs::{FileSystem, Path};

use crate::base::error::OrLog;
use crate::base::new_job_id;
use crate::base::opaque_debug;
use crate::commit::beside_output;
use crate::task::{OwnedFolder, Watchdog, file_systems};

/// A hidden folder beside the final output, removed with all it holds when this value is dropped.
///
/// It is on the output's file system, so tasks on any host can reach it. On a local disk, it also
/// goes if the program is killed.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// let mut conf = Configuration::new();
/// set_output_path(&mut conf, folder.path().join("out"));
/// let temp = TempFolder::beside_output(&conf)?;
/// let mut first_job = conf.clone();
/// set_output_path(&mut first_job, temp.join("counts"));
/// drop(temp);
/// assert_eq!(std::fs::read_dir(folder.path())?.count(), 0);
/// # anyhow::Ok(())
/// ```
pub struct TempFolder {
    fs: Arc<dyn FileSystem>,
    path: Path,
    owned: Option<(OwnedFolder, Arc<Watchdog>)>,
}

opaque_debug!(TempFolder);

impl TempFolder {
    /// Makes the folder. It fails if the output of `conf` exists already, before any job has run in vain.
    pub fn beside_output(conf: &Configuration) -> Result<Self> {
        let fs = file_systems(conf)?;
        let (_, parent, prefix) = beside_output(conf, fs.as_ref(), "temp")?;
        let id = new_job_id().to_string();
        let owned =
            parent.to_local().map(|parent| OwnedFolder::claim(parent, prefix.as_ref(), &id)).transpose()?;
        let owned = owned.map(|folder| {
            let watchdog = Watchdog::start(Some(folder.path()));
            (folder, watchdog)
        });
        let path = parent.join(prefix + &id);
        fs.mkdirs(&path)?;
        Ok(Self { fs, path, owned })
    }

    /// The path of `name` in the folder.
    pub fn join(&self, name: &str) -> Path {
        self.path.join(name)
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if self.owned.is_none() {
            self.fs.delete(&self.path, true).or_log("removing a temporary folder");
        }
    }
}
