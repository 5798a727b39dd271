//! Chains and the multithreaded mapper.

use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use mr_mapreduce::prelude::*;
use mr_mapreduce::testing::Driver;

const THREADS: &str = "mapreduce.mapper.multithreadedmapper.threads";

/// Adds its letter to each key, emits in `setup` and `cleanup`, and counts its calls.
#[derive(Clone)]
struct Mark(&'static str);

impl Mapper<Text, LongWritable> for Mark {
    type KeyOut = Text;
    type ValueOut = LongWritable;

    fn setup(&mut self, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        cx.write(format!("<{}", self.0), 0)
    }

    fn map(&mut self, key: &Text, value: &LongWritable, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        cx.increment(("calls", self.0), 1);
        cx.write(format!("{key}{}", self.0), value)
    }

    fn cleanup(&mut self, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        cx.write(format!(">{}", self.0), 0)
    }
}

/// Passes records on up to the one with this value.
#[derive(Clone)]
struct Until(i64, bool);

impl Mapper<LongWritable, LongWritable> for Until {
    type KeyOut = LongWritable;
    type ValueOut = LongWritable;

    fn map(&mut self, key: &LongWritable, value: &LongWritable, cx: &mut Cx) -> Result<()> {
        self.1 = value.0 == self.0;
        cx.write(key, value)
    }

    fn is_done(&self) -> bool {
        self.1
    }
}

type Cx<'a> = Context<'a, LongWritable, LongWritable>;

fn numbers(count: i64) -> Vec<(LongWritable, LongWritable)> {
    (0..count).map(|n| (LongWritable(n), LongWritable(n))).collect()
}

#[test]
fn a_chain_passes_on_all_that_its_stages_emit_and_count() -> Result<()> {
    let chain = ChainMapper::new(Mark("a"), Mark("b")).then(Mark("c"));
    let output = Driver::mapper(chain).input([("x", 1)]).run()?;
    assert_eq!(output.text().replace("\t0\n", " "), "<c <bc <abc xabc\t1\n>abc >bc >c ");
    assert_eq!(["a", "b", "c"].map(|name| output.counters().value(("calls", name))), [1, 3, 5]);
    assert_eq!(output.counters().value(TaskCounter::MapOutputRecords), 7);

    let chain = ChainReducer::new(Sum, Mark("a")).then(Inverse);
    let output = Driver::<Text, LongWritable, _, _>::reducer(chain).input([("x", 1), ("x", 2)]).run()?;
    assert_eq!(output.text(), "0\t<a\n3\txa\n0\t>a\n");
    assert_eq!(output.counters().value(("calls", "a")), 1);
    Ok(())
}

#[test]
fn a_chain_keeps_its_buffers_between_records() -> Result<()> {
    let is_roomy = map_fn(|word: &Text, _: &LongWritable, cx: &mut Context<Text, BooleanWritable>| {
        cx.write("", word.0.capacity() >= 1000)
    });
    let driver = Driver::mapper(ChainMapper::new(TokenCounter, is_roomy));
    assert_eq!(driver.lines(&format!("{}\nx", "x".repeat(1000))).run()?.text(), "\ttrue\n\ttrue\n");
    Ok(())
}

#[test]
fn a_mapper_that_is_done_ends_the_input() -> Result<()> {
    let chained =
        Driver::<LongWritable, LongWritable, _, _>::mapper(ChainMapper::new(Identity, Until(70, false)));
    let threaded = Driver::mapper(MultithreadedMapper::new(Until(70, false)));
    for driver in [chained, threaded] {
        let output = driver.input(numbers(5000)).run()?;
        assert_eq!(output.records(), numbers(71));
        assert!(output.counters().value(TaskCounter::MapInputRecords) < 500);
    }
    Ok(())
}

#[test]
fn threads_give_the_output_of_one() -> Result<()> {
    let repeat = map_fn(|key: &LongWritable, n: &LongWritable, cx: &mut Cx| {
        cx.increment(("test", "records"), 1);
        (0..if n.0 % 1000 == 7 { 2000 } else { n.0 % 3 }).try_for_each(|copy| cx.write(key, copy))
    });
    for (threads, count) in [(1, 3000), (3, 0), (3, 1), (4, 5000)] {
        let expected = Driver::mapper(repeat.clone()).input(numbers(count)).run()?;
        let driver = Driver::mapper(MultithreadedMapper::new(repeat.clone())).set(THREADS, threads);
        let found = driver.input(numbers(count)).run()?;
        assert!(found.records() == expected.records(), "{threads} threads, {count} records");
        assert_eq!(found.counters().value(("test", "records")), count);
    }
    let marked =
        Driver::mapper(MultithreadedMapper::new(Mark("a"))).set(THREADS, 2).input([("x", 0)]).run()?;
    assert_eq!(marked.text().replace("\t0\n", " "), "<a <a xa >a >a ");
    Ok(())
}

#[test]
fn threads_run_at_once_but_not_far_ahead() -> Result<()> {
    let (started, heard) = mpsc::channel();
    let (heard, emitted) = (Arc::new(std::sync::Mutex::new(heard)), Arc::new(AtomicI64::new(0)));
    let mapper = map_fn(move |_: &LongWritable, n: &LongWritable, cx: &mut Cx| match n.0 {
        0 => {
            heard.lock().unwrap().recv_timeout(Duration::from_secs(60))?;
            std::thread::sleep(Duration::from_millis(100));
            cx.write(0, emitted.load(SeqCst))
        }
        _ => {
            started.send(())?;
            (0..20_000).try_for_each(|_| cx.write(1, emitted.fetch_add(1, SeqCst)))
        }
    });
    let output = Driver::mapper(MultithreadedMapper::new(mapper)).set(THREADS, 2).input(numbers(2)).run()?;
    assert_eq!(output.records().len(), 20_001);
    assert!(output.records()[0].1.0 < 2000, "{:?}", output.records()[0]);
    Ok(())
}

#[test]
fn a_threads_error_or_panic_fails_the_task() {
    let run = |threads: i32, bad: i64| {
        let mapper = map_fn(move |key: &LongWritable, n: &LongWritable, cx: &mut Cx| {
            assert!(n.0 != 900, "too big");
            ensure!(n.0 != bad, "unlucky");
            (0..50).try_for_each(|_| cx.write(key, n))
        });
        let driver = Driver::mapper(MultithreadedMapper::new(mapper)).set(THREADS, threads);
        format!("{:#}", driver.input(numbers(2000)).run().unwrap_err())
    };
    for (error, expected) in [
        (run(4, 13), "key \"13\": unlucky"),
        (run(4, -1), "too big"),
        (run(4, -1), "still at key \"900\""),
        (run(0, -1), THREADS),
    ] {
        assert!(error.contains(expected), "{error}");
    }
}
