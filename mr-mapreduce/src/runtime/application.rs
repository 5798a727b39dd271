//! A program's entry point.

mod logger;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use mr_conf::{Configuration, Program, ProgramDriver, Usage};

use super::processes::{TASK_FLAG, serve};
use super::shutdown;
use crate::base::opaque_debug;
use crate::commit::set_output_path;
use crate::exec::{IntoJob, Job, JobFn, Registered, register};
use crate::library::input::add_input_path;

/// The whole of a program's `main`: it names the job functions, then runs the driver.
///
/// When the same binary is started as a task, here or on a cluster, it runs that task and never the
/// driver. It also makes Ctrl-C, SIGTERM and SIGHUP clean up, and turns errors into messages and exit codes.
///
/// ```no_run
/// use mr_mapreduce::prelude::*;
///
/// fn sort_lines(conf: &Configuration) -> Result<Job> {
///     let by_line = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| cx.write(line, ()));
///     Job::builder(conf, "sort lines").input(TextInputFormat).mapper(by_line).output(TextOutputFormat).build()
/// }
///
/// fn drive(mut conf: Configuration, args: &[String]) -> Result<()> {
///     let [input, output] = args else { bail!(Usage::new("give two paths", "sort-lines IN OUT")) };
///     add_input_paths(&mut conf, input);
///     set_output_path(&mut conf, output);
///     Job::from_fn(sort_lines, &conf)?.wait_for_completion(true)?;
///     Ok(())
/// }
///
/// fn main() -> std::process::ExitCode {
///     Application::new().job(sort_lines).run(drive)
/// }
/// ```
#[derive(Default)]
#[must_use]
pub struct Application {
    jobs: Vec<Registered>,
}

opaque_debug!(Application);

impl Application {
    /// An application with no job functions yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets tasks of the jobs that [`Job::from_fn`](crate::Job::from_fn) makes with `function` run in other processes.
    pub fn job<J: IntoJob>(self, function: impl JobFn<J>) -> Self {
        self.register(Registered::new(function))
    }

    pub(crate) fn register(mut self, function: Registered) -> Self {
        self.jobs.push(function);
        self
    }

    /// The whole of a program `NAME IN... OUT` that runs one job.
    ///
    /// ```no_run
    /// use mr_mapreduce::prelude::*;
    ///
    /// fn main() -> std::process::ExitCode {
    ///     Application::new().run_job(|conf: &Configuration| {
    ///         let words = Job::builder(conf, "word count").input(TextInputFormat).mapper(TokenCounter);
    ///         words.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
    ///     })
    /// }
    /// ```
    pub fn run_job<J: IntoJob>(self, function: impl JobFn<J> + Copy) -> ExitCode {
        self.job(function)
            .run_on_paths(|conf| Job::from_fn(function, conf)?.wait_for_completion(true).map(drop))
    }

    pub(crate) fn run_on_paths(self, run: impl Fn(&Configuration) -> Result<()>) -> ExitCode {
        self.run(|mut conf: Configuration, args: &[String]| {
            let Some((output, inputs @ [_, ..])) = args.split_last() else {
                let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
                let usage = format!("{} IN... OUT", program.file_name().unwrap_or_default().display());
                bail!(Usage::new("give at least one input and an output", usage));
            };
            inputs.iter().for_each(|input| add_input_path(&mut conf, input));
            set_output_path(&mut conf, output);
            run(&conf)
        })
    }

    /// Runs a `Tool`, or a function of the settings and the arguments that the generic options leave.
    pub fn run<Kind>(self, mut driver: impl Program<Kind>) -> ExitCode {
        self.run_with(|| Ok(exit_code(driver.launch(Configuration::from_env()?, &arguments()?)?)))
    }

    /// Runs the one of several programs that the first argument names.
    pub fn run_programs(self, mut programs: ProgramDriver) -> ExitCode {
        self.run_with(|| Ok(exit_code(programs.run(arguments()?)?)))
    }

    /// Prints the `log` crate's messages on standard error, down to the level in the variable `MR_LOG`, such as
    /// `debug`. Running an application does this. Without the variable, or if there is a logger already, it does nothing.
    pub fn start_logging() -> Result<()> {
        logger::start()
    }

    /// The signals that stop a running application: SIGHUP, SIGINT and SIGTERM, less those that are set to be ignored.
    pub fn stop_signals() -> Vec<i32> {
        shutdown::stop_signals()
    }

    /// Runs a driver that reads the command line itself.
    pub fn run_with(self, driver: impl FnOnce() -> Result<ExitCode>) -> ExitCode {
        crate::base::machine::fit_allocator();
        register(self.jobs);
        let mode = std::env::args_os().nth(1).unwrap_or_default();
        let result = Self::start_logging().and_then(|()| shutdown::protect_tasks()).and_then(|()| match mode
            .to_str()
        {
            Some(TASK_FLAG) => serve().map(|()| ExitCode::SUCCESS),
            #[cfg(feature = "yarn")]
            Some(crate::runtime::yarn::PROBE_FLAG) => Ok(ExitCode::SUCCESS),
            #[cfg(feature = "yarn")]
            Some(crate::runtime::yarn::TASK_FLAG) => {
                crate::runtime::yarn::serve().map(|()| ExitCode::SUCCESS)
            }
            _ => shutdown::install_handlers().and_then(|()| driver()),
        });
        let code = result.unwrap_or_else(|error| {
            _ = writeln!(std::io::stderr(), "error: {error:#}");
            exit_code(if error.is::<Usage>() { Usage::EXIT_CODE } else { 1 })
        });
        shutdown::wait_for_jobs();
        shutdown::pass_signal_on();
        code
    }
}

fn arguments() -> Result<Vec<String>> {
    let text = |argument: std::ffi::OsString| {
        argument.into_string().map_err(|raw| anyhow!("the argument {raw:?} is not UTF-8"))
    };
    std::env::args_os().skip(1).map(text).collect()
}

fn exit_code(code: i32) -> ExitCode {
    ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX))
}
