//! Reads input in the driver, without a job.

use anyhow::{Context as _, Result};
use mr_conf::Configuration;

use crate::api::InputFormat;
use crate::task::{JobContext, Split, Task};

/// Calls `visit` with every record of the input that `conf` names, in order and in this process.
///
/// It is for drivers that look at a small input, or at what an earlier job wrote.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("in");
/// std::fs::write(&path, "one\nthree\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &path);
/// let mut lengths = Vec::new();
/// read_input(&conf, &TextInputFormat, |_offset, line| Ok(lengths.push(line.len())))?;
/// assert_eq!(lengths, [3, 5]);
/// # anyhow::Ok(())
/// ```
pub fn read_input<I: InputFormat>(
    conf: &Configuration,
    format: &I,
    mut visit: impl FnMut(&I::Key, &I::Value) -> Result<()>,
) -> Result<()> {
    let input = DriverInput::open(conf, format)?;
    input
        .splits
        .iter()
        .try_for_each(|split| input.read_while(split, |key, value| visit(key, value).map(|()| true)))
}

pub(crate) struct DriverInput<'a, I: InputFormat> {
    pub(crate) splits: Vec<Split>,
    format: &'a I,
    job: JobContext,
}

impl<'a, I: InputFormat> DriverInput<'a, I> {
    pub(crate) fn open(conf: &Configuration, format: &'a I) -> Result<Self> {
        let job = JobContext::standalone(conf)?;
        Ok(Self { splits: Split::all(&job, |job| format.splits(job))?, format, job })
    }

    /// Reads the records of `split` until `visit` returns false.
    pub(crate) fn read_while(
        &self,
        split: &Split,
        mut visit: impl FnMut(&I::Key, &I::Value) -> Result<bool>,
    ) -> Result<()> {
        let task = Task::untracked(&self.job, split.clone());
        let name = || split.to_string();
        let mut reader = self.format.record_reader(&split.decode()?, &task).with_context(name)?;
        let (mut key, mut value) = Default::default();
        while reader.next(&mut key, &mut value).with_context(name)? && visit(&key, &value)? {}
        Ok(())
    }
}
