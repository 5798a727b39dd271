//! Tasks that write many files.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mr_io::AnyWritable;
use mr_io::sequence_file::Reader;
use mr_mapreduce::prelude::*;

use crate::probe::assert_fails;
use crate::sandbox::Sandbox;

/// Writes each value to the path that its key names.
fn scatter(
    format: impl OutputFormat<NullWritable, Text>,
) -> impl Mapper<Text, Text, KeyOut = Text, ValueOut = Text> {
    let mut outputs = MultipleOutputs::new("scatter", format).unwrap();
    map_fn(move |key: &Text, value: &Text, cx: &mut Context<Text, Text>| outputs.write_to(cx, key, (), value))
}

fn run(
    sandbox: &Sandbox,
    mapper: impl Mapper<Text, Text, KeyOut = Text, ValueOut = Text>,
) -> Result<JobReport> {
    let stages = Job::builder(&sandbox.conf, "scatter").input(KeyValueTextInputFormat).mapper(mapper);
    stages.output(LazyOutputFormat::new(TextOutputFormat)).build()?.wait_for_completion(false)
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path("out").join(name)).unwrap()
}

/// Text output that fails once more than a few of its files are open.
#[derive(Default)]
struct FewAtOnce(Arc<()>);

struct Counted {
    writer: Box<dyn RecordWriter<NullWritable, Text>>,
    _token: Arc<()>,
}

impl OutputFormat<NullWritable, Text> for FewAtOnce {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<NullWritable, Text>>> {
        ensure!(Arc::strong_count(&self.0) < 8, "too many open files");
        Ok(Box::new(Counted {
            writer: TextOutputFormat.named_writer(task, name)?,
            _token: Arc::clone(&self.0),
        }))
    }
}

impl RecordWriter<NullWritable, Text> for Counted {
    fn write(&mut self, key: &NullWritable, value: &Text) -> Result<()> {
        self.writer.write(key, value)
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.writer.close()
    }
}

#[test]
fn hundreds_of_files_need_few_descriptors_and_little_memory() {
    const FILES: usize = 300;
    let mut sandbox = Sandbox::new();
    sandbox.conf.set("mr.memory", "64k");
    sandbox
        .write("a", (0..FILES * 10).map(|n| format!("{}/f{}\t{n}\n", n % 10, n % FILES)).collect::<String>());
    run(&sandbox, scatter(FewAtOnce::default())).unwrap();
    for file in 0..FILES {
        let expected: String = (0..10).map(|round| format!("{}\n", round * FILES + file)).collect();
        assert_eq!(text(&sandbox, &format!("{}/f{file}-m-00000", file % 10)), expected);
    }
}

#[test]
fn named_outputs_have_their_own_types_and_counters() {
    for (api, setting, group) in [
        (
            "new",
            "mapreduce.multipleoutputs.counters",
            "org.apache.hadoop.mapreduce.lib.output.MultipleOutputs",
        ),
        ("old", "mo.counters", "org.apache.hadoop.mapred.lib.MultipleOutputs"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.conf.set("mr.api", api);
        sandbox.conf.set(setting, true);
        sandbox.write("a", "a\nb\nc\nd\ne\n");
        let mut keys = MultipleOutputs::<Text, NullWritable>::new("keys", TextOutputFormat).unwrap();
        let mut any =
            MultipleOutputs::<AnyWritable, NullWritable>::new("any", SequenceFileOutputFormat).unwrap();
        let reducer =
            reduce_fn(move |key: &Text, _: &mut Values<Text, Text>, cx: &mut Context<Text, Text>| {
                keys.write(cx, key, ())?;
                any.write_to(cx, key, AnyWritable::from(IntWritable(7)), ())
            });
        let stages = Job::builder(&sandbox.conf, "named").input(KeyValueTextInputFormat).mapper(Identity);
        let job = stages.reducer(reducer).output(TextOutputFormat).build().unwrap();
        let counters = job.wait_for_completion(false).unwrap().counters;
        assert_eq!((counters.value((group, "keys")), counters.value((group, "e"))), (5, 1));
        assert_eq!(counters.value(TaskCounter::ReduceOutputRecords), 0);
        assert_eq!(text(&sandbox, "keys-r-00000"), "a\nb\nc\nd\ne\n");
        let (mut file, mut number) = (Reader::open(sandbox.path("out/e-r-00000")).unwrap(), IntWritable(0));
        assert!(file.next(&mut number, &mut NullWritable).unwrap() && number.0 == 7);
    }
}

#[test]
fn a_failed_attempt_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "a\nb\nc\nd\ne\nf\n");
    let (mut outputs, failed) = (
        MultipleOutputs::<Text, NullWritable>::new("x", TextOutputFormat).unwrap(),
        Arc::new(AtomicBool::new(false)),
    );
    let flaky = map_fn(move |key: &Text, _: &Text, cx: &mut Context<Text, Text>| {
        outputs.write_to(cx, key, key, ())?;
        ensure!(key.as_bytes() != b"e" || failed.swap(true, Relaxed), "once");
        Ok(())
    });
    run(&sandbox, flaky).unwrap();
    assert_eq!(sandbox.parts().concat(), b"a\nb\nc\nd\ne\nf\n");
}

