//! A job with its own file system, formats, settings, comparator, extra outputs, side archive and
//! committer, for `cargo xtask cluster test`.
//!
//! It lists the words of its input without regard to case, each with the offset of its line. Those that
//! `lists/stop` in the cache names are set aside.

mod outside;

use mr_mapreduce::TaskAttemptId;
use mr_mapreduce::io::fs::register_scheme;
use mr_mapreduce::output::Receipt;
use mr_mapreduce::prelude::*;
use outside::{Fields, Shelf};

#[derive(Clone)]
struct Words {
    stop: Vec<u8>,
    stopped: MultipleOutputs<Text, NullWritable>,
}

impl Mapper<LongWritable, Text> for Words {
    type KeyOut = Text;
    type ValueOut = LongWritable;

    fn setup(&mut self, cx: &mut Context<Text, LongWritable>) -> Result<()> {
        self.stop = std::fs::read(cx.cache_file("lists")?.join("stop"))?;
        Ok(())
    }

    fn map(
        &mut self,
        offset: &LongWritable,
        line: &Text,
        cx: &mut Context<Text, LongWritable>,
    ) -> Result<()> {
        line.words().try_for_each(|word| match word == self.stop.trim_ascii() {
            true => self.stopped.write_to(cx, "aside/stopped", word, ()),
            false => cx.write(word, offset),
        })
    }
}

/// Text output with an empty file for each task that was committed.
struct Stamped;

impl OutputFormat<Text, LongWritable> for Stamped {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<Text, LongWritable>>> {
        TextOutputFormat.named_writer(task, name)
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        Ok(Box::new(Stamper { job: job.clone(), files: FileOutputCommitter::new(job)? }))
    }
}

struct Stamper {
    job: JobContext,
    files: FileOutputCommitter,
}

impl OutputCommitter for Stamper {
    fn setup_job(&mut self) -> Result<()> {
        self.files.setup_job()
    }

    fn attempt_dir(&self, attempt: &TaskAttemptId) -> Option<Path> {
        self.files.attempt_dir(attempt)
    }

    fn accept(&mut self, receipt: &Receipt) -> Result<()> {
        let attempt = &receipt.attempt;
        let stamp = format!("_{}-{}", attempt.task_type(), attempt.task().index());
        self.job.fs().create(&self.attempt_dir(attempt).context("no folder")?.join(stamp))?.finish()?;
        self.files.accept(receipt)
    }

    fn commit_job(&mut self) -> Result<()> {
        self.files.commit_job()
    }

    fn abort_job(&mut self) {
        self.files.abort_job();
    }
}

fn job(conf: &Configuration) -> Result<Job> {
    let words = Words { stop: Vec::new(), stopped: MultipleOutputs::new("stopped", TextOutputFormat)? };
    Job::builder(conf, "custom parts")
        .input(Fields)
        .mapper(words)
        .sort_by(|a, b| a.iter().map(u8::to_ascii_lowercase).cmp(b.iter().map(u8::to_ascii_lowercase)))
        .output(Stamped)
        .build()
}

fn drive(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [input, output] = args else {
        bail!(Usage::new("give two paths", "custom_parts -archives ARCHIVE#lists IN OUT"))
    };
    let fs = file_systems(&conf)?;
    let (input, output) = (fs.qualify(&input.into())?, fs.qualify(&output.into())?);
    conf.set("shelf.source.folder", input.join(".."));
    conf.set("shelf.target.folder", output.join(".."));
    conf.set("fields.end", b'\n');
    add_input_path(&mut conf, Path::new("shelf://source/").join(input.name()));
    set_output_path(&mut conf, Path::new("shelf://target/").join(output.name()));
    Job::from_fn(job, &conf)?.wait_for_completion(true).map(drop)
}

fn main() -> std::process::ExitCode {
    register_scheme("shelf", Shelf::connect);
    Application::new().job(job).run(drive)
}
