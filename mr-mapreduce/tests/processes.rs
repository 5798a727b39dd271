//! Tasks in child processes. This binary is its own task process, so it has a `main` of its own.

#[path = "mapreduce/sandbox.rs"]
mod sandbox;

#[path = "../../mr-examples/examples/custom_parts/outside.rs"]
mod outside;

use std::fs::File;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use mr_mapreduce::prelude::*;
use rustix::process::{Signal, getpid, kill_process};
use sandbox::Sandbox;
use serde::{Deserialize, Serialize};

const ROWS: u64 = 20_000;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Key {
    parity: String,
    digit: Desc<u8>,
}

impl Record for Key {}

/// Counts numbers by their last digit, and misbehaves as `fault` says.
#[derive(Clone)]
struct Digits {
    fault: String,
}

impl Mapper<LongWritable, Text> for Digits {
    type KeyOut = Key;
    type ValueOut = LongWritable;

    fn setup(&mut self, cx: &mut Context<Key, LongWritable>) -> Result<()> {
        cx.increment(("Processes", std::process::id().to_string()), 1);
        Ok(())
    }

    fn map(&mut self, _: &LongWritable, line: &Text, cx: &mut Context<Key, LongWritable>) -> Result<()> {
        let number: u64 = line.to_str()?.parse()?;
        match (self.fault.as_str(), number, cx.attempt_id().attempt()) {
            ("abort", 777, 0) | ("abort always", 777, _) => std::process::abort(),
            // The first is taken by Rust's check for stack overflow.
            ("segfault", 777, 0) => (0..2).try_for_each(|_| kill_process(getpid(), Signal::SEGV))?,
            ("suspend", 777, 0) => kill_process(getpid(), Signal::STOP)?,
            ("orphan", 777, 0) => {
                // The lock lasts as long as any process has the file open.
                let file = File::open(cx.conf().require("lock")?)?;
                file.lock()?;
                drop(Command::new("sleep").arg("30").stdin(file).spawn()?);
                std::process::abort()
            }
            ("hang", 777, 0) => loop {
                std::thread::park();
            },
            _ => {}
        }
        cx.increment(("Rows", "read"), 1);
        let parity = if number.is_multiple_of(2) { "even" } else { "odd" }.into();
        cx.write(Key { parity, digit: Desc((number % 10) as u8) }, 1)
    }
}

fn digits(conf: &Configuration) -> Result<Job> {
    let fault = conf.get_or("fault", "")?;
    if fault == "die at random" && conf.get_parsed("driver")? != Some(std::process::id()) {
        let lifetime = Duration::from_micros(u64::from(std::process::id()) * 7919 % 40_000);
        std::thread::spawn(move || {
            std::thread::sleep(lifetime);
            kill_process(getpid(), Signal::KILL)
        });
    }
    let stages = Job::builder(conf, "digits").input(TextInputFormat).mapper(Digits { fault });
    stages.reducer(Sum).output(TextOutputFormat).build()
}

fn run(settings: &[(&str, &str)]) -> Result<(Vec<Vec<u8>>, Counters)> {
    let mut sandbox = Sandbox::new();
    sandbox.write("numbers.txt", (0..ROWS).map(|number| format!("{number}\n")).collect::<String>());
    let usual = [
        ("mr.task.isolation", "process"),
        ("mr.slots", "2"),
        ("mapreduce.job.reduces", "3"),
        ("mapreduce.input.fileinputformat.split.maxsize", "7000"),
        ("driver", &std::process::id().to_string()),
    ];
    usual.iter().chain(settings).for_each(|(key, value)| sandbox.conf.set(key, value));
    let counters = Job::from_fn(digits, &sandbox.conf)?.wait_for_completion(false)?.counters;
    Ok((sandbox.parts(), counters))
}

fn processes(counters: &Counters) -> usize {
    counters.group("Processes").map_or(0, |group| group.counters().len())
}

fn failures(counters: &Counters) -> i64 {
    counters.value(JobCounter::NumFailedMaps) + counters.value(JobCounter::NumFailedReduces)
}

/// Runs the job with `settings`, and checks its output and counters against a quiet run on threads.
fn exact(settings: &[(&str, &str)]) -> Result<Counters> {
    use TaskCounter::*;
    let (expected, (parts, counters)) = (run(&[("mr.task.isolation", "thread")])?, run(settings)?);
    assert_eq!(parts, expected.0);
    for counter in [MapInputRecords, MapOutputRecords, MapOutputBytes, ReduceInputGroups, ReduceOutputRecords]
    {
        assert_eq!(counters.value(counter), expected.1.value(counter), "{counter:?}");
    }
    assert_eq!(counters.value(("Rows", "read")), ROWS as i64);
    Ok(counters)
}

