//! A command as a mapper, combiner or reducer.
//!
//! Records gather in a buffer. When it is full, the task's own thread writes it to the command and
//! reads whatever the command has printed meanwhile, so neither side can block the other.

mod command;
mod diagnosis;
mod environment;
mod messages;
mod process;
mod protocol;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use mr_conf::Configuration;
use mr_io::AnyWritable;
use mr_mapreduce::{Context, Mapper, PerTask, Reducer, Task, Values, permanent};

use command::CommandLine;
pub(super) use command::{first_line, on_path};
pub(super) use environment::COMMAND_ENV;
use messages::Messages;
use process::{Listener, Process};
pub(super) use protocol::Protocol;
use protocol::{Decoder, Encoder};

use super::Role;
use super::cell::Cell;

/// How much input gathers before it is sent.
const BLOCK_BYTES: usize = 128 << 10;

/// Runs a command once for each task, or for each call of the combiner, and emits its output as `T`s.
#[derive(Clone)]
pub(super) struct Script<T> {
    launch: Arc<Launch>,
    running: PerTask<Running>,
    emits: PhantomData<T>,
}

struct Launch {
    role: Role,
    command: CommandLine,
    encoder: Encoder,
    decoder: Decoder,
    must_exit_zero: bool,
    /// How long a background process may keep the output open in silence after the command has ended.
    linger: Duration,
}

struct Running {
    process: Process,
    input: Vec<u8>,
    exchange: Exchange,
}

/// How far the exchange with a command has come.
struct Exchange {
    messages: Messages,
    /// The start of a long line of output.
    long_line: Vec<u8>,
    /// Hadoop drops the output and counters of a reducer that gets no records.
    is_heard: bool,
    /// The bytes of input so far, and whether that is all.
    offered: u64,
    is_all_offered: bool,
}

impl<T: Cell> Script<T> {
    pub(super) fn new(conf: &Configuration, role: Role) -> Result<Self> {
        let linger =
            u64::try_from(conf.get_long("stream.joindelay.milli", 0)?).ok().filter(|&millis| millis > 0);
        let launch = Launch {
            role,
            command: CommandLine::read(conf, role)?,
            encoder: Encoder::new(conf, role)?,
            decoder: Decoder::new(conf, role)?,
            must_exit_zero: conf.get_bool("stream.non.zero.exit.is.failure", true)?,
            linger: Duration::from_millis(linger.unwrap_or(2000)),
        };
        Ok(Self { launch: Arc::new(launch), running: PerTask::default(), emits: PhantomData })
    }

    fn start(&mut self, task: &Task) -> Result<()> {
        let Launch { role, command, .. } = &*self.launch;
        let process = Process::start(command, task)
            .with_context(|| format!("cannot start the {} `{command}`", role.name()))?;
        let exchange = Exchange {
            messages: Messages::new(task.conf())?,
            long_line: Vec::new(),
            is_heard: *role == Role::Mapper,
            offered: 0,
            is_all_offered: false,
        };
        self.running.set(Running { process, input: Vec::new(), exchange });
        if *role != Role::Combiner {
            task.advance(|_| 0.0);
        }
        Ok(())
    }

    #[inline(always)]
    fn feed<I: Cell>(&mut self, key: &I, value: &I, cx: &mut Context<T, T>) -> Result<()> {
        let running = self.running.get()?;
        running.exchange.is_heard = true;
        if let Some(long) = value.bytes().filter(|bytes| bytes.len() >= BLOCK_BYTES)
            && self.launch.encoder.begin_line(key, &mut running.input)
        {
            return running.send_long_value(long, &self.launch, cx);
        }
        self.launch.encoder.encode(key, value, &mut running.input)?;
        if running.input.len() >= BLOCK_BYTES { running.send(&self.launch, cx) } else { Ok(()) }
    }

    fn finish(&mut self, cx: &mut Context<T, T>) -> Result<()> {
        let (launch, mut running) = (&*self.launch, self.running.take()?);
        running.exchange.is_all_offered = true;
        running.send(launch, cx)?;
        let mut relay = Relay { launch, exchange: &mut running.exchange, cx };
        let (status, rest) = running.process.finish(launch.linger, &mut relay)?;
        if launch.must_exit_zero && !status.success() {
            let last_lines = relay.exchange.messages.last_lines();
            let failure = format!("{} {}{last_lines}", launch.subject(), command::ending(status));
            return Err(match diagnosis::advice(&launch.command, &last_lines, relay.cx.work_dir()?) {
                Some(advice) => permanent(format!("{failure}\nhint: {advice}")),
                None => anyhow!(failure),
            });
        }
        // A combiner shares its folder with a mapper that may still be at work.
        if launch.role != Role::Combiner
            && let Ok(Some(warning)) = diagnosis::leftovers(relay.cx.work_dir()?)
        {
            relay.warn(&warning);
        }
        relay.output(rest, true).map(drop)
    }

