//! A job's progress on standard error: a bar on a terminal, plain lines elsewhere.

use std::io::{IsTerminal, Write, stderr};
use std::time::Duration;

use super::JobHandle;
use crate::base::{JobStatus, State};

const CLEAR_LINE: &str = "\r\x1b[2K";
const BAR_CELLS: usize = 30;

/// Prints until the job ends. The cause of a failure is left for the caller.
pub(super) fn follow(job: &JobHandle) {
    let terminal = stderr().is_terminal();
    let clear = if terminal { CLEAR_LINE } else { "" };
    let (mut shown, mut failures_shown) = (String::new(), 0);
    say(&format!("Running job: {}\n", job.id()));
    loop {
        job.wait_timeout(Duration::from_millis(if terminal { 100 } else { 1000 }));
        let status = job.status();
        let ended = status.state.is_complete();
        for attempt in job.failed_attempts().into_iter().skip(failures_shown) {
            failures_shown += 1;
            let error = attempt.error.unwrap_or_default();
            if status.error.as_ref().is_none_or(|cause| !cause.contains(&error)) {
                say(&format!("{clear}{} failed: {error}\n", attempt.current));
            }
        }
        let line = format!(
            "map {:.0}% reduce {:.0}%",
            percent(status.map_progress),
            percent(status.reduce_progress)
        );
        if terminal {
            say(&format!("{clear}{} {line}{}", bar(&status), if ended { "\n" } else { "" }));
        } else if line != shown {
            say(&format!("{line}\n"));
            shown = line;
        }
        if status.state == State::Succeeded {
            let seconds = status.ended.unwrap_or_default().saturating_sub(status.submitted) as f64 / 1e6;
            say(&format!("Job {} completed successfully in {seconds:.3} s\n{}\n", status.id, job.counters()));
            job.recorder().findings(job).iter().for_each(|finding| say(&format!("{finding}\n")));
        }
        if ended {
            return;
        }
    }
}

fn percent(fraction: f32) -> f32 {
    (fraction * 100.0).floor()
}

fn bar(status: &JobStatus) -> String {
    let done = if status.reduces == 0 {
        status.map_progress
    } else {
        status.map_progress.midpoint(status.reduce_progress)
    };
    let full = ((done * BAR_CELLS as f32) as usize).min(BAR_CELLS);
    format!("[{}{}]", "#".repeat(full), "-".repeat(BAR_CELLS - full))
}

/// A closed standard error is no reason to stop waiting for a job.
fn say(text: &str) {
    let _ = stderr().write_all(text.as_bytes());
}
