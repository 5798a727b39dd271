//! The back end that runs attempts on threads of the submitting process.

use std::sync::Arc;

use anyhow::Result;

use super::tracker::{self, Executor, Slots};
use super::{Backend, JobHandle};
use crate::exec::{Assignment, Job, Outcome, Plan};
use crate::task::{JobContext, Live};

pub(super) struct Threads<'a>(pub(super) &'a Arc<Slots>);

impl Backend for Threads<'_> {
    fn start(&self, job: &Job, context: JobContext) -> Result<JobHandle> {
        let executor = Arc::new(InPlace(Arc::clone(&job.plan), context.clone()));
        tracker::start(self.0, executor, job, context)
    }
}

struct InPlace(Arc<dyn Plan>, JobContext);

impl Executor for InPlace {
    fn run(&self, assignment: &Arc<Assignment>, live: &Arc<Live>) -> Outcome {
        assignment.run(self.0.as_ref(), &self.1, live)
    }
}
