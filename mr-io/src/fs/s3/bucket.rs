//! The requests that one bucket answers.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path as Key;
use object_store::{Attribute, Attributes, GetOptions, ObjectMeta, ObjectStore};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::error::{NO_KEYS, convert, is_unretried};
use super::raw::Raw;
use super::settings::Settings;
use crate::fs::{Path, Version, invalid, named};

/// The most parts that are on their way at once, whatever the number of writers.
const PARTS_IN_FLIGHT: usize = 4;
/// Metadata by which a writer knows an object for its own, when the answer to its last request was lost.
const WRITER: &str = "mr-writer";

pub(super) struct Bucket {
    pub(super) root: Path,
    pub(super) store: AmazonS3,
    pub(super) raw: Raw,
    pub(super) settings: Settings,
    pub(super) parts: Arc<Semaphore>,
    downloads: Semaphore,
    runtime: &'static Runtime,
}

impl Bucket {
    pub(super) fn connect(root: &Path, settings: Settings) -> io::Result<Self> {
        static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
            #[expect(
                deprecated,
                reason = "ring has no post-quantum exchange, but builds in a fraction of the time"
            )]
            if rustls::crypto::ring::default_provider().install_default().is_err() {
                log::debug!("the program has chosen its own TLS provider");
            }
            let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
            tokio::runtime::Builder::new_multi_thread()
                .worker_threads(threads)
                .thread_name("s3")
                .enable_all()
                .build()
        });
        let runtime =
            RUNTIME.as_ref().map_err(|error| io::Error::other(format!("cannot start threads: {error}")))?;
        let store = settings.builder.clone().build().map_err(|error| invalid(convert(error).to_string()))?;
        if !settings.is_anonymous {
            let no_keys = |error| {
                io::Error::new(ErrorKind::PermissionDenied, format!("{NO_KEYS} ({})", convert(error)))
            };
            runtime.block_on(store.credentials().get_credential()).map_err(no_keys)?;
        }
        Ok(Self {
            root: root.clone(),
            store,
            raw: Raw::default(),
            parts: Arc::new(Semaphore::new(PARTS_IN_FLIGHT)),
            downloads: Semaphore::new(settings.connections),
            settings,
            runtime,
        })
    }

    /// Waits for `work`, naming `path` in any error.
    pub(super) fn run<T>(&self, path: &Path, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        self.runtime.block_on(work).map_err(|error| named(path, error))
    }

    pub(super) fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    /// Makes a request that does no harm when it is repeated, also after its answer was cut off.
    pub(super) async fn retrying<T, F>(&self, request: impl Fn() -> F) -> io::Result<T>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        for pause in self.pauses() {
            match request().await {
                Err(error) if is_unretried(&error) => tokio::time::sleep(pause).await,
                result => return result.map_err(convert),
            }
        }
        request().await.map_err(convert)
    }

    /// How long to wait before each retry.
    pub(super) fn pauses(&self) -> impl Iterator<Item = Duration> + use<> {
        (0..self.settings.retry.max_retries).map(|retry| Duration::from_millis(100 << retry.min(7)))
    }

    /// Does `work` for many items at once. It does not stop at a failure, so that no request is left under way.
    pub(super) async fn for_each<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl AsyncFn(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let results =
            stream::iter(items).map(|item| work(item)).buffer_unordered(self.settings.connections.min(32));
        results.fold(Ok(()), async |first, next| first.and(next)).await
    }

    /// The object of that name, if there is one, and who wrote it.
    pub(super) async fn head(&self, key: &Key) -> io::Result<Option<(ObjectMeta, Option<String>)>> {
        if key.as_ref().is_empty() {
            return Ok(None);
        }
        let found = self.store.get_opts(key, GetOptions { head: true, ..GetOptions::default() }).await;
        Ok(if_present(found.map_err(convert))?.map(|found| {
            let writer = found.attributes.get(&Attribute::Metadata(WRITER.into())).map(|it| it.to_string());
            (found.meta, writer)
        }))
    }

    pub(super) async fn is_written_by(&self, key: &Key, writer: &str) -> io::Result<bool> {
        Ok(self.head(key).await?.is_some_and(|(_, found)| found.as_deref() == Some(writer)))
    }

    /// These bytes of this version, and no others.
    pub(super) async fn get(&self, path: &Path, version: &Version, range: Range<u64>) -> io::Result<Bytes> {
        let (key, _connection) = (key(path)?, self.downloads.acquire().await);
        let options = GetOptions {
            if_match: Some(version.tag.to_string()),
            range: Some(range.clone().into()),
            ..GetOptions::default()
        };
        let bytes = async {
            let found = self.store.get_opts(&key, options).await?;
            // Not every store heeds the condition.
            let is_same = found.meta.size == version.len
                && found.meta.e_tag.as_deref().map(quoted).as_deref() == Some(&*version.tag);
            if is_same { found.bytes().await.map(Some) } else { Ok(None) }
        };
        match bytes.await.map_err(convert) {
            Ok(Some(bytes)) if bytes.len() as u64 == range.end - range.start => Ok(bytes),
            Ok(Some(_)) => Err(named(path, io::Error::other("S3 sent fewer bytes than were asked for"))),
            Err(error) if !matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {
                Err(named(path, error))
            }
            _ => Err(version.outdated(path)),
        }
    }

    /// One page of the keys that start with `prefix`. With `by_folder`, those in folders come as the folders.
    pub(super) async fn page(
        &self,
        prefix: &str,
        by_folder: bool,
        max_keys: Option<usize>,
        page_token: Option<String>,
    ) -> io::Result<PaginatedListResult> {
        let delimiter = by_folder.then_some("/".into());
        let options =
            PaginatedListOptions { delimiter, max_keys, page_token, ..PaginatedListOptions::default() };
        let prefix = Some(prefix).filter(|prefix| !prefix.is_empty());
        self.retrying(|| self.store.list_paginated(prefix, options.clone())).await
    }

    /// The objects and folders on all pages.
    pub(super) async fn list(
        &self,
        prefix: &str,
        by_folder: bool,
    ) -> io::Result<(Vec<ObjectMeta>, Vec<Key>)> {
        let (mut objects, mut folders, mut token) = (Vec::new(), Vec::new(), None);
        loop {
            let page = self.page(prefix, by_folder, None, token).await?;
            objects.extend(page.result.objects);
            folders.extend(page.result.common_prefixes);
            token = page.page_token;
            if token.is_none() {
                return Ok((objects, folders));
            }
        }
    }

    pub(super) async fn delete(&self, keys: Vec<Key>) -> io::Result<()> {
        let request = || self.store.delete_stream(stream::iter(keys.clone()).map(Ok).boxed());
        self.retrying(|| request().try_collect::<Vec<_>>()).await.map(drop)
    }

    /// Deletes all that is in the folder, and its marker.
    pub(super) async fn delete_tree(&self, folder: &Key) -> io::Result<()> {
        let mut folders = vec![folder.clone()];
        let mut next = 0;
        while let Some(folder) = folders.get(next).cloned() {
            let (objects, inner) = self.list(&prefix(&folder), true).await?;
            self.delete(
                objects.into_iter().map(|object| object.location).filter(|key| *key != folder).collect(),
            )
            .await?;
            folders.extend(inner);
            next += 1;
        }
        for folder in folders.iter().rev().filter(|folder| !folder.as_ref().is_empty()) {
            self.delete_marker(folder).await?;
        }
        Ok(())
    }
}

/// The key is the path's text as it stands: nothing in it is percent-encoded or decoded.
pub(super) fn key(path: &Path) -> io::Result<Key> {
    let key = path.path().to_str().and_then(|text| Key::parse(text).ok());
    key.ok_or_else(|| invalid(format!("{path}: S3 names must be UTF-8, without control characters")))
}

/// How the keys in a folder start.
pub(super) fn prefix(folder: &Key) -> String {
    if folder.as_ref().is_empty() { String::new() } else { format!("{folder}/") }
}

/// Some stores quote an ETag in a header but not in a listing.
pub(super) fn quoted(tag: &str) -> String {
    format!("\"{}\"", tag.trim_matches('"'))
}

pub(super) fn written_by(writer: &str) -> Attributes {
    Attributes::from_iter([(Attribute::Metadata(WRITER.into()), writer.to_owned())])
}

pub(super) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
