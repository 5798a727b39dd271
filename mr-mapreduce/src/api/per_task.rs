//! State that a stage opens in `setup`.

use anyhow::{Context as _, Result};

/// A field for something that cannot be cloned, such as an open file. A clone starts empty.
///
/// ```
/// use mr_mapreduce::PerTask;
///
/// let mut log = PerTask::default();
/// log.set(Vec::<u8>::new());
/// log.get()?.push(1);
/// assert!(log.clone().get().is_err());
/// # anyhow::Ok(())
/// ```
#[derive(Debug)]
pub struct PerTask<T>(Option<T>);

const UNSET: &str = "a PerTask field was used before `setup` had set it";

impl<T> PerTask<T> {
    /// Stores the value, usually in `setup`.
    pub fn set(&mut self, value: T) {
        self.0 = Some(value);
    }

    /// The value, or an error if none was set.
    #[inline]
    pub fn get(&mut self) -> Result<&mut T> {
        self.0.as_mut().context(UNSET)
    }

    /// The value, if one was set.
    #[inline]
    pub fn peek(&self) -> Option<&T> {
        self.0.as_ref()
    }

    /// Removes the value, usually in `cleanup`.
    pub fn take(&mut self) -> Result<T> {
        self.0.take().context(UNSET)
    }
}

impl<T> Default for PerTask<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for PerTask<T> {
    fn clone(&self) -> Self {
        Self(None)
    }
}
