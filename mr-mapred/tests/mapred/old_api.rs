//! The old API, with a user's own stages and formats.

use std::io::Write;
use std::time::Duration;

use mr_io::fs::WriteFile;
use mr_mapred::prelude::*;

/// The numbers from 0 to 9, in as many splits as the job asks for.
struct Digits;

impl InputFormat for Digits {
    type Key = IntWritable;
    type Value = NullWritable;
    type Split = FileSplit;

    fn get_splits(&self, _: &JobConf, hint: usize) -> Result<Vec<FileSplit>> {
        let length = 10 / hint as u64;
        Ok((0..hint as u64)
            .map(|n| FileSplit { path: Path::new("digits"), start: n * length, length })
            .collect())
    }

    fn get_record_reader(
        &self,
        split: &FileSplit,
        _: &JobConf,
        _: &Task,
    ) -> Result<Box<dyn RecordReader<IntWritable, NullWritable>>> {
        Ok(Box::new(DigitReader(split.range())))
    }
}

struct DigitReader(std::ops::Range<u64>);

impl RecordReader<IntWritable, NullWritable> for DigitReader {
    fn next(&mut self, key: &mut IntWritable, _: &mut NullWritable) -> Result<bool> {
        Ok(self.0.next().map(|digit| key.0 = digit as i32).is_some())
    }
}

/// Writes `key=value;`.
struct Pairs;

impl OutputFormat<Text, IntWritable> for Pairs {
    fn get_record_writer(
        &self,
        _: &JobConf,
        name: &std::path::Path,
        task: &Task,
    ) -> Result<Box<dyn RecordWriter<Text, IntWritable>>> {
        Ok(Box::new(PairWriter(task.create_output(name)?)))
    }

    fn check_output_specs(&self, conf: &JobConf) -> Result<()> {
        ensure!(!conf.contains("pairs.refuse"), "no pairs today");
        Ok(())
    }
}

struct PairWriter(Box<dyn WriteFile>);

impl RecordWriter<Text, IntWritable> for PairWriter {
    fn write(&mut self, key: &Text, value: &IntWritable) -> Result<()> {
        Ok(write!(self.0, "{key}={value};")?)
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(self.0.finish()?)
    }
}

/// Emits each number as even or odd, and at the end the start of its split.
#[derive(Clone, Default)]
struct Parity {
    start: i32,
}

type Out<'a, 'b> = OutputCollector<'a, 'b, Text, IntWritable>;

impl Mapper<IntWritable, NullWritable> for Parity {
    type KeyOut = Text;
    type ValueOut = IntWritable;

    fn configure(&mut self, conf: &JobConf) -> Result<()> {
        self.start = conf.get_int("map.input.start", -1)?;
        Ok(())
    }

    fn map(
        &mut self,
        n: &IntWritable,
        _: &NullWritable,
        output: &mut Out,
        reporter: &mut Reporter,
    ) -> Result<()> {
        reporter.incr_counter(("test", "numbers"), 1);
        output.collect(["even", "odd"][n.0 as usize % 2], n)
    }

    fn close(&mut self, output: &mut Out, reporter: &mut Reporter) -> Result<()> {
        ensure!(reporter.input_split()?.file().is_some_and(|split| split.start == self.start as u64));
        reporter.set_status("closed");
        output.collect("starts", self.start)
    }
}

#[derive(Clone)]
struct Add;

impl Reducer<Text, IntWritable> for Add {
    type KeyOut = Text;
    type ValueOut = IntWritable;

    fn reduce(
        &mut self,
        key: &Text,
        values: &mut Values<Text, IntWritable>,
        output: &mut Out,
        _: &mut Reporter,
    ) -> Result<()> {
        output.collect(key, values.merge(|total, value| total.0 += value.0)?)
    }
}

/// Sends the key in the side file `alone` to the last reducer, and the others to the first.
#[derive(Clone, Default)]
struct Alone(String);

impl Partitioner<Text, IntWritable> for Alone {
    fn configure(&mut self, conf: &JobConf) -> Result<()> {
        self.0 = std::fs::read_to_string(conf.cache_file("alone")?)?;
        Ok(())
    }

    fn get_partition(&mut self, key: &Text, _: &IntWritable, partitions: usize) -> usize {
        if key.as_bytes() == self.0.as_bytes() { partitions - 1 } else { 0 }
    }
}

fn parity(conf: &Configuration) -> Result<JobConf> {
    let stages = JobConf::new(conf).input_format(Digits).mapper(Parity::default());
    stages.combiner(Add).partitioner(Alone::default()).reducer(Add).output_format(Pairs)
}

