//! Writes an object in parts, each sent while the next is filled.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;

use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path as Key;
use object_store::{ObjectStore, PutMode, PutMultipartOptions, PutOptions, PutPayloadMut};
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;

use super::bucket::{Bucket, if_present, key, written_by};
use super::error::convert;
use crate::fs::{Path, Upload, WriteFile, named};

const MAX_PARTS: usize = 10_000;
const MAX_PART_BYTES: u64 = 5 << 30;

/// What completes an upload: the [`Upload::handle`].
#[derive(Serialize, Deserialize)]
pub(super) struct Handle {
    pub(super) id: String,
    pub(super) writer: String,
    pub(super) parts: Vec<String>,
}

/// What finishing a file does.
pub(super) enum End {
    Create,
    Replace,
    Keep(Box<dyn FnOnce(Upload) + Send>),
}

pub(super) struct Writer {
    bucket: Arc<Bucket>,
    path: Path,
    key: Key,
    /// Taken when the file is finished, or a write fails.
    end: Option<End>,
    /// The id is empty until the upload starts, and again once it is no longer this writer's to abort.
    handle: Handle,
    part: PutPayloadMut,
    sending: VecDeque<JoinHandle<io::Result<PartId>>>,
    len: u64,
}

impl Writer {
    pub(super) fn new(bucket: &Arc<Bucket>, path: &Path, end: End) -> io::Result<Self> {
        let writer = format!("{:016x}", RandomState::new().hash_one(path));
        Ok(Self {
            bucket: Arc::clone(bucket),
            path: path.clone(),
            key: key(path)?,
            end: Some(end),
            handle: Handle { id: String::new(), writer, parts: Vec::new() },
            part: empty_part(),
            sending: VecDeque::new(),
            len: 0,
        })
    }

    fn parts(&self) -> usize {
        self.handle.parts.len() + self.sending.len()
    }

    async fn send_part(&mut self) -> io::Result<()> {
        let index = self.parts();
        if index == MAX_PARTS {
            return Err(io::Error::new(ErrorKind::FileTooLarge, "it is larger than an object can be"));
        }
        if index == 0 {
            self.handle.id = self.bucket.start_upload(&self.key, &self.handle.writer).await?;
        }
        let turn = Arc::clone(&self.bucket.parts).acquire_owned().await;
        let (bucket, key, id) = (Arc::clone(&self.bucket), self.key.clone(), self.handle.id.clone());
        let part = std::mem::replace(&mut self.part, empty_part()).freeze();
        self.sending.push_back(tokio::spawn(async move {
            let _turn = turn;
            bucket.store.put_part(&key, &id, index, part).await.map_err(convert)
        }));
        while let Some(sent) = self.sending.pop_front_if(|part| part.is_finished()) {
            self.handle.parts.push(sent.await??.content_id);
        }
        Ok(())
    }

    async fn close(&mut self, end: End) -> io::Result<()> {
        if self.parts() == 0 && !matches!(end, End::Keep(_)) {
            return self
                .put(if matches!(end, End::Create) { PutMode::Create } else { PutMode::Overwrite })
                .await;
        }
        if self.parts() == 0 || !self.part.is_empty() {
            self.send_part().await?;
        }
        while let Some(sent) = self.sending.pop_front() {
            self.handle.parts.push(sent.await??.content_id);
        }
        match end {
            End::Keep(done) => done(Upload {
                path: self.path.clone(),
                len: self.len,
                handle: serde_json::to_string(&self.handle)?,
            }),
            End::Create if self.bucket.head(&self.key).await?.is_some() => {
                return Err(ErrorKind::AlreadyExists.into());
            }
            End::Create | End::Replace => self.bucket.complete(&self.key, &self.handle).await?,
        }
        self.handle.id.clear();
        Ok(())
    }

    /// Stores a small file with one request.
    async fn put(&mut self, mode: PutMode) -> io::Result<()> {
        let bytes = std::mem::take(&mut self.part).freeze();
        let options =
            PutOptions { mode, attributes: written_by(&self.handle.writer), ..PutOptions::default() };
        match self.bucket.store.put_opts(&self.key, bytes, options).await {
            Err(error) if !self.bucket.is_written_by(&self.key, &self.handle.writer).await? => {
                Err(convert(error))
            }
            _ => Ok(()),
        }
    }

    fn failed_before(&self) -> io::Error {
        named(&self.path, io::Error::other("an earlier write failed"))
    }
}

fn empty_part() -> PutPayloadMut {
    PutPayloadMut::new().with_block_size(256 << 10)
}

/// Parts double in size after each thousand, so that S3's largest object fits in its 10,000.
fn part_bytes(first: u64, index: usize) -> u64 {
    (first << (index / 1000)).min(MAX_PART_BYTES)
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = self.end.take().ok_or_else(|| self.failed_before())?;
        let room =
            part_bytes(self.bucket.settings.part_size, self.parts()) as usize - self.part.content_length();
        let taken = bytes.len().min(room);
        self.part.extend_from_slice(&bytes[..taken]);
        self.len += taken as u64;
        if taken == room {
            Arc::clone(&self.bucket).run(&self.path.clone(), self.send_part())?;
        }
        self.end = Some(end);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Writer {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let end = self.end.take().ok_or_else(|| self.failed_before())?;
        Arc::clone(&self.bucket).run(&self.path.clone(), self.close(end))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if self.handle.id.is_empty() {
            return;
        }
        // S3 may keep a part that arrives while its upload is being aborted.
        let sent = futures_util::future::join_all(self.sending.drain(..));
        let abort = async {
            sent.await;
            self.bucket.abort(&self.key, &self.handle.id).await
        };
        if let Err(error) = self.bucket.run(&self.path, abort) {
            log::warn!("cannot abort an upload: {error}");
        }
    }
}

impl Bucket {
    pub(super) async fn start_upload(&self, key: &Key, writer: &str) -> io::Result<String> {
        let options =
            PutMultipartOptions { attributes: written_by(writer), ..PutMultipartOptions::default() };
        self.retrying(|| self.store.create_multipart_opts(key, options.clone())).await
    }

    /// Makes the object appear. It may be called again.
    pub(super) async fn complete(&self, key: &Key, handle: &Handle) -> io::Result<()> {
        let parts = handle.parts.iter().map(|tag| PartId { content_id: tag.clone() }).collect();
        match self.store.complete_multipart(key, &handle.id, parts).await {
            Err(error) if !self.is_written_by(key, &handle.writer).await? => Err(convert(error)),
            _ => Ok(()),
        }
    }

    /// After this the upload can never be completed, unless it has been.
    pub(super) async fn abort(&self, key: &Key, id: &str) -> io::Result<()> {
        if_present(self.store.abort_multipart(key, &id.to_owned()).await.map_err(convert)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_parts_reach_terabytes_and_the_largest_stay_legal() {
        assert!((0..MAX_PARTS).map(|index| part_bytes(8 << 20, index)).sum::<u64>() > 5 << 40);
        assert_eq!(part_bytes(1 << 30, MAX_PARTS - 1), MAX_PART_BYTES);
    }
}
