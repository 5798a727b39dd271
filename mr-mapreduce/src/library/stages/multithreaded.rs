//! A mapper that runs another on several threads.
//!
//! Batches of records are dealt to the threads in turn, and their output is taken in the same turn. So
//! the output is in input order, and which thread gets which record never depends on timing.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;

use anyhow::{Context as _, Result, anyhow, ensure};
use mr_io::Writable;
use parking_lot::Mutex;

use crate::api::{Context, Mapper, PerTask};
use crate::base::error::{catch_panic, printed_excerpt};
use crate::base::opaque_debug;
use crate::base::settings;
use crate::task::Task;

const BATCH_RECORDS: usize = 256;
const BATCH_BYTES: usize = 64 << 10;
/// How many batches of input, and how many of output, may wait for each thread.
const DEPTH: usize = 2;

/// Runs a mapper on `mapreduce.mapper.multithreadedmapper.threads` threads (10) in each task.
///
/// It is for mappers that wait, as on a network. Each thread has its own clone of the mapper, with its
/// own `setup` and `cleanup`. Output is in the order of the input, and only a few batches are held at a time.
/// The mapper cannot write to [`MultipleOutputs`](crate::output::MultipleOutputs).
///
/// ```
/// use mr_mapreduce::prelude::*;
/// use mr_mapreduce::testing::Driver;
///
/// let output = Driver::mapper(MultithreadedMapper::new(TokenCounter)).lines("one\ntwo").run()?;
/// assert_eq!(output.text(), "one\t1\ntwo\t1\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "MultithreadedMapRunner")]
pub struct MultithreadedMapper<M: Mapper<K, V>, K, V> {
    mapper: M,
    dealer: PerTask<Dealer<K, V, M::KeyOut, M::ValueOut>>,
}

opaque_debug!(MultithreadedMapper<M: Mapper<K, V>, K, V>);

impl<M: Mapper<K, V>, K, V> MultithreadedMapper<M, K, V> {
    /// Runs clones of `mapper`.
    pub fn new(mapper: M) -> Self {
        Self { mapper, dealer: PerTask::default() }
    }
}

impl<M: Mapper<K, V>, K: Writable, V: Writable> Mapper<K, V> for MultithreadedMapper<M, K, V> {
    type KeyOut = M::KeyOut;
    type ValueOut = M::ValueOut;

    fn setup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        let threads =
            settings::number(cx.conf(), "mapreduce.mapper.multithreadedmapper.threads", 10, 1..=4096)?;
        let mut dealer = Dealer::default();
        (0..threads).try_for_each(|_| dealer.spawn(self.mapper.clone(), cx.task()))?;
        (0..threads).try_for_each(|_| dealer.take_output(cx))?;
        self.dealer.set(dealer);
        Ok(())
    }

    fn map(&mut self, key: &K, value: &V, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        let dealer = self.dealer.get()?;
        dealer.batch.push(key, value);
        // Batches start small, so that a few slow records still spread over all the threads.
        let is_enough = dealer.batch.len > dealer.dealt / (4 * dealer.lanes.len());
        if is_enough || dealer.batch.is_full() { dealer.deal(cx) } else { Ok(()) }
    }

    fn cleanup(&mut self, cx: &mut Context<M::KeyOut, M::ValueOut>) -> Result<()> {
        self.dealer.take()?.finish(cx)
    }

    fn is_done(&self) -> bool {
        self.dealer.peek().is_some_and(|dealer| dealer.is_done)
    }
}

/// The task's own thread: it deals out the input and writes the output.
#[derive(Default)]
struct Dealer<K, V, KO, VO> {
    lanes: Vec<Lane<K, V, KO, VO>>,
    threads: Vec<JoinHandle<()>>,
    shared: Arc<Shared<K, V, KO, VO>>,
    batch: Batch<K, V>,
    /// Turns given and turns whose output was taken. Each thread's first turn is its `setup`.
    dealt: usize,
    taken: usize,
    is_done: bool,
}

struct Lane<K, V, KO, VO> {
    /// `None` asks for `cleanup`.
    input: Sender<Option<Batch<K, V>>>,
    output: Receiver<Result<Reply<KO, VO>>>,
}

#[derive(Default)]
struct Shared<K, V, KO, VO> {
    spare_input: Mutex<Vec<Batch<K, V>>>,
    spare_output: Mutex<Vec<Batch<KO, VO>>>,
    abandoned: AtomicBool,
}

struct Reply<K, V> {
    records: Batch<K, V>,
    /// Set in the last reply of a turn, to whether the mapper wants no more input.
    is_done: Option<bool>,
}

impl<K: Writable, V: Writable, KO: Writable, VO: Writable> Dealer<K, V, KO, VO> {
    fn spawn(&mut self, mapper: impl Mapper<K, V, KeyOut = KO, ValueOut = VO>, task: &Task) -> Result<()> {
        let ((input, batches), (replies, output)) = (channel(), sync_channel(DEPTH));
        let (task, shared) = (task.clone(), Arc::clone(&self.shared));
        let thread = std::thread::Builder::new().name("mapper".into()).spawn(move || {
            if let Err(error) = catch_panic(|| work(mapper, &task, &shared, &batches, &replies)) {
                _ = replies.send(Err(error));
            }
        });
        self.threads.push(thread.context("cannot start a mapper thread")?);
        self.lanes.push(Lane { input, output });
        self.dealt += 1;
        Ok(())
    }

