//! A YARN application in our terms.

use super::TAG_PREFIX;
use super::messages::{APP_RUNNING, App, AppId};
use crate::base::{JobId, JobPriority, JobStatus, State};

impl App {
    pub(super) fn job_id(&self) -> JobId {
        JobId::new(&self.id.cluster.to_string(), self.id.number.unsigned_abs())
    }

    /// The id that our client made for the job, if it is one of ours.
    pub(super) fn our_id(&self) -> Option<JobId> {
        self.tags.iter().find_map(|tag| tag.strip_prefix(TAG_PREFIX)?.parse().ok().filter(is_numeric))
    }

    pub(super) fn state(&self) -> State {
        match self.final_status {
            0 if self.stage == APP_RUNNING => State::Running,
            0 => State::Prep,
            1 => State::Succeeded,
            3 => State::Killed,
            _ => State::Failed,
        }
    }

    /// The job's status, as far as the ResourceManager knows it.
    pub(super) fn status(&self) -> JobStatus {
        let state = self.state();
        let progress = if state == State::Succeeded { 1.0 } else { 0.0 };
        let micros = |millis: i64| u64::try_from(millis).unwrap_or(0) * 1000;
        JobStatus {
            id: self.job_id(),
            name: self.name.clone(),
            state,
            priority: JobPriority::nearest(self.priority),
            maps: 0,
            reduces: 0,
            map_progress: progress,
            reduce_progress: progress,
            submitted: micros(self.started),
            ended: (self.finished > 0).then(|| micros(self.finished)),
            error: matches!(state, State::Failed | State::Killed).then(|| self.diagnostics.trim().to_owned()),
        }
    }
}

impl AppId {
    pub(super) fn of(job: &JobId) -> Option<Self> {
        Some(Self { cluster: job.tracker().parse().ok()?, number: job.number().try_into().ok()? })
    }
}

/// YARN's ids are, and ours. Any other could change the meaning of a path.
pub(super) fn is_numeric(job: &JobId) -> bool {
    job.tracker().parse::<i64>().is_ok()
}

pub(super) fn application_id(job: &JobId) -> String {
    job.to_string().replacen("job", "application", 1)
}
