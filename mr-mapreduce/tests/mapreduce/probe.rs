//! Runs an input format in a real job, and returns what its mappers saw.

use std::collections::BTreeMap;
use std::sync::Arc;

use mr_mapreduce::prelude::*;
use parking_lot::Mutex;

/// The records of each split, in order.
pub(crate) type Seen<K, V> = Vec<Vec<(K, V)>>;

pub(crate) fn read<F>(conf: &Configuration, format: F) -> Result<Seen<F::Key, F::Value>>
where
    F: InputFormat<Key: Clone + Send, Value: Clone + Send>,
{
    let seen = Arc::new(Mutex::new(BTreeMap::<usize, Vec<_>>::new()));
    let shared = Arc::clone(&seen);
    let mapper = map_fn(move |key: &F::Key, value: &F::Value, cx: &mut Context<Text, Text>| {
        shared.lock().entry(cx.partition()).or_default().push((key.clone(), value.clone()));
        Ok(())
    });
    let (format, splits) = Spy::new(format);
    let job = Job::builder(conf, "probe").input(format).mapper(mapper).map_only(NullOutputFormat);
    job.build()?.wait_for_completion(false)?;
    let count = splits.lock().len();
    Ok((0..count).map(|index| seen.lock().remove(&index).unwrap_or_default()).collect())
}

/// Every record as `key=value`.
pub(crate) fn printed<F>(conf: &Configuration, format: F) -> Vec<String>
where
    F: InputFormat<Key: Writable, Value: Writable>,
{
    let print = |(key, value): (F::Key, F::Value)| {
        let mut text = Vec::new();
        key.print(&mut text);
        text.push(b'=');
        value.print(&mut text);
        String::from_utf8(text).unwrap()
    };
    read(conf, format).unwrap().into_iter().flatten().map(print).collect()
}

#[track_caller]
pub(crate) fn assert_fails<T>(outcome: Result<T>, causes: &[&str]) {
    let message = format!("{:#}", outcome.err().expect("an error"));
    assert!(causes.iter().all(|cause| message.contains(cause)), "{causes:?} are not all in: {message}");
}

/// Notes the splits that a format makes.
pub(crate) struct Spy<F>(F, Arc<Mutex<Vec<Split>>>);

impl<F> Spy<F> {
    pub(crate) fn new(format: F) -> (Self, Arc<Mutex<Vec<Split>>>) {
        let splits = Arc::default();
        (Self(format, Arc::clone(&splits)), splits)
    }
}

impl<F: InputFormat> InputFormat for Spy<F> {
    type Key = F::Key;
    type Value = F::Value;
    type Split = F::Split;

    fn splits(&self, job: &JobContext) -> Result<Vec<F::Split>> {
        let splits = self.0.splits(job)?;
        *self.1.lock() = splits.iter().map(Split::new).collect::<Result<_>>()?;
        Ok(splits)
    }

    fn record_reader(
        &self,
        split: &F::Split,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        self.0.record_reader(split, task)
    }
}

/// Cuts each file at those of these rising offsets that lie inside it.
pub(crate) struct CutAt<F>(pub(crate) F, pub(crate) Vec<u64>);

impl<F: FileInputFormat> FileInputFormat for CutAt<F> {
    type Key = F::Key;
    type Value = F::Value;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<F::Key, F::Value>>> {
        self.0.open(split, task)
    }

    fn cut(&self, files: &[mr_io::fs::FileStatus], _: &JobContext) -> Result<Vec<FileSplit>> {
        let mut splits = Vec::new();
        for file in files {
            let mut start = 0;
            for &end in self.1.iter().filter(|&&at| 0 < at && at < file.len).chain([&file.len]) {
                splits.push(FileSplit { path: file.path.clone(), start, length: end - start });
                start = end;
            }
        }
        Ok(splits)
    }
}
