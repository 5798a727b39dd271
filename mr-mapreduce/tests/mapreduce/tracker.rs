//! Scheduling, retries, timeouts and skipping, on threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use mr_mapreduce::prelude::*;
use mr_mapreduce::{JobError, JobErrorKind, JobHandle, JobPriority, State, TaskType};
use parking_lot::Mutex;

use crate::sandbox::Sandbox;

type Lines<'a> = Context<'a, Text, LongWritable>;

fn sandbox(files: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.conf.set("mr.slots", 2);
    files.iter().enumerate().for_each(|(number, text)| sandbox.write(&format!("{number}.txt"), text));
    sandbox
}

/// Counts lines, after showing each to `inspect`.
fn job(sandbox: &Sandbox, inspect: impl Fn(&Text, &mut Lines) -> Result<()> + Send + Sync + 'static) -> Job {
    let inspect = Arc::new(inspect);
    let mapper = map_fn(move |_: &LongWritable, line: &Text, cx: &mut Lines| {
        cx.write(line, 1)?;
        inspect(line, cx)
    });
    let stages = Job::builder(&sandbox.conf, "lines").input(TextInputFormat).mapper(mapper);
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build().unwrap()
}

fn error_of(job: Job, sandbox: &Sandbox) -> String {
    let error = job.wait_for_completion(false).unwrap_err();
    assert_eq!(sandbox.litter(), [""; 0]);
    format!("{error:#}")
}

