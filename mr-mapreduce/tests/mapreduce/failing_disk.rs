//! Fails each write, sync and rename of a spilling job in turn, and harms each staged file at each of them.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use mr_io::fs::{FileStatus, FileSystems, ReadFile, WriteFile};
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

/// Counts the operations that change the disk, and fails those whose numbers are in the range.
struct Faults {
    operations: AtomicUsize,
    failing: std::ops::Range<usize>,
    /// In place of an error: which of the staged files and folders to harm, and how.
    harm: Option<(usize, Harm)>,
    root: PathBuf,
    harmed: AtomicUsize,
}

#[derive(Clone, Copy, Debug)]
enum Harm {
    Remove,
    Empty,
    Shorten,
}

impl Faults {
    fn attempt(&self) -> io::Result<()> {
        match (self.failing.contains(&self.operations.fetch_add(1, SeqCst)), self.harm) {
            (true, None) => Err(io::Error::new(io::ErrorKind::StorageFull, "No space left on device")),
            (true, Some((victim, harm))) => {
                self.staged()?.get(victim).map_or(Ok(()), |path| self.do_harm(path, harm))
            }
            (false, _) => Ok(()),
        }
    }

    /// The staging folder and all that it holds.
    fn staged(&self) -> io::Result<Vec<PathBuf>> {
        let list = |folder: &PathBuf| {
            std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()
        };
        let mut paths = list(&self.root)?;
        paths.retain(|path| path.to_string_lossy().contains(".out.staging-"));
        let mut next = 0;
        while let Some(path) = paths.get(next) {
            paths.extend(if path.is_dir() { list(path)? } else { Vec::new() });
            next += 1;
        }
        paths.sort();
        Ok(paths)
    }

    fn do_harm(&self, path: &std::path::Path, harm: Harm) -> io::Result<()> {
        self.harmed.fetch_add(1, SeqCst);
        let cut_to = |len| std::fs::File::options().write(true).open(path)?.set_len(len);
        match (harm, path.is_dir()) {
            (Harm::Remove, true) => std::fs::remove_dir_all(path),
            (Harm::Remove, false) => std::fs::remove_file(path),
            (_, true) => Ok(()),
            (Harm::Empty, false) => cut_to(0),
            (Harm::Shorten, false) => cut_to(path.metadata()?.len().saturating_sub(1)),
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

/// Returns the part files or the error, and what was counted.
fn run(failing: std::ops::Range<usize>, harm: Option<(usize, Harm)>) -> (Result<Vec<Vec<u8>>>, Arc<Faults>) {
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
    let faults =
        Arc::new(Faults { operations: 0.into(), failing, harm, root: sandbox.path(""), harmed: 0.into() });
    let fs = Arc::new(Failing(FileSystems::default(), Arc::clone(&faults)));
    let handle = Cluster::new(&sandbox.conf).unwrap().with_file_system(fs).submit(&job.unwrap()).unwrap();
    let result = handle.wait_for_completion(false).map(|report| {
        assert!(report.counters.value(TaskCounter::SpilledRecords) > 300, "it must spill and merge");
        assert_eq!(report.counters.value(TaskCounter::ReduceOutputRecords), 300);
        assert!(sandbox.path("out/_SUCCESS").exists());
        let parts = sandbox.parts();
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
        parts
    });
    assert_eq!(sandbox.litter(), [""; 0]);
    (result, faults)
}

#[test]
fn every_fault_ends_in_the_exact_output_or_in_an_error_and_nothing() {
    let (expected, counts) = run(0..0, None);
    let (expected, operations) = (expected.unwrap(), counts.operations.load(SeqCst));
    let (mut survived, mut refused) = (0, 0);
    for failing in (0..operations).flat_map(|first| [first..first + 1, first..usize::MAX]) {
        match run(failing.clone(), None).0 {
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

#[test]
fn harm_to_any_staged_file_ends_in_the_exact_output_or_in_an_error_and_nothing() {
    let (expected, counts) = run(0..0, None);
    let (expected, mut survived, mut refused) = (expected.unwrap(), 0, 0);
    for moment in 0..counts.operations.load(SeqCst) {
        for harm in [Harm::Remove, Harm::Empty, Harm::Shorten] {
            for victim in 0.. {
                match run(moment..moment + 1, Some((victim, harm))) {
                    (_, counts) if counts.harmed.load(SeqCst) == 0 => break,
                    (Ok(parts), _) => {
                        assert!(parts == expected, "{harm:?} of {victim} at {moment}");
                        survived += 1;
                    }
                    (Err(_), _) => refused += 1,
                }
            }
        }
    }
    assert!(survived >= 20 && refused >= 20, "{survived} survived and {refused} were refused");
}

#[test]
fn a_dropped_connection_is_retried_but_data_that_is_cut_short_is_not() {
    let outcome = |fault: fn() -> io::Error| {
        let sandbox = Sandbox::new();
        sandbox.write("a", "tide\n");
        let mapper =
            map_fn(
                move |_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| {
                    if cx.attempt_id().attempt() == 0 { Err(fault().into()) } else { cx.write(line, ()) }
                },
            );
        let stages = Job::builder(&sandbox.conf, "fetch").input(TextInputFormat).mapper(mapper);
        stages.output(TextOutputFormat).build()?.wait_for_completion(false).map(|_| sandbox.parts())
    };
    assert_eq!(outcome(|| io::ErrorKind::UnexpectedEof.into()).unwrap(), [b"tide\n"]);
    assert!(outcome(|| mr_io::cut_short("half a block")).unwrap_err().to_string().contains("half a block"));
}
