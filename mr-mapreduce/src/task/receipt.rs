//! What a task that has succeeded hands to the committer.

use anyhow::Result;
use mr_io::fs::Path;
use serde::{Deserialize, Serialize};

use super::{JobContext, Live};
use crate::base::TaskAttemptId;

/// What one attempt wrote.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Receipt {
    /// The attempt.
    pub attempt: TaskAttemptId,
}

impl Receipt {
    /// Called in the attempt's own process, once its task has ended well.
    pub(crate) fn of(
        attempt: TaskAttemptId,
        _output_dir: Option<&Path>,
        _job: &JobContext,
        _live: &Live,
    ) -> Result<Self> {
        Ok(Self { attempt })
    }
}
