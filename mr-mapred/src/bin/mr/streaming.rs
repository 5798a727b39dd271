//! `mr streaming`, with our progress bar or with Hadoop's log lines.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow};
use mr_conf::{Configuration, GenericOptions};
use mr_mapred::streaming::{self, Request, StandardStreams};
use mr_mapreduce::{Cluster, Job, JobHandle, file_systems};

use crate::{complain, print, typed_bytes};

pub(crate) const HELP: &str = include_str!("streaming_help.txt");

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let args = words(args)?;
    if let Some(converted) = convert(&args) {
        return converted;
    }
    let Some((mut conf, request)) = read(&args)? else { return help() };
    request.warnings.iter().for_each(|warning| complain(format_args!("warning: {warning}")));
    let streams = StandardStreams::connect(&mut conf, &request)?;
    Job::from_fn(streaming::job, &conf)?.wait_for_completion(true)?;
    if !streams.finish(&conf)? {
        complain(format_args!("Output directory: {}", request.output));
    }
    Ok(ExitCode::SUCCESS)
}

/// Prints Hadoop's log lines and nothing else, since mrjob parses them.
pub(crate) fn run_with_log(args: Vec<OsString>) -> Result<ExitCode> {
    let flags = &words(args)?;
    if let Some(converted) = convert(flags) {
        return converted;
    }
    let Some((mut conf, request)) = read(flags)? else { return help() };
    request.warnings.iter().for_each(|warning| log("WARN streaming.StreamJob", warning));
    conf.set_if_unset(streaming::SHOW_STDERR, false);
    let streams = StandardStreams::connect(&mut conf, &request)?;
    let code = run_logged(&conf).unwrap_or_else(|error| {
        log("ERROR streaming.StreamJob", format_args!("Job not successful! {error:#}"));
        complain("Streaming Command Failed!");
        ExitCode::FAILURE
    });
    if code == ExitCode::SUCCESS {
        streams.finish(&conf)?;
    }
    Ok(code)
}

/// Runs `dumptb` or `loadtb`, if `args` start with one.
fn convert(args: &[String]) -> Option<Result<ExitCode>> {
    let converted = match args.split_first()? {
        (command, args) if command == "dumptb" => typed_bytes::dump(args),
        (command, args) if command == "loadtb" => typed_bytes::load(args),
        _ => return None,
    };
    Some(converted.map(|()| ExitCode::SUCCESS))
}

fn run_logged(conf: &Configuration) -> Result<ExitCode> {
    let output = file_systems(conf)?.qualify(&mr_mapreduce::output::output_path(conf)?)?.to_string();
    let job = Cluster::new(conf)?.submit(&Job::from_fn(streaming::job, conf)?)?;
    follow(&job);
    let report = job.wait_for_completion(false)?;
    log_job(format_args!("Job {} completed successfully", job.id()));
    log_job(report.counters);
    // mrjob knows a URI by its two slashes.
    let output = output.strip_prefix("file:/").map(|path| format!("file:///{path}")).unwrap_or(output);
    log("INFO streaming.StreamJob", format_args!("Output directory: {output}"));
    Ok(ExitCode::SUCCESS)
}

fn follow(job: &JobHandle) {
    log_job(format_args!("Running job: {}", job.id()));
    let (mut shown, mut failures_shown) = (String::new(), 0);
    let mut has_ended = false;
    loop {
        for attempt in job.failed_attempts().into_iter().skip(failures_shown) {
            failures_shown += 1;
            let error = attempt.error.unwrap_or_default();
            log_job(format_args!("Task Id : {}, Status : FAILED\nError: {error}", attempt.current));
        }
        let status = job.status();
        let [map, reduce] = [status.map_progress, status.reduce_progress].map(|done| (done * 100.0) as u8);
        let line = format!(" map {map}% reduce {reduce}%");
        if line != shown {
            log_job(&line);
            shown = line;
        }
        if has_ended {
            return;
        }
        has_ended = job.wait_timeout(Duration::from_secs(1));
    }
}

fn log_job(message: impl std::fmt::Display) {
    log("INFO mapreduce.Job", message);
}

fn log(level_and_logger: &str, message: impl std::fmt::Display) {
    let now = jiff::Zoned::now();
    complain(format_args!("{} {level_and_logger}: {message}", now.strftime("%Y-%m-%d %H:%M:%S,%3f")));
}

/// The settings that a command line gives, or `None` if it asks for help.
fn read(args: &[String]) -> Result<Option<(Configuration, Request)>> {
    let args = args.strip_prefix(&["streamjob".to_owned()]).unwrap_or(args);
    let mut conf = Configuration::from_env()?;
    let request = streaming::configure(&mut conf, args)?;
    if request.verbose {
        conf.iter().for_each(|(key, value)| complain(format_args!("STREAM: {key}={value}")));
    }
    Ok((!request.help).then_some((conf, request)))
}

fn help() -> Result<ExitCode> {
    print(format_args!("{HELP}\n{}", GenericOptions::HELP))
}

fn words(args: Vec<OsString>) -> Result<Vec<String>> {
    args.into_iter()
        .map(|arg| arg.into_string().map_err(|raw| anyhow!("the argument {raw:?} is not UTF-8")))
        .collect()
}
