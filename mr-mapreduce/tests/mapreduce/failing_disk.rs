//! Fails each write, sync and rename of a spilling job in turn.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mr_io::fs::{FileStatus, FileSystems, ReadFile, WriteFile};
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

/// Counts the operations that change the disk, and fails those whose numbers are in the range.
struct Faults {
    operations: AtomicUsize,
    failing: std::ops::Range<usize>,
}

impl Faults {
    fn attempt(&self) -> io::Result<()> {
        match self.failing.contains(&self.operations.fetch_add(1, SeqCst)) {
            true => Err(io::Error::new(io::ErrorKind::StorageFull, "No space left on device")),
            false => Ok(()),
        }
    }
}

struct Failing<T>(T, Arc<Faults>);

impl FileSystem for Failing<FileSystems> {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        self.0.qualify(path)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        self.0.open(path)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.1.attempt()?;
        Ok(Box::new(Failing(self.0.create(path)?, Arc::clone(&self.1))))
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        self.0.status(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        self.0.list(path)
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.1.attempt().and_then(|()| self.0.mkdirs(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.1.attempt().and_then(|()| self.0.rename(from, to))
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.0.delete(path, recursive)
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        self.1.attempt()
    }
}

impl Write for Failing<Box<dyn WriteFile>> {
    /// A failing write stores half of its bytes first.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (first, second) = bytes.split_at(bytes.len() / 2);
        self.0.write_all(first)?;
        self.1.attempt()?;
        self.0.write_all(second).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl WriteFile for Failing<Box<dyn WriteFile>> {
    fn finish(self: Box<Self>) -> io::Result<()> {
        self.1.attempt()
    }
}

/// Returns the part files or the error, and the number of operations.
fn run(failing: std::ops::Range<usize>) -> (Result<Vec<Vec<u8>>>, usize) {
    let mut sandbox = Sandbox::new();
    sandbox.write("a.txt", (0..300).map(|n| format!("{}\n", n * 7919 % 1000)).collect::<String>());
    for (key, value) in [
        ("mr.slots", 1),
        ("mr.memory", 4096),
        ("mapreduce.job.reduces", 2),
        ("mapreduce.task.io.sort.factor", 2),
    ] {
        sandbox.conf.set(key, value);
    }
    let swap = map_fn(|offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
        cx.write(line, offset)
    });
    let job = Job::builder(&sandbox.conf, "spill")
        .input(TextInputFormat)
        .mapper(swap)
        .output(TextOutputFormat)
        .build();
    let faults = Arc::new(Faults { operations: 0.into(), failing });
    let fs = Arc::new(Failing(FileSystems::default(), Arc::clone(&faults)));
    let handle = Cluster::new(&sandbox.conf).unwrap().with_file_system(fs).submit(&job.unwrap()).unwrap();
    let result = handle.wait_for_completion(false).map(|report| {
        assert!(report.counters.value(TaskCounter::SpilledRecords) > 300, "it must spill and merge");
        assert_eq!(report.counters.value(TaskCounter::ReduceOutputRecords), 300);
        let parts = sandbox.parts();
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
        parts
    });
    assert_eq!(sandbox.litter(), [""; 0]);
    (result, faults.operations.load(SeqCst))
}

#[test]
fn every_fault_ends_in_the_exact_output_or_in_an_error_and_nothing() {
    let (expected, operations) = run(0..0);
    let expected = expected.unwrap();
    let (mut survived, mut refused) = (0, 0);
    for failing in (0..operations).flat_map(|first| [first..first + 1, first..usize::MAX]) {
        match run(failing.clone()).0 {
            Ok(parts) => {
                assert!(parts == expected, "{failing:?}");
                survived += 1;
            }
            Err(error) => {
                assert!(error.to_string().contains("No space left on device"), "{failing:?}: {error}");
                refused += 1;
            }
        }
    }
    assert!(survived >= 15 && refused >= 20, "{survived} survived and {refused} were refused");
}
