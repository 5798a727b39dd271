//! S3 and stores like it, through `object_store`. A folder is a prefix of keys, or a marker.

mod aws;
mod bucket;
mod claim;
mod commit;
mod error;
mod raw;
mod read_ahead;
mod reader;
mod settings;
mod writer;

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use futures_util::future::join;
use object_store::path::Path as Key;
use object_store::{ObjectMeta, ObjectStoreExt};

use self::bucket::{Bucket, if_present, key, prefix, quoted};
use self::read_ahead::ReadAhead;
use self::reader::Reader;
use self::settings::Settings;
use self::writer::{End, Writer};
use super::{Backend, Extent, FileStatus, FileSystem, Path, ReadFile, Uploads, Version, WriteFile};
use super::{invalid, named, rename_failed};

/// The most that one request can copy.
const MAX_COPY_BYTES: u64 = 5 << 30;
/// Ends the names of the folder markers that EMR and Hadoop's older clients make.
const OLD_MARKER: &str = "_$folder$";

/// The [`Connect`](super::Connect) of `s3:` and `s3a:`.
pub(super) fn connect(root: &Path, hadoop: &HashMap<String, String>) -> io::Result<Arc<dyn Backend>> {
    let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    let name = root
        .authority()
        .filter(is_name)
        .ok_or_else(|| invalid("no bucket is named; write s3://BUCKET/KEY".into()))?;
    let bucket = Arc::new(Bucket::connect(root, Settings::read(name, hadoop, &aws::Aws::from_env()?)?)?);
    Ok(Arc::new(S3 { ahead: Arc::new(ReadAhead::new(Arc::clone(&bucket))), bucket }))
}

#[derive(Clone)]
struct S3 {
    bucket: Arc<Bucket>,
    ahead: Arc<ReadAhead>,
}

impl S3 {
    fn describe(&self, object: ObjectMeta) -> FileStatus {
        FileStatus {
            block_size: self.bucket.settings.block_size,
            modified: object.last_modified.into(),
            tag: object.e_tag.as_deref().map(quoted),
            ..FileStatus::file(self.path_of(&object.location), object.size)
        }
    }

    fn path_of(&self, key: &Key) -> Path {
        self.bucket.root.join(key.as_ref())
    }

    /// Copies a file or a tree.
    fn copy(&self, from: &FileStatus, to: &Path) -> io::Result<()> {
        if from.is_dir {
            let entries = self.list(&from.path)?;
            if entries.is_empty() {
                self.mkdirs(to)?;
            }
            return entries.iter().try_for_each(|entry| self.copy(entry, &to.join(entry.path.name())));
        }
        if from.len > MAX_COPY_BYTES {
            let mut copy = Box::new(Writer::new(&self.bucket, to, End::Replace)?);
            io::copy(&mut self.open_version(&from.path, &from.version())?, &mut copy)?;
            return copy.finish();
        }
        let (source, target) = (key(&from.path)?, key(to)?);
        self.bucket.run(to, async { self.bucket.store.copy(&source, &target).await.map_err(error::convert) })
    }

    fn move_to(&self, from: &Path, to: &Path, may_replace: bool) -> io::Result<()> {
        let (source, to) = (self.status(from)?, self.qualify(to)?);
        let refusal = match if_present(self.status(&to))? {
            Some(taken) if !may_replace || taken.is_dir || source.is_dir => ErrorKind::AlreadyExists,
            _ if to.starts_with(&source.path) => ErrorKind::InvalidInput,
            _ => return self.copy(&source, &to).and_then(|()| self.delete(from, true)),
        };
        Err(rename_failed(from, &to, refusal.into()))
    }
}

impl Backend for S3 {}

impl FileSystem for S3 {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        Ok(self.bucket.root.join(path.non_empty()?.path()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        match self.status(path)? {
            status if status.is_dir => Err(named(path, ErrorKind::IsADirectory.into())),
            status => self.open_version(path, &status.version()),
        }
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        Ok(Box::new(Reader::new(&self.bucket, &self.ahead, self.qualify(path)?, version.clone())))
    }

    fn expect_reads(&self, extents: &[Extent], memory: usize) {
        self.ahead.expect(extents, memory);
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        if self.exists(path)? {
            return Err(named(path, ErrorKind::AlreadyExists.into()));
        }
        Ok(Box::new(Writer::new(&self.bucket, &self.qualify(path)?, End::Create)?))
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        let path = self.qualify(path)?;
        let (key, bucket) = (key(&path)?, &self.bucket);
        bucket.run(&path, async {
            // Of the two answers, only the listing's can say why it is a refusal.
            match join(bucket.head(&key), bucket.page(&prefix(&key), true, Some(2), None)).await {
                (Ok(Some((object, _))), Err(_)) => Ok(self.describe(object)),
                (_, Err(error)) | (Err(error), _) => Err(error),
                (Ok(object), Ok(page)) => {
                    let is_folder = key.as_ref().is_empty()
                        || page.result.objects.len() + page.result.common_prefixes.len() > 0;
                    match object {
                        // An empty object with keys below it is some tool's marker.
                        Some((object, _)) if object.size > 0 || !is_folder => Ok(self.describe(object)),
                        _ if is_folder => Ok(FileStatus::directory(path.clone())),
                        _ => Err(io::Error::new(ErrorKind::NotFound, "No such file or directory")),
                    }
                }
            }
        })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        self.list_prefixed(path, b"")
    }

    fn list_prefixed(&self, path: &Path, start: &[u8]) -> io::Result<Vec<FileStatus>> {
        let folder = key(&self.qualify(path)?)?;
        let Ok(start) = str::from_utf8(start) else { return Ok(Vec::new()) };
        let (objects, folders) = self.bucket.run(path, self.bucket.list(&(prefix(&folder) + start), true))?;
        if objects.is_empty() && folders.is_empty() && !self.status(path)?.is_dir {
            return Err(named(path, ErrorKind::NotADirectory.into()));
        }
        let is_marker = |object: &ObjectMeta| {
            let is_named_so =
                || object.location.as_ref().ends_with(OLD_MARKER) || folders.contains(&object.location);
            object.size == 0 && is_named_so() || object.location == folder
        };
        let mut entries: Vec<_> =
            folders.iter().map(|folder| FileStatus::directory(self.path_of(folder))).collect();
        entries.extend(
            objects.iter().filter(|object| !is_marker(object)).map(|object| self.describe(object.clone())),
        );
        entries.sort_by(|a, b| a.path.path().cmp(b.path.path()));
        Ok(entries)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        match if_present(self.status(path))? {
            Some(status) if status.is_dir => Ok(()),
            Some(_) => Err(named(path, ErrorKind::AlreadyExists.into())),
            None => self.bucket.run(path, self.bucket.put_marker(&key(&self.qualify(path)?)?)),
        }
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, false)
    }

    fn replace(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.move_to(from, to, true)
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        let status = self.status(path)?;
        let key = key(&status.path)?;
        match status.is_dir {
            false => self.bucket.run(path, self.bucket.delete(vec![key])),
            true if !recursive && !self.list(path)?.is_empty() => {
                Err(named(path, ErrorKind::DirectoryNotEmpty.into()))
            }
            true => self.bucket.run(path, self.bucket.delete_tree(&key)),
        }
    }

    fn sync_dir(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }

    fn uploads(&self, _path: &Path) -> io::Result<Option<Arc<dyn Uploads>>> {
        Ok(Some(Arc::new(self.clone())))
    }
}
