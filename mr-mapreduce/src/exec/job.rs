//! A job: its settings and its stages.

use std::sync::Arc;

use anyhow::Result;
use mr_conf::Configuration;

use super::{IntoJob, JobBuilder, JobFn, Origin, Plan};
use crate::base::opaque_debug;

/// A job that is ready to run.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// fn word_count(conf: &Configuration) -> Result<Job> {
///     let tokenize = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
///         line.words().try_for_each(|word| cx.write(word, 1))
///     });
///     Job::builder(conf, "wordcount")
///         .input(TextInputFormat)
///         .mapper(tokenize)
///         .combiner(Sum)
///         .reducer(Sum)
///         .output(TextOutputFormat)
///         .build()
/// }
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "to be or not to be\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
/// Job::from_fn(word_count, &conf)?.wait_for_completion(false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "be\t2\nnot\t1\nor\t1\nto\t2\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct Job {
    pub(super) conf: Configuration,
    pub(crate) plan: Arc<dyn Plan>,
    pub(crate) origin: Option<Origin>,
}

opaque_debug!(Job);

impl Job {
    /// Starts a job with a copy of `conf`. A `mapreduce.job.name` there takes the place of `name`.
    pub fn builder(conf: &Configuration, name: &str) -> JobBuilder {
        JobBuilder::new(conf, name)
    }

    /// Calls a function that builds a job, and remembers which it was.
    ///
    /// A task in another process rebuilds its job by calling the same function with the same settings,
    /// so such jobs must be made this way, from a function that [`Application::job`](crate::Application::job)
    /// was given. Any other job runs on threads only.
    ///
    /// That process has none of the driver's variables, so a closure that captures one does not compile:
    ///
    /// ```compile_fail,E0080
    /// # use mr_mapreduce::prelude::*;
    /// let count = 3;
    /// let sort = move |conf: &Configuration| {
    ///     let stages = Job::builder(conf, "sort").input(KeyValueTextInputFormat).mapper(Identity);
    ///     stages.reducers(count).output(TextOutputFormat).build()
    /// };
    /// let job = Job::from_fn(sort, &Configuration::new());
    /// ```
    pub fn from_fn<F: JobFn<J>, J: IntoJob>(function: F, conf: &Configuration) -> Result<Self> {
        let mut job = function(conf)?.into_job()?;
        job.origin = Some(Origin::of::<F>(conf));
        Ok(job)
    }

    /// The settings that the job's formats and tasks will see.
    pub fn conf(&self) -> &Configuration {
        &self.conf
    }

    /// The number of reduce tasks that the job will have.
    pub fn reducers(&self) -> Result<usize> {
        crate::base::settings::reducers(&self.conf)
    }

    /// Changes settings after the stages have been chosen, for instance to give the paths.
    pub fn conf_mut(&mut self) -> &mut Configuration {
        &mut self.conf
    }
}
