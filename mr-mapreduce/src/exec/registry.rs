//! How another process of the same binary finds the function that built a job.

use std::any::{TypeId, type_name};
use std::sync::OnceLock;

use anyhow::{Context as _, Result};
use mr_conf::Configuration;
use serde::{Deserialize, Serialize};

use super::Job;

/// What a job function may return: a [`Job`], or the old API's `JobConf`.
pub trait IntoJob {
    /// The job that this describes.
    fn into_job(self) -> Result<Job>;
}

impl IntoJob for Job {
    fn into_job(self) -> Result<Job> {
        Ok(self)
    }
}

/// A named function from settings to a job, or a closure that captures nothing.
pub trait JobFn<J>: Fn(&Configuration) -> Result<J> + Send + Sync + 'static {}

impl<J, F: Fn(&Configuration) -> Result<J> + Send + Sync + 'static> JobFn<J> for F {}

pub(crate) struct Registered {
    function: TypeId,
    build: Box<dyn JobFn<Job>>,
}

impl Registered {
    pub(crate) fn new<F: JobFn<J>, J: IntoJob>(function: F) -> Self {
        Self::of::<F>(move |conf: &Configuration| function(conf)?.into_job())
    }

    /// Stands for the function `F`, whose jobs `build` makes.
    pub(crate) fn of<F: 'static>(build: impl JobFn<Job>) -> Self {
        Self { function: identity::<F>(), build: Box::new(build) }
    }
}

/// Only a function without state is known by its type alone.
fn identity<F: 'static>() -> TypeId {
    const {
        assert!(
            size_of::<F>() == 0,
            "other processes find this function by its type, so give it by name: not as a function pointer, nor as a \
             closure that captures variables, which belong in the Configuration"
        );
    }
    TypeId::of::<F>()
}

/// Process-wide because a task process has exactly one `main`, which fills it.
static FUNCTIONS: OnceLock<Vec<Registered>> = OnceLock::new();

pub(crate) fn register(functions: Vec<Registered>) {
    FUNCTIONS.get_or_init(|| functions);
}

/// The function that built a job, and the settings it was given.
#[derive(Clone)]
pub(crate) struct Origin {
    function: TypeId,
    name: &'static str,
    conf: Configuration,
}

impl Origin {
    pub(crate) fn of<F: 'static>(conf: &Configuration) -> Self {
        Self { function: identity::<F>(), name: type_name::<F>(), conf: conf.clone() }
    }
}

/// All that another process needs to build the same job.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Recipe {
    function: usize,
    given: Configuration,
    conf: Configuration,
}

impl Recipe {
    pub(crate) fn of(job: &Job) -> Result<Self> {
        let origin = job.origin.as_ref().context(
            "this job can only run on threads: to run its tasks in other processes, make it with \
             Job::from_fn and give the same function to Application::job in main",
        )?;
        let functions = FUNCTIONS.get().map_or(&[][..], Vec::as_slice);
        let function =
            functions.iter().position(|known| known.function == origin.function).with_context(|| {
                format!(
                    "this job can only run on threads until main gives {} to Application::job or ::pipeline",
                    origin.name
                )
            })?;
        Ok(Self { function, given: origin.conf.clone(), conf: job.conf.clone() })
    }

    #[cfg(feature = "yarn")]
    pub(crate) fn conf(&self) -> &Configuration {
        &self.conf
    }

    pub(crate) fn build(self) -> Result<Job> {
        let function = FUNCTIONS.get().and_then(|functions| functions.get(self.function));
        let mut job = (function.context("this binary does not have the job's function")?.build)(&self.given)?;
        job.conf = self.conf;
        Ok(job)
    }
}