#[test]
fn a_job_of_old_parts_runs() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut job = JobConf::from_fn(parity, &Configuration::new())?;
    job.set_num_map_tasks(2);
    job.set_num_reduce_tasks(2);
    set_output_path(&mut job, folder.path().join("out"));
    let client = JobClient::new(&job)?;

    let failed = client.submit_job(&job)?;
    assert!(failed.wait_for_completion().is_err() && failed.is_complete() && !failed.is_successful());
    assert!(failed.failure_info().is_some_and(|cause| cause.contains("alone")));

    std::fs::write(folder.path().join("alone"), "odd")?;
    mr_mapreduce::add_cache_file(&mut job, folder.path().join("alone"));
    let running = client.submit_job(&job)?;
    running.wait_for_completion()?;
    let part = |name| std::fs::read_to_string(folder.path().join("out").join(name));
    assert_eq!([part("part-00000")?, part("part-00001")?], ["even=20;starts=5;", "odd=25;"]);
    assert!(running.is_successful());
    assert_eq!((running.map_progress(), running.reduce_progress()), (1.0, 1.0));
    assert_eq!(running.counters().value(("test", "numbers")), 10);
    assert!(running.handle().report().attempts.iter().any(|attempt| attempt.status == "closed"));

    let refusal =
        |job: &JobConf| client.submit_job(job).err().map(|error| error.to_string()).unwrap_or_default();
    assert!(refusal(&job).contains("already exists"));
    job.set("pairs.refuse", true);
    assert_eq!(refusal(&job), "no pairs today");
    Ok(())
}

#[test]
fn a_job_without_stages_copies_lines() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in"), "b\na\n")?;
    let mut job = JobConf::new(&Configuration::new());
    add_input_path(&mut job, folder.path().join("in"));
    set_output_path(&mut job, folder.path().join("out"));
    JobClient::new(&job)?.submit_job(&job)?.wait_for_completion()?;
    assert_eq!(std::fs::read_to_string(folder.path().join("out/part-00000"))?, "0\tb\n2\ta\n");
    Ok(())
}

#[test]
fn a_job_can_be_killed() -> Result<()> {
    let wait = map_fn(|_: &IntWritable, _: &NullWritable, cx: &mut Context<Text, Text>| {
        loop {
            cx.progress()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    });
    let job =
        JobConf::new(&Configuration::new()).input_format(Digits).mapper(wait).map_only(NullOutputFormat)?;
    let running = JobClient::new(&job)?.submit_job(&job)?;
    assert!(!running.is_complete());
    running.kill_job();
    assert!(running.wait_for_completion().is_err_and(|error| error.to_string().contains("killed")));
    Ok(())
}

#[test]
fn old_stages_and_jobs_can_be_tested_and_chained() -> Result<()> {
    let numbers = || (1..4).map(|n| (IntWritable(n), NullWritable));
    let chain = ChainMapper::new(Parity::default().into_mapper(), Inverse);
    let output = Driver::mapper(chain).input(numbers()).run()?;
    assert_eq!(output.text(), "1\todd\n2\teven\n3\todd\n0\tstarts\n");
    assert_eq!(output.counters().value(("test", "numbers")), 3);
    assert_eq!(Driver::reducer(Add.into_reducer()).input([("a", 1), ("a", 2)]).run()?.text(), "a\t3\n");

    let whole = Driver::<IntWritable, NullWritable, Text, IntWritable>::job(parity(&Configuration::new())?)?;
    let whole = whole.input(numbers());
    assert_eq!(whole.run()?.text(), "even\t2\nodd\t4\nstarts\t0\n");
    assert!(whole.check_combiner().is_err_and(|error| error.to_string().contains("key \"starts\"")));
    Ok(())
}

#[test]
fn a_job_with_several_inputs_is_checked_on_its_files() -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("a"), "1\n2\n6\n")?;
    std::fs::write(folder.path().join("b"), "")?;
    let parse = map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, IntWritable>| {
        cx.write("all", line.to_str()?.parse::<i32>()?)
    });
    let inputs = || {
        let add = |inputs: MultipleInputs<_, _>, name| {
            inputs.add(folder.path().join(name), TextInputFormat, parse.clone())
        };
        ["a", "b"].into_iter().fold(MultipleInputs::new(), add)
    };
    let (conf, midpoint) =
        (Configuration::new(), fold_fn(|a: &mut IntWritable, b: &IntWritable| a.0 = (a.0 + b.0) / 2));

    let sums = JobConf::new(&conf).inputs(inputs()).combiner(Add).reducer(Add).output_format(Pairs)?;
    let sums = Driver::<_, _, Text, IntWritable>::job_on_files(sums)?;
    assert_eq!(sums.run()?.text(), "all\t9\n");
    sums.check_combiner()?;

    std::fs::write(folder.path().join("a"), "10\n90\n20\n70\n30\n99\n")?;
    let old = JobConf::new(&conf).inputs(inputs()).combiner(midpoint.clone()).reducer(midpoint.clone());
    let new = Job::builder(&conf, "new").inputs(inputs()).combiner(midpoint.clone()).reducer(midpoint);
    for (driver, setting) in [
        (Driver::<_, _, Text, IntWritable>::job_on_files(old.output_format(Pairs)?)?, "job.maps="),
        (Driver::job_on_files(new.output(TextOutputFormat).build()?)?, "split.maxsize="),
    ] {
        let error = driver.check_combiner().unwrap_err().to_string();
        assert!(error.contains("key \"all\"") && error.contains(setting), "{error}");
    }
    Ok(())
}
