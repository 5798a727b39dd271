//! Publishes a folder without a rename.
//!
//! Tasks upload their files under their final names, and complete none. Then the job
//!
//! 1. starts an upload of `_SUCCESS`,
//! 2. takes the folder's [`Claim`] with a conditional put, and checks that the folder is vacant,
//! 3. lists its uploads in the claim, completes them, and checks that they are all there,
//! 4. completes `_SUCCESS`, which is the commit,
//! 5. aborts the uploads that other runs left, and removes the claim.
//!
//! A job that finds a claim standing still takes it over, and first aborts its upload of `_SUCCESS`.
//! If the old holder was only slow, it has then either committed or never can.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};

use futures_util::future::{join, try_join};
use object_store::path::Path as Key;

use super::S3;
use super::bucket::{Bucket, key, prefix};
use super::claim::{CLAIM, Claim};
use super::writer::{End, Handle, Writer};
use crate::fs::{Path, TEMPORARY, Upload, Uploads, WriteFile, named};

const SUCCESS: &str = "_SUCCESS";
/// With a job's id, the name of an upload that is never completed, and shows that the job is running.
const RUNNING: &str = "_running-";

impl Uploads for S3 {
    fn is_vacant(&self, folder: &Path) -> io::Result<bool> {
        let output = Output::new(&self.bucket, folder)?;
        self.bucket.run(folder, async {
            if output.is_vacant(&[]).await? {
                return Ok(true);
            }
            output.await_other_commit().await?;
            output.is_vacant(&[]).await
        })
    }

    fn begin(&self, folder: &Path, job: &str) -> io::Result<()> {
        let sign = key(&folder.join(format!("{RUNNING}{job}")))?;
        self.bucket.run(folder, self.bucket.start_upload(&sign, job)).map(drop)
    }

    fn upload(&self, path: &Path, done: Box<dyn FnOnce(Upload) + Send>) -> io::Result<Box<dyn WriteFile>> {
        Ok(Box::new(Writer::new(&self.bucket, path, End::Keep(done))?))
    }

    fn discard(&self, files: &[Upload]) -> io::Result<()> {
        let abort = async |file: &Upload| self.bucket.abort(&key(&file.path)?, &handle(file)?.id).await;
        self.bucket.run(&self.bucket.root, self.bucket.for_each(files, abort))
    }

    fn publish(&self, folder: &Path, job: &str, files: &[Upload], mark_success: bool) -> io::Result<()> {
        let output = Output::new(&self.bucket, folder)?;
        self.bucket.run(folder, async {
            let claim = match output.commit(job, files).await {
                Ok(claim) => Some(claim),
                Err(error) => match output.recover(job).await {
                    Ok(true) => None,
                    Ok(false) => return Err(error),
                    Err(cause) => return Err(io::Error::other(format!(
                        "{error}; it could not be cleared ({cause}), so it is complete only if it has {SUCCESS}"
                    ))),
                },
            };
            if let Some(claim) = claim
                && let Err(error) = output.tidy(claim).await
            {
                log::warn!("{folder} is complete, but has not been tidied: {error}");
            }
            if !mark_success && let Err(error) = output.unmark().await {
                log::warn!("{folder} is complete, but keeps its {SUCCESS}: {error}");
            }
            Ok(())
        })
    }

    fn abandon(&self, folder: &Path, job: &str) -> io::Result<()> {
        let Output { bucket, folder: inside } = Output::new(&self.bucket, folder)?;
        let own = format!("{}{RUNNING}{job}", prefix(&inside));
        self.bucket.run(folder, async {
            let (signs, rest): (Vec<_>, Vec<_>) =
                bucket.list_uploads(&inside).await?.into_iter().partition(|(key, _)| *key == own);
            abort_all(bucket, &signs).await?;
            // Listed afterwards, since a job announces itself before its first upload.
            let running = bucket.list_uploads(&inside).await?;
            abort_all(bucket, &unowned(rest, &running)).await
        })
    }
}