    fn has_stopped_reading(&self) -> bool {
        self.running.peek().is_some_and(|running| !running.process.is_reading())
    }
}

impl Launch {
    fn subject(&self) -> String {
        format!("the {} `{}`", self.role.name(), self.command)
    }
}

impl Running {
    #[inline(never)]
    fn send<T: Cell>(&mut self, launch: &Launch, cx: &mut Context<T, T>) -> Result<()> {
        self.exchange.offered += self.input.len() as u64;
        self.process.send(&self.input, &mut Relay { launch, exchange: &mut self.exchange, cx })?;
        self.input.clear();
        Ok(())
    }

    /// Ends the line in the buffer with `value`, a block at a time, so that the buffer stays small.
    #[cold]
    fn send_long_value<T: Cell>(
        &mut self,
        value: &[u8],
        launch: &Launch,
        cx: &mut Context<T, T>,
    ) -> Result<()> {
        for block in value.chunks(BLOCK_BYTES) {
            self.input.extend_from_slice(block);
            self.send(launch, cx)?;
        }
        self.input.push(b'\n');
        Ok(())
    }
}

/// Passes what a command prints on to its task.
struct Relay<'a, 'task, T> {
    launch: &'a Launch,
    exchange: &'a mut Exchange,
    cx: &'a mut Context<'task, T, T>,
}

impl<T: Cell> Listener for Relay<'_, '_, T> {
    fn task(&self) -> &Task {
        self.cx
    }

    fn output(&mut self, bytes: &[u8], is_last: bool) -> Result<usize> {
        if !self.exchange.is_heard {
            return Ok(bytes.len());
        }
        let decoded = self.launch.decoder.decode(bytes, is_last, &mut self.exchange.long_line, self.cx);
        decoded.with_context(|| format!("in the output of {}", self.launch.subject()))
    }

    fn messages(&mut self, bytes: &[u8], is_last: bool) -> Result<usize> {
        let (task, is_heard) = (self.cx.task(), self.exchange.is_heard);
        let used = self.exchange.messages.read(bytes, is_last, task, |group, name, amount| {
            if is_heard {
                self.cx.increment((group, name), amount);
            }
        });
        // As in Hadoop, any line is a sign of life. This also shows the counters of a script that now blocks.
        if used > 0 {
            self.cx.progress()?;
        }
        Ok(used)
    }

    fn consumed(&mut self, bytes: u64) {
        if self.launch.role != Role::Combiner {
            let share = bytes as f32 / self.exchange.offered as f32;
            self.cx.advance(|given| if self.exchange.is_all_offered { share } else { share * given });
        }
    }

    fn warn(&mut self, warning: &str) {
        self.exchange.messages.show(format!("warning: {} {warning}\n", self.launch.subject()).as_bytes());
    }
}

impl<T: Cell> Mapper<AnyWritable, AnyWritable> for Script<T> {
    type KeyOut = T;
    type ValueOut = T;

    fn setup(&mut self, cx: &mut Context<T, T>) -> Result<()> {
        self.start(cx)
    }

    #[inline]
    fn map(&mut self, key: &AnyWritable, value: &AnyWritable, cx: &mut Context<T, T>) -> Result<()> {
        self.feed(key, value, cx)
    }

    fn cleanup(&mut self, cx: &mut Context<T, T>) -> Result<()> {
        self.finish(cx)
    }

    fn is_done(&self) -> bool {
        self.has_stopped_reading()
    }
}

impl<T: Cell> Reducer<T, T> for Script<T> {
    type KeyOut = T;
    type ValueOut = T;

    fn setup(&mut self, cx: &mut Context<T, T>) -> Result<()> {
        self.start(cx)
    }

    #[inline]
    fn reduce(&mut self, key: &T, values: &mut Values<T, T>, cx: &mut Context<T, T>) -> Result<()> {
        while let Some(value) = values.next()? {
            self.feed(key, value, cx)?;
        }
        Ok(())
    }

    fn cleanup(&mut self, cx: &mut Context<T, T>) -> Result<()> {
        self.finish(cx)
    }
}
