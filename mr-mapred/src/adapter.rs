//! Lets a stage or format of the old API stand where the engine expects one of the new.

use anyhow::Result;
use mr_io::Writable;
use mr_mapreduce::Context;

use crate::reporter::Increments;
use crate::{OutputCollector, Reporter};

/// Marks the `Into...` conversions of what implements this crate's traits.
#[derive(Debug)]
pub enum OldApi {}

/// Marks the `Into...` conversions of what implements the traits of `mr_mapreduce`.
#[derive(Debug)]
pub enum NewApi {}

pub(crate) struct Adapter<T> {
    pub(crate) stage: T,
    increments: Increments,
}

impl<T> Adapter<T> {
    pub(crate) fn new(stage: T) -> Self {
        Self { stage, increments: Increments::default() }
    }

    #[inline(always)]
    pub(crate) fn call<K: Writable, V: Writable>(
        &mut self,
        cx: &mut Context<K, V>,
        method: impl FnOnce(&mut T, &mut OutputCollector<K, V>, &mut Reporter) -> Result<()>,
    ) -> Result<()> {
        let mut reporter = Reporter::new(cx.task(), &mut self.increments);
        method(&mut self.stage, &mut OutputCollector(cx), &mut reporter)
    }

    pub(crate) fn call_last<K: Writable, V: Writable>(
        &mut self,
        cx: &mut Context<K, V>,
        method: impl FnOnce(&mut T, &mut OutputCollector<K, V>, &mut Reporter) -> Result<()>,
    ) -> Result<()> {
        self.call(cx, |stage, output, reporter| {
            method(stage, output, reporter)?;
            reporter.progress()
        })
    }
}

impl<T: Clone> Clone for Adapter<T> {
    fn clone(&self) -> Self {
        Self::new(self.stage.clone())
    }
}
