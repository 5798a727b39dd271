//! A task's files, whose bytes are counted and count as signs of life.

mod view;
mod written;

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context as _, Result, ensure};
use mr_io::fs::{FileSystem, Path, ReadFile, WriteFile};

pub(super) use self::view::View;
pub(crate) use self::written::{State, Written, name_in};
use super::Task;
use crate::base::{FileInputFormatCounter, FileOutputFormatCounter, FileSystemCounter};

const SYNC_STEP_BYTES: usize = 8 << 20;

impl Task {
    /// Reaches every path that the job can name. The split's files are read as they were listed, and
    /// files made in [`output_dir`](Self::output_dir) go on the task's receipt.
    pub fn fs(&self) -> &dyn FileSystem {
        &self.0.fs
    }

    /// Opens a file of the job's input, counting its bytes as `Bytes Read`. It is not buffered.
    ///
    /// Reading one of the split's files fails if it has changed since the job listed it.
    pub fn open_input(&self, path: &Path) -> Result<Box<dyn ReadFile>> {
        Ok(Box::new(self.counted(self.fs().open(path)?, path, true)))
    }

    /// Where this attempt's files go. They reach the job's output only if the attempt succeeds.
    pub fn output_dir(&self) -> Result<&Path> {
        self.live().written.disclose();
        self.attempt_folder()
    }

    fn attempt_folder(&self) -> Result<&Path> {
        self.0.output_dir.as_ref().context("the job's output format has no output folder")
    }

    /// Creates `name` in the attempt's output, counting its bytes as `Bytes Written`. It is not buffered.
    ///
    /// The name may have folders in it, but cannot lead out of the output folder.
    pub fn create_output(&self, name: impl AsRef<std::path::Path>) -> Result<Box<dyn WriteFile>> {
        let path = self.output_path(name.as_ref())?;
        Ok(Box::new(self.counted(self.fs().create(&path)?, &path, true)))
    }

    /// Where `name` goes in the attempt's output. An attempt that was stopped may make no more files.
    pub(crate) fn output_path(&self, name: &std::path::Path) -> Result<Path> {
        Self::check_output_name(name)?;
        self.check_killed()?;
        Ok(self.attempt_folder()?.join(name))
    }

    pub(crate) fn check_output_name(name: &std::path::Path) -> Result<()> {
        use std::path::Component::{CurDir, Normal};
        let stays_inside = name.components().all(|part| matches!(part, Normal(_) | CurDir));
        ensure!(
            stays_inside,
            crate::base::permanent(format!("the output name {name:?} leads out of the output folder"))
        );
        Ok(())
    }

    /// This task's file name for `base`: `part-r-00003`, `part-m-00003`, or `part-00003` with `mr.api=old`.
    pub fn part_name(&self, base: &str) -> String {
        match self.settings().conventions.names_task_type {
            false => format!("{base}-{:05}", self.partition()),
            true => format!("{base}-{}-{:05}", self.attempt_id().task_type().letter(), self.partition()),
        }
    }

    /// A place for a spill file, which the tracker removes once nothing can need it.
    pub(crate) fn scratch_path(&self, name: &str) -> Result<Path> {
        Ok(Path::new("file:///").join(self.spill_dir(self.attempt_id())?.join(name)))
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Box<dyn ReadFile>> {
        Ok(Box::new(self.counted(self.fs().open(path)?, path, false)))
    }

    pub(crate) fn create(&self, path: &Path) -> Result<Box<dyn WriteFile>> {
        self.check_killed()?;
        Ok(Box::new(self.counted(self.fs().create(path)?, path, false)))
    }

    fn counted<F>(&self, file: F, path: &Path, is_job_data: bool) -> Counted<F> {
        Counted {
            file,
            task: self.clone(),
            scheme: path.scheme().unwrap_or("file").into(),
            is_job_data,
            unsynced: 0,
        }
    }
}

struct Counted<F> {
    file: F,
    task: Task,
    scheme: String,
    is_job_data: bool,
    unsynced: usize,
}

impl<F> Counted<F> {
    fn count(
        &self,
        bytes: usize,
        file_system: FileSystemCounter,
        format: impl crate::base::CounterName,
    ) -> usize {
        self.task.0.live.beat();
        self.task.increment(file_system.of(&self.scheme), bytes as i64);
        if self.is_job_data {
            self.task.increment(format, bytes as i64);
        }
        bytes
    }
}

impl Read for Counted<Box<dyn ReadFile>> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A reader may pass over much input without returning a record.
        self.task.check_killed().map_err(io::Error::other)?;
        let bytes = self.file.read(buffer)?;
        Ok(self.count(bytes, FileSystemCounter::BytesRead, FileInputFormatCounter::BytesRead))
    }
}

impl Seek for Counted<Box<dyn ReadFile>> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

impl ReadFile for Counted<Box<dyn ReadFile>> {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn will_read(&mut self, ranges: &[Range<u64>]) {
        self.file.will_read(ranges);
    }
}

impl Write for Counted<Box<dyn WriteFile>> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let bytes = self.file.write(buffer)?;
        self.unsynced += bytes;
        // Output must be synced in the end, and spills need never reach the disk.
        if self.is_job_data && self.unsynced >= SYNC_STEP_BYTES {
            self.file.start_sync();
            self.unsynced = 0;
        }
        Ok(self.count(bytes, FileSystemCounter::BytesWritten, FileOutputFormatCounter::BytesWritten))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl WriteFile for Counted<Box<dyn WriteFile>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.finish()
    }
}
