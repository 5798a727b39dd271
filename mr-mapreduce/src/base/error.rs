//! Which failures are worth another attempt, and panics as errors.

use std::any::Any;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use anyhow::{Error, Result, anyhow};
use mr_io::Writable;

/// An error that no retry can mend, such as a malformed record: it fails the job at once.
///
/// Bad settings, text that is not a number or not UTF-8, I/O errors of the kind `InvalidInput` and
/// [damaged data](mr_io::is_damage) count as permanent without this. A dropped connection does not.
pub fn permanent(message: impl Display) -> Error {
    Permanent(format!("{message:#}")).into()
}

#[derive(Debug)]
struct Permanent(String);

impl Display for Permanent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Permanent {}

pub(crate) fn is_permanent(error: &Error) -> bool {
    error.chain().any(|cause| {
        let is_lasting =
            |error: &io::Error| error.kind() == ErrorKind::InvalidInput || mr_io::is_damage(error);
        cause.downcast_ref().is_some_and(is_lasting)
            || cause.is::<Permanent>()
            || cause.is::<mr_conf::Error>()
            || cause.is::<std::num::ParseIntError>()
            || cause.is::<std::num::ParseFloatError>()
            || cause.is::<std::str::Utf8Error>()
            || cause.is::<std::string::FromUtf8Error>()
    })
}

/// Why a job has no result. [`Job::wait_for_completion`](crate::Job::wait_for_completion) and
/// [`Cluster::submit`](crate::Cluster::submit) fail with this, which displays the whole chain of causes.
///
/// ```
/// use mr_mapreduce::{JobError, JobErrorKind, prelude::*};
///
/// let job = Job::builder(&Configuration::new(), "no paths").input(TextInputFormat).mapper(Identity);
/// let error = job.output(TextOutputFormat).build()?.wait_for_completion(false).unwrap_err();
/// assert_eq!(error.downcast_ref::<JobError>().map(JobError::kind), Some(JobErrorKind::Refused));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct JobError {
    kind: JobErrorKind,
    message: String,
    cause: Option<Arc<Error>>,
}

/// How far a job got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobErrorKind {
    /// Its settings, input or output were not accepted, and no task ran.
    Refused,
    /// A task or the commit failed.
    Failed,
    /// It was stopped from outside.
    Killed,
}

impl JobError {
    pub(crate) fn new(kind: JobErrorKind, message: String, cause: Option<Error>) -> Self {
        Self { kind, message, cause: cause.map(Arc::new) }
    }

    /// `error` itself if it is one of these, or else one of `kind` that it caused.
    pub(crate) fn of(kind: JobErrorKind, error: Error) -> Self {
        let message = format!("{error:#}");
        match error.downcast::<Self>() {
            Ok(inner) => Self { message, ..inner },
            Err(cause) => Self::new(kind, message, Some(cause)),
        }
    }

    /// Whether the job was refused, failed or was killed.
    pub fn kind(&self) -> JobErrorKind {
        self.kind
    }

    /// The error as it was raised, with its sources. Of a task in another process only the text is known.
    pub fn origin(&self) -> Option<&Error> {
        self.cause.as_deref()
    }

    /// The first error of type `E` in the chain of the [`origin`](Self::origin), such as a mapper's own.
    pub fn find<E: std::error::Error + 'static>(&self) -> Option<&E> {
        self.origin()?.chain().find_map(|cause| cause.downcast_ref())
    }
}

impl Display for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for JobError {}

/// User code that recurses gets the room it would have on a main thread.
pub(crate) const STACK_BYTES: usize = 8 << 20;

/// Calls `work` on each of `count` threads, of which this is one.
pub(crate) fn on_threads<T: Send>(count: usize, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let spawn = |_| {
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || catch_panic(&work))
        };
        let others = (1..count).map(spawn).collect::<io::Result<Vec<_>>>()?;
        let joined = others
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        std::iter::once(work()).chain(joined).collect()
    })
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// The message, place and frames of the last panic that began on this thread.
    static PANIC: RefCell<Option<[String; 3]>> = const { RefCell::new(None) };
}

/// Runs `work`, turning a panic into an error with its message and place. Other panics print as before.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() || cfg!(panic = "abort") {
                return earlier(info);
            }
            let place = info.location().map(|place| format!(" at {place}")).unwrap_or_default();
            let frames =
                Some(Backtrace::capture()).filter(|frames| frames.status() == BacktraceStatus::Captured);
            let frames = frames.map(|frames| format!("\nstack backtrace:\n{frames}")).unwrap_or_default();
            PANIC.set(Some([message_of(info.payload()).to_owned(), place, frames]));
        }));
    });
    let was_catching = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    outcome.unwrap_or_else(|payload| {
        // A panic that was passed on from another thread has its message, but never met the hook here.
        let message = message_of(payload.as_ref());
        let [_, place, frames] = PANIC.take().filter(|last| last[0] == message).unwrap_or_default();
        Err(anyhow!("panic{place}: {message}{frames}"))
    })
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// For a failure that must not fail the job, such as that of a clean-up.
pub(crate) trait OrLog {
    fn or_log(self, doing: &str);
}

impl<T, E: Display> OrLog for Result<T, E> {
    fn or_log(self, doing: &str) {
        if let Err(error) = self {
            log::warn!("{doing}: {error:#}");
        }
    }
}

/// The start of a key or record, quoted, for an error message.
pub fn excerpt(bytes: &[u8]) -> String {
    const SHOWN: usize = 200;
    let ellipsis = if bytes.len() > SHOWN { "..." } else { "" };
    format!("{:?}{ellipsis}", bstr::BStr::new(&bytes[..bytes.len().min(SHOWN)]))
}

/// The [`excerpt`] of a key as it prints.
pub(crate) fn printed_excerpt(key: &impl Writable) -> String {
    let mut printed = Vec::new();
    key.print(&mut printed);
    excerpt(&printed)
}
