//! Which failures are worth another attempt, and panics as errors.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Error, Result, anyhow};
use mr_io::Writable;

/// An error that no retry can mend, such as a malformed record: it fails the job at once.
///
/// Bad settings, text that is not a number or not UTF-8, and I/O errors of the kinds
/// `InvalidData`, `InvalidInput` and `UnexpectedEof` count as permanent without this.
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
        let kind = cause.downcast_ref::<io::Error>().map(io::Error::kind);
        matches!(kind, Some(ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof))
            || cause.is::<Permanent>()
            || cause.is::<mr_conf::Error>()
            || cause.is::<std::num::ParseIntError>()
            || cause.is::<std::num::ParseFloatError>()
            || cause.is::<std::str::Utf8Error>()
            || cause.is::<std::string::FromUtf8Error>()
    })
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    /// The message and the place of the last panic that began on this thread.
    static PANIC: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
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
            PANIC.set(Some((message_of(info.payload()).to_owned(), place)));
        }));
    });
    let was_catching = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    outcome.unwrap_or_else(|payload| {
        // A panic that was passed on from another thread has its message, but never met the hook here.
        let message = message_of(payload.as_ref());
        let place = PANIC.take().filter(|last| last.0 == message).unwrap_or_default().1;
        Err(anyhow!("panic{place}: {message}"))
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
