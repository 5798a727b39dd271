//! What a stage makes of a side file, once for each process.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use parking_lot::Mutex;

use crate::base::JobId;
use crate::task::JobContext;

/// A side file, parsed by the first task in each process that asks for it. The other tasks share the result.
///
/// ```
/// use std::collections::HashSet;
/// use mr_mapreduce::prelude::*;
///
/// let mut stop_words = SideData::new("stop.txt", |path| {
///     Ok(std::fs::read_to_string(path)?.lines().map(Text::from).collect::<HashSet<_>>())
/// });
/// let lines = Job::builder(&Configuration::new(), "filter").input(KeyValueTextInputFormat);
/// let job = lines.map::<Text, Text>(move |word, rest, cx| {
///     if stop_words.get(cx)?.contains(word) { Ok(()) } else { cx.write(word, rest) }
/// });
/// ```
pub struct SideData<T> {
    shared: Arc<Shared<T>>,
    /// Saves the lock for each record.
    own: Option<Arc<T>>,
}

struct Shared<T> {
    name: String,
    load: Box<Load<T>>,
    /// A job that is submitted again may have another file of this name.
    loaded: Mutex<Option<(JobId, Arc<T>)>>,
}

type Load<T> = dyn Fn(&Path) -> Result<T> + Send + Sync;

impl<T> SideData<T> {
    /// `load` gets the local path of the [side file](JobContext::cache_file) called `name`.
    pub fn new(name: &str, load: impl Fn(&Path) -> Result<T> + Send + Sync + 'static) -> Self {
        let shared = Shared { name: name.to_owned(), load: Box::new(load), loaded: Mutex::new(None) };
        Self { shared: Arc::new(shared), own: None }
    }

    /// What `load` returned. A stage's context serves as `job`.
    #[inline]
    pub fn get(&mut self, job: &JobContext) -> Result<&T> {
        match &mut self.own {
            Some(value) => Ok(value),
            none => Ok(none.insert(self.shared.get(job)?)),
        }
    }
}

impl<T> Shared<T> {
    #[cold]
    fn get(&self, job: &JobContext) -> Result<Arc<T>> {
        let mut loaded = self.loaded.lock();
        if let Some((_, value)) = loaded.as_ref().filter(|(id, _)| id == job.job_id()) {
            return Ok(Arc::clone(value));
        }
        let value =
            (self.load)(job.cache_file(&self.name)?).with_context(|| format!("side file {}", self.name))?;
        Ok(Arc::clone(&loaded.insert((job.job_id().clone(), Arc::new(value))).1))
    }
}

impl<T> Clone for SideData<T> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), own: None }
    }
}

impl<T> fmt::Debug for SideData<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SideData").field(&self.shared.name).finish()
    }
}
