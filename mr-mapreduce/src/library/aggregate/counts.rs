//! Counts a key's distinct values in bounded memory.
//!
//! A table counts the values that come before it is full. Any other goes, by its hash, to one of a few
//! files. No value is in two of these places, so each file is then counted alone, in the same way.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use byteorder::{NativeEndian, ReadBytesExt, WriteBytesExt};
use foldhash::HashMap;
use foldhash::quality::RandomState;

use crate::task::Task;

const KEPT_ENTRIES: usize = 1 << 10;
/// What an entry takes besides its value's bytes, in a table that has just grown.
const ENTRY_BYTES: usize = 128;
const FILES: usize = 12;

/// How often each value came.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts {
    table: HashMap<Vec<u8>, i64>,
    bytes: usize,
}

impl Counts {
    /// Returns false, having done nothing, if the value is new and the table has `limit` bytes.
    pub(super) fn add(&mut self, value: &[u8], times: i64, limit: usize) -> bool {
        match self.table.get_mut(value) {
            Some(count) => *count = count.wrapping_add(times),
            None if self.bytes > limit => return false,
            None => {
                self.bytes += ENTRY_BYTES + value.len();
                self.table.insert(value.to_vec(), times);
            }
        }
        true
    }

    pub(super) fn len(&self) -> usize {
        self.table.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u8], i64)> {
        self.table.iter().map(|(value, &count)| (&value[..], count))
    }

    pub(super) fn clear(&mut self) {
        self.table.clear();
        // Clearing takes as long as the table is large, so one key's must not be left to all later ones.
        self.table.shrink_to(KEPT_ENTRIES);
        self.bytes = 0;
    }
}

/// The values that found the table full.
pub(super) struct Overflow<'a> {
    task: &'a Task,
    limit: usize,
    depth: usize,
    hasher: RandomState,
    files: Vec<BufWriter<File>>,
}

impl<'a> Overflow<'a> {
    pub(super) fn new(task: &'a Task, limit: usize) -> Self {
        Self { task, limit, depth: 0, hasher: RandomState::default(), files: Vec::new() }
    }

    /// Counts `value` in the table, or keeps it for later.
    pub(super) fn add(&mut self, counts: &mut Counts, value: &[u8], times: i64) -> Result<()> {
        if counts.add(value, times, self.limit) {
            return Ok(());
        }
        for number in self.files.len()..FILES {
            let path = self.path(number)?;
            let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
            self.files.push(BufWriter::new(file));
        }
        let file = &mut self.files[self.hasher.hash_one(value) as usize % FILES];
        file.write_i64::<NativeEndian>(times)?;
        file.write_u64::<NativeEndian>(value.len() as u64)?;
        Ok(file.write_all(value)?)
    }

    /// Calls `each` with the count of every distinct value, in no order.
    pub(super) fn finish(mut self, counts: &mut Counts, each: &mut dyn FnMut(i64)) -> Result<()> {
        counts.iter().for_each(|(_, count)| each(count));
        let written = self.files.len();
        self.files.drain(..).try_for_each(|mut file| file.flush())?;
        let mut value = Vec::new();
        for number in 0..written {
            counts.clear();
            let mut deeper = Self { depth: self.depth + 1, ..Self::new(self.task, self.limit) };
            let mut file = BufReader::new(File::open(self.path(number)?)?);
            while !file.fill_buf()?.is_empty() {
                let times = file.read_i64::<NativeEndian>()?;
                value.resize(file.read_u64::<NativeEndian>()? as usize, 0);
                file.read_exact(&mut value)?;
                deeper.add(counts, &value, times)?;
                self.task.progress()?;
            }
            drop(file);
            fs::remove_file(self.path(number)?)?;
            deeper.finish(counts, each)?;
        }
        Ok(())
    }

    fn path(&self, number: usize) -> Result<PathBuf> {
        Ok(self.task.work_dir()?.join(format!(".distinct-{}-{number}", self.depth)))
    }
}