struct Output<'a> {
    bucket: &'a Bucket,
    folder: Key,
}

impl<'a> Output<'a> {
    fn new(bucket: &'a Bucket, folder: &Path) -> io::Result<Self> {
        Ok(Self { bucket, folder: key(folder)? })
    }

    fn child(&self, name: &str) -> Key {
        self.folder.clone().join(name)
    }

    /// Whether there is nothing of that name, and nothing in it but `allowed` and what running jobs keep.
    async fn is_vacant(&self, allowed: &[Key]) -> io::Result<bool> {
        let temporary = self.child(TEMPORARY);
        let is_empty = async {
            let mut token = None;
            loop {
                let page = self.bucket.page(&prefix(&self.folder), false, None, token).await?;
                let mut keys = page.result.objects.iter().map(|object| &object.location);
                let is_empty = keys.all(|key| allowed.contains(key) || key.prefix_matches(&temporary));
                token = page.page_token;
                if !is_empty || token.is_none() {
                    return io::Result::Ok(is_empty);
                }
            }
        };
        let (is_empty, object) = join(is_empty, self.bucket.head(&self.folder)).await;
        Ok(is_empty? && object?.is_none() && !self.folder.as_ref().is_empty())
    }

    async fn commit(&self, job: &str, files: &[Upload]) -> io::Result<Claim<'a>> {
        let (bucket, success) = (self.bucket, self.child(SUCCESS));
        if let Some(file) = files
            .iter()
            .find(|file| key(&file.path).is_ok_and(|key| key == success || key == self.child(CLAIM)))
        {
            return Err(named(&file.path, io::Error::other("the commit needs this name")));
        }
        // Both run to their end, as a request that is dropped may still take effect later.
        let (id, claim) = join(bucket.start_upload(&success, job), self.claim(job)).await;
        let (id, mut claim) = (id?, claim?);
        // A claim that lists uploads is from an earlier call for this job, which has checked.
        match claim.manifest.uploads.first() {
            Some((_, earlier)) => bucket.abort(&success, earlier).await?,
            None if self.is_vacant(&[self.child(CLAIM)]).await? => {}
            None => return Err(ErrorKind::AlreadyExists.into()),
        }
        claim.manifest.uploads = vec![(success.to_string(), id.clone())];
        for file in files {
            claim.manifest.uploads.push((key(&file.path)?.to_string(), handle(file)?.id));
        }
        claim.renew().await?;
        let show = async {
            let complete = async |file: &Upload| {
                bucket
                    .complete(&key(&file.path)?, &handle(file)?)
                    .await
                    .map_err(|error| named(file.path.name().display(), error))
            };
            bucket.for_each(files, complete).await?;
            self.check(files).await?;
            bucket.complete(&success, &Handle { id, writer: job.to_owned(), parts: Vec::new() }).await
        };
        claim.hold_during(show).await?;
        Ok(claim)
    }

    async fn claim(&self, job: &str) -> io::Result<Claim<'a>> {
        loop {
            let mut claim = Claim::new(self.bucket, &self.folder, job);
            if claim.write().await? {
                return Ok(claim);
            }
            match Claim::read(self.bucket, &self.folder).await? {
                Some(earlier) if earlier.manifest.owner == job => return Ok(earlier),
                _ => self.await_other_commit().await?,
            }
        }
    }

    async fn check(&self, files: &[Upload]) -> io::Result<()> {
        let (objects, _) = self.bucket.list(&prefix(&self.folder), false).await?;
        let sizes: HashMap<_, _> = objects.into_iter().map(|object| (object.location, object.size)).collect();
        match files.iter().find(|file| !key(&file.path).is_ok_and(|key| sizes.get(&key) == Some(&file.len))) {
            Some(file) => {
                Err(io::Error::other(format!("{} is not stored with its {} bytes", file.path, file.len)))
            }
            None => Ok(()),
        }
    }

    /// After a failed commit: undoes it, unless it turns out to have happened, and says whether it has.
    async fn recover(&self, job: &str) -> io::Result<bool> {
        if let Some(mut claim) = Claim::read(self.bucket, &self.folder).await?
            && claim.manifest.owner == job
            && claim.write().await?
        {
            self.settle(claim).await?;
        }
        self.bucket.is_written_by(&self.child(SUCCESS), job).await
    }

    /// Returns when there is no claim: its holder has finished, or has stood still and been undone.
    async fn await_other_commit(&self) -> io::Result<()> {
        while let Some(mut claim) = Claim::read(self.bucket, &self.folder).await? {
            if claim.is_stale().await? {
                log::info!("clearing the commit that {} left in {}", claim.manifest.owner, self.folder);
                claim.manifest.owner = format!("{:016x}", RandomState::new().hash_one(&self.folder));
                if claim.write().await? {
                    self.settle(claim).await?;
                }
            }
        }
        Ok(())
    }

    /// Ends the commit that `claim` describes: it is undone, unless it got as far as `_SUCCESS`.
    async fn settle(&self, mut claim: Claim<'_>) -> io::Result<()> {
        let mut uploads = claim.manifest.uploads.clone();
        // Whoever can write the claim must not thereby have objects elsewhere deleted.
        uploads.retain(|(key, _)| key.starts_with(&prefix(&self.folder)));
        let Some((success, files)) = uploads.split_first() else { return claim.release().await };
        abort_all(self.bucket, std::slice::from_ref(success)).await?;
        if self.bucket.head(&self.child(SUCCESS)).await?.is_some() {
            return self.tidy(claim).await;
        }
        claim.hold_during(abort_all(self.bucket, files)).await?;
        claim.renew().await?;
        let keys = files.iter().map(|(key, _)| Key::parse(key).map_err(io::Error::other));
        claim.hold_during(self.bucket.delete(keys.collect::<io::Result<_>>()?)).await?;
        claim.release().await
    }

    /// Once the folder is published, every other run with this output has lost.
    async fn tidy(&self, mut claim: Claim<'_>) -> io::Result<()> {
        let uploads = async {
            let all = self.bucket.list_uploads(&self.folder).await?;
            let signs_here = format!("{}{RUNNING}", prefix(&self.folder));
            let running: Vec<_> =
                all.iter().filter(|(key, _)| !key.starts_with(&signs_here)).cloned().collect();
            abort_all(self.bucket, &unowned(all, &running)).await
        };
        let temporary = self.child(TEMPORARY);
        claim.hold_during(try_join(uploads, self.bucket.delete_tree(&temporary))).await?;
        claim.release().await
    }

    /// While a claim stands, `_SUCCESS` is all that keeps the commit from being undone.
    async fn unmark(&self) -> io::Result<()> {
        self.await_other_commit().await?;
        self.bucket.delete(vec![self.child(SUCCESS)]).await
    }
}

fn handle(file: &Upload) -> io::Result<Handle> {
    Ok(serde_json::from_str(&file.handle)?)
}

/// Those of `uploads` that are in no folder for which `running` has a job's sign.
fn unowned(mut uploads: Vec<(String, String)>, running: &[(String, String)]) -> Vec<(String, String)> {
    let names = running.iter().filter_map(|(key, _)| key.rsplit_once('/'));
    let in_use: Vec<_> =
        names.filter(|(_, name)| name.starts_with(RUNNING)).map(|(folder, _)| format!("{folder}/")).collect();
    uploads.retain(|(key, _)| !in_use.iter().any(|folder| key.starts_with(folder)));
    uploads
}

async fn abort_all(bucket: &Bucket, uploads: &[(String, String)]) -> io::Result<()> {
    let abort = async |(key, id): &(String, String)| {
        bucket.abort(&Key::parse(key).map_err(io::Error::other)?, id).await
    };
    bucket.for_each(uploads, abort).await
}
