//! The many output files of one task.
//!
//! The first few are written as records come. The records of the others wait in a [`Spool`], and those
//! files are written one after another at the end, which works for any format and compression.

use std::any::Any;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use foldhash::HashMap;
use mr_io::{Writable, vint};

use super::spool::Spool;
use crate::api::{OutputFormat, RecordWriter};
use crate::base::{excerpt, permanent};
use crate::task::Task;

const OPEN_FILES: usize = 4;

pub(crate) type Format<K, V> = Arc<dyn OutputFormat<K, V>>;

pub(crate) struct Files {
    pub(super) task: Task,
    /// Follows each name.
    suffix: String,
    numbers: HashMap<Vec<u8>, usize>,
    files: Vec<File>,
    spool: Spool,
    scratch: Vec<u8>,
}

struct File {
    name: Vec<u8>,
    records: i64,
    sink: Box<dyn Close>,
}

enum Sink<K, V> {
    Open(Box<dyn RecordWriter<K, V>>),
    Spooled { format: Format<K, V>, path: PathBuf, queue: usize },
}

impl Files {
    pub(crate) fn new(task: &Task, suffix: String) -> Self {
        let (numbers, files, scratch) = Default::default();
        Self { task: task.clone(), suffix, numbers, files, spool: Spool::new(task), scratch }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The first record for a name decides its file's format.
    pub(crate) fn write<K: Writable, V: Writable>(
        &mut self,
        name: &[u8],
        format: &Format<K, V>,
        key: &K,
        value: &V,
    ) -> Result<()> {
        let number = match self.numbers.get(name) {
            Some(&number) => number,
            None => self.add(name, format)?,
        };
        let file = &mut self.files[number];
        let sink = (file.sink.as_mut() as &mut dyn Any).downcast_mut::<Sink<K, V>>();
        match sink
            .ok_or_else(|| permanent(format!("the output {} has records of other types", excerpt(name))))?
        {
            Sink::Open(writer) => writer.write(key, value)?,
            Sink::Spooled { queue, .. } => self.spool.append(*queue, |out| {
                put(key, &mut self.scratch, out)?;
                put(value, &mut self.scratch, out)
            })?,
        }
        file.records += 1;
        Ok(())
    }

    #[cold]
    fn add<K: Writable, V: Writable>(&mut self, name: &[u8], format: &Format<K, V>) -> Result<usize> {
        let path = PathBuf::from(OsStr::from_bytes(&[name, self.suffix.as_bytes()].concat()));
        // A spooled file is made last, and a bad name should fail at the record that has it.
        Task::check_output_name(&path)?;
        let is_legal = path.file_name().is_some() && !name.contains(&0);
        ensure!(is_legal, permanent(format!("{} cannot name an output file", excerpt(name))));
        let number = self.files.len();
        let sink = match number {
            ..OPEN_FILES => Sink::Open(format.named_writer(&self.task, &path)?),
            _ => Sink::Spooled { format: Arc::clone(format), path, queue: self.spool.add_queue() },
        };
        self.files.push(File { name: name.to_vec(), records: 0, sink: Box::new(sink) });
        self.numbers.insert(name.to_vec(), number);
        Ok(number)
    }

    /// Finishes every file, and counts its records under its name in `counter_group`.
    pub(crate) fn close(mut self, counter_group: Option<&str>) -> Result<()> {
        for File { name, records, sink } in self.files {
            sink.close(&self.task, &mut self.spool)
                .with_context(|| format!("in the output {}", excerpt(&name)))?;
            if let Some(group) = counter_group {
                self.task.increment((group, &*String::from_utf8_lossy(&name)), records);
            }
        }
        Ok(())
    }
}

trait Close: Any {
    fn close(self: Box<Self>, task: &Task, spool: &mut Spool) -> Result<()>;
}

impl<K: Writable, V: Writable> Close for Sink<K, V> {
    fn close(self: Box<Self>, task: &Task, spool: &mut Spool) -> Result<()> {
        let (mut writer, queue) = match *self {
            Self::Open(writer) => return writer.close(),
            Self::Spooled { format, path, queue } => (format.named_writer(task, &path)?, queue),
        };
        let (mut key, mut value) = Default::default();
        spool.drain(queue, |mut chunk| {
            while !chunk.is_empty() {
                take(&mut key, &mut chunk)?;
                take(&mut value, &mut chunk)?;
                writer.write(&key, &value)?;
            }
            task.progress()
        })?;
        writer.close()
    }
}

fn put(field: &impl Writable, scratch: &mut Vec<u8>, out: &mut Vec<u8>) -> Result<()> {
    let packed = field.pack(scratch)?;
    vint::write(out, packed.len() as i64);
    out.extend_from_slice(packed);
    Ok(())
}

fn take(field: &mut impl Writable, chunk: &mut &[u8]) -> Result<()> {
    let length = vint::read(chunk)? as usize;
    Ok(field.unpack(chunk.split_off(..length).context("a spilled record is cut short")?)?)
}
