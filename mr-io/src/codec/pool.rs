//! Worker threads that give jobs back in the order they came.

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

type Work<T> = Box<dyn FnMut(&mut T) -> io::Result<()> + Send>;

/// One job to work on and one waiting keep a thread busy.
const JOBS_PER_THREAD: usize = 2;

/// Runs jobs on worker threads and returns them in order, so their buffers can be used again.
///
/// It holds at most two jobs per thread. Threads start when first needed and end with the pool.
pub struct OrderedPool<T> {
    threads: usize,
    make_work: Box<dyn Fn() -> Work<T> + Send>,
    inline: Option<Work<T>>,
    /// Job `n` goes to worker `n % threads`, which is what keeps the order.
    workers: Vec<Worker<T>>,
    pushed: usize,
    popped: usize,
}

impl<T> std::fmt::Debug for OrderedPool<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OrderedPool").field("threads", &self.threads).finish_non_exhaustive()
    }
}

struct Worker<T> {
    jobs: Sender<T>,
    results: Receiver<io::Result<T>>,
}

impl<T: Send + 'static> OrderedPool<T> {
    /// A pool in which each thread runs its own function from `make_work`, which can so keep state.
    /// With no `threads`, jobs run inside [`push`](Self::push).
    pub fn new<F>(threads: usize, make_work: impl Fn() -> F + Send + 'static) -> Self
    where
        F: FnMut(&mut T) -> io::Result<()> + Send + 'static,
    {
        let make_work = Box::new(move || Box::new(make_work()) as Work<T>);
        Self { threads, make_work, inline: None, workers: Vec::new(), pushed: 0, popped: 0 }
    }

    /// Adds a job. If that fills the pool, waits for the oldest job and returns it.
    pub fn push(&mut self, mut job: T) -> io::Result<Option<T>> {
        if self.threads == 0 {
            self.inline.get_or_insert_with(&self.make_work)(&mut job)?;
            return Ok(Some(job));
        }
        let turn = self.pushed % self.threads;
        if turn == self.workers.len() {
            self.workers.push(Worker::start((self.make_work)())?);
        }
        self.workers[turn].jobs.send(job).map_err(|_| worker_panicked())?;
        self.pushed += 1;
        if (self.pushed - self.popped) / JOBS_PER_THREAD < self.threads { Ok(None) } else { self.pop() }
    }

    /// Waits for the oldest job and returns it, or its error. `None` means that the pool is empty.
    pub fn pop(&mut self) -> io::Result<Option<T>> {
        if self.popped == self.pushed {
            return Ok(None);
        }
        let worker = &self.workers[self.popped % self.threads];
        self.popped += 1;
        worker.results.recv().map_err(|_| worker_panicked())?.map(Some)
    }
}

impl<T: Send + 'static> Worker<T> {
    fn start(mut work: Work<T>) -> io::Result<Self> {
        let (jobs, inbox) = mpsc::channel();
        let (outbox, results) = mpsc::channel();
        thread::Builder::new().name("mr-codec".into()).spawn(move || {
            inbox.into_iter().try_for_each(|mut job| outbox.send(work(&mut job).map(|()| job))).is_ok()
        })?;
        Ok(Self { jobs, results })
    }
}

fn worker_panicked() -> io::Error {
    io::Error::other("a worker thread panicked")
}

#[test]
fn a_pool_reports_a_failed_job_in_its_turn() {
    let mut pool = OrderedPool::new(3, || {
        |job: &mut u8| if *job == 1 { Err(io::ErrorKind::Other.into()) } else { Ok(()) }
    });
    (0..3).for_each(|job| assert_eq!(pool.push(job).unwrap(), None));
    assert_eq!([(); 4].map(|()| pool.pop().ok()), [Some(Some(0)), None, Some(Some(2)), Some(None)]);
}