fn a_serde_key_crosses_processes_in_field_order() -> Result<()> {
    let (parts, counters) = run(&[("mapreduce.job.reduces", "1")])?;
    let line =
        |digit: &u8| format!("{}\t{digit}\t2000\n", if digit.is_multiple_of(2) { "even" } else { "odd" });
    assert_eq!(parts, [[8, 6, 4, 2, 0, 9, 7, 5, 3, 1].iter().map(line).collect::<String>().into_bytes()]);
    assert_eq!(counters.value(("Processes", std::process::id().to_string())), 0);
    Ok(())
}

fn processes_are_reused_as_often_as_allowed() -> Result<()> {
    assert!(processes(&exact(&[])?) <= 2);
    assert!(processes(&exact(&[("mapreduce.job.jvm.numtasks", "1")])?) > 10);
    Ok(())
}

fn a_crash_or_a_hang_costs_one_attempt() -> Result<()> {
    for fault in ["abort", "segfault", "hang", "suspend"] {
        assert!(failures(&exact(&[("fault", fault), ("mapreduce.task.timeout", "1000")])?) >= 1, "{fault}");
    }
    let error = run(&[("fault", "abort always")]).unwrap_err().to_string();
    assert!(
        error.contains("failed 4 times") && error.contains("numbers.txt") && error.contains("SIGABRT"),
        "{error}"
    );
    Ok(())
}

fn what_a_task_process_started_ends_with_it() -> Result<()> {
    let lock = tempfile::NamedTempFile::new()?;
    assert_eq!(failures(&exact(&[("fault", "orphan"), ("lock", &lock.path().to_string_lossy())])?), 1);
    let start = Instant::now();
    lock.as_file().lock()?;
    assert!(start.elapsed() < Duration::from_secs(10), "the orphan lived on");
    Ok(())
}

fn random_kills_change_nothing() -> Result<()> {
    let attempts = [("mapreduce.map.maxattempts", "1000"), ("mapreduce.reduce.maxattempts", "1000")];
    let mut killed = 0;
    for _ in 0..50 {
        killed += failures(&exact(&[("fault", "die at random"), attempts[0], attempts[1]])?);
        if killed >= 20 {
            return Ok(());
        }
    }
    bail!("only {killed} processes were killed in the middle of an attempt")
}

fn a_record_that_crashes_its_process_can_be_skipped() -> Result<()> {
    let (_, counters) = run(&[("fault", "abort always"), ("mapreduce.map.skip.maxrecords", "1")])?;
    assert_eq!(
        [counters.value(TaskCounter::MapSkippedRecords), counters.value(("Rows", "read"))],
        [1, ROWS as i64 - 1]
    );
    Ok(())
}

fn fields(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "fields").input(outside::Fields).mapper(Digits { fault: String::new() });
    stages.reducer(Sum).output(TextOutputFormat).build()
}

fn another_crate_can_add_a_scheme_a_format_and_settings() -> Result<()> {
    let expected = run(&[("mapreduce.job.reduces", "1")])?.0;
    for isolation in ["thread", "process"] {
        let mut sandbox = Sandbox::new();
        sandbox.write("numbers", (0..ROWS).map(|number| format!("{number};")).collect::<String>());
        sandbox.conf.set("shelf.top.folder", sandbox.path("").display());
        sandbox.conf.set("fields.end", b';');
        sandbox.conf.set("mr.task.isolation", isolation);
        sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 7000);
        set_input_path(&mut sandbox.conf, "shelf://top/in");
        set_output_path(&mut sandbox.conf, "shelf://top/out");
        let counters = Job::from_fn(fields, &sandbox.conf)?.wait_for_completion(false)?.counters;
        assert_eq!((sandbox.parts(), sandbox.litter()), (expected.clone(), vec!["out".to_owned()]));
        let ran_here = counters.value(("Processes", std::process::id().to_string())) > 0;
        assert_eq!(ran_here, isolation == "thread");
    }
    Ok(())
}

fn main() -> ExitCode {
    mr_mapreduce::io::fs::register_scheme("shelf", outside::Shelf::connect);
    macro_rules! trials {
        ($($test:ident),* $(,)?) => {
            vec![$(libtest_mimic::Trial::test(stringify!($test), || Ok($test()?))),*]
        };
    }
    Application::new().job(digits).job(fields).run_with(|| {
        let no_core_files = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
        rustix::process::setrlimit(rustix::process::Resource::Core, no_core_files)?;
        let tests = trials![
            a_serde_key_crosses_processes_in_field_order,
            processes_are_reused_as_often_as_allowed,
            a_crash_or_a_hang_costs_one_attempt,
            what_a_task_process_started_ends_with_it,
            random_kills_change_nothing,
            another_crate_can_add_a_scheme_a_format_and_settings,
            a_record_that_crashes_its_process_can_be_skipped,
        ];
        Ok(libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code())
    })
}