fn wait_until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn hold_until(gate: &Arc<AtomicBool>) -> impl Fn(&Text, &mut Lines) -> Result<()> + use<> {
    let gate = Arc::clone(gate);
    move |_, cx| {
        cx.set_status("holding");
        while !gate.load(SeqCst) {
            cx.progress()?;
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Seen {
    Lines,
}

impl CounterEnum for Seen {}

#[test]
fn only_the_successful_attempt_counts() {
    let mut sandbox = sandbox(&["a\n", "b\n", "c\n", "a\n"]);
    sandbox.conf.set("mr.slots", 1);
    let flaky = |line: &Text, cx: &mut Lines| {
        cx.increment(Seen::Lines, 1);
        ensure!(*line != "b" || cx.attempt_id().attempt() >= 2, "not yet");
        Ok(())
    };
    let report = job(&sandbox, flaky).wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [b"a\t2\nb\t1\nc\t1\n"]);
    let counters = &report.counters;
    assert_eq!([counters.value(Seen::Lines), counters.value(TaskCounter::MapInputRecords)], [4, 4]);
    let tasks = [JobCounter::TotalLaunchedMaps, JobCounter::NumFailedMaps, JobCounter::NumKilledMaps];
    assert_eq!(tasks.map(|counter| counters.value(counter)), [6, 2, 0]);
    let maps = report.task_reports(TaskType::Map);
    assert!(maps.iter().all(|task| task.state == State::Succeeded && task.progress == 1.0));
    assert_eq!(maps.iter().map(|task| task.diagnostics.len()).collect::<Vec<_>>(), [0, 2, 0, 0]);
}

#[test]
fn a_panic_is_retried_and_then_named_with_its_record() {
    let sandbox = sandbox(&["fine\nboom\n"]);
    let panics = |line: &Text, _: &mut Lines| {
        assert!(*line != "boom", "no tariff");
        Ok(())
    };
    let error = error_of(job(&sandbox, panics), &sandbox);
    for part in [
        "_m_000000 failed 4 times",
        "0.txt: in the line at byte 5",
        "panic at mr-mapreduce/tests/mapreduce/tracker.rs",
        "no tariff",
    ] {
        assert!(error.contains(part), "{error}");
    }
}

#[test]
fn a_panic_passed_on_from_another_thread_keeps_its_message_and_gets_its_key() {
    let sandbox = sandbox(&["a\n"]);
    let reducer = reduce_fn(|_: &Text, _: &mut Values<Text, Text>, _: &mut Context<Text, Text>| {
        std::panic::resume_unwind(Box::new("no tariff"))
    });
    let stages = Job::builder(&sandbox.conf, "panics").input(KeyValueTextInputFormat).mapper(Identity);
    let error = error_of(stages.reducer(reducer).output(TextOutputFormat).build().unwrap(), &sandbox);
    assert!(error.ends_with("at key \"a\": panic: no tariff"), "{error}");
}

#[test]
fn writing_to_a_fold_is_a_sign_of_life() {
    let mut sandbox = sandbox(&["a\n"]);
    sandbox.conf.set("mapreduce.task.timeout", 1000);
    sandbox.conf.set("mapreduce.map.maxattempts", 1);
    let slow = |_: &Text, cx: &mut Lines| {
        (0..150).try_for_each(|_| {
            std::thread::sleep(Duration::from_millis(10));
            cx.write("b", 1)
        })
    };
    job(&sandbox, slow).wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [b"a\t1\nb\t150\n"]);
}

#[test]
fn too_many_counters_fail_the_job_while_the_attempt_runs() {
    let sandbox = sandbox(&["a\n"]);
    let counts_keys = |_: &Text, cx: &mut Lines| {
        for number in 0..10_000 {
            cx.increment(("Keys", number.to_string()), 1);
            cx.progress()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Err(permanent("it ran to its end"))
    };
    let error = error_of(job(&sandbox, counts_keys), &sandbox);
    assert!(error.contains("mapreduce.job.counters.max"), "{error}");
}

#[test]
fn a_stopped_attempt_cannot_read_on() {
    let (sandbox, stage) = (sandbox(&["a\n"]), Arc::new(AtomicUsize::new(0)));
    let shared = Arc::clone(&stage);
    let reads = move |_: &Text, cx: &mut Lines| {
        let mut file = cx.open_input(cx.input_file()?)?;
        shared.store(1, SeqCst);
        wait_until(|| cx.check_killed().is_err());
        shared.store(if std::io::Read::read(&mut file, &mut [0]).is_err() { 2 } else { 3 }, SeqCst);
        Ok(())
    };
    let handle = Cluster::new(&sandbox.conf).unwrap().submit(&job(&sandbox, reads)).unwrap();
    wait_until(|| stage.load(SeqCst) == 1);
    handle.kill();
    handle.wait_for_completion(false).unwrap_err();
    wait_until(|| stage.load(SeqCst) > 1);
    assert_eq!(stage.load(SeqCst), 2);
}

#[test]
fn a_retry_gets_the_disk_that_the_failed_attempt_spilled_to() {
    let lines: String = (0..5000).map(|number| format!("{number}\n")).collect();
    let mut sandbox = sandbox(&[&lines]);
    sandbox.conf.set("mr.memory", "16k");
    let scratch = sandbox.path("scratch");
    let entries = |folder: &std::path::Path| std::fs::read_dir(folder).unwrap().flatten().map(|e| e.path());
    let spills = move || entries(&scratch).map(|job| entries(&job).count()).sum::<usize>();
    let flaky = move |line: &Text, cx: &mut Lines| match (line.to_str()?, cx.attempt_id().attempt()) {
        ("4999", 0) if spills() > 0 => bail!("once"),
        ("0", 1) if spills() > 0 => Err(permanent("the first attempt's spill is still there")),
        _ => Ok(()),
    };
    let counters = job(&sandbox, flaky).wait_for_completion(false).unwrap().counters;
    assert_eq!(counters.value(JobCounter::NumFailedMaps), 1);
}

#[test]
fn bad_input_is_not_retried() {
    let (sandbox, calls) = (sandbox(&["1\nx\n"]), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&calls);
    let parses = move |line: &Text, _: &mut Lines| {
        counted.fetch_add(1, SeqCst);
        Ok(line.to_str()?.parse::<u8>().map(drop)?)
    };
    let error = error_of(job(&sandbox, parses), &sandbox);
    assert!(error.ends_with("0.txt: in the line at byte 2: invalid digit found in string"), "{error}");
    assert_eq!(calls.load(SeqCst), 2);
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    for (key, value, cause) in [
        ("mapreduce.input.fileinputformat.inputdir", "/no/such/input", "/no/such/input"),
        ("mapreduce.output.fileoutputformat.outputdir", "/", "already exists"),
        ("mapreduce.task.io.sort.mb", "1O", "mapreduce.task.io.sort.mb"),
        ("mapreduce.output.fileoutputformat.compress", "ture", "mapreduce.output.fileoutputformat.compress"),
        ("mr.memroy", "1g", "did you mean mr.memory?"),
        ("mr.task.isolation", "process", "Job::from_fn"),
    ] {
        let mut sandbox = sandbox(&["a\n"]);
        sandbox.conf.set(key, value);
        let error = error_of(job(&sandbox, |_, _| panic!("it ran")), &sandbox);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_hung_thread_fails_the_job_and_points_to_isolation() {
    let mut sandbox = sandbox(&["a\n"]);
    sandbox.conf.set("mapreduce.task.timeout", 50);
    let hangs = |_: &Text, _: &mut Lines| loop {
        std::thread::park();
    };
    let error = error_of(job(&sandbox, hangs), &sandbox);
    assert!(error.contains("timed out") && error.contains("mr.task.isolation=process"), "{error}");
}

#[test]
fn a_running_job_shows_itself_and_can_be_killed() {
    let sandbox = sandbox(&["a\n", "b\n"]);
    let cluster = Cluster::new(&sandbox.conf).unwrap();
    let handle = cluster.submit(&job(&sandbox, hold_until(&Arc::default()))).unwrap();
    wait_until(|| handle.report().attempts.iter().filter(|a| a.status == "holding").count() == 2);
    let metrics = cluster.cluster_status().unwrap();
    assert_eq!([metrics.running_maps, metrics.occupied_map_slots, metrics.map_slots], [2; 3]);
    assert_eq!([metrics.running_reduces, metrics.total_job_submissions, metrics.trackers], [0, 1, 1]);
    assert_eq!(handle.status().state, State::Running);

    handle.kill();
    assert!(handle.wait_for_completion(false).unwrap_err().to_string().contains("killed"));
    assert_eq!(
        (handle.status().state, handle.counters().value(JobCounter::NumKilledMaps)),
        (State::Killed, 2)
    );
    assert_eq!(cluster.cluster_status().unwrap().running_maps, 0);
    assert_eq!(sandbox.litter(), [""; 0]);
}

#[test]
fn counters_and_progress_are_live() {
    let (sandbox, gate) = (sandbox(&[&"a\n".repeat(100_000)]), Arc::new(AtomicBool::new(false)));
    let open = Arc::clone(&gate);
    let slow = move |_: &Text, cx: &mut Lines| {
        cx.increment(Seen::Lines, 1);
        std::thread::sleep(Duration::from_micros(if open.load(SeqCst) { 0 } else { 500 }));
        Ok(())
    };
    let handle = Cluster::new(&sandbox.conf).unwrap().submit(&job(&sandbox, slow)).unwrap();
    wait_until(|| handle.counters().value(Seen::Lines) > 0 && handle.status().map_progress > 0.0);
    assert!(handle.counters().value(TaskCounter::MapInputRecords) < 100_000);
    gate.store(true, SeqCst);
    assert_eq!(handle.wait_for_completion(false).unwrap().counters.value(Seen::Lines), 100_000);
}

#[test]
fn waiting_jobs_start_by_priority_and_then_by_age() {
    let mut conf = Configuration::new();
    conf.set("mr.slots", 1);
    let (cluster, gate, order) =
        (Cluster::new(&conf).unwrap(), Arc::default(), Arc::new(Mutex::new(Vec::new())));
    let blocker = sandbox(&["a\n"]);
    let first = cluster.submit(&job(&blocker, hold_until(&gate))).unwrap();
    wait_until(|| first.status().state == State::Running);
    let submit = |(name, priority): (&'static str, &str)| -> (Sandbox, JobHandle) {
        let (mut sandbox, order) = (sandbox(&["a\n"]), Arc::clone(&order));
        sandbox.conf.set("mapreduce.job.priority", priority);
        let note = move |_: &Text, _: &mut Lines| {
            order.lock().push(name);
            Ok(())
        };
        let handle = cluster.submit(&job(&sandbox, note)).unwrap();
        (sandbox, handle)
    };
    let jobs = [("low", "LOW"), ("old", "NORMAL"), ("young", "NORMAL"), ("high", "HIGH"), ("raised", "LOW")]
        .map(submit);
    jobs[4].1.set_priority(JobPriority::VeryHigh);
    assert!(jobs.iter().all(|(_, handle)| handle.status().state == State::Prep));
    gate.store(true, SeqCst);
    for handle in jobs.iter().map(|(_, handle)| handle).chain([&first]) {
        handle.wait_for_completion(false).unwrap();
    }
    assert_eq!(*order.lock(), ["raised", "high", "old", "young", "low"]);
}

fn skipped(sandbox: &Sandbox) -> String {
    let file = std::fs::read_dir(sandbox.path("out/_logs/skip")).unwrap().next().unwrap().unwrap();
    std::fs::read_to_string(file.path()).unwrap()
}

#[test]
fn bad_records_are_skipped_counted_and_saved() {
    let mut sandbox = sandbox(&["bad1\na\na\nbad2\nbad3\nb\nbad4\n"]);
    sandbox.conf.set("mapreduce.map.skip.maxrecords", 1);
    let picky =
        |line: &Text, _: &mut Lines| if line.starts_with(b"bad") { Err(anyhow!("no")) } else { Ok(()) };
    let counters = job(&sandbox, picky).wait_for_completion(false).unwrap().counters;
    assert_eq!(sandbox.parts(), [b"a\t2\nb\t1\n"]);
    assert_eq!(
        [TaskCounter::MapSkippedRecords, TaskCounter::MapInputRecords].map(|c| counters.value(c)),
        [4, 3]
    );
    let saved = skipped(&sandbox);
    assert_eq!(
        saved.lines().filter_map(|line| line.rsplit('\t').next()).collect::<Vec<_>>(),
        ["bad1", "bad2", "bad3", "bad4"]
    );
    assert!(saved.contains("0.txt in the line at byte 9\t"), "{saved}");
}

/// As a script does, this reducer meets its bad group long before it says so.
#[derive(Clone, Default)]
struct FailsLate {
    poisoned: bool,
}

impl Reducer<LongWritable, Text> for FailsLate {
    type KeyOut = LongWritable;
    type ValueOut = NullWritable;

    fn reduce(
        &mut self,
        key: &LongWritable,
        _: &mut Values<LongWritable, Text>,
        cx: &mut Context<LongWritable, NullWritable>,
    ) -> Result<()> {
        self.poisoned |= key.0 == 74;
        cx.write(key, ())
    }

    fn cleanup(&mut self, _: &mut Context<LongWritable, NullWritable>) -> Result<()> {
        ensure!(!self.poisoned, "poisoned");
        Ok(())
    }
}

#[test]
fn a_bad_group_is_found_even_if_the_failure_comes_late() {
    let mut sandbox = sandbox(&[&"x\n".repeat(200), &"y\n".repeat(200)]);
    sandbox.conf.set("mapreduce.reduce.skip.maxgroups", 1);
    let stages = Job::builder(&sandbox.conf, "late").input(TextInputFormat).mapper(Identity);
    let job = stages.reducer(FailsLate::default()).output(TextOutputFormat).build().unwrap();
    let counters = job.wait_for_completion(false).unwrap().counters;
    let counts = [
        TaskCounter::ReduceSkippedGroups,
        TaskCounter::ReduceSkippedRecords,
        TaskCounter::ReduceOutputRecords,
    ];
    assert_eq!(counts.map(|counter| counters.value(counter)), [1, 2, 199]);
    let input = [TaskCounter::ReduceInputGroups, TaskCounter::ReduceInputRecords];
    assert_eq!(input.map(|counter| counters.value(counter)), [199, 398]);
    assert_eq!(skipped(&sandbox), "74\tx\n74\ty\n");
}

#[test]
fn nothing_is_skipped_for_a_failure_that_no_record_causes() {
    let mut sandbox = sandbox(&["a\n"]);
    sandbox.write("cut.gz", [0x1f, 0x8b, 8]);
    sandbox.conf.set("mapreduce.map.skip.maxrecords", 1000);
    let error = error_of(job(&sandbox, |_, _| Ok(())), &sandbox);
    assert!(error.contains("cut.gz") && error.contains("truncated"), "{error}");
}

#[test]
fn nothing_is_skipped_for_a_failing_disk() {
    // Only the long record needs a spill. A bad one before it starts the search first.
    for first in ["good", "bad"] {
        let mut sandbox = sandbox(&[&format!("{first}\n{}\nlast\n", "x".repeat(100_000))]);
        sandbox.conf.set("mapreduce.map.skip.maxrecords", 1);
        sandbox.conf.set("mr.memory", "16k");
        sandbox.conf.set("mapreduce.cluster.local.dir", "/dev/null/scratch");
        let picky = |line: &Text, _: &mut Lines| if *line == "bad" { Err(anyhow!("no")) } else { Ok(()) };
        let error = error_of(job(&sandbox, picky), &sandbox);
        assert!(error.contains("cannot create a folder in /dev/null/scratch"), "{error}");
    }
}

#[test]
fn a_task_in_a_batch_is_charged_for_its_own_failures_alone() {
    let sandbox = sandbox(&["a\n"; 400]);
    let launches = AtomicUsize::new(0);
    let flaky = move |_: &Text, _: &mut Lines| {
        ensure!(launches.fetch_add(1, SeqCst) % 50 != 49, "one launch in fifty fails");
        Ok(())
    };
    let report = job(&sandbox, flaky).wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [b"a\t400\n"]);
    let [launched, failed] =
        [JobCounter::TotalLaunchedMaps, JobCounter::NumFailedMaps].map(|it| report.counters.value(it));
    assert!(failed >= 8 && launched < 600, "{failed} of {launched}");
    assert!(report.task_reports(TaskType::Map).iter().all(|task| task.state == State::Succeeded));
}

#[test]
fn an_idle_slot_takes_over_splits_of_an_exact_fold() {
    let (slow, fast) = ("slow\n".repeat(1000), "fast\n".repeat(1000));
    let mut sandbox = sandbox(&[]);
    (10..22).for_each(|number| sandbox.write(&number.to_string(), if number < 16 { &slow } else { &fast }));
    sandbox.conf.set("mr.memory", "4m");
    let dawdle = |line: &Text, _: &mut Lines| {
        std::thread::sleep(Duration::from_micros(if *line == "slow" { 200 } else { 0 }));
        Ok(())
    };
    let report = job(&sandbox, dawdle).wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [b"fast\t6000\nslow\t6000\n"]);
    assert_eq!(report.attempts.iter().map(|attempt| attempt.tasks).sum::<usize>(), 13);
    assert!((4..13).contains(&report.attempts.len()), "{}", report.attempts.len());
}

#[test]
fn a_caller_can_tell_how_a_job_ended_and_get_a_mappers_own_error() {
    let sandbox = sandbox(&["a\n"]);
    let ending = |result: Result<JobReport>| result.unwrap_err().downcast::<JobError>().unwrap();
    let failed = ending(job(&sandbox, |_, _| Err(std::fmt::Error.into())).wait_for_completion(false));
    assert_eq!((failed.kind(), failed.find()), (JobErrorKind::Failed, Some(&std::fmt::Error)));

    let held = job(&sandbox, hold_until(&Arc::default()));
    let handle = Cluster::new(&sandbox.conf).unwrap().submit(&held).unwrap();
    handle.kill();
    assert_eq!(ending(handle.wait_for_completion(false)).kind(), JobErrorKind::Killed);

    std::fs::create_dir(sandbox.path("out")).unwrap();
    assert_eq!(ending(held.wait_for_completion(false)).kind(), JobErrorKind::Refused);
}

#[test]
fn values_stay_in_input_order_when_early_splits_end_last() {
    let numbers: Vec<_> = (100..164).map(|number| format!("{number}\n")).collect();
    let sandbox = sandbox(&[]);
    numbers.iter().for_each(|line| sandbox.write(line.trim(), line));
    let mapper = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<NullWritable, Text>| {
        std::thread::sleep(Duration::from_millis(if cx.partition() < 4 { 150 } else { 0 }));
        cx.write((), line)
    });
    let job =
        Job::builder(&sandbox.conf, "order").input(TextInputFormat).mapper(mapper).output(TextOutputFormat);
    let report = job.build().unwrap().wait_for_completion(false).unwrap();
    assert!(report.attempts.len() > 17, "sixteen batches and a reducer");
    assert_eq!(sandbox.parts(), [numbers.concat().into_bytes()]);
}

#[test]
fn jobs_that_a_program_runs_at_once_share_their_slots() {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    let with_one_slot = || {
        let mut sandbox = sandbox(&["a\n"]);
        // No other test has this size.
        [("mr.slots", "1"), ("mr.memory", "77m")]
            .iter()
            .for_each(|(key, value)| sandbox.conf.set(key, value));
        sandbox.conf.set("mapreduce.map.maxattempts", 1);
        sandbox
    };
    let alone = move |_: &Text, _: &mut Lines| {
        assert_eq!(RUNNING.fetch_add(1, SeqCst), 0);
        // A task's own job must not wait for the task's slot.
        job(&with_one_slot(), |_, _| Ok(())).wait_for_completion(false)?;
        std::thread::sleep(Duration::from_millis(50));
        RUNNING.fetch_sub(1, SeqCst);
        Ok(())
    };
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| job(&with_one_slot(), alone).wait_for_completion(false).unwrap());
        }
    });
}