#[test]
fn each_map_of_a_batch_keeps_its_files_while_the_combiner_runs() {
    let mut sandbox = Sandbox::new();
    sandbox.conf.set("mr.slots", 1);
    sandbox.conf.set("mr.memory", "16k");
    let lines: String = (0..2000).map(|number| format!("{number}\n")).collect();
    ["a", "b"].iter().for_each(|name| sandbox.write(name, &lines));
    let mut copies = MultipleOutputs::<Text, NullWritable>::new("copy", TextOutputFormat).unwrap();
    let mapper = map_fn(move |key: &Text, value: &Text, cx: &mut Context<Text, Text>| {
        cx.write(key, value)?;
        copies.write(cx, key, ())
    });
    let stages = Job::builder(&sandbox.conf, "copies").input(KeyValueTextInputFormat).mapper(mapper);
    stages.combiner(Identity).output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!([text(&sandbox, "copy-m-00000"), text(&sandbox, "copy-m-00001")], [&*lines; 2]);
}

#[test]
fn misuse_fails_the_job() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "a\tvalue\n");
    assert_fails(run(&sandbox, MultithreadedMapper::new(scatter(TextOutputFormat))), &["another thread"]);
    let mut outputs = MultipleOutputs::<Text, NullWritable>::new("x", TextOutputFormat).unwrap();
    let combiner = reduce_fn(move |key: &Text, _: &mut Values<Text, Text>, cx: &mut Context<Text, Text>| {
        outputs.write(cx, key, ())
    });
    let stages = Job::builder(&sandbox.conf, "combined").input(KeyValueTextInputFormat).mapper(Identity);
    let job = stages.combiner(combiner).output(TextOutputFormat).build().unwrap();
    assert_fails(job.wait_for_completion(false), &["not a combiner"]);
    assert_fails(MultipleOutputs::<Text, Text>::new("part", TextOutputFormat), &["\"part\""]);
    for path in ["../../up", "a/../../../up", sandbox.path("up").to_str().unwrap()] {
        sandbox.write("a", format!("1\n2\n3\n4\n5\n{path}\tvalue\n"));
        assert_fails(run(&sandbox, scatter(TextOutputFormat)), &["leads out of the output folder"]);
    }
    assert!(!sandbox.path("out").exists() && !sandbox.path("up-m-00000").exists());
}

#[test]
fn an_output_format_can_pick_each_records_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "a\t1\nb\t2\nc\t3\nd\t4\ne\t5\ne\t6\n");
    let by_key = MultipleOutputFormat::new(TextOutputFormat, |key: &Text, _: &Text, leaf, path| {
        path.set([key, &b"/"[..], leaf].concat());
    });
    let stages = Job::builder(&sandbox.conf, "by key").input(KeyValueTextInputFormat).mapper(Identity);
    stages.output(by_key).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!(
        [text(&sandbox, "a/part-r-00000"), text(&sandbox, "e/part-r-00000")],
        ["a\t1\n", "e\t5\ne\t6\n"]
    );
}