    fn deal(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        let batch = std::mem::replace(&mut self.batch, Batch::reuse(&self.shared.spare_input));
        self.give_turn(Some(batch));
        if self.dealt - self.taken > DEPTH * self.lanes.len() { self.take_output(cx) } else { Ok(()) }
    }

    fn give_turn(&mut self, batch: Option<Batch<K, V>>) {
        _ = self.lanes[self.dealt % self.lanes.len()].input.send(batch);
        self.dealt += 1;
    }

    /// Writes the output of the oldest turn, unless an earlier one has ended the input.
    fn take_output(&mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        let lane = &self.lanes[self.taken % self.lanes.len()];
        self.taken += 1;
        loop {
            let Reply { records, is_done } = lane.output.recv().context("a mapper thread has gone")??;
            if !self.is_done {
                records.iter().try_for_each(|(key, value)| cx.write(key, value))?;
            }
            self.shared.spare_output.lock().push(records);
            if let Some(is_done) = is_done {
                self.is_done |= is_done;
                return Ok(());
            }
        }
    }

    fn finish(mut self, cx: &mut Context<KO, VO>) -> Result<()> {
        self.deal(cx)?;
        (self.taken..self.dealt).try_for_each(|_| self.take_output(cx))?;
        (0..self.lanes.len()).for_each(|_| self.give_turn(None));
        self.is_done = false;
        (self.taken..self.dealt).try_for_each(|_| self.take_output(cx))
    }
}

/// No thread outlives its attempt, so all its counters and side files are there when that ends.
impl<K, V, KO, VO> Drop for Dealer<K, V, KO, VO> {
    fn drop(&mut self) {
        self.shared.abandoned.store(true, Relaxed);
        self.lanes.clear();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// One thread's whole life.
fn work<K: Writable, V: Writable, M: Mapper<K, V>>(
    mut mapper: M,
    task: &Task,
    shared: &Shared<K, V, M::KeyOut, M::ValueOut>,
    batches: &Receiver<Option<Batch<K, V>>>,
    replies: &SyncSender<Result<Reply<M::KeyOut, M::ValueOut>>>,
) -> Result<()> {
    let output = RefCell::new(Batch::default());
    let reply = |is_done| {
        let records = output.replace(Batch::reuse(&shared.spare_output));
        replies.send(Ok(Reply { records, is_done })).map_err(|_| anyhow!("the task has failed"))
    };
    let mut write = |key: &M::KeyOut, value: &M::ValueOut| {
        output.borrow_mut().push(key, value);
        if output.borrow().is_full() { reply(None) } else { Ok(()) }
    };
    let cx = &mut Context::new(task, &mut write);
    mapper.setup(cx)?;
    reply(Some(false))?;
    while let Some(batch) = batches.recv()? {
        for (key, value) in batch.iter() {
            ensure!(!shared.abandoned.load(Relaxed), "the task has failed");
            if !mapper.is_done() {
                // The reader is ahead by now, so the place that the task adds is not this record's.
                let place = || format!("a mapper thread was still at key {}", printed_excerpt(key));
                catch_panic(|| mapper.map(key, value, cx)).with_context(place)?;
                cx.flush()?;
            }
        }
        shared.spare_input.lock().push(batch);
        reply(Some(mapper.is_done()))?;
    }
    mapper.cleanup(cx)?;
    reply(Some(false))
}

/// Copies of records, in slots that keep their buffers for the next use.
#[derive(Default)]
struct Batch<K, V> {
    /// A record, and the size of the largest that its slot has held.
    slots: Vec<(K, V, usize)>,
    len: usize,
    bytes: usize,
}

impl<K: Writable, V: Writable> Batch<K, V> {
    fn reuse(spares: &Mutex<Vec<Self>>) -> Self {
        let slots = spares.lock().pop().map(|spare| spare.slots).unwrap_or_default();
        let is_bloated = slots.iter().map(|slot| slot.2).sum::<usize>() > 8 * BATCH_BYTES;
        Self { slots: if is_bloated { Vec::new() } else { slots }, len: 0, bytes: 0 }
    }

    fn push(&mut self, key: &K, value: &V) {
        let bytes = key.wire_len() + value.wire_len();
        match self.slots.get_mut(self.len) {
            Some(slot) => {
                slot.0.clone_from(key);
                slot.1.clone_from(value);
                slot.2 = slot.2.max(bytes);
            }
            None => self.slots.push((key.clone(), value.clone(), bytes)),
        }
        self.len += 1;
        self.bytes += bytes;
    }

    fn is_full(&self) -> bool {
        self.len >= BATCH_RECORDS || self.bytes >= BATCH_BYTES
    }

    fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.slots[..self.len].iter().map(|(key, value, _)| (key, value))
    }
}
