//! The threads of all Hadoop clients, which come to rest before the process exits.
//!
//! They close connections in the background, and MIT Kerberos aborts if one does so while it is being unloaded.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{available_parallelism, sleep};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

static AWAKE: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = available_parallelism().map_or(1, NonZero::get);
    AWAKE.store(threads, SeqCst);
    atexit(come_to_rest);
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(threads).enable_all();
    builder.on_thread_park(|| _ = AWAKE.fetch_sub(1, SeqCst)).on_thread_unpark(wake);
    builder.build().expect("the system can start the Hadoop client's threads")
});

// SAFETY: this is C's declaration, and any such function may be registered.
#[allow(unsafe_code)]
unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

fn wake() {
    AWAKE.fetch_add(1, SeqCst);
    if IS_EXITING.load(SeqCst) {
        AWAKE.fetch_sub(1, SeqCst);
        loop {
            std::thread::park();
        }
    }
}

/// Exit handlers run before the destructors of shared libraries. This one waits a second at most.
extern "C" fn come_to_rest() {
    IS_EXITING.store(true, SeqCst);
    (0..1000).take_while(|_| AWAKE.load(SeqCst) > 0).for_each(|_| sleep(Duration::from_millis(1)));
}
