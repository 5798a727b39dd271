//! Job records of a program that uses the library. Cargo points `XDG_STATE_HOME` into `target`.

use std::time::{Duration, Instant};

use mr_mapreduce::history::{History, JobRecord};
use mr_mapreduce::prelude::*;
use mr_mapreduce::{JobHandle, JobPriority, Phase, State};

use crate::sandbox::Sandbox;

/// A job whose one map runs until the sandbox has a file `go`.
fn submit(cluster: &Cluster, sandbox: &Sandbox) -> JobHandle {
    sandbox.write("a", "one line\n");
    let go = sandbox.path("go");
    let wait = map_fn(move |_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| {
        while !go.exists() {
            cx.progress()?;
            std::thread::sleep(Duration::from_millis(5));
        }
        cx.write(line, ())
    });
    let job = Job::builder(&sandbox.conf, "waits").input(TextInputFormat).mapper(wait);
    cluster.submit(&job.output(TextOutputFormat).build().unwrap()).unwrap()
}

fn record_when(job: &JobHandle, is_ready: impl Fn(&JobRecord) -> bool) -> JobRecord {
    let start = Instant::now();
    loop {
        let record = History::from_env().unwrap().job(&job.id()).unwrap();
        match record {
            Some(record) if is_ready(&record) => return record,
            _ => assert!(start.elapsed() < Duration::from_secs(30), "{record:?}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn requests_reach_one_job_of_a_shared_cluster() {
    let (history, mut conf) = (History::from_env().unwrap(), Configuration::new());
    conf.set("mr.slots", 3);
    let (cluster, sandboxes) = (Cluster::new(&conf).unwrap(), [Sandbox::new(), Sandbox::new()]);
    let [doomed, spared] = sandboxes.each_ref().map(|sandbox| submit(&cluster, sandbox));
    let both_run = |record: &JobRecord| record.cluster.as_ref().unwrap().metrics.running_maps == 2;
    let jobs = vec![record_when(&doomed, both_run), record_when(&spared, both_run)];
    let listing = mr_mapreduce::history::Listing { jobs, skipped: Vec::new() };
    let metrics = listing.cluster_status(Default::default());
    assert_eq!((metrics.running_maps, metrics.map_slots, metrics.total_job_submissions), (2, 3, 2));

    history.set_priority(&spared.id(), JobPriority::High).unwrap();
    history.kill(&doomed.id()).unwrap();
    assert!(doomed.wait_for_completion(false).unwrap_err().to_string().ends_with("was killed"));
    assert!(!sandboxes[0].path("out").exists());
    record_when(&doomed, |record| record.status.state == State::Killed);
    record_when(&spared, |record| record.status.priority == JobPriority::High);

    std::fs::write(sandboxes[1].path("go"), "").unwrap();
    let report = spared.wait_for_completion(false).unwrap();
    assert_eq!(record_when(&spared, |record| record.status.state.is_complete()).counters, report.counters);
    assert!(history.kill(&spared.id()).unwrap_err().to_string().ends_with("is not running"));
}

#[test]
fn time_in_setup_is_told_apart() {
    const PAUSE: Duration = Duration::from_millis(50);

    #[derive(Clone)]
    struct SlowStart;

    impl Mapper<LongWritable, Text> for SlowStart {
        type KeyOut = Text;
        type ValueOut = Text;

        fn setup(&mut self, _: &mut Context<Text, Text>) -> Result<()> {
            std::thread::sleep(PAUSE);
            Ok(())
        }

        fn map(&mut self, _: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
            std::thread::sleep(PAUSE);
            cx.write(line, line)
        }
    }

    impl Reducer<Text, Text> for SlowStart {
        type KeyOut = Text;
        type ValueOut = Text;

        fn setup(&mut self, cx: &mut Context<Text, Text>) -> Result<()> {
            Mapper::setup(self, cx)
        }

        fn reduce(
            &mut self,
            key: &Text,
            _: &mut Values<Text, Text>,
            cx: &mut Context<Text, Text>,
        ) -> Result<()> {
            self.map(&LongWritable(0), key, cx)
        }
    }

    let sandbox = Sandbox::new();
    sandbox.write("a", "one line\n");
    let stages =
        Job::builder(&sandbox.conf, "slow").input(TextInputFormat).mapper(SlowStart).reducer(SlowStart);
    let job = stages.output(TextOutputFormat).build().unwrap();
    let job = Cluster::new(&sandbox.conf).unwrap().submit(&job).unwrap();
    let totals = record_when(&job, |record| record.status.state == State::Succeeded).timeline.totals;
    for (phase, pauses) in [(Phase::Setup, 2), (Phase::Map, 1), (Phase::Reduce, 1)] {
        let least = (pauses * PAUSE).as_micros() as u64;
        assert!(totals.iter().any(|total| total.0 == phase && total.1 >= least), "{phase:?} in {totals:?}");
    }
}

/// Never change this file: every later release must read it.
#[test]
fn version_1_is_read() {
    let listing = History::at(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/records")).list().unwrap();
    let [job] = &listing.jobs[..] else { panic!("{listing:?}") };
    assert_eq!((job.version, job.status.name.as_str(), job.status.state), (1, "visits", State::Succeeded));
    assert_eq!(job.counters.value(TaskCounter::MapInputRecords), 3);
    assert_eq!(job.cluster.as_ref().unwrap().metrics.map_slots, 2);
    assert!(job.maps.failures[0].message.contains("try again"));
    let first = &job.timeline.lanes[0].1[0];
    assert_eq!((first.phase, first.wasted, first.attempt.as_deref()), (Phase::Map, true, Some("m_000000_0")));
    assert_eq!(job.partitions.largest.len(), 2);
    assert!(job.settings.iter().any(|setting| setting.key == "mr.slots" && setting.value == "2"));
}
