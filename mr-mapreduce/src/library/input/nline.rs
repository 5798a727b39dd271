//! A set number of lines for each map task.

use std::io::Read;

use anyhow::{Context as _, Result, ensure};
use mr_conf::Configuration;
use mr_io::codec::Codec;
use mr_io::fs::FileStatus;
use mr_io::lines::{LineOptions, LineReader};
use mr_io::{LongWritable, Text};

use super::file_format::starts_as_utf16;
use super::{FileInputFormat, LineRecordReader};
use crate::api::RecordReader;
use crate::base::{permanent, settings};
use crate::task::{FileSplit, JobContext, Task};

const LINES_PER_MAP: &str = "mapreduce.input.lineinputformat.linespermap";

/// Gives each map task `mapreduce.input.lineinputformat.linespermap` lines (one), keyed by offset.
///
/// It suits small files in which each line stands for much work. They cannot be compressed or UTF-16.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut conf = Configuration::new();
/// NLineInputFormat::set_lines_per_split(&mut conf, 10);
/// let job = Job::builder(&conf, "sweep").input(NLineInputFormat).mapper(Identity);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct NLineInputFormat;

impl NLineInputFormat {
    /// Sets how many lines each map task gets.
    pub fn set_lines_per_split(conf: &mut Configuration, lines: usize) {
        conf.set(LINES_PER_MAP, lines);
    }
}

impl FileInputFormat for NLineInputFormat {
    type Key = LongWritable;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<LongWritable, Text>>> {
        let mut lines = LineRecordReader::open(split, task)?;
        if follows_lone_line_end(split, task)? {
            lines.next_line()?;
        }
        Ok(Box::new(lines))
    }

    fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
        let lines_per_map = lines_per_map(job)?;
        let mut splits = Vec::new();
        for file in files {
            let starts = first_lines(file, lines_per_map, job).with_context(|| file.path.to_string())?;
            // A split has the lines that start after its first byte and up to the byte past its last.
            let edges: Vec<u64> = starts.iter().chain([&file.len]).map(|at| at.saturating_sub(1)).collect();
            let split = |ends: &[u64]| FileSplit {
                path: file.path.clone(),
                start: ends[0],
                length: ends[1] - ends[0],
            };
            splits.extend(edges.windows(2).map(split));
        }
        Ok(splits)
    }
}

fn lines_per_map(job: &JobContext) -> Result<usize> {
    settings::number(job.conf(), LINES_PER_MAP, 1, 1..=usize::MAX)
}

/// The offset of each map task's first line.
fn first_lines(file: &FileStatus, lines_per_map: usize, job: &JobContext) -> Result<Vec<u64>> {
    let is_plain = Codec::from_extension(file.path.name()).is_none() && !starts_as_utf16(&file.path, job)?;
    ensure!(is_plain, permanent("NLineInputFormat cannot cut a compressed or UTF-16 file"));

    let mut lines = LineReader::new(job.fs().open(&file.path)?.take(file.len), &LineOptions::default())?;
    let (mut starts, mut count) = (Vec::new(), 0);
    while let Some((offset, _)) = lines.next_line()? {
        if count % lines_per_map == 0 {
            starts.push(offset);
        }
        count += 1;
    }
    Ok(starts)
}

/// When the first split is one line end, the second starts at 0 too, and must leave that line alone.
fn follows_lone_line_end(split: &FileSplit, task: &Task) -> Result<bool> {
    if split.start > 0 || split.length == 0 || lines_per_map(task)? > 1 {
        return Ok(false);
    }
    let (file, mut head) = (task.fs().open(&split.path)?, Vec::new());
    let is_part = split.length < file.size();
    file.take(2).read_to_end(&mut head)?;
    Ok(is_part && matches!(head[..], [b'\n' | b'\r', _]) && head != b"\r\n")
}
