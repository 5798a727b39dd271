//! The object `_COMMITTING`, which one job at a time holds while it publishes a folder.

use std::io::{self, ErrorKind};
use std::time::Instant;

use futures_util::future::{Either, select};
use object_store::path::Path as Key;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use serde::{Deserialize, Serialize};

use super::bucket::{Bucket, if_present};
use super::error::convert;

pub(super) const CLAIM: &str = "_COMMITTING";

/// What the object holds: all that another job needs to undo the commit.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) owner: String,
    /// Counts the writes, so that each has a new ETag.
    beat: u64,
    /// The key and the id of each upload that may have been completed, `_SUCCESS` first.
    pub(super) uploads: Vec<(String, String)>,
}

pub(super) struct Claim<'a> {
    bucket: &'a Bucket,
    key: Key,
    pub(super) manifest: Manifest,
    /// As it was last read or written.
    e_tag: Option<String>,
}

impl<'a> Claim<'a> {
    /// A claim that is yet to be written.
    pub(super) fn new(bucket: &'a Bucket, folder: &Key, owner: &str) -> Self {
        let manifest = Manifest { owner: owner.to_owned(), ..Manifest::default() };
        Self { bucket, key: folder.clone().join(CLAIM), manifest, e_tag: None }
    }

    pub(super) async fn read(bucket: &'a Bucket, folder: &Key) -> io::Result<Option<Self>> {
        Self::new(bucket, folder, "").stored().await
    }

    async fn stored(&self) -> io::Result<Option<Self>> {
        let Some(found) = if_present(self.bucket.store.get(&self.key).await.map_err(convert))? else {
            return Ok(None);
        };
        let e_tag = found.meta.e_tag.clone();
        let manifest = serde_json::from_slice(&found.bytes().await.map_err(convert)?);
        let manifest = manifest.map_err(|_| io::Error::other(format!("its {CLAIM} is not a job's")))?;
        Ok(Some(Self { bucket: self.bucket, key: self.key.clone(), manifest, e_tag }))
    }

    /// Stores the manifest, or returns false if someone else has written or removed the claim meanwhile.
    pub(super) async fn write(&mut self) -> io::Result<bool> {
        self.manifest.beat += 1;
        let (json, mut retries) =
            (serde_json::to_vec(&self.manifest)?, self.bucket.settings.retry.max_retries.min(2));
        loop {
            let update = |tag| PutMode::Update(UpdateVersion { e_tag: Some(tag), version: None });
            let mode = self.e_tag.clone().map_or(PutMode::Create, update);
            let error = match self.bucket.store.put_opts(&self.key, json.clone().into(), mode.into()).await {
                Ok(put) => {
                    self.e_tag = put.e_tag;
                    return Ok(true);
                }
                Err(error) => convert(error),
            };
            // The request may have taken effect although its answer was lost.
            match self.stored().await? {
                Some(stored) if serde_json::to_vec(&stored.manifest)? == json => {
                    self.e_tag = stored.e_tag;
                    return Ok(true);
                }
                _ if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
                _ if error.kind() != ErrorKind::Other || retries == 0 => return Err(error),
                _ => retries -= 1,
            }
        }
    }

    /// Like [`write`](Self::write), for a holder that cannot go on without it.
    pub(super) async fn renew(&mut self) -> io::Result<()> {
        if self.write().await? {
            Ok(())
        } else {
            Err(io::Error::other("another job took this commit for dead, and undid it"))
        }
    }

    /// Does `work`, renewing the claim several times in each lease. It stops if the claim is lost.
    pub(super) async fn hold_during<T>(
        &mut self,
        work: impl Future<Output = io::Result<T>>,
    ) -> io::Result<T> {
        let mut work = std::pin::pin!(work);
        loop {
            match select(work, Box::pin(tokio::time::sleep(self.bucket.settings.lease / 5))).await {
                Either::Left((result, _)) => return result,
                Either::Right((_, unfinished)) => work = unfinished,
            }
            self.renew().await?;
        }
    }

    /// Whether the claim stays as it is for a whole lease. No two clocks are compared.
    pub(super) async fn is_stale(&self) -> io::Result<bool> {
        let (since, lease) = (Instant::now(), self.bucket.settings.lease);
        while since.elapsed() < lease {
            tokio::time::sleep(lease / 30).await;
            if self.bucket.head(&self.key).await?.is_none_or(|(now, _)| now.e_tag != self.e_tag) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) async fn release(self) -> io::Result<()> {
        self.bucket.delete(vec![self.key]).await
    }
}
