//! With `mr.resume`, finished work is kept beside the output until the job succeeds, for the same command to go on from.
//!
//! Nothing kept is synced or trusted: it is used only if its checksum holds and it was made from the same input.

mod folder;
mod identity;
mod tasks;

use std::fmt;
use std::io::{Read, Write, stderr};

use anyhow::{Context as _, Result};
use mr_io::fs::{FileSystem, Path};
use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_128;

pub(crate) use self::folder::KeptFolder;
pub(crate) use self::identity::splits_digest;
pub(super) use self::tasks::keeping;
use crate::base::error::OrLog;

pub(crate) type Digest = [u8; 16];

pub(crate) fn digest(bytes: &[u8]) -> Digest {
    XxHash3_128::oneshot(bytes).to_le_bytes()
}

pub(crate) fn hex(digest: Digest) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}

/// Writes a new file of `value`'s JSON and then its digest.
pub(crate) fn write_sealed(fs: &dyn FileSystem, path: &Path, value: &impl Serialize) -> Result<()> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.extend(digest(&bytes));
    let mut file = fs.create(path)?;
    file.write_all(&bytes)?;
    Ok(if path.to_local().is_some() { file.flush() } else { file.finish() }?)
}

pub(crate) fn read_sealed<T: DeserializeOwned>(fs: &dyn FileSystem, path: &Path) -> Result<T> {
    let mut bytes = Vec::new();
    fs.open(path)?.read_to_end(&mut bytes)?;
    let whole = bytes.split_last_chunk().filter(|(json, seal)| digest(json) == **seal);
    Ok(serde_json::from_slice(whole.with_context(|| format!("{path} is damaged"))?.0)?)
}

/// Tells the user what is kept or redone, and why.
pub(crate) fn say(text: fmt::Arguments) {
    writeln!(stderr(), "Resuming: {text}").or_log("printing a note");
}
