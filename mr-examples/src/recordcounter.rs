//! Counts lines, and lines that say `error`, with counters alone: the job emits no records.

use std::io::{Write, stdout};

use mr_mapreduce::io::fs::FileStatus;
use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

#[derive(Clone, Copy, Debug, PartialEq)]
enum FileRecorder {
    ErrorRecorder,
    TotalRecorder,
}

impl CounterEnum for FileRecorder {}

fn count(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>) -> Result<()> {
    if line == "error" {
        cx.increment(FileRecorder::ErrorRecorder, 1);
    }
    cx.increment(FileRecorder::TotalRecorder, 1);
    Ok(())
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "record counter")
        .input(NLineInputFormat)
        .mapper(map_fn(count))
        .output(TextOutputFormat)
        .build()
}

/// Removes what an earlier run left. Anything else stays, and the job then refuses to replace it.
fn remove_empty_output(fs: &dyn FileSystem, output: &Path) -> Result<()> {
    let is_leftover = |file: &FileStatus| {
        let name = file.path.name().as_encoded_bytes();
        file.len == 0
            && !file.is_dir
            && !file.is_symlink
            && (name == b"_SUCCESS" || name.starts_with(b"part-"))
    };
    if fs.status(output).is_ok_and(|folder| folder.is_dir && !folder.is_symlink) {
        let files = fs.list(output)?;
        if files.iter().all(is_leftover) {
            files.iter().try_for_each(|file| fs.delete(&file.path, false))?;
            fs.delete(output, false)?;
        }
    }
    Ok(())
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "recordcounter")?;
    conf.set_if_unset("mapreduce.input.lineinputformat.linespermap", 5);
    let fs = file_systems(&conf)?;
    // A mistyped input must fail before the last run's output goes.
    list_input_files(&conf, fs.as_ref(), &|_| true)?;
    remove_empty_output(fs.as_ref(), &output_path(&conf)?)?;

    let counters = Job::from_fn(job, &conf)?.wait_for_completion(true)?.counters;
    writeln!(stdout(), "Error num:{}", counters.value(FileRecorder::ErrorRecorder))?;
    writeln!(stdout(), "Total num:{}", counters.value(FileRecorder::TotalRecorder))?;
    Ok(())
}
